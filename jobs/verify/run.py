"""Puts a model through its trials, and collects what they show."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from jobs.catalog.entries import Model
from jobs.catalog.recipe import SPEEDS
from jobs.errors import LongtakeError, describe
from jobs.media.fit import Pixels
from jobs.settings import Speed
from jobs.verify import trials
from jobs.verify.apart import running_apart
from jobs.verify.picture import Check, check_picture
from jobs.verify.trials import Loaded, Sample, Timing

Say = Callable[[str], None]


@dataclass
class Findings:
    checks: list[Check] = field(default_factory=list)
    loaded: Loaded | None = None
    timing: Timing | None = None
    segments: list[Pixels] = field(default_factory=list)
    # A speed that does not work has the reason in place of its sample.
    samples: dict[Speed, Sample | str] = field(default_factory=dict)

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)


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
                findings.timing, doing = receive(), "cancels"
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


def tune(model: Model, say: Say) -> Iterator[tuple[Speed, Sample | str]]:
    """Tries each speed in a new process."""
    for speed in SPEEDS:
        say(f"Timing a segment with the speed {speed}.")
        try:
            with (
                tempfile.TemporaryDirectory() as folder,
                running_apart(trials.sample, model.renderer(has_carry=True), Path(folder), speed) as receive,
            ):
                found = receive()
        except LongtakeError as error:
            found = describe(error)
        yield speed, found


def _compared(name: str, is_same: bool, what: str) -> Check:
    return Check(name, is_same, f"{what} {'equals' if is_same else 'should equal'} that of an undisturbed run.")
