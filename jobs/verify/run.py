"""Puts a model through its trials, and collects what they show."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from jobs.catalog.entries import Model
from jobs.errors import LongtakeError, describe
from jobs.gpu.machine import Machine
from jobs.media.fit import Pixels
from jobs.verify import trials
from jobs.verify.apart import running_apart
from jobs.verify.picture import Check, check_picture
from jobs.verify.trials import Loaded, Speed

# These backends compute the same attention as the default. Others, such as `sage`, round it to 8 bits.
EXACT_ATTENTION = {"cuda": ("_native_cudnn", "_flash_3", "flash"), "cpu": ("_native_flash",)}
# Another order of sums changes a bfloat16 transformer's output by about a third of this.
MOST_DIFFERENCE = 0.03
# A smaller gain could be the noise of the measurement.
LEAST_GAIN = 1.03

Say = Callable[[str], None]


@dataclass(frozen=True)
class Tried:
    settings: dict[str, Any]
    # This says how many times as fast a segment is, or else why the settings cannot be used.
    gain: float | None = None
    problem: str | None = None


@dataclass
class Findings:
    checks: list[Check] = field(default_factory=list)
    loaded: Loaded | None = None
    speed: Speed | None = None
    segments: list[Pixels] = field(default_factory=list)
    tried: list[Tried] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    @property
    def fastest(self) -> Tried | None:
        gaining = [tried for tried in self.tried if (tried.gain or 0) >= LEAST_GAIN]
        return max(gaining, key=lambda tried: tried.gain or 0, default=None)


def verify_model(model: Model, say: Say) -> Findings:
    findings, doing = Findings(), "loads"
    try:
        with tempfile.TemporaryDirectory() as folder:
            say(f"Loading {model.id}.")
            with running_apart(trials.render_until_killed, model, Path(folder)) as receive:
                findings.loaded, doing = receive(), "renders"
                say("Rendering two short segments.")
                findings.segments, doing = receive(), "renders a whole segment"
                findings.checks += check_picture(findings.segments, model.frame_grid)
                say(f"Timing a whole segment of {model.size}.")
                findings.speed, doing = receive(), "cancels"
                say("Cancelling a segment, and killing the process in the next.")
                findings.checks.append(_compared("cancels", receive(), "After a cancel, the next output"))
                doing = "resumes"
                receive()
            say("Resuming in a new process.")
            with running_apart(trials.resume, model, Path(folder)) as receive:
                frames, replayed = receive()
        what = f"After a kill, and with {replayed} saved passes replayed, every frame"
        findings.checks.append(_compared("resumes", np.array_equal(frames, findings.segments[1]), what))
    except LongtakeError as error:
        findings.checks.append(Check(doing, False, describe(error)))
    return findings


def tune(model: Model, machine: Machine, say: Say) -> Iterator[Tried]:
    """Times the settings for speed that leave the picture alone, each in a new process."""
    renderer, best = model.renderer(has_carry=True), Tried({}, 1)

    def time_with(settings: dict[str, Any]) -> Speed:
        say(f"Timing a segment with {settings or 'the default settings'}.")
        entry = renderer.model_copy(update={"attention": None, "compile": False} | settings)
        with running_apart(trials.time_segment, entry) as receive:
            speed: Speed = receive()
        return speed

    def tried_with(settings: dict[str, Any]) -> Tried:
        try:
            speed = time_with(settings)
        except LongtakeError as error:
            return Tried(settings, problem=describe(error))
        difference = np.linalg.norm(speed.first_output - plain.first_output) / np.linalg.norm(plain.first_output)
        if not difference <= MOST_DIFFERENCE:
            return Tried(settings, problem=f"It changes the transformer's output by {difference:.1%}.")
        return Tried(settings, plain.segment_seconds / speed.segment_seconds)

    plain = time_with({})
    for backend in EXACT_ATTENTION.get(machine.device, ()):
        yield (tried := tried_with({"attention": backend}))
        best = tried if (tried.gain or 0) >= LEAST_GAIN * (best.gain or 0) else best
    if not renderer.fp8:
        yield tried_with(best.settings | {"compile": True})


def _compared(name: str, is_same: bool, what: str) -> Check:
    return Check(name, is_same, f"{what} {'equals' if is_same else 'should equal'} that of an undisturbed run.")
