"""The models that a request may name. Grids and limits are data, so that planning needs no torch."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, PrivateAttr, model_validator

from jobs.catalog.traits import TRAITS, Capability, Traits
from jobs.errors import InvalidRequest
from jobs.settings import Speed

Options = dict[str, bool | int | float | tuple[int | float, ...]]
Dtype = Literal["float32", "bfloat16", "float16"]
Size = Annotated[str, Field(pattern=r"^[1-9]\d*x[1-9]\d*$")]
Sampler = Literal["unipc", "euler"]


class WeightFiles(BaseModel):
    """One file for each transformer of a model."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    # The source is a folder, or the id of a repository on the Hugging Face Hub.
    source: Path | str
    revision: str | None = None
    file: str | None = Field(None, pattern=r"\.(safetensors|gguf)$")
    # This file is for the second transformer of a model with two experts.
    file_2: str | None = Field(None, pattern=r"\.(safetensors|gguf)$")

    @property
    def by_component(self) -> dict[str, str]:
        return {name: file for name, file in (("transformer", self.file), ("transformer_2", self.file_2)) if file}

    @model_validator(mode="after")
    def _check_files(self) -> Self:
        if not self.by_component:
            raise ValueError("file is required, unless there is a file_2")
        return self


class Lora(WeightFiles):
    file: str | None = Field(None, pattern=r"\.safetensors$")
    file_2: str | None = Field(None, pattern=r"\.safetensors$")
    scale: float = Field(1, ge=-4, le=4)
    description: str = ""


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    # The id is used in the names of other things, such as files, so it may hold only plain characters.
    id: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$")
    family: str
    source: Path | str
    revision: str | None = None
    # These files take the place of the transformers in `source`.
    transformer: WeightFiles | None = None
    continues_with: str | None = None
    description: str = ""
    licence: str | None = None

    size: Size
    trained_sizes: tuple[Size, ...] = ()
    max_side: PositiveInt = 1920
    grid: PositiveInt
    fps: PositiveInt
    fps_range: tuple[PositiveInt, PositiveInt] | None = None
    seconds: float = Field(5, gt=0)
    frame_grid: PositiveInt
    segment_frames: PositiveInt
    min_segment_frames: PositiveInt = 1
    overlap: NonNegativeInt

    num_inference_steps: PositiveInt
    guidance_scale: float
    guidance_scale_2: float | None = None
    flow_shift: float | None = None
    boundary_ratio: float | None = Field(None, ge=0, le=1)
    sampler: Sampler = "unipc"
    strength: float = Field(0.8, ge=0, le=1)
    negative_prompt: str = ""
    max_prompt_tokens: PositiveInt
    max_references: PositiveInt = 8
    # A video model with this also makes stills. Each is the last frame of its shortest segment.
    stills: bool = False
    distilled: bool = False
    options: Options = {}
    # A request may choose from `loras`, and `own_loras` are always on.
    loras: dict[str, Lora] = {}
    own_loras: dict[str, Lora] = {}

    dtype: Dtype
    vae_dtype: Dtype
    # On a card without bfloat16, this takes its place.
    fallback_dtype: Literal["float32", "float16"] | None = None
    download_gb: float | None = None
    memory_gb: float = 0
    # `python -m scripts.measure_memory` prints the next four. The first holds the size of each component in memory.
    weights_gb: dict[str, float] = {}
    working_memory_gb: float = 1
    # The VAE needs the sum of these two for each pixel of a frame. The defaults are enough for every family.
    vae_bytes_per_pixel: float = Field(23_000, ge=0)
    vae_bytes_per_pixel_and_frame: float = Field(200, ge=0)

    speed: Speed | None = None
    # Each of these overrides one part of what `speed` chooses.
    compile: bool | None = None
    attention: str | None = None
    fp8: bool | None = None
    # If the first block's output changes by less than this, a step reuses the other blocks' outputs. 0 turns it off.
    step_cache: float = Field(0, ge=0, le=1)

    _successor: "Model | None" = PrivateAttr(None)

    @property
    def successor(self) -> "Model | None":
        """The entry that `continues_with` names."""
        return self._successor

    def continued_with(self, successor: "Model") -> Self:
        model = self.model_copy()
        model._successor = successor
        return model

    def renderer(self, *, has_carry: bool) -> "Model":
        """The entry whose weights render a segment of this entry's job."""
        return self.successor if self.successor and has_carry else self

    @property
    def with_successor(self) -> list["Model"]:
        """Every entry whose weights a job of this one may need."""
        return [self, self.successor] if self.successor else [self]

    @property
    def traits(self) -> Traits:
        return TRAITS[self.family]

    @property
    def capabilities(self) -> list[Capability]:
        return [capability for capability in Capability if self.can(capability)]

    def can(self, capability: Capability) -> bool:
        of_this_entry = {Capability.FPS: self.fps_range is not None, Capability.LORA: bool(self.loras)}
        of_this_entry[Capability.STILL] = self.stills or self.traits.only_stills
        return of_this_entry.get(capability, capability in self.traits.capabilities)

    @property
    def needs_start(self) -> bool:
        return not (self.can(Capability.TEXT_TO_VIDEO) or self.traits.only_stills)

    @model_validator(mode="after")
    def _check_family(self) -> Self:
        if self.family not in TRAITS:
            raise ValueError(f"family must be one of: {', '.join(TRAITS)}")
        traits = self.traits
        only = {"overlap": traits.overlap} | dict.fromkeys(
            ("segment_frames", "min_segment_frames"), traits.segment_frames
        )
        for key, value in only.items():
            if value not in (None, getattr(self, key)):
                raise ValueError(f"the {self.family} family needs {key} = {value}")
        if (shifts := self.can(Capability.FLOW_SHIFT)) != (self.flow_shift is not None):
            raise ValueError(f"the {self.family} family {'needs a' if shifts else 'has no'} flow_shift")
        if traits.options is not None and (unknown := self.options.keys() - traits.options):
            raise ValueError(f"the {self.family} family takes no option {min(unknown)}")
        if self.step_cache and not traits.step_cache:
            raise ValueError(f"the {self.family} family takes no step_cache")
        if self.sampler != "unipc" and not shifts:
            raise ValueError(f"the {self.family} family takes no sampler")
        if self.weights_gb and self.weights_gb.keys() != (modules := self._modules_with_a_size()):
            raise ValueError(f"weights_gb must give a size for each of: {', '.join(sorted(modules))}")
        if traits.only_distilled and not self.distilled:
            raise ValueError(f"the {self.family} family needs distilled = true")
        if self.stills and (Capability.TEXT_TO_VIDEO not in traits.capabilities or traits.continued_by):
            raise ValueError(f"the {self.family} family takes no stills")
        if (continued := traits.continued_by is not None) != (self.continues_with is not None):
            raise ValueError(f"the {self.family} family {'needs' if continued else 'takes no'} continues_with")
        return self

    def _modules_with_a_size(self) -> set[str]:
        components = self.traits.components
        return {name for name in components.modules if name not in components.optional or name in self.weights_gb}

    @model_validator(mode="after")
    def _check_experts(self) -> Self:
        if self.traits.two_experts:
            return self
        if any(lora.file_2 for lora in (*self.loras.values(), *self.own_loras.values())):
            raise ValueError(f"the {self.family} family has one transformer, so a LoRA takes no file_2")
        second: dict[str, object] = {"transformer.file_2": self.transformer and self.transformer.file_2}
        second |= {"guidance_scale_2": self.guidance_scale_2, "boundary_ratio": self.boundary_ratio}
        for key, value in second.items():
            if value is not None:
                raise ValueError(f"the {self.family} family has one transformer, so it takes no {key}")
        return self

    @model_validator(mode="after")
    def _check_frames(self) -> Self:
        # The pipelines change an off-grid frame count silently, which would drop or repeat frames at the seams.
        for key in ("segment_frames", "min_segment_frames", "overlap"):
            if (getattr(self, key) - 1) % self.frame_grid and (key != "overlap" or self.traits.carries_frames):
                raise ValueError(f"{key} must be a multiple of {self.frame_grid}, plus 1")
        if self.overlap >= self.segment_frames:
            raise ValueError("overlap must be less than segment_frames")
        # An extension renders a trimmed last segment again, and keeps its frames only if its length stays the same.
        if not self.traits.carries_frames and self.min_segment_frames < self.segment_frames:
            raise ValueError(f"the {self.family} family needs min_segment_frames = segment_frames")
        return self


