"""Gives a process a private folder on disk. After a `kill -9`, the next process to start removes that folder."""

import fcntl
import os
import shutil
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def scratch_folder(data_dir: Path) -> Iterator[Path]:
    """Makes the folder under `data_dir`, because the system's temporary folder may be in RAM.

    Each process holds a lock on its own folder. A folder that nobody has locked belongs to a dead process, and is
    removed here.
    """
    root = data_dir / "scratch" / socket.gethostname()
    root.mkdir(parents=True, exist_ok=True)
    guard = _lock(root, fcntl.LOCK_EX)
    try:
        for other in root.iterdir():
            with suppress(OSError):
                os.close(_lock(other, fcntl.LOCK_EX | fcntl.LOCK_NB))
                shutil.rmtree(other)
        folder = Path(tempfile.mkdtemp(dir=root))
        ownership = _lock(folder, fcntl.LOCK_EX)
    finally:
        os.close(guard)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        os.close(ownership)


def _lock(folder: Path, mode: int) -> int:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, mode)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor
