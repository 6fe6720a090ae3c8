"""What each family can do, and which components it has.

This is kept apart from the families' code in `gpu/families`, so that planning and downloading need no torch.
"""

from dataclasses import dataclass
from enum import StrEnum, auto

# Every sound that passes between a family and the rest of Longtake is stereo, with this many samples a second.
SOUND_RATE = 48_000


class Capability(StrEnum):
    """Something that a request may ask of a model. `GET /v1/models` lists a model's capabilities in this order."""

    TEXT_TO_VIDEO = auto()
    IMAGE_TO_VIDEO = auto()
    CONTINUATION = auto()
    VIDEO_TO_VIDEO = auto()
    STRENGTH = auto()
    REFERENCE_IMAGES = auto()
    TIMELINE = auto()
    FPS = auto()
    FLOW_SHIFT = auto()
    GUIDANCE_SCALE_2 = auto()
    LORA = auto()
    COLOR_ANCHOR = auto()
    BOUNDARY_RATIO = auto()
    KEYFRAMES = auto()
    SOUND = auto()
    AUDIO_REFERENCE = auto()
    STILL = auto()


@dataclass(frozen=True)
class Components:
    """The components of a family's pipelines, by their names in diffusers. Each name is also a folder of weights."""

    text_encoders: tuple[str, ...] = ("text_encoder",)
    # Checkpoints record the outputs of these. LoRAs and the catalog's settings for speed also apply to them.
    transformers: tuple[str, ...] = ("transformer", "transformer_2")
    # Encoders run before the steps and decoders after them. A dot names a module inside a component.
    encoders: tuple[str, ...] = ("vae.encoder",)
    decoders: tuple[str, ...] = ("vae.decoder",)
    # These are downloaded, but they are no torch modules, so they are neither placed on a device nor hooked.
    helpers: tuple[str, ...] = ("scheduler", "tokenizer")
    # A model's folder may lack these.
    optional: tuple[str, ...] = ("transformer_2",)
    # A job can be stopped before any module whose class has one of these words in its name.
    block_classes: tuple[str, ...] = ("Block",)

    @property
    def codecs(self) -> tuple[str, ...]:
        """The components that hold an encoder or a decoder. They are loaded in the entry's `vae_dtype`."""
        return tuple(dict.fromkeys(path.partition(".")[0] for path in (*self.encoders, *self.decoders)))

    @property
    def modules(self) -> tuple[str, ...]:
        return (*self.text_encoders, *self.transformers, *self.codecs)

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.helpers, *self.modules)

    @property
    def required(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name not in self.optional)


@dataclass(frozen=True)
class Traits:
    # `Model.capabilities` adds those that depend on the catalog's entry and not on the family.
    capabilities: frozenset[Capability]
    components: Components = Components()
    # Whether diffusers' step cache fits. It does not know Helios' blocks, and VACE adds its control signal between
    # the blocks that the cache would skip.
    step_cache: bool = False
    # Whether several devices can share a pass through its transformer.
    can_split: bool = True
    # A family with steps of its own takes only these `options`. The others hand any to their pipeline.
    options: tuple[str, ...] | None = None
    # If this is false, the carry holds latents. They fit only a whole segment, and have no colours to anchor.
    carries_frames: bool = True
    # These two are set if the pipeline can take only one overlap, or only one length of a segment.
    overlap: int | None = None
    segment_frames: int | None = None
    # How many frames the model reads of a video that it continues, if that is more than the overlap.
    context_frames: int = 0
    # If this is set, the family renders only from text. An entry of the family that is named here renders every
    # segment that starts from a picture.
    continued_by: str | None = None
    # Whether an entry's `options` and `distilled` decide which pipeline is loaded.
    options_choose_pipeline: bool = False
    # Whether the family has the schedule of a distilled model built in, and so can run no other.
    only_distilled: bool = False

    @property
    def only_stills(self) -> bool:
        return Capability.STILL in self.capabilities

    @property
    def two_experts(self) -> bool:
        """Whether every model of the family has a second transformer, which takes the last steps."""
        return len(set(self.components.transformers) - set(self.components.optional)) > 1


# A family has these capabilities unless its line below takes one away.
_USUAL = frozenset(
    {
        Capability.TEXT_TO_VIDEO,
        Capability.IMAGE_TO_VIDEO,
        Capability.CONTINUATION,
        Capability.TIMELINE,
        Capability.COLOR_ANCHOR,
    }
)

_TWO_EXPERTS = frozenset({Capability.FLOW_SHIFT, Capability.GUIDANCE_SCALE_2, Capability.BOUNDARY_RATIO})

TRAITS = {
    "flux2": Traits(
        frozenset({Capability.STILL, Capability.REFERENCE_IMAGES}),
        Components(transformers=("transformer",), optional=(), block_classes=("Block", "DecoderLayer")),
        can_split=False,
        options=(),
        overlap=0,
        segment_frames=1,
        only_distilled=True,
    ),
    "helios": Traits(
        _USUAL - {Capability.COLOR_ANCHOR},
        carries_frames=False,
        overlap=0,
        segment_frames=33,
        context_frames=99,
        options_choose_pipeline=True,
    ),
    "ltx": Traits(_USUAL | {Capability.VIDEO_TO_VIDEO, Capability.STRENGTH, Capability.KEYFRAMES}, step_cache=True),
    "ltx2": Traits(
        _USUAL | {Capability.KEYFRAMES, Capability.SOUND, Capability.AUDIO_REFERENCE},
        Components(
            text_encoders=("text_encoder", "connectors"),
            transformers=("transformer",),
            encoders=("vae.encoder", "audio_vae.encoder"),
            decoders=("vae.decoder", "audio_vae.decoder", "vocoder", "latent_upsampler"),
            optional=(),
            block_classes=("Block", "DecoderLayer"),
        ),
        options=("motion_speed",),
        only_distilled=True,
    ),
    "wan": Traits(_USUAL | {Capability.FLOW_SHIFT}, step_cache=True, options=(), overlap=1),
    "wan-a14b": Traits(
        (_USUAL - {Capability.TEXT_TO_VIDEO}) | _TWO_EXPERTS | {Capability.KEYFRAMES},
        Components(optional=()),
        step_cache=True,
        options=(),
        overlap=1,
    ),
    "wan-a14b-long": Traits(
        (_USUAL - {Capability.TEXT_TO_VIDEO, Capability.COLOR_ANCHOR}) | _TWO_EXPERTS,
        Components(optional=()),
        step_cache=True,
        options=(),
        carries_frames=False,
        # The first image's latent decodes to one frame, and the last latent of the segment before to four.
        overlap=5,
    ),
    "wan-t2v-a14b": Traits(
        _USUAL | _TWO_EXPERTS | {Capability.KEYFRAMES},
        Components(optional=()),
        step_cache=True,
        options=(),
        overlap=1,
        continued_by="wan-a14b",
    ),
    "wan-vace": Traits(
        _USUAL | {Capability.VIDEO_TO_VIDEO, Capability.REFERENCE_IMAGES, Capability.FLOW_SHIFT, Capability.KEYFRAMES},
        can_split=False,
    ),
}
