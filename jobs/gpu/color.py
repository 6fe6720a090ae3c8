"""Colour anchoring: each segment starts from frames whose mean and contrast are put back to where they were.

The anchor is the end of the first segment. After a change of prompt, it is the end of the new prompt's first segment,
and after a keyframe it is the end of the keyframe's segment.
"""

import torch

from jobs.gpu.families.family import Carry
from jobs.planning.video.plan import Segment

# A larger change of contrast is a change of scene and not drift. Undoing it would amplify a flat picture's noise.
MOST_GAIN = 1.25


def pull_to_anchor(segment: Segment, carry: Carry | None) -> Carry | None:
    if not segment.sampling.color_anchor or segment.new_prompt or carry is None:
        return carry
    (mean, spread), (anchor_mean, anchor_spread) = _colours(carry["frames"]), carry["anchor"]
    gain = ((anchor_spread + 1) / (spread + 1)).clamp(1 / MOST_GAIN, MOST_GAIN)
    return carry | {"frames": ((carry["frames"] - mean) * gain + anchor_mean).round().clamp(0, 255).to(torch.uint8)}


def pass_anchor_on(segment: Segment, before: Carry | None, after: Carry) -> Carry:
    if not segment.sampling.color_anchor:
        return after
    if before is None or segment.new_prompt or segment.ends_on_keyframe:
        return after | {"anchor": _colours(after["frames"])}
    return after | {"anchor": before["anchor"]}


def _colours(frames: torch.Tensor) -> torch.Tensor:
    """The mean and the standard deviation of each channel."""
    pixels = frames.flatten(0, 2).double()
    return torch.stack([pixels.mean(0), pixels.std(0)])
