"""The GPU path against plain diffusers, a setting at a time. Needs no download and no server.

Each case times some steps of a segment, and is then cancelled. Without a GPU it runs small, to show that it runs.
"""

import argparse
import itertools
import random
import statistics
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import torch

from benchmarks.gpu_model import FULL, SMALL, build_pipeline, entry_for, family_of
from jobs import faults
from jobs.attempt.attempt import Attempt
from jobs.attempt.flags import Flags
from jobs.attempt.progress import ProgressMeter
from jobs.attempt.segment import render_segment
from jobs.attempt.writer import Writer
from jobs.catalog.entries import Model
from jobs.errors import Stopped
from jobs.gpu.devices import describe_machine, free_memory
from jobs.gpu.engine import Engine
from jobs.gpu.families.family import Given
from jobs.gpu.library_logs import adopt_library_logs
from jobs.gpu.speed.speedups import speed_up
from jobs.ledger.db.schema import migrate
from jobs.ledger.fleet import dispatch, workers
from jobs.ledger.jobs import submissions, transitions
from jobs.planning.request import VideoRequest
from jobs.planning.video.planner import make_plan
from jobs.runtime.services import Services
from jobs.settings import Settings

AIM = 1.3
PROMPT = "A fox trots through fresh snow at dawn"
ON_GPU = torch.cuda.is_available()
DEVICE = torch.device("cuda" if ON_GPU else "cpu")
SIZES = FULL if ON_GPU else SMALL
TIMED_STEPS = 5 if ON_GPU else 15


class Stopwatch:
    """Times the steps after the first, which warms up, and then cancels at a random moment of the next."""

    def __init__(self) -> None:
        self.cancel: Callable[[], object] = lambda: None
        self.ends: list[float] = []
        self.began = self.cancelled = self.stopped = self.peak_bytes = 0.0

    def run(self, render: Callable[[], object]) -> None:
        if ON_GPU:
            torch.cuda.reset_peak_memory_stats()
        self.began = self._now()
        with suppress(Stopped):
            render()
        self.stopped = self._now()
        del self.cancel  # It may hold the model, which would count towards the next case's peak.

    def step_ended(self) -> None:
        if len(self.ends) <= TIMED_STEPS:
            self.ends.append(self._now())
            if len(self.ends) > TIMED_STEPS:
                self.peak_bytes = torch.cuda.max_memory_allocated() if ON_GPU else 0
                threading.Timer(random.uniform(0, min(self.steps)), self._cancel).start()

    @property
    def steps(self) -> list[float]:
        return [after - before for before, after in itertools.pairwise(self.ends)]

    def _cancel(self) -> None:
        self.cancelled = time.perf_counter()
        self.cancel()

    def _now(self) -> float:
        if ON_GPU:
            torch.cuda.synchronize()
        return time.perf_counter()


def plain(model: Model) -> Stopwatch:
    """Its only cancel is `_interrupt`, which ends the step and still decodes."""
    pipeline, watch = build_pipeline(SIZES, DEVICE), Stopwatch()
    watch.cancel = partial(setattr, pipeline, "_interrupt", True)
    width, height = map(int, model.size.split("x"))
    shape = {"width": width, "height": height, "num_frames": model.segment_frames}
    sampling = model.model_dump(include={"negative_prompt", "num_inference_steps", "guidance_scale"})
    callback = {"callback_on_step_end": lambda *_: watch.step_ended() or {}}
    watch.run(partial(pipeline, PROMPT, **shape, **sampling, **callback, output_type="pt"))
    return watch


