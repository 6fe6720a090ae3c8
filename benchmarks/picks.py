"""A pick in a batch of 20,000 shots, against one in a batch of 100, on PostgreSQL and S3."""

import random
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.rig import report, running_cluster, spread, timed
from tests.support.cluster import Cluster

SIZES = (100, 20_000)
ROUNDS = 5
PICKS = 40


def takes_to_pick(cluster: Cluster, size: int) -> list[tuple[str, str]]:
    """Returns both takes of some shots from all over a new batch. No worker serves it, so nothing else is written."""
    with_two = set(random.Random(0).sample(range(size), PICKS))
    rows = [{"prompt": f"ball {index}", "model": "spare", "takes": 1 + (index in with_two)} for index in range(size)]
    batch_id = cluster.submit_batch(rows)
    shots = cluster.get(f"/v1/batches/{batch_id}/shots")["data"]
    return [(shots[index]["takes"][1]["id"], shots[index]["takes"][0]["id"]) for index in sorted(with_two)]


def milliseconds_to_pick(cluster: Cluster, take_id: str) -> float:
    return 1000 * timed(lambda: cluster.http.post(f"/v1/videos/{take_id}/pick").raise_for_status())[0]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        (catalog := Path(folder, "catalog.toml")).write_text('[spare]\nbase = "demo"\n')
        # Each batch has an installation of its own, so that the size of the tables counts too.
        options = {"models": catalog, "lease_seconds": 30, "max_batch_jobs": 25_000}
        with running_cluster(**options) as small, running_cluster(**options) as large:
            pairs = list(zip(takes_to_pick(small, SIZES[0]), takes_to_pick(large, SIZES[1]), strict=True))
            medians = []
            for turn in range(ROUNDS):
                times = [
                    (milliseconds_to_pick(small, one[turn % 2]), milliseconds_to_pick(large, other[turn % 2]))
                    for one, other in pairs
                ]
                medians.append([statistics.median(each) for each in zip(*times, strict=True)])
    for size, own in zip(SIZES, zip(*medians, strict=True), strict=True):
        print(f"A pick in {size} shots, median of {PICKS}: {spread(own, 'ms')}")
    sys.exit(not report("The large batch over the small one", [second / first for first, second in medians], 1.5, ""))


if __name__ == "__main__":
    main()
