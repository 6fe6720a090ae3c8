"""How much RAM this process may use."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil


def host_memory(*, with_swap: bool = True) -> int:
    """RAM and swap, or the limit of a container or a service if that is lower."""
    total = psutil.virtual_memory().total + (psutil.swap_memory().total if with_swap else 0)
    return min([total, *cgroup_limits(Path("/proc/self/cgroup"), Path("/sys/fs/cgroup"))])


def cgroup_limits(membership: Path, mount: Path) -> Iterator[int]:
    """A group is also bound by the limits of all groups above it. In a container, the mount is often its own group."""
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        root, name = (mount / "memory", "memory.limit_in_bytes") if controllers else (mount, "memory.max")
        own = PurePosixPath(group.lstrip("/"))
        for folder in (own, *own.parents):
            # A group without a limit has no such file, or the word "max" in it.
            with suppress(OSError, ValueError):
                yield int((root / folder / name).read_text())
