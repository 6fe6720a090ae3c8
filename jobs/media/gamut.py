"""Converts a picture from wider primaries to those of BT.709, which sRGB shares, and from HDR to ordinary light."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

# Red, green and blue as x and y, by their number in H.273. DCI-P3 is shown with the white of the others.
_BT709 = ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06))
_P3 = ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06))
_WIDE = {9: ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046)), 11: _P3, 12: _P3}
_WHITE = (0.3127, 0.329)
_STEPS = 52
# These are the numbers of two transfer functions. Phones record HLG by default.
_PQ, _HLG = 16, 18
# By ITU-R BT.2408, paper and titles have this many nits in HDR.
_REFERENCE_WHITE = 203
# Light up to this share of that white stays as it is. All that is brighter is pressed into the rest of the range.
_KNEE = 0.6

Colours = NDArray[np.float64]


def in_bt709(picture: Image.Image, primaries: int | None) -> Image.Image:
    """A colour that BT.709 cannot show is clipped."""
    if primaries not in _WIDE:
        return picture
    return picture.filter(ImageFilter.Color3DLUT(_STEPS, _table(primaries, None).astype(np.float32).ravel()))


def needs_mapping(primaries: int, transfer: int) -> bool:
    return primaries in _WIDE or transfer in (_PQ, _HLG)


def cube_file(primaries: int, transfer: int) -> bytes:
    """Returns the table as FFmpeg reads one. Its own tone mapping takes seconds to start, and makes white grey."""
    table = _table(primaries, transfer)
    return (f"LUT_3D_SIZE {_STEPS}\n" + "%.5f %.5f %.5f\n" * len(table) % tuple(table.ravel().tolist())).encode()


@lru_cache(maxsize=4)
def _table(primaries: int, transfer: int | None) -> Colours:
    levels = np.linspace(0, 1, _STEPS)
    # Red changes fastest in the table.
    signal = np.stack(np.meshgrid(levels, levels, levels, indexing="ij")[::-1], axis=-1).reshape(-1, 3)
    matrix = np.linalg.solve(_to_xyz(_BT709), _to_xyz(_WIDE.get(primaries, _BT709))).T
    if transfer in (_PQ, _HLG):
        nits = _nits_of_pq(signal) if transfer == _PQ else _nits_of_hlg(signal)
        return np.asarray(_pressed((nits / _REFERENCE_WHITE @ matrix).clip(0)) ** (1 / 2.4))
    light = (np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4) @ matrix).clip(0, 1)
    return np.asarray(np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055))


def _nits_of_pq(signal: Colours) -> Colours:
    """The constants here and for HLG are those of ITU-R BT.2100."""
    power = signal ** (1 / 78.84375)
    return np.asarray(10_000 * ((power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125))


def _nits_of_hlg(signal: Colours) -> Colours:
    """This is for a display whose peak is 1,000 nits."""
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return np.asarray(1000 * scene * (scene @ [0.2627, 0.678, 0.0593])[:, None] ** 0.2)


def _pressed(light: Colours) -> Colours:
    """All three channels are scaled alike, so that a bright colour keeps its hue."""
    peak = light.max(axis=1, keepdims=True).clip(_KNEE)
    above, room = peak - _KNEE, 1 - _KNEE
    return np.asarray(light * (_KNEE + room * above / (above + room)) / peak)


def _to_xyz(corners: tuple[tuple[float, float], ...]) -> NDArray[np.float64]:
    *colours, white = (np.array([x, y, 1 - x - y]) / y for x, y in (*corners, _WHITE))
    matrix = np.stack(colours, axis=1)
    return np.asarray(matrix * np.linalg.solve(matrix, white))