Catalog = dict[str, Model]


def find_model(catalog: Catalog, model_id: str | None) -> Model:
    choices = ", ".join(catalog)
    if model_id is None:
        raise InvalidRequest("model", f"`model` is required. It must be one of: {choices}.", "missing_field")
    if model_id in catalog:
        return catalog[model_id]
    # Other servers name a model by its hub id.
    for model in catalog.values():
        if isinstance(model.source, str) and model.source.casefold() == model_id.casefold() and not model.own_loras:
            return model
    raise InvalidRequest("model", f"`model` must be one of: {choices}. Got {model_id[:200]!r}.", "model_not_found")


def find_video_model(catalog: Catalog, model_id: str | None) -> Model:
    if (model := find_model(catalog, model_id)).traits.only_stills:
        message = f"Model {model.id} makes only stills. For a video, choose another `model`."
        raise InvalidRequest("model", message, "unsupported_field")
    return model


def find_still_model(catalog: Catalog, model_id: str | None, video_model_id: str | None, field: str = "model") -> Model:
    """By default it is the video's own model if that makes stills, and otherwise the first that does only that."""
    able = [model for model in catalog.values() if model.can(Capability.STILL)]
    if model_id is None:
        return min(able, key=lambda model: (model.id != video_model_id, not model.traits.only_stills))
    with suppress(InvalidRequest):
        if (model := find_model(catalog, model_id)).can(Capability.STILL):
            return model
    message = f"For a still, `{field}` must be one of: {', '.join(each.id for each in able)}. Got {model_id[:200]!r}."
    raise InvalidRequest(field, message, "model_not_found")
