"""Uploads a source past the 2 GiB mark and renders all of it, and compares peak memory with that for a short one."""

import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np

from benchmarks.rig import MB, peak_memories, report, running_cluster, wait_until_completed
from tests.support.media import beep
from tests.support.pictures import decode

LIMIT_MB = 300
FPS = 16


def write_source(path: Path, size: int) -> int:
    """Writes `size` bytes of 720p noise with sound, and returns the number of frames."""
    random, frames, written = np.random.default_rng(0), 0, 0
    with av.open(str(path), "w", format="mov") as container:
        stream = container.add_stream("libx264", rate=FPS, options={"preset": "ultrafast", "qp": "1"})
        stream.width, stream.height, stream.pix_fmt = 1280, 720, "yuv420p"
        track = container.add_stream("aac", rate=48_000, layout="mono")
        sound = av.AudioFrame.from_ndarray(beep(2, 1).astype(np.float32)[None], format="flt", layout="mono")
        sound.sample_rate = 48_000
        container.mux([*track.encode(sound), *track.encode()])
        while written < size:
            planes = random.integers(256, size=(1080, 1280), dtype=np.uint8)
            for packet in stream.encode(av.VideoFrame.from_ndarray(planes, format="yuv420p")):
                written += packet.size
                container.mux(packet)
            frames += 1
        container.mux(stream.encode())
    return frames


def measure(size: int) -> dict[str, int]:
    with tempfile.TemporaryDirectory() as folder, running_cluster(lease_seconds=30) as cluster:
        frames = write_source(path := Path(folder, "source.mov"), size)
        started = time.monotonic()
        with path.open("rb") as file:
            fields = {"prompt": "a red ball", "size": "64x64", "strength": "0.1"}
            reply = cluster.http.post("/v1/videos", data=fields, files={"video_reference": file}, timeout=900)
        job_id, uploaded = reply.raise_for_status().json()["id"], time.monotonic()
        wait_until_completed(cluster, job_id)
        cluster.ended(job_id)
        assert len(decode(cluster.content(job_id))) == frames
        peaks = peak_memories(cluster)
        figures = ", ".join(f"{name} {peak / MB:.0f} MB" for name, peak in peaks.items())
        times = f"accepted in {uploaded - started:.0f} s, rendered in {time.monotonic() - uploaded:.0f} s"
        print(f"A source of {path.stat().st_size / MB:.0f} MB, {frames} frames: {times}; {figures}", flush=True)
    return peaks


def main() -> None:
    small, large = measure(20 * MB), measure(2_200 * MB)
    met = [report(f"Growth of the {name}", (large[name] - small[name]) / MB, LIMIT_MB, "MB") for name in small]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
