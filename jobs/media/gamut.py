"""Converts a picture from wider primaries to those of BT.709, which sRGB shares."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

# Red, green and blue as x and y, by their number in H.273. DCI-P3 is shown with the white of the others.
_BT709 = ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06))
_P3 = ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06))
_WIDE = {9: ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046)), 11: _P3, 12: _P3}
_WHITE = (0.3127, 0.329)
_STEPS = 52


def in_bt709(picture: Image.Image, primaries: int | None) -> Image.Image:
    """A colour that BT.709 cannot show is clipped."""
    return picture.filter(_table(primaries)) if primaries in _WIDE else picture


@cache
def _table(primaries: int) -> ImageFilter.Color3DLUT:
    levels = np.linspace(0, 1, _STEPS)
    levels = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    # Red changes fastest in the table.
    light = np.stack(np.meshgrid(levels, levels, levels, indexing="ij")[::-1], axis=-1).reshape(-1, 3)
    light = (light @ np.linalg.solve(_to_xyz(_BT709), _to_xyz(_WIDE[primaries])).T).clip(0, 1)
    shown = np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
    return ImageFilter.Color3DLUT(_STEPS, shown.astype(np.float32).ravel())


def _to_xyz(corners: tuple[tuple[float, float], ...]) -> NDArray[np.float64]:
    *colours, white = (np.array([x, y, 1 - x - y]) / y for x, y in (*corners, _WHITE))
    matrix = np.stack(colours, axis=1)
    return np.asarray(matrix * np.linalg.solve(matrix, white))
