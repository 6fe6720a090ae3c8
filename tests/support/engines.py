"""Shortcuts for tests that drive a model in their own process."""

from contextlib import ExitStack, contextmanager

import torch

from jobs.errors import Stopped, StopReason
from jobs.gpu.families.family import Given
from jobs.gpu.hooks import Observer
from jobs.planning.inputs import Input, InputRole, Inputs, JobInput, Media
from jobs.planning.request import parse_request
from jobs.planning.video.planner import make_plan
from jobs.stored import StoredObject


class Recorder(Observer):
    def __init__(self, saved=(), stop_in=None, stop_after=0):
        self.saved, self.stop_in, self.stop_after, self.calls, self.steps = list(saved), stop_in, stop_after, [], []

    @property
    def outputs(self):
        return [output for outputs in self.calls for output in outputs]

    def before_block(self, part):
        if part == self.stop_in and len(self.calls) >= self.stop_after:
            raise Stopped(StopReason.REVOKED)

    def after_step(self, steps_done, steps):
        self.steps.append((steps_done, steps))

    def recall(self):
        return self.saved.pop(0) if self.saved else None

    def record(self, outputs):
        self.calls.append(tuple(output.to("cpu", copy=True) for output in outputs))


def an_input(type_, width=64, height=64, seconds=60, fps=24):
    timing = {"video": {"seconds": seconds, "fps": fps}, "audio": {"seconds": seconds, "sound": True}}.get(type_, {})
    return Input(item=StoredObject("key", 1, "digest"), media=Media(type=type_, width=width, height=height, **timing))


def inputs_with(**by_role):
    return Inputs(
        tuple(JobInput(role=InputRole[name.upper()], input=given) for name, given in by_role.items() if given)
    )


def plan_for(model, segments=2, start=None, **fields):
    """Plans a job, and gives it a start image if the model needs one."""
    start = start or ("image" if model.needs_start else None)
    inputs = inputs_with(
        start=an_input(start) if start else None,
        source=an_input("video") if "video_reference" in fields else None,
        end=an_input("image") if "end_image" in fields else None,
    )
    frames = segments * (model.segment_frames - model.overlap) + model.overlap * (start != "video")
    request = parse_request({"prompt": "a quick fox", "num_frames": frames, "size": model.size} | fields)
    return make_plan(request, model, inputs, max_seconds=60, drawn_seed=3)


def noise(plan, count, seed=0):
    shape = (count, plan.sampling.height, plan.sampling.width, 3)
    return torch.randint(256, shape, dtype=torch.uint8, generator=torch.Generator().manual_seed(seed))


def start_of(plan):
    if plan.inputs.first(InputRole.START) is None:
        return Given()
    return Given({"frames": noise(plan, 40 if plan.continues_a_video else 1)})


def render(engine, segment, given):
    """Also returns the transformer's outputs: on random weights, a change may not show in 8-bit frames."""
    recorder = Recorder()
    return engine.render(segment, given, recorder), recorder.outputs


@contextmanager
def transformer_calls(engine):
    """Yields a list that gets the expert's number and the inputs of each pass through a transformer."""
    calls, experts = [], list(engine.family.transformers.values())

    def note(transformer, _positional, inputs, _output):
        calls.append((experts.index(transformer), inputs))

    with ExitStack() as hooks:
        for transformer in experts:
            hooks.enter_context(transformer.register_forward_hook(note, with_kwargs=True))
        yield calls


def same(first, second):
    return all(torch.equal(one, other) for one, other in zip(first, second, strict=True))
