"""Converts a decoded frame to what a player shows: upright, with square pixels, in BT.709, and opaque."""

from functools import partial

import av
import numpy as np
from av.sidedata.sidedata import Type
from av.video.reformatter import Colorspace, Interpolation
from av.video.stream import VideoStream
from PIL import Image

from jobs.media.filters import Filters, VideoFilter
from jobs.media.gamut import cube_file, needs_mapping
from jobs.media.images import check_pixels, on_background

_UNSPECIFIED = 2
_TURNS = {
    Image.Transpose.TRANSPOSE: ("transpose", "cclock_flip"),
    Image.Transpose.FLIP_LEFT_RIGHT: ("hflip", ""),
    Image.Transpose.FLIP_TOP_BOTTOM: ("vflip", ""),
}


def filters_to_show(frame: av.VideoFrame) -> Filters:
    """These are for a film, so they keep every bit and put transparency on black. The caller makes pixels square."""
    on_black = [
        *_in_rgb(frame),
        ("premultiply", "inplace=1"),
        ("setparams", "alpha_mode=straight"),
        ("format", "gbrp16le"),
    ]
    return [
        *_colour_filters(frame),
        *(on_black if _is_transparent(frame) else ()),
        *map(_TURNS.__getitem__, _turns(frame)),
    ]


class Converter:
    """Makes a model's input, in 8 bits and with transparency on white."""

    def __init__(self, stream: VideoStream) -> None:
        self._stream = stream
        self._map_colours = VideoFilter(_colour_filters)

    def size(self, frame: av.VideoFrame) -> tuple[int, int]:
        width = self._width(frame)
        return (frame.height, width) if Image.Transpose.TRANSPOSE in _turns(frame) else (width, frame.height)

    def picture(self, frame: av.VideoFrame) -> Image.Image:
        turns = _turns(frame)
        if needs_mapping(frame.color_primaries, frame.color_trc):
            frame = self._map_colours(frame)
        transparent = _is_transparent(frame)
        converted = frame.reformat(
            width=self._width(frame),
            format="rgba" if transparent else "rgb24",
            src_colorspace=Colorspace.ITU709 if _is_untagged_hd(frame) else None,
            interpolation=Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT,
        )
        picture = Image.fromarray(converted.to_ndarray())
        if transparent:
            picture = on_background(picture.convert("RGB"), picture.getchannel("A"), "white")
        for turn in turns:
            picture = picture.transpose(turn)
        return picture

    def _width(self, frame: av.VideoFrame) -> int:
        width = max(1, round(frame.width * (self._stream.sample_aspect_ratio or 1)))
        check_pixels(width, frame.height)
        return width


def _is_untagged_hd(frame: av.VideoFrame) -> bool:
    """Players take a video without a tag for BT.709 if it is larger than television was before HD."""
    return frame.colorspace == _UNSPECIFIED and (frame.width >= 1280 or frame.height > 576)


def _is_transparent(frame: av.VideoFrame) -> bool:
    return any(component.is_alpha for component in frame.format.components) or frame.format.has_palette


def _in_rgb(frame: av.VideoFrame) -> Filters:
    planes = "gbrap16le" if _is_transparent(frame) else "gbrp16le"
    return [("scale", "flags=bicubic+accurate_rnd+full_chroma_int"), ("format", planes)]


def _colour_filters(frame: av.VideoFrame) -> Filters:
    tagged = [("setparams", "colorspace=bt709")] if _is_untagged_hd(frame) and not frame.format.is_rgb else []
    if not needs_mapping(frame.color_primaries, frame.color_trc):
        return tagged
    table = partial(cube_file, frame.color_primaries, frame.color_trc)
    return [*tagged, *_in_rgb(frame), ("lut3d", table), ("setparams", "color_primaries=bt709:color_trc=bt709")]


def _turns(frame: av.VideoFrame) -> list[Image.Transpose]:
    """Returns the transposes that make the frame upright.

    They come from the display matrix, which maps (x, y) to (ax + cy, bx + dy). We do not use `frame.rotation`, because
    it would miss that a frame is mirrored.
    """
    matrix = frame.side_data.get(Type.DISPLAYMATRIX)
    if matrix is None:
        return []
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    swapped = abs(b) > abs(a)
    turns = {
        Image.Transpose.TRANSPOSE: swapped,
        Image.Transpose.FLIP_LEFT_RIGHT: (c if swapped else a) < 0,
        Image.Transpose.FLIP_TOP_BOTTOM: (b if swapped else d) < 0,
    }
    return [turn for turn, needed in turns.items() if needed]
