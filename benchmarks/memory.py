"""Does peak memory grow with a video's length? Renders 10 and then 100 segments at 832x480, in fresh processes."""

import sys
import tempfile
from pathlib import Path

from benchmarks.rig import MB, peak_memories, report, running_cluster, wait_until_completed
from tests.support.tiny_models import build_catalog

LIMIT_MB = 50
# Random weights draw noise, which is the encoder's worst case and makes a large file.
CHEAP = """
[cheap]
base = "tiny-ltx"
size = "832x480"
segment_frames = 9
overlap = 1
guidance_scale = 1
dtype = "float32"
vae_dtype = "float32"
"""


def measure(catalog: Path, segments: int, keep_frames: bool = False) -> dict[str, int]:
    with running_cluster(worker_models=["cheap"], models=catalog, lease_seconds=30) as cluster:
        if keep_frames:
            cluster.faults.add("segment.write", "keep", times=None)
        job_id = cluster.submit(model="cheap", num_frames=1 + 8 * segments, num_inference_steps=1)
        wait_until_completed(cluster, job_id)
        assert cluster.ended(job_id)["segments_total"] == segments
        video = cluster.content(job_id)
        assert cluster.content(job_id, "partial") == video
        peaks = peak_memories(cluster)
    figures = ", ".join(f"{name} {peak / MB:.0f} MB" for name, peak in peaks.items())
    print(
        f"{segments} segments{', frames kept' * keep_frames}: {figures}; the file has {len(video) / MB:.0f} MB",
        flush=True,
    )
    return peaks


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        catalog = build_catalog(Path(folder))
        catalog.write_text(catalog.read_text() + CHEAP)
        short, long = measure(catalog, 10), measure(catalog, 100)
        met = [report(f"Growth of the {name}", (long[name] - short[name]) / MB, LIMIT_MB, "MB") for name in short]
        short, long = measure(catalog, 10, keep_frames=True), measure(catalog, 100, keep_frames=True)
        growth = (long["worker"] - short["worker"]) / MB
        control_met = report("Control, a worker that keeps its frames and must miss", growth, LIMIT_MB, "MB")
    sys.exit(not all(met) or control_met)


if __name__ == "__main__":
    main()
