"""Writes what `verify` found, in a form that can go into a bug report."""

import json
import math
import platform
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from jobs.catalog.entries import Model
from jobs.gpu.machine import Machine
from jobs.gpu.preflight import as_run_on
from jobs.gpu.weights.sources import GB
from jobs.redaction import redact
from jobs.verify.run import Findings

_PACKAGES = ("longtake", "torch", "diffusers", "transformers")
# The report leaves out the other keys, because a path or the name of a private repository may be a secret.
_SHOWN = {
    "family",
    "size",
    "segment_frames",
    "num_inference_steps",
    "dtype",
    "compile",
    "attention",
    "fp8",
    "step_cache",
}


def report_text(model: Model, machine: Machine, findings: Findings) -> str:
    text = "\n".join(_lines(model, machine, findings))
    return redact(text).replace(f"{Path.home()}/", "~/") + "\n"


def _lines(model: Model, machine: Machine, findings: Findings) -> Iterator[str]:
    yield from (f"# {model.id} {'passed' if findings.passed else 'FAILED'}", "")
    yield from (f"- {'ok' if check.passed else 'FAILED'}, {check.name}: {check.detail}" for check in findings.checks)
    if findings.loaded:
        yield from ("", "## Figures", "", *_figures(model, findings))
    if findings.tried:
        yield from ("", "## Settings for speed", "", *_tuning(model, findings))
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
    if speed := findings.speed:
        segments = math.ceil((60 * model.fps - model.overlap) / (model.segment_frames - model.overlap))
        minutes = segments * speed.segment_seconds / 60
        yield f"- A step takes {speed.step_seconds:.3g} s, and a segment {speed.segment_seconds:.3g} s."
        yield f"- A minute of video has {segments} segments, and takes the device {minutes:.3g} minutes."
        yield f"- A cancel waits for at most {speed.longest_block_seconds:.2g} s."
        on_device = f"{speed.peak_device_bytes / GB:.1f} GB on the card, and " if speed.peak_device_bytes else ""
        yield f"- The peak memory is {on_device}{speed.peak_ram_bytes / GB:.1f} GB of RAM."


def _tuning(model: Model, findings: Findings) -> Iterator[str]:
    for tried in findings.tried:
        result = f"{tried.gain:.2f} times the default's speed" if tried.gain else tried.problem
        yield f"- {json.dumps(tried.settings)}: {result}"
    if (fastest := findings.fastest) is None:
        yield from ("", "Nothing is faster than the default settings.")
        return
    yield from ("", "For the fastest, put these lines into the file that LONGTAKE_MODELS names:", "", "```toml")
    for entry in model.with_successor:
        yield f"[{json.dumps(entry.id)}]"
        yield from (f"{key} = {json.dumps(value)}" for key, value in fastest.settings.items())
    yield "```"
