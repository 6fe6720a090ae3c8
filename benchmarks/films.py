"""A film's time against that of FFmpeg's command, and the memory for films of six minutes and of an hour.

It needs `ffmpeg` on PATH. `speed`, `interpolation` or `memory` runs only that part.
"""

import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import av
import numpy as np

from benchmarks.length import MOST_GROWTH_MB
from benchmarks.rig import MB, peak_memories, report, running_cluster, spread, timed, wait_until_completed
from benchmarks.sized_model import request, sized_catalog
from jobs.media.encode import X264_OPTIONS
from jobs.media.sound import BITS_PER_SECOND
from tests.support.batches import call, upload
from tests.support.cluster import Cluster
from tests.support.media import sound_file
from tests.support.programs import find_program

PAIRS = 3
FPS = 24
SHOT_SECONDS = 10
SHOTS = 6
CROSSFADE = 0.5
CASES: dict[str, dict[str, Any]] = {
    "Cuts": {},
    "Crossfades": {"crossfade": CROSSFADE},
    "Crossfades, at another size": {"crossfade": CROSSFADE, "size": "640x360"},
}


def music(seconds: int) -> bytes:
    times = np.arange(48_000) / 48_000
    bar = 0.2 * np.sin(2 * np.pi * 220 * times) + np.random.default_rng(0).normal(0, 0.02, len(times))
    return sound_file(np.tile(bar.astype(np.float32), seconds))


def make_film(cluster: Cluster, **fields: Any) -> dict[str, Any]:
    return wait_until_completed(cluster, call(cluster, "POST", "/films", **fields)["id"])


def ffmpeg_command(shot: Path, sound: Path, target: Path, crossfade: float = 0, size: str = "") -> list[Any]:
    """This is the quickest command that we know for each film, so it copies the picture if there are only cuts."""
    if crossfade:
        fit = (
            f"scale={size}:force_original_aspect_ratio=decrease:force_divisible_by=2,pad={size.replace('x', ':')}:-1:-1"
        )
        graph = [f"[{n}:v]{fit if size else 'null'}[{'clip' if n else 'film'}{n}]" for n in range(SHOTS)]
        graph += [
            f"[film{n - 1}][clip{n}]xfade=duration={crossfade}:offset={n * (SHOT_SECONDS - crossfade)}[film{n}]"
            for n in range(1, SHOTS)
        ]
        inputs, sound_input = ["-i", shot] * SHOTS, SHOTS
        picture = ["-filter_complex", ";".join(graph), "-map", f"[film{SHOTS - 1}]", "-c:v", "libx264"]
        picture += [
            "-pix_fmt",
            "yuv420p",
            *(part for name, value in X264_OPTIONS.items() for part in (f"-{name}", value)),
        ]
    else:
        (listing := target.with_suffix(".txt")).write_text(f"file {shot.name}\n" * SHOTS)
        inputs, sound_input, picture = ["-f", "concat", "-i", listing], 1, ["-map", "0:v", "-c:v", "copy"]
    audio = ["-map", f"{sound_input}:a", "-ac", "2", "-c:a", "aac", "-b:a", str(BITS_PER_SECOND)]
    output = ["-t", str(SHOTS * (SHOT_SECONDS - crossfade) + crossfade), "-movflags", "+faststart", target]
    return [find_program("ffmpeg"), "-v", "error", "-y", *inputs, "-i", sound, *picture, *audio, *output]


def compare_speed(cluster: Cluster, shot_id: str) -> list[bool]:
    shot, sound, theirs = (cluster.folder / name for name in ("shot.mp4", "music.wav", "theirs.mp4"))
    shot.write_bytes(cluster.content(shot_id))
    sound.write_bytes(music(SHOTS * SHOT_SECONDS))
    fields = {"clips": [shot_id] * SHOTS, "soundtrack": upload(cluster, sound.name, sound.read_bytes())}
    make_film(cluster, **fields)
    met = []
    for name, options in CASES.items():
        ours, plain, command = [], [], ffmpeg_command(shot, sound, theirs, **options)
        for _ in range(PAIRS):
            seconds, film = timed(lambda: make_film(cluster, **fields, **options))  # noqa: B023
            ours.append(seconds)
            plain.append(timed(lambda: subprocess.run(command, check=True))[0])  # noqa: B023
        with av.open(str(theirs)) as container:
            stream = container.streams.video[0]
            assert (stream.frames, f"{stream.width}x{stream.height}") == (film["num_frames"], film["size"])
        print(f"{name}: Longtake {spread(ours, 's')}; FFmpeg {spread(plain, 's')}")
        ratios = [a / b for a, b in zip(ours, plain, strict=True)]
        if name == "Crossfades":
            met.append(report("  Over FFmpeg's time", ratios, 0.5, ""))
        else:
            print(f"  Over FFmpeg's time: {spread(ratios, '')}")
    return met


def time_interpolation(cluster: Cluster, shot_id: str) -> list[bool]:
    fields = {"clips": [{"id": shot_id, "to_seconds": 3}], "fps": 30}
    told = call(cluster, "POST", "/films", **fields, motion="interpolate", dry_run=True)["interpolation_seconds"]
    repeated, interpolated = (
        timed(partial(make_film, cluster, **fields, motion=motion))[0] for motion in ("repeat", "interpolate")
    )
    print(f"Interpolating took {interpolated - repeated:.1f} s, and the dry run said {told} s.")
    return [report("  The larger over the smaller", max(ratio := told / (interpolated - repeated), 1 / ratio), 2, "")]


def compare_memory(cluster: Cluster, shot_id: str, lengths: Sequence[int] = (6, 60)) -> list[bool]:
    peaks = []
    for minutes in lengths:
        soundtrack = upload(cluster, "music.wav", music(60 * minutes))
        # New processes have not reached any peak yet.
        cluster.control.kill()
        cluster.api.kill()
        cluster.heal()
        clips = [shot_id] * round(60 * minutes / (SHOT_SECONDS - CROSSFADE))
        seconds, film = timed(lambda: make_film(cluster, clips=clips, crossfade=CROSSFADE, soundtrack=soundtrack))  # noqa: B023
        peaks.append(peak_memories(cluster))
        figures = ", ".join(f"{name} {peaks[-1][name] / MB:.0f} MB" for name in ("assembler", "API"))
        print(f"{film['seconds']} s of film, {len(clips)} clips: {seconds:.1f} s; {figures}", flush=True)
    growth = {name: (peaks[-1][name] - peaks[0][name]) / MB for name in ("assembler", "API")}
    return [report(f"Growth of the {name}", grown, MOST_GROWTH_MB, "MB") for name, grown in growth.items()]


def main() -> None:
    parts = {"speed": compare_speed, "interpolation": time_interpolation, "memory": compare_memory}
    with (
        sized_catalog() as catalog,
        running_cluster(worker_models=["sized"], models=catalog, lease_seconds=30) as cluster,
    ):
        shot = cluster.submit(**request(0, num_frames=SHOT_SECONDS * FPS, fps=FPS))
        wait_until_completed(cluster, shot)
        met = [each for name in sys.argv[1:] or parts for each in parts[name](cluster, shot)]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
