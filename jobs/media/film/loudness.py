"""Finds the gain and the limiter with which a film meets its loudness, and stays under the highest true peak.

A limiter makes a film quieter, and AAC adds up to 3 dB to some peaks. Neither can be foreseen, so it is the finished
file that is measured, and its sound is encoded again if that is off.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import av

from jobs.catalog.traits import SOUND_RATE
from jobs.media.filters import Chain, Filters

HIGHEST_TRUE_PEAK_DB = -1
TOLERANCE_LU = 0.25
MOST_PASSES = 8
# The meter of EBU R 128 takes what is quieter than this for silence.
_SILENT_LUFS = -70
# The limiter allows no lower ceiling.
_LOWEST_CEILING_DB = -24
_MOST_GAIN_DB = 60


@dataclass(frozen=True)
class Level:
    gain_db: float = 0
    ceiling_db: float = -2

    @property
    def filters(self) -> Filters:
        """The limiter works at four times the rate, so that it sees the peaks between the samples."""
        return [
            ("volume", f"{self.gain_db:f}dB"),
            ("aresample", str(4 * SOUND_RATE)),
            ("alimiter", f"limit={10 ** (self.ceiling_db / 20):f}:level=0:latency=1"),
            ("aresample", str(SOUND_RATE)),
        ]


@dataclass(frozen=True)
class Reading:
    lufs: float
    true_peak_db: float


def measure(film: Path, show_life: Callable[[], None]) -> Reading:
    with av.open(str(film), "r", format="mp4") as container:
        container.streams.video[0].discard = av.stream.Discard.all
        meter, last = None, dict[str, str]()
        for frame in container.decode(audio=0):
            meter = meter or Chain[av.AudioFrame](frame, [("ebur128", "metadata=1:peak=true")])
            for measured in meter.take(frame):
                last = measured.metadata or last
                show_life()
    peak = max(float(last.get("lavfi.r128.true_peak", 0)), 1e-6)
    return Reading(float(last.get("lavfi.r128.I", _SILENT_LUFS)), 20 * math.log10(peak))


def settle(join_with: Callable[[Level], Reading], target: float | None) -> list[str]:
    """Has the film joined until its sound is right. Returns a warning if its loudness cannot be met."""
    level, slope = Level(), 1.0
    heard = join_with(level)
    for _ in range(MOST_PASSES - 1):
        short = 0 if target is None or heard.lufs <= _SILENT_LUFS else target - heard.lufs
        # Meters differ a little, so the peak must be a tenth of a decibel lower than it is allowed to be.
        over = heard.true_peak_db - HIGHEST_TRUE_PEAK_DB + 0.1
        gain = level.gain_db + (short / slope if abs(short) > TOLERANCE_LU else 0)
        ceiling = level.ceiling_db - (over + 0.3 if over > 0 else 0)
        if (better := Level(min(gain, _MOST_GAIN_DB), max(ceiling, _LOWEST_CEILING_DB))) == level:
            break
        before, heard = heard, join_with(better)
        if step := better.gain_db - level.gain_db:
            # The harder the limiter works, the less loudness a decibel of gain gives.
            slope = min(1, max(0.2, (heard.lufs - before.lufs) / step))
        level = better
    if target is None or abs(target - heard.lufs) <= 2 * TOLERANCE_LU:
        return []
    if heard.lufs <= _SILENT_LUFS:
        return ["The film's sound is too short or too quiet to be measured, so `loudness` has no effect."]
    return [
        f"The film has {heard.lufs:.1f} LUFS. With its peaks limited, it cannot reach its `loudness` of {target:g}."
    ]
