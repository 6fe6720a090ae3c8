"""Brings a picture to a job's size, never by stretching it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from jobs.planning.plan import Plan

Pixels = NDArray[np.uint8]


@dataclass(frozen=True)
class Canvas:
    """The size that the model renders, and within it, at the centre, the size that was asked for."""

    width: int
    height: int
    shown_width: int
    shown_height: int

    @classmethod
    def of(cls, plan: Plan) -> "Canvas":
        return cls(plan.sampling.width, plan.sampling.height, plan.width, plan.height)

    def cover(self, image: Image.Image) -> Pixels:
        """Cropped to fill what is shown. The margin is mirrored: filling it too would zoom the result."""
        shown = ImageOps.fit(image, (self.shown_width, self.shown_height), Image.Resampling.LANCZOS)
        spare = (self.height - self.shown_height, self.width - self.shown_width, 0)
        return np.pad(np.asarray(shown), [(extra // 2, extra - extra // 2) for extra in spare], mode="symmetric")

    def contain(self, image: Image.Image) -> Pixels:
        """Whole, on white."""
        scale = min(self.width / image.width, self.height / image.height)
        width, height = (max(1, round(side * scale)) for side in image.size)
        page = Image.new("RGB", (self.width, self.height), "white")
        corner = (self.width - width) // 2, (self.height - height) // 2
        page.paste(image.resize((width, height), Image.Resampling.LANCZOS), corner)
        return np.array(page)

    def crop(self, frames: Pixels) -> Pixels:
        top, left = (self.height - self.shown_height) // 2, (self.width - self.shown_width) // 2
        return frames[:, top : top + self.shown_height, left : left + self.shown_width]
