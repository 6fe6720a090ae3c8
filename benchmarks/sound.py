"""Sync and memory for 1 and 10 minutes of a tiny LTX-2.5 with sound, each in fresh processes."""

import io
import sys
import tempfile
from pathlib import Path

import av

from benchmarks.length import MOST_GROWTH_MB
from benchmarks.rig import MB, peak_memories, report, running_cluster, timed, wait_until_completed
from jobs.catalog.reading import load_catalog
from tests.support.model_cache import tiny_catalog_path


def measure(minutes: int, catalog: Path) -> tuple[float, dict[str, int]]:
    """Returns how many frames lie between the ends of the sound and the picture, and the peak memories."""
    with running_cluster(worker_models=["tiny"], models=catalog, lease_seconds=30) as cluster:
        fields = {"model": "tiny", "seconds": 60 * minutes, "num_frames": None, "num_inference_steps": None}
        seconds, job = timed(lambda: wait_until_completed(cluster, cluster.submit(**fields)))
        video, peaks = cluster.content(job["id"]), peak_memories(cluster)
    ends = {}
    with av.open(io.BytesIO(video)) as container:
        for frame in container.decode():
            is_sound = isinstance(frame, av.AudioFrame)
            ends[is_sound] = frame.time + (frame.samples / frame.sample_rate if is_sound else 1 / job["fps"])
    figures = ", ".join(f"{name} {peak / MB:.0f} MB" for name, peak in peaks.items())
    print(f"{minutes} min, {job['segments_total']} segments: {seconds:.1f} s; {figures}")
    print(f"The picture ends at {ends[False]:.4f} s, and the sound at {ends[True]:.4f} s.", flush=True)
    return abs(ends[True] - ends[False]) * job["fps"], peaks


def main() -> None:
    tiny = load_catalog(tiny_catalog_path())["tiny-ltx2"]
    with tempfile.TemporaryDirectory() as folder:
        # The entry keeps the real model's segments and overlap.
        catalog = Path(folder, "catalog.toml")
        catalog.write_text(
            f'[tiny]\nbase = "ltx-2.5"\nsource = "{tiny.source}"\nsize = "64x64"\nmax_prompt_tokens = 16'
        )
        (_, short), (apart, long) = measure(1, catalog), measure(10, catalog)
    met = [report("From the picture's end to the sound's", apart, 1, "frames")]
    met += [report(f"Growth of the {name}", (long[name] - short[name]) / MB, MOST_GROWTH_MB, "MB") for name in short]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
