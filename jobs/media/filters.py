"""Runs frames through FFmpeg's filters."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, Generic, TypeVar

import av
from av.filter.context import FilterContext

Frame = TypeVar("Frame", av.VideoFrame, av.AudioFrame)
# Each is a filter's name with its options. For `lut3d`, a function gives the table in their place.
Filters = Sequence[tuple[str, str | Callable[[], bytes]]]


def ready_frames(graph: av.filter.Graph) -> Iterator[Any]:
    with suppress(BlockingIOError, EOFError):
        while True:
            yield graph.pull()


class Chain(Generic[Frame]):
    def __init__(self, like: Frame, filters: Filters) -> None:
        """Every frame must have the form of `like`."""
        graph = self._graph = av.filter.Graph()
        if isinstance(like, av.AudioFrame):
            form = {"format": like.format, "layout": like.layout, "time_base": like.time_base}
            source, sink = graph.add_abuffer(sample_rate=like.sample_rate, **form), graph.add("abuffersink")  # type: ignore[arg-type]
        else:
            # Without the last two tags, the scaler would take every picture for BT.601 and shift its colours.
            size = f"video_size={like.width}x{like.height}:pix_fmt={like.format.name}"
            tags = f"time_base={like.time_base or 1}:colorspace={like.colorspace}:range={like.color_range}"
            source, sink = graph.add("buffer", f"{size}:{tags}"), graph.add("buffersink")
        graph.link_nodes(source, *(self._add(name, options) for name, options in filters), sink).configure()

    def take(self, frame: Frame | None) -> Iterator[Frame]:
        """Returns the frames that are ready now. None marks the end."""
        self._graph.push(frame)
        return ready_frames(self._graph)

    def _add(self, name: str, options: str | Callable[[], bytes]) -> FilterContext:
        if isinstance(options, str):
            return self._graph.add(name, options)
        with tempfile.NamedTemporaryFile(suffix=".cube") as file:
            file.write(options())
            file.flush()
            return self._graph.add(name, file=file.name)


class VideoFilter:
    """Gives one frame for each. A video may change its form part-way, and then gets new filters."""

    def __init__(self, filters_for: Callable[[av.VideoFrame], Filters]) -> None:
        self._filters_for = filters_for
        self._chain: Chain[av.VideoFrame] | None = None
        self._form: object = None

    def __call__(self, frame: av.VideoFrame) -> av.VideoFrame:
        colours = frame.colorspace, frame.color_range, frame.color_primaries, frame.color_trc
        form = frame.width, frame.height, frame.format.name, colours
        if self._chain is None or form != self._form:
            self._chain, self._form = Chain(frame, self._filters_for(frame)), form
        return next(self._chain.take(frame))
