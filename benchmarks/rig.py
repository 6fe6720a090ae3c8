"""What the benchmarks share: a cluster on real servers, and a way to report against a target."""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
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


def report(what: str, values: float | Sequence[float], limit: float, unit: str, *, at_least: bool = False) -> bool:
    """Of several values, the median must meet the target."""
    values = values if isinstance(values, Sequence) else [values]
    middle = statistics.median(values)
    met = middle >= limit if at_least else middle <= limit
    target = f"target: at {'least' if at_least else 'most'} {limit:.4g}"
    print(f"{what}: {spread(values, unit)}; {target}: {'met' if met else 'MISSED'}", flush=True)
    return met


def spread(values: Sequence[float], unit: str) -> str:
    middle = f"{statistics.median(values):.4g} {unit}".strip()
    return f"{middle} ({min(values):.4g} to {max(values):.4g}, n={len(values)})" if len(values) > 1 else middle


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = call()
    return time.perf_counter() - started, result


def wait_until_completed(cluster: Cluster, job_id: str) -> dict[str, Any]:
    """As a client would, with long polls."""
    while not (job := cluster.get(f"/v1/videos/{job_id}", wait=60))["completed_at"]:
        pass
    assert job["status"] == "completed", job["error"]
    return job


def peak_memories(cluster: Cluster) -> dict[str, int]:
    roles = {"worker": cluster.worker, "assembler": cluster.control, "API": cluster.api}
    return {name: sum(peak_memory(process.pid) for process in role.family()) for name, role in roles.items()}


def peak_memory(pid: int) -> int:
    """The kernel's own high-water mark, which no sampling can miss. Linux only."""
    line = next(line for line in Path(f"/proc/{pid}/status").read_text().splitlines() if line.startswith("VmHWM"))
    return int(line.split()[1]) * 1024
