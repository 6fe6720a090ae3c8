"""A storyboard of `demo` with its film, on one worker and on two, in turns. Each worker has one torch thread."""

import sys

from benchmarks.rig import report, running_cluster, spread, timed, wait_until_completed
from tests.support.batches import call, still
from tests.support.cluster import Cluster
from tests.support.waiting import wait_for

# The speed of a shared machine drifts by a tenth from run to run, and the median of a few pairs would show that.
PAIRS = 7
PLACES = [(14, 14), (48, 18), (44, 48), (16, 44), (32, 20), (50, 36), (28, 50), (12, 30), (32, 32)]
# With this many steps the model is most of a shot's work, as it is on a GPU.
SHOT = {"prompt": "a red ball on a black background", "seconds": 5, "num_inference_steps": 50, "seed": 1}


def make_film(cluster: Cluster) -> bytes:
    rows = [{"input_reference": still(*place)} for place in PLACES]
    film_id = call(cluster, "POST", "/batches", jobs=rows, defaults=SHOT, storyboard=True, film={})["film_id"]
    wait_until_completed(cluster, film_id)
    return cluster.content(film_id)


def main() -> None:
    one, two, films = [], [], set()
    with running_cluster(workers=2, lease_seconds=30) as cluster:
        second = cluster.workers[1]
        for _ in range(PAIRS):
            cluster.heal()
            # Both workers load the model before anything is timed.
            for job_id in [cluster.submit(), cluster.submit()]:
                wait_until_completed(cluster, job_id)
            for times in (two, one):
                seconds, film = timed(lambda: make_film(cluster))
                times.append(seconds)
                films.add(film)
                second.kill()
                wait_for(lambda: not cluster.view_of(second), "the second worker to be gone")
    print(f"{len(PLACES) - 1} shots: one worker {spread(one, 's')}; two workers {spread(two, 's')}")
    gains = [alone / together for alone, together in zip(one, two, strict=True)]
    met = [report("Speed on two workers, over that on one", gains, 1.8, "", at_least=True)]
    met.append(report("Films that differ in any byte from the first", len(films) - 1, 0, ""))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
