"""Makes previews from a job's segments, or from its video. Each function writes to `path`, and calls `check` often."""

import io
import itertools
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image

from jobs.faults import fault_point
from jobs.media.encode import THUMBNAIL_SIDE, encode_thumbnail
from jobs.media.film.loudness import Level
from jobs.media.images import read_image
from jobs.media.join import copy_beginning, join_segments, joining
from jobs.media.sprites import encode_spritesheet, frames_of
from jobs.planning.kind import Plan
from jobs.planning.tags import Tags
from jobs.runtime.services import Services
from jobs.storage.seekable import open_object
from jobs.storage.store import Store
from jobs.stored import StoredObject

Listing = Callable[[], list[StoredObject]]
Check = Callable[[], None]


def write_partial(services: Services, listed: Listing, plan: Plan, tags: Tags, path: Path, check: Check) -> None:
    if plan.KIND.renders:
        join_segments((b"".join(_read(services, item, check)) for item in listed()), plan.fps, path, tags=tags)
        return
    with joining(path, plan.fps, plan.container, with_sound=False, tags=tags, sound_filters=Level().filters) as film:
        for item in listed():
            with _beside(path, _read(services, item, check)) as piece:
                film.add_file(piece)


def write_thumbnail(services: Services, item: StoredObject, fps: int | Fraction, path: Path, check: Check) -> None:
    with _beside(path, _read(services, item, check)) as segment:
        (picture,) = frames_of(segment, [0], fps)
    path.write_bytes(encode_thumbnail(np.asarray(picture)))


def write_thumbnail_of_image(services: Services, item: StoredObject, path: Path, check: Check) -> None:
    picture = read_image(io.BytesIO(b"".join(_read(services, item, check))))
    picture.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    path.write_bytes(encode_thumbnail(np.asarray(picture)))


def write_spritesheet(
    services: Services, listed: Listing, frames: dict[int, list[int]], fps: int | Fraction, path: Path, check: Check
) -> None:
    def pictures(item: StoredObject, numbers: list[int]) -> Iterator[Image.Image]:
        with _beside(path, _read(services, item, check)) as segment:
            yield from frames_of(segment, numbers, fps)

    items = listed()
    each = (pictures(items[index], numbers) for index, numbers in frames.items())
    path.write_bytes(encode_spritesheet(itertools.chain.from_iterable(each)))


@dataclass(frozen=True)
class FinishedVideo:
    """It reads only the ranges that it needs, because a video may have many gigabytes."""

    store: Store
    item: StoredObject
    fps: int | Fraction

    def write_thumbnail(self, frame: int, path: Path, check: Check) -> None:
        (picture,) = frames_of(self._open(check), [frame], self.fps)
        path.write_bytes(encode_thumbnail(np.asarray(picture)))

    def write_spritesheet(self, frames: list[int], path: Path, check: Check) -> None:
        path.write_bytes(encode_spritesheet(frames_of(self._open(check), frames, self.fps)))

    def write_beginning(self, frames: int, container: str, path: Path, check: Check) -> None:
        copy_beginning(self._open(check), float(frames / self.fps), path, container)

    def _open(self, check: Check) -> IO[bytes]:
        return open_object(self.store, self.item, check)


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
