"""Streams files as a ZIP, with no more of them in memory than one chunk."""

import io
import time
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any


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


def zipped(files: Iterable[tuple[str, int, Iterable[bytes]]]) -> Iterator[bytes]:
    """Each file is a name, a size and its chunks. Nothing is compressed, because video would not get any smaller."""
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
