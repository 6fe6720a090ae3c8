"""Time and memory for 1 and 10 minutes of `demo`, each in fresh processes. With `hour`, for 1 and 60."""

import io
import sys

import av

from benchmarks.rig import MB, peak_memories, report, running_cluster, timed, wait_until_completed

# Linear, and flat, but for the noise of a run.
MOST_SLOWDOWN = 1.1
MOST_GROWTH_MB = 50


def measure(minutes: int) -> tuple[float, dict[str, int]]:
    with running_cluster(lease_seconds=30) as cluster:
        wait_until_completed(cluster, cluster.submit())
        fields = {"seconds": 60 * minutes, "num_frames": None, "num_inference_steps": None}
        seconds, job = timed(lambda: wait_until_completed(cluster, cluster.submit(**fields)))
        video, peaks = cluster.content(job["id"]), peak_memories(cluster)
    with av.open(io.BytesIO(video)) as container:
        frames = sum(1 for _ in container.decode(video=0))
    assert frames == 60 * minutes * job["fps"]
    figures = ", ".join(f"{name} {peak / MB:.0f} MB" for name, peak in peaks.items())
    print(f"{minutes} min, {job['segments_total']} segments, {frames} frames: {seconds:.1f} s; {figures}", flush=True)
    return seconds / minutes, peaks


def main() -> None:
    minutes = 60 if sys.argv[1:] == ["hour"] else 10
    # The short one before and after, since a machine's speed drifts.
    (before, short), (pace, long), (after, _) = measure(1), measure(minutes), measure(1)
    what = f"Time for a minute of {minutes}, over that for one alone"
    met = [report(what, [pace / before, pace / after], MOST_SLOWDOWN, "")]
    met += [report(f"Growth of the {name}", (long[name] - short[name]) / MB, MOST_GROWTH_MB, "MB") for name in short]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
