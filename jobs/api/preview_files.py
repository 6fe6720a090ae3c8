"""Makes previews from a job's segments. Each function writes to `path`, and calls `check` often."""

import itertools
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from jobs.faults import fault_point
from jobs.media.encode import encode_thumbnail
from jobs.media.join import join_segments, joining
from jobs.media.stills import encode_spritesheet, frames_of
from jobs.planning.tags import Tags
from jobs.runtime.services import Services
from jobs.stored import StoredObject

Listing = Callable[[], list[StoredObject]]
Check = Callable[[], None]


def write_partial(services: Services, listed: Listing, fps: int, tags: Tags, path: Path, check: Check) -> None:
    join_segments((b"".join(_read(services, item, check)) for item in listed()), fps, path, tags=tags)


def write_partial_film(
    services: Services, listed: Listing, fps: int, container: str, tags: Tags, path: Path, check: Check
) -> None:
    with joining(path, fps, container, with_sound=False, tags=tags) as film:
        for item in listed():
            with _beside(path, _read(services, item, check)) as piece:
                film.add_file(piece)


def write_thumbnail(services: Services, item: StoredObject, fps: int, path: Path, check: Check) -> None:
    with _beside(path, _read(services, item, check)) as segment:
        (picture,) = frames_of(segment, [0], fps)
    path.write_bytes(encode_thumbnail(np.asarray(picture)))


def write_spritesheet(
    services: Services, listed: Listing, frames: dict[int, list[int]], fps: int, path: Path, check: Check
) -> None:
    def pictures(item: StoredObject, numbers: list[int]) -> Iterator[Image.Image]:
        with _beside(path, _read(services, item, check)) as segment:
            yield from frames_of(segment, numbers, fps)

    items = listed()
    each = (pictures(items[index], numbers) for index, numbers in frames.items())
    path.write_bytes(encode_spritesheet(itertools.chain.from_iterable(each)))


@contextmanager
def _beside(path: Path, chunks: Iterator[bytes]) -> Iterator[Path]:
    """A piece of a film may be too large for memory, so it goes to the disk."""
    with tempfile.NamedTemporaryFile(dir=path.parent) as file:
        file.writelines(chunks)
        file.flush()
        yield Path(file.name)


def _read(services: Services, item: StoredObject, check: Check) -> Iterator[bytes]:
    check()
    fault_point("preview.segment", key=item.key)
    return services.store.read(item)
