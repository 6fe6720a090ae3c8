"""What `verify` does with a model. Each public function runs in a process of its own, and sends its results back."""

import itertools
import logging
import resource
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm import tqdm

from jobs.attempt.checkpoints import calls_in, name_outputs
from jobs.catalog.entries import Model
from jobs.catalog.recipe import Recipe
from jobs.errors import Stopped, StopReason
from jobs.gpu.devices import pick_device
from jobs.gpu.engine import Engine, Rendered
from jobs.gpu.families.family import Carry, Given
from jobs.gpu.hooks import Observer, Outputs
from jobs.gpu.library_logs import adopt_library_logs
from jobs.gpu.loader import Loader
from jobs.logs import set_up_logging
from jobs.media.fit import Pixels
from jobs.planning.video.plan import Segment, VideoPlan
from jobs.planning.video.planner import trial_plan
from jobs.settings import Speed, load_settings
from jobs.storage.tensors import read_tensors, tensor_chunks
from jobs.verify.apart import Send
from jobs.verify.picture import start_image

# Every model can draw this, even `demo`, and its plain background cannot be taken for noise.
PROMPT = "A red ball bounces quickly from side to side on a plain black background. The camera stands still."
# This many steps give a clear picture, and this many are enough to time one.
STEPS_FOR_A_PICTURE, STEPS_TO_TIME = 20, 4


@dataclass(frozen=True)
class Loaded:
    seconds: float
    placement: str
    recipe: Recipe


@dataclass(frozen=True)
class Timing:
    """These figures are for a whole segment of the entry's size, with all its steps."""

    step_seconds: float
    segment_seconds: float
    # A cancel waits for at most this long.
    longest_block_seconds: float
    peak_device_bytes: int | None
    peak_ram_bytes: int


@dataclass(frozen=True)
class Sample:
    """What one recipe makes of a short segment, and how long it takes for a whole one."""

    recipe: Recipe
    segment_seconds: float
    first_output: NDArray[np.float32]
    frames: Pixels


def render_until_killed(send: Send, model: Model, folder: Path) -> None:
    """Renders two segments, times one and cancels one. Then it saves half of the second, and waits to be killed."""
    bench = _Bench(model, folder)
    plan = _short_plan(model)
    engine = bench.engine_for(plan, 0)
    send(Loaded(bench.load_seconds, str(bench.loader.placement), engine.recipe))
    first = engine.render(plan.segment(0), _start_of(plan), Observer())
    del engine  # A successor's weights need the room.
    engine, segment, given = bench.engine_for(plan, 1), plan.segment(1), Given(first.carry)
    second = engine.render(segment, given, undisturbed := _Watcher())
    send([_kept(first, plan.segment(0)), _kept(second, segment)])
    send(bench.timing())

    for _ in range(2):
        with suppress(Stopped):
            engine.render(segment, given, cancelled := _Watcher(stop_after=1))
            raise RuntimeError("The segment went on to its end after it was cancelled.")
    send(all(map(torch.equal, cancelled.calls[0], undisturbed.calls[0])))

    def save_half(calls: list[Outputs]) -> None:
        if len(calls) == len(undisturbed.calls) // 2:
            _write(folder / "carry", first.carry)
            _write(folder / "steps", name_outputs(calls))
            send(len(calls))

    engine.render(segment, given, _Watcher(after_call=save_half))


def resume(send: Send, model: Model, folder: Path) -> None:
    """Sends the second segment's frames, and how many calls of the transformer it replayed."""
    plan = _short_plan(model)
    engine = _Bench(model, folder).engine_for(plan, 1)
    saved = list(calls_in(_read(folder / "steps"))) if engine.can_replay else []
    rendered = engine.render(plan.segment(1), Given(_read(folder / "carry")), watcher := _Watcher(saved=saved))
    send((_kept(rendered, plan.segment(1)), len(saved) - len(watcher.saved)))


def sample(send: Send, model: Model, folder: Path, speed: Speed) -> None:
    bench, plan = _Bench(model, folder, speed), _short_plan(model)
    engine = bench.engine_for(plan, 0)
    rendered = engine.render(plan.segment(0), _start_of(plan), watcher := _Watcher())
    seconds = bench.timing().segment_seconds
    recipe = engine.recipe.without(engine.transformers.runner.left_out_for_job)
    send(Sample(recipe, seconds, watcher.calls[0][0].float().numpy(), _kept(rendered, plan.segment(0))))


