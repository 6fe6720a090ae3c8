"""A storyboard of `demo` with its film, on one worker and on two, in turns. Each worker has one torch thread.

`small` or `large` runs only the shots of that kind.
"""

import sys
from typing import Any

from benchmarks.rig import report, running_cluster, spread, timed, wait_until_completed
from tests.support.batches import call, still
from tests.support.cluster import Cluster
from tests.support.waiting import wait_for

# The speed of a shared machine drifts by a tenth from run to run, and the median of a few pairs would show that.
PAIRS = 7
PLACES = [(14, 14), (48, 18), (44, 48), (16, 44), (32, 20), (50, 36), (28, 50), (12, 30), (32, 32)]
SHOT = {"prompt": "a red ball on a black background", "num_inference_steps": 50, "seed": 1}
# The servers' work for a segment hardly depends on its size, and it takes the cores that a second worker needs. A small
# segment renders in half a second, which shows that cost. A large one takes about three times as long.
SHOTS = {"small": SHOT | {"seconds": 5}, "large": SHOT | {"seconds": 2.5, "size": "128x128"}}


def make_film(cluster: Cluster, shot: dict[str, Any]) -> bytes:
    rows = [{"input_reference": still(*place)} for place in PLACES]
    film_id = call(cluster, "POST", "/batches", jobs=rows, defaults=shot, storyboard=True, film={})["film_id"]
    wait_until_completed(cluster, film_id)
    return cluster.content(film_id)


def compare(cluster: Cluster, kind: str) -> list[bool]:
    one, two, films, second = [], [], set(), cluster.workers[1]
    for _ in range(PAIRS):
        cluster.heal()
        # Both workers load the model before anything is timed.
        for job_id in [cluster.submit(), cluster.submit()]:
            wait_until_completed(cluster, job_id)
        for times in (two, one):
            seconds, film = timed(lambda: make_film(cluster, SHOTS[kind]))
            times.append(seconds)
            films.add(film)
            second.kill()
            wait_for(lambda: not cluster.view_of(second), "the second worker to be gone")
    print(f"{len(PLACES) - 1} {kind} shots: one worker {spread(one, 's')}; two workers {spread(two, 's')}")
    gains = [alone / together for alone, together in zip(one, two, strict=True)]
    return [
        report("  Speed on two workers, over that on one", gains, 1.8, "", at_least=True),
        report("  Films that differ in any byte from the first", len(films) - 1, 0, ""),
    ]


def main() -> None:
    with running_cluster(workers=2, lease_seconds=30) as cluster:
        met = [each for kind in sys.argv[1:] or SHOTS for each in compare(cluster, kind)]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
