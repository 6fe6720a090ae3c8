"""What the benchmarks share: a cluster on real servers, and a way to report against a target."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tests.support.cluster import Cluster
from tests.support.servers import S3, Postgres, Redis

MB = 10**6


@contextmanager
def running_cluster(**options: Any) -> Iterator[Cluster]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Postgres() as postgres,
        Redis() as redis,
        S3() as s3,
        Cluster(Path(folder), postgres, redis, s3, **options) as cluster,
    ):
        yield cluster


def report(what: str, value: float, limit: float, unit: str) -> bool:
    print(f"{what}: {value:.4g} {unit} (target: under {limit:.4g}) {'met' if value < limit else 'MISSED'}", flush=True)
    return value < limit


def peak_memory(pid: int) -> int:
    """The kernel's own high-water mark, which no sampling can miss. Linux only."""
    line = next(line for line in Path(f"/proc/{pid}/status").read_text().splitlines() if line.startswith("VmHWM"))
    return int(line.split()[1]) * 1024