class _Bench:
    def __init__(self, model: Model, folder: Path, speed: Speed | None = None) -> None:
        settings = load_settings()
        set_up_logging(settings)
        logging.disable(logging.INFO)
        # The progress bars' own lock is a semaphore, which a killed process would leave behind.
        tqdm.set_lock(threading.RLock())
        adopt_library_logs()
        self._model, self._device = model, pick_device(settings.device)
        self.loader = Loader(settings.device, settings.placement, speed or settings.speed, settings.gpus, folder)
        self.load_seconds = 0.0

    def engine_for(self, plan: VideoPlan, index: int) -> Engine:
        began = time.monotonic()
        engine = self.loader.engine_for(self._model.renderer(has_carry=plan.has_carry(index)))
        self.load_seconds = time.monotonic() - began
        return engine

    def timing(self) -> Timing:
        model = self._model.renderer(has_carry=True)
        plan = trial_plan(_with_steps(model, STEPS_TO_TIME), PROMPT, segments=1, from_image=True)
        engine, segment, given = self.loader.engine_for(model), plan.segment(0), _start_of(plan)
        if engine.recipe.parts:
            # Each shape is tried and compiled when it first runs, which a worker pays for only once.
            with suppress(Stopped):
                engine.render(segment, given, _Watcher(stop_after_steps=True))
        watcher, began = _Watcher(self._device), time.monotonic()
        engine.render(segment, given, watcher)
        total, ends = time.monotonic() - began, watcher.step_ends
        # The first step's time would include the prompt and the VAE's encode.
        step = (ends[-1] - ends[0]) / max(1, len(ends) - 1)
        left_out = model.num_inference_steps - segment.sampling.num_inference_steps
        on_device = torch.cuda.max_memory_allocated(self._device) if self._device.type == "cuda" else None
        ram = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        longest = max(after - before for before, after in itertools.pairwise(watcher.block_starts))
        return Timing(step, total + left_out * step, longest, on_device, ram)


class _Watcher(Observer):
    def __init__(
        self,
        timed_on: torch.device | None = None,
        *,
        saved: list[Outputs] | None = None,
        stop_after: int | None = None,
        stop_after_steps: bool = False,
        after_call: Callable[[list[Outputs]], None] = lambda _: None,
    ) -> None:
        """With `stop_after`, it cancels in the second block of the transformer after that many calls."""
        self.saved = list(saved or [])
        self.calls: list[Outputs] = []
        self.step_ends: list[float] = []
        self.block_starts: list[float] = []
        self._timed_on, self._stop_after, self._after_call = timed_on, stop_after, after_call
        self._stop_after_steps = stop_after_steps
        self._blocks_in_call = 0

    def before_block(self, part: str) -> None:
        self.block_starts.append(time.monotonic())
        self._blocks_in_call += 1
        if self._stop_after is not None and len(self.calls) >= self._stop_after and self._blocks_in_call > 1:
            raise Stopped(StopReason.REVOKED)

    def after_step(self, steps_done: int, steps: int) -> None:
        if self._timed_on and self._timed_on.type != "cpu":
            torch.get_device_module(self._timed_on).synchronize()
        self.step_ends.append(time.monotonic())
        if self._stop_after_steps and steps_done == steps:
            raise Stopped(StopReason.REVOKED)

    def recall(self) -> Outputs | None:
        return self.saved.pop(0) if self.saved else None

    def record(self, outputs: Outputs) -> None:
        self.calls.append(tuple(output.to("cpu", copy=True) for output in outputs))
        self._blocks_in_call = 0
        self._after_call(self.calls)


def _short_plan(model: Model) -> VideoPlan:
    """Each of the two segments is as short as the model allows, but keeps the frames of three latents."""
    frames = min(model.segment_frames, max(model.min_segment_frames, model.overlap + 3 * model.frame_grid))
    short = _with_steps(model, STEPS_FOR_A_PICTURE).model_copy(update={"segment_frames": frames})
    if model.successor:
        short = short.continued_with(_with_steps(model.successor, STEPS_FOR_A_PICTURE))
    return trial_plan(short, PROMPT, segments=2, from_image=model.needs_start)


def _with_steps(model: Model, most: int) -> Model:
    fixed = model.distilled or "timesteps" in model.options
    return model if fixed else model.model_copy(update={"num_inference_steps": min(most, model.num_inference_steps)})


def _start_of(plan: VideoPlan) -> Given:
    if not plan.has_carry(0):
        return Given()
    return Given({"frames": torch.from_numpy(start_image(plan.sampling.width, plan.sampling.height))[None]})


def _kept(rendered: Rendered, segment: Segment) -> Pixels:
    return rendered.frames[segment.overlap : segment.overlap + segment.frames].numpy()


def _write(path: Path, tensors: Carry) -> None:
    with path.open("wb") as file:
        file.writelines(tensor_chunks(tensors))


def _read(path: Path) -> Carry:
    return read_tensors([path.read_bytes()], path.stat().st_size)
