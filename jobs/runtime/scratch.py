"""A process's private folder on disk, which does not outlive it for long even after `kill -9`."""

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
    """Not in the system's temporary folder, which may be RAM. The owner holds a lock on its folder; whoever comes
    next removes the folders that nobody holds."""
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
