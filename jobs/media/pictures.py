"""Converts a decoded frame to what a player shows: upright, with square pixels, in sRGB, and transparency on white."""

import av
import numpy as np
from av.sidedata.sidedata import Type
from av.video.reformatter import Colorspace, Interpolation
from av.video.stream import VideoStream
from PIL import Image

from jobs.media.gamut import in_bt709
from jobs.media.images import check_pixels, on_white

_UNSPECIFIED = 2
# These are FFmpeg's numbers for the transfer functions PQ and HLG. Phones record HLG by default.
_HDR_TRANSFERS = (16, 18)


class Converter:
    def __init__(self, stream: VideoStream) -> None:
        self._stream = stream
        self._tone_mapper: av.filter.Graph | None = None

    def size(self, frame: av.VideoFrame) -> tuple[int, int]:
        width = self._width(frame)
        return (frame.height, width) if Image.Transpose.TRANSPOSE in _turns(frame) else (width, frame.height)

    def picture(self, frame: av.VideoFrame) -> Image.Image:
        turns = _turns(frame)
        if frame.color_trc in _HDR_TRANSFERS:
            frame = self._tone_map(frame)
        # Players take a video without a tag for BT.709 if it is larger than television was before HD.
        untagged_hd = frame.colorspace == _UNSPECIFIED and (frame.width >= 1280 or frame.height > 576)
        transparent = any(component.is_alpha for component in frame.format.components) or frame.format.has_palette
        converted = frame.reformat(
            width=self._width(frame),
            format="rgba" if transparent else "rgb24",
            src_colorspace=Colorspace.ITU709 if untagged_hd else None,
            interpolation=Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT,
        )
        picture = Image.fromarray(converted.to_ndarray())
        colours = in_bt709(picture.convert("RGB"), frame.color_primaries)
        picture = on_white(colours, picture.getchannel("A")) if transparent else colours
        for turn in turns:
            picture = picture.transpose(turn)
        return picture

    def _width(self, frame: av.VideoFrame) -> int:
        width = max(1, round(frame.width * (self._stream.sample_aspect_ratio or 1)))
        check_pixels(width, frame.height)
        return width

    def _tone_map(self, frame: av.VideoFrame) -> av.VideoFrame:
        if self._tone_mapper is None:  # Build the filter graph only once, because that takes seconds.
            graph = self._tone_mapper = av.filter.Graph()
            graph.link_nodes(
                graph.add_buffer(template=self._stream),
                graph.add("scale", "out_transfer=bt709:out_primaries=bt709:intent=perceptual"),
                graph.add("format", "rgb24"),
                graph.add("buffersink"),
            ).configure()
        self._tone_mapper.vpush(frame)
        return self._tone_mapper.vpull()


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
