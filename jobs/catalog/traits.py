"""What each family can do. Apart from its code in `gpu/families`, so that planning needs no torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Traits:
    # Every family can start from an image, and continue a video.
    text_to_video: bool = True
    video_to_video: bool = False
    strength: bool = False
    reference_images: bool = False
    flow_shift: bool = False
    # Helios' blocks are unknown to diffusers' cache, and VACE adds its control between the blocks that it would skip.
    step_cache: bool = False
    # A second transformer for the last steps, with a guidance scale of its own.
    two_experts: bool = False
    # Else the carry is latents, which fit only a whole segment and have no colours to anchor.
    carries_frames: bool = True
    # The only overlap that the pipeline can take, if it is not free.
    overlap: int | None = None
    # The only length of a segment, likewise.
    segment_frames: int | None = None
    # How much of a video to continue it reads, if that is more than the overlap.
    context_frames: int = 0


TRAITS = {
    "helios": Traits(carries_frames=False, overlap=0, segment_frames=33, context_frames=99),
    "ltx": Traits(video_to_video=True, strength=True, step_cache=True),
    "wan": Traits(flow_shift=True, step_cache=True, overlap=1),
    "wan-a14b": Traits(text_to_video=False, flow_shift=True, step_cache=True, two_experts=True, overlap=1),
    "wan-vace": Traits(video_to_video=True, reference_images=True, flow_shift=True),
}
