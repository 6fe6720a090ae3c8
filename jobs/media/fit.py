"""Fits a picture to a job's size by scaling, cropping or padding it. A picture is never stretched."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from jobs.planning.video.plan import VideoPlan

Pixels = NDArray[np.uint8]


@dataclass(frozen=True)
class Canvas:
    """The size that the model renders, and the size that the user asked for, which is shown from its centre."""

    width: int
    height: int
    shown_width: int
    shown_height: int

    @classmethod
    def of(cls, plan: VideoPlan) -> "Canvas":
        return cls(plan.sampling.width, plan.sampling.height, plan.width, plan.height)

    def cover(self, image: Image.Image) -> Pixels:
        """Scales and crops the image to fill the shown area, and mirrors its edges into the margin around that area.

        The margin is cut off after rendering, so an image that filled the margin too would come out zoomed in.
        """
        shown = ImageOps.fit(image, (self.shown_width, self.shown_height), Image.Resampling.LANCZOS)
        spare = (self.height - self.shown_height, self.width - self.shown_width, 0)
        return np.pad(np.asarray(shown), [(extra // 2, extra - extra // 2) for extra in spare], mode="symmetric")

    def contain(self, image: Image.Image) -> Pixels:
        """Scales the whole image to fit the canvas, and centres it on a white background."""
        scale = min(self.width / image.width, self.height / image.height)
        width, height = (max(1, round(side * scale)) for side in image.size)
        page = Image.new("RGB", (self.width, self.height), "white")
        corner = (self.width - width) // 2, (self.height - height) // 2
        page.paste(image.resize((width, height), Image.Resampling.LANCZOS), corner)
        return np.array(page)

    def crop(self, frames: Pixels) -> Pixels:
        top, left = (self.height - self.shown_height) // 2, (self.width - self.shown_width) // 2
        return frames[:, top : top + self.shown_height, left : left + self.shown_width]
