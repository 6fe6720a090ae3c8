"""The interface of every store. Objects are immutable, move as streams of chunks, and appear whole or not at all."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from jobs.errors import ConfigurationError, DamagedObject
from jobs.stored import StoredObject

# Each open download holds about three chunks in memory.
CHUNK_BYTES = 256 << 10

Chunk = bytes | memoryview


@dataclass(frozen=True)
class Listed:
    key: str
    modified_at: float
    size: int


@dataclass(frozen=True)
class UnfinishedUpload:
    key: str
    modified_at: float
    abort: Callable[[], None]


class Store(ABC):
    """Methods raise ServiceError when the store is down, full or refusing."""

    seconds_between_rewrites: float = 0

    def write(self, key: str, chunks: Iterable[Chunk]) -> StoredObject:
        # Compute the checksum ourselves, because some S3 servers accept an upload whose checksum header is wrong.
        digest, size = hashlib.sha256(), 0

        def measured() -> Iterator[Chunk]:
            nonlocal size
            for chunk in chunks:
                digest.update(chunk)
                size += len(chunk)
                yield chunk

        self._put(key, measured())
        return StoredObject(key, size, digest.hexdigest())

    def read(self, item: StoredObject) -> Generator[bytes]:
        """Yields the object's chunks, and verifies its checksum.

        On a mismatch it raises DamagedObject before the last chunk, so that no reader gets the whole of a wrong object.
        """
        digest, held = hashlib.sha256(), b""
        with closing(self.read_range(item.key)) as chunks:
            for chunk in chunks:
                if held:
                    yield held
                digest.update(held := chunk)
        if digest.hexdigest() != item.sha256:
            raise DamagedObject(f"Object {item.key} does not match its checksum.")
        yield held

    def exists(self, key: str) -> bool:
        try:
            with closing(self.read_range(key)) as chunks:
                next(chunks, None)
        except DamagedObject:
            return False
        return True

    def is_on_disk_of(self, folder: Path) -> bool:
        return False

    def keeps_deleted_objects(self) -> bool:
        """Tells whether a deleted or replaced object goes on taking room for ever."""
        return False

    def presigned_url(self, key: str, seconds: int, media_type: str, disposition: str) -> str:
        """Returns an address at which anyone can download the object for this long, with these two headers."""
        raise ConfigurationError("LONGTAKE_REDIRECT_TO_STORAGE needs a LONGTAKE_STORAGE_URL that starts with s3://.")

    def unfinished_uploads(self, prefix: str) -> Iterator[UnfinishedUpload]:
        """Yields the uploads that were started and never finished, if `list` does not show them."""
        return iter(())

    @abstractmethod
    def read_range(self, key: str, start: int = 0, stop: int | None = None) -> Generator[bytes]:
        """Yields a range of bytes without verifying the checksum. Raises DamagedObject if there is no such object."""

    @abstractmethod
    def list(self, prefix: str) -> Iterator[Listed]:
        """Yields every object under `prefix`, which must end in a slash."""

    @abstractmethod
    def delete(self, keys: Sequence[str]) -> None:
        """Deletes the objects, of which there may be at most 1,000. A key that does not exist is not an error."""

    @abstractmethod
    def prepare(self) -> None:
        """Creates the folder or the bucket, if need be."""

    @abstractmethod
    def _put(self, key: str, chunks: Iterable[Chunk]) -> None: ...


def read_span(file: IO[bytes], start: int = 0, stop: int | None = None) -> Iterator[bytes]:
    file.seek(start)
    while chunk := file.read(CHUNK_BYTES if stop is None else min(CHUNK_BYTES, stop - file.tell())):
        yield chunk
