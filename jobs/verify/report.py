"""Writes what `verify` found, in a form that can go into a bug report."""

import json
import math
import platform
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import numpy as np

from jobs.catalog.entries import Model
from jobs.catalog.recipe import Recipe
from jobs.gpu.machine import Machine
from jobs.gpu.preflight import as_run_on
from jobs.gpu.weights.sources import GB
from jobs.media.fit import Pixels
from jobs.redaction import redact
from jobs.verify.run import Findings
from jobs.verify.trials import Sample

_PACKAGES = ("longtake", "torch", "diffusers", "transformers")
# The report leaves out the other keys, because a path or the name of a private repository may be a secret.
_SHOWN = {"family", "size", "segment_frames", "num_inference_steps", "dtype"}


def report_text(model: Model, machine: Machine, findings: Findings) -> str:
    text = "\n".join(_lines(model, machine, findings))
    return redact(text).replace(f"{Path.home()}/", "~/") + "\n"


def _lines(model: Model, machine: Machine, findings: Findings) -> Iterator[str]:
    yield from (f"# {model.id} {'passed' if findings.passed else 'FAILED'}", "")
    yield from (f"- {'ok' if check.passed else 'FAILED'}, {check.name}: {check.detail}" for check in findings.checks)
    if findings.loaded:
        yield from ("", "## Figures", "", *_figures(model, findings))
    if findings.samples:
        yield from ("", "## Speeds", "", *_speeds(findings))
    card = f"{machine.card} with {machine.memory / GB:.1f} GB" if machine.card else "No GPU"
    driver = f", driver {machine.driver}, CUDA {machine.cuda}" if machine.driver else ""
    yield from ("", "## Set-up", "", f"- {card}{driver}")
    yield f"- {platform.system()} on {platform.machine()}, with {machine.ram / GB:.0f} GB of RAM and swap"
    yield f"- Python {platform.python_version()}, {', '.join(f'{name} {version(name)}' for name in _PACKAGES)}"
    entry = as_run_on(machine, model).model_dump(include=_SHOWN) | {"one_file": bool(model.transformer)}
    yield f"- {json.dumps(entry)}"


def _figures(model: Model, findings: Findings) -> Iterator[str]:
    if loaded := findings.loaded:
        yield f"- Loading took {loaded.seconds:.1f} s. The placement is {loaded.placement}."
        yield f"- The speed is {loaded.recipe}."
        yield from _left_out(loaded.recipe)
    if speed := findings.timing:
        segments = math.ceil((60 * model.fps - model.overlap) / (model.segment_frames - model.overlap))
        minutes = segments * speed.segment_seconds / 60
        whole = "still" if model.traits.only_stills else "segment"
        yield f"- A step takes {speed.step_seconds:.3g} s, and a {whole} {speed.segment_seconds:.3g} s."
        if not model.traits.only_stills:
            yield f"- A minute of video has {segments} segments, and takes the device {minutes:.3g} minutes."
        yield f"- A cancel waits for at most {speed.longest_block_seconds:.2g} s."
        on_device = f"{speed.peak_device_bytes / GB:.1f} GB on the card, and " if speed.peak_device_bytes else ""
        yield f"- The peak memory is {on_device}{speed.peak_ram_bytes / GB:.1f} GB of RAM."


def contact_rows(findings: Findings) -> dict[str, Pixels]:
    """Returns the frames for each row of the contact sheet, by its caption."""
    rows = {f"Segment {number}": frames for number, frames in enumerate(findings.segments, 1)}
    for speed, sample in findings.samples.items():
        if isinstance(sample, Sample):
            apart = _apart(sample, findings)
            rows[f"{speed}, {sample.segment_seconds:.3g} s" + (f", {apart[0]:.1%} from plain" if apart else "")] = (
                sample.frames
            )
    return rows


def _speeds(findings: Findings) -> Iterator[str]:
    for speed, sample in findings.samples.items():
        if isinstance(sample, str):
            yield f"- {speed} fails: {sample}"
            continue
        yield f"- {sample.recipe}: A segment takes {sample.segment_seconds:.3g} s."
        if apart := _apart(sample, findings):
            output, levels, gain = apart
            yield f"  - That is {gain:.2f} times as fast as plain."
            yield f"  - The first pass is {output:.1%} from plain's, and the frames are {levels:.1f} of 255 on average."
        yield from _left_out(sample.recipe)
    yield from (
        "",
        "Compare their rows on the contact sheet. To choose one, set LONGTAKE_SPEED, or `speed` in the catalog.",
    )


def _apart(sample: Sample, findings: Findings) -> tuple[float, float, float] | None:
    """Compares a sample with that of plain, in the transformer's output, in the frames and in speed."""
    if not isinstance(plain := findings.samples["plain"], Sample) or plain is sample:
        return None
    output = np.linalg.norm(sample.first_output - plain.first_output) / np.linalg.norm(plain.first_output)
    levels = np.abs(sample.frames.astype(np.int16) - plain.frames).mean()
    return float(output), float(levels), plain.segment_seconds / sample.segment_seconds


def _left_out(recipe: Recipe) -> Iterator[str]:
    return (f"  - It runs without {part}. {reason}" for part, reason in recipe.left_out.items())
