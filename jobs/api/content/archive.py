"""Streams files as a ZIP, with no more of them in memory than one chunk."""

import io
import tempfile
import time
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from jobs.runtime.disk import on_disk
from jobs.storage.store import Store, read_span
from jobs.stored import StoredObject

# This is a file in a ZIP: its name, its size and its chunks.
Member = tuple[str, int, Iterable[bytes]]


class _Outlet(io.RawIOBase):
    """This cannot seek, which makes `zipfile` write each file's checksum after its data."""

    def __init__(self) -> None:
        self.written: list[bytes] = []

    def write(self, data: Any) -> int:
        self.written.append(bytes(data))
        return len(data)

    def drain(self) -> Iterator[bytes]:
        data, self.written = b"".join(self.written), []
        return iter([data] if data else [])


def packed(contents: Iterable[tuple[str, StoredObject | bytes]], store: Store, scratch: Path) -> Iterator[Member]:
    """Returns each name once, as `zipped` takes it. Texts wait on disk, because a slow client may take hours."""
    entries: dict[str, StoredObject | tuple[int, int]] = {}
    with on_disk("API"):
        texts = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115 - the generator closes it.
        for name, content in contents:
            entries[name] = (
                (start := texts.tell(), start + texts.write(content)) if isinstance(content, bytes) else content
            )
        texts.flush()

    def files() -> Iterator[Member]:
        with texts:
            for name, entry in entries.items():
                if isinstance(entry, StoredObject):
                    yield name, entry.size, store.read(entry)
                else:
                    yield name, entry[1] - entry[0], read_span(texts, *entry)

    return files()


def zipped(files: Iterable[Member]) -> Iterator[bytes]:
    """Nothing is compressed, because video would not get any smaller."""
    outlet = _Outlet()
    with zipfile.ZipFile(outlet, "w") as archive:
        for name, size, chunks in files:
            entry = zipfile.ZipInfo(name, time.localtime()[:6])
            entry.file_size, entry.external_attr = size, 0o644 << 16
            with archive.open(entry, "w") as file:
                for chunk in chunks:
                    file.write(chunk)
                    yield from outlet.drain()
    yield from outlet.drain()