def in_a_worker(model: Model, checkpoint_seconds: float) -> Stopwatch:
    """A real attempt, on SQLite and a folder."""
    pipeline, watch, calls = build_pipeline(SIZES, DEVICE), Stopwatch(), itertools.count(1)
    speed_up(pipeline.transformer, model)
    engine = Engine(family_of(pipeline, model), DEVICE, "random", describe_machine(None).memory)
    plan = make_plan(VideoRequest(prompt=PROMPT, num_frames=model.segment_frames), model, max_seconds=60, drawn_seed=0)
    # With guidance, a step is two calls.
    faults.handler = lambda point, _: point == "computed" and next(calls) % 2 == 0 and watch.step_ended()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        private = {"data_dir": folder, "database_url": None, "storage_url": None, "models": None}
        services = Services(Settings(**private, checkpoint_seconds=checkpoint_seconds))
        migrate(services.db)
        services.store.prepare()
        submissions.submit(services.db, submissions.NewJob(plan, None, {}, "normal"))
        workers.report_worker(services.db, "bench", "gpu", {plan.model: None})
        token = dispatch.assign(services.db, live_seconds=3600)[0].token
        job = transitions.claim(services.db, token, "bench", "only", lease_seconds=3600)
        attempt = Attempt(services, Flags(Path(folder)), job, token)
        watch.cancel, writer = partial(attempt.flags.revoke, token), Writer(attempt)
        watch.run(
            partial(
                render_segment,
                attempt,
                engine,
                writer,
                ProgressMeter(attempt.job),
                plan.segment(0),
                Given(),
                lambda: None,
            )
        )
        with suppress(Stopped):
            writer.finish()
        services.db.close()
    return watch


def cases(attention: str) -> dict[str, Callable[[], Stopwatch]]:
    def case(checkpoint_seconds: float = 10, **settings: Any) -> Callable[[], Stopwatch]:
        return partial(in_a_worker, entry_for(SIZES, **settings), checkpoint_seconds)

    return {
        "plain diffusers": partial(plain, entry_for(SIZES)),
        "hooks": case(checkpoint_seconds=0),
        "hooks, a checkpoint a call": case(checkpoint_seconds=1e-6),
        "compile": case(compile=True),
        f"attention {attention}": case(attention=attention),
        "compile and attention": case(compile=True, attention=attention),
        "fp8": case(fp8=True),
        "step_cache 0.05": case(step_cache=0.05),
        "plain diffusers, again": partial(plain, entry_for(SIZES)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--attention", default="_native_cudnn" if ON_GPU else "_native_flash")
    attention, started = parser.parse_args().attention, time.monotonic()
    adopt_library_logs()
    model, speeds, baseline = entry_for(SIZES), {}, None
    print(torch.cuda.get_device_name() if ON_GPU else "No GPU: a small model on the CPU", end=". ")
    print(f"{model.size}, {model.segment_frames} frames, torch {torch.__version__}")
    print(f"{'':28}{'s a step (least to most)':28}{'speed':>6}{'first step':>12}{'peak':>10}{'cancel':>11}")
    for name, run in cases(attention).items():
        try:
            watch = run()
        except Exception as error:  # A backend that this card lacks must not cost the other figures.
            print(f"{name:28}failed: {error}"[:300])
            continue
        finally:
            free_memory(DEVICE)
        step = statistics.mean(watch.steps)
        baseline = baseline or step
        speeds[name] = baseline / step
        steps = f"{step:.3f} ({min(watch.steps):.3f} to {max(watch.steps):.3f})"
        peak = f"{watch.peak_bytes / 1e9:.1f} GB" if ON_GPU else "-"
        first, cancel = watch.ends[0] - watch.began, 1000 * (watch.stopped - watch.cancelled)
        print(f"{name:28}{steps:28}{speeds[name]:6.2f}{first:10.1f} s{peak:>10}{cancel:8.0f} ms", flush=True)
    print("What a step cache skips depends on the weights, so its speed here says nothing about real ones.")
    best = max(speed for name, speed in speeds.items() if not name.startswith(("plain", "step_cache")))
    verdict = f"{best:.2f}, {'met' if best >= AIM else 'MISSED'}" if ON_GPU else "not measured"
    print(f"The aim on an H100, {AIM} times plain diffusers without a step cache: {verdict}")
    print(f"This took {time.monotonic() - started:.0f} s.")


if __name__ == "__main__":
    main()
