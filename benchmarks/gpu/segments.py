"""Times one whole segment, part by part."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

import torch

from jobs.catalog.entries import Model
from jobs.catalog.traits import Capability
from jobs.errors import Stopped
from jobs.gpu.engine import Engine
from jobs.gpu.families.family import Family, Given
from jobs.gpu.families.wan_parts import scheduler_for
from jobs.gpu.frames import to_pipeline_input
from jobs.planning.video.plan import Segment
from tests.support.engines import Recorder, noise, plan_for, start_of

ON_GPU = torch.cuda.is_available()
DEVICE = torch.device("cuda" if ON_GPU else "cpu")
# The segment's time is the sum of these. A job encodes its text once, and a worker compiles once.
PARTS = ("encode", "steps", "decode")


@dataclass
class Timing:
    size: str
    parts: Counter = field(default_factory=Counter)
    longest_block: float = 0
    peak_bytes: int = 0
    resumes: bool | None = None

    @property
    def seconds(self) -> float:
        return sum(self.parts[part] for part in PARTS)


class _Clock(Recorder):
    """Waits for the card only where one part ends and another begins, so that the waits cost nothing."""

    def __init__(self, size: str) -> None:
        super().__init__()
        self.timing, self._part = Timing(size), "encode"
        self._part_began = self._block_began = time.perf_counter()

    def begin(self, part: str) -> None:
        if part != self._part:
            if ON_GPU:
                torch.cuda.synchronize()
            self._block_began = now = time.perf_counter()
            self.timing.parts[self._part] += now - self._part_began
            self._part, self._part_began = part, now

    def before_block(self, part: str) -> None:
        now = time.perf_counter()
        self.timing.longest_block, self._block_began = max(self.timing.longest_block, now - self._block_began), now

    @contextmanager
    def compiling(self) -> Iterator[None]:
        self.begin("compiling")
        yield
        self.begin("steps")

    @contextmanager
    def following(self, family: Family) -> Iterator[None]:
        components = family.components
        parts = {"encode": components.encoders, "steps": components.transformers, "decode": components.decoders}
        with ExitStack() as hooks:
            for part, paths in parts.items():
                for module in family.modules(paths):
                    hooks.enter_context(module.register_forward_pre_hook(lambda *_, part=part: self.begin(part)))
            for module in family.modules(components.text_encoders):
                hooks.enter_context(module.register_forward_pre_hook(lambda *_: self.begin("text")))
                hooks.enter_context(module.register_forward_hook(lambda *_: self.begin("encode")))
            if ON_GPU:
                torch.cuda.reset_peak_memory_stats()
            yield
        self.begin("end")
        self.timing.peak_bytes = torch.cuda.max_memory_allocated() if ON_GPU else 0


def in_engine(engine: Engine, size: str, with_resume: bool) -> Timing:
    (segment, given), clock = _whole_segment(engine.family.model, size), _Clock(size)
    with clock.following(engine.family):
        expected = engine.render(segment, given, clock)
    if with_resume:
        with suppress(Stopped):
            engine.render(segment, given, Recorder(clock.calls[:-1], stop_in="transformer"))
        resumed = engine.render(segment, given, Recorder(clock.calls[:-1]))
        # Flat frames would be equal whatever had happened.
        clock.timing.resumes = torch.equal(resumed.frames, expected.frames) and bool(
            resumed.frames[-1].float().std() > 1
        )
    return clock.timing


@torch.no_grad()
def in_stock_pipeline(family: Family, size: str) -> Timing:
    """It runs without the LoRAs, which is as fast as with fused ones, and its text encoder takes no room."""
    segment, given = _whole_segment(family.model, size)
    pipeline, sampling = family.pipeline, segment.sampling
    embeddings = torch.randn((1, 512, pipeline.transformer.config.text_dim), device=DEVICE)
    pipeline.text_encoder = None
    pipeline.to(DEVICE)
    pipeline.scheduler = scheduler_for(sampling, pipeline.scheduler.config)
    settings: dict[str, Any] = sampling.model_dump(include={"width", "height", "num_inference_steps", "guidance_scale"})
    family.components = replace(family.components, text_encoders=())
    clock = _Clock(size)
    with clock.following(family):
        image = to_pipeline_input(given.carry["frames"][-1:])
        pipeline(image, prompt_embeds=embeddings, num_frames=segment.render_frames, **settings)
    return clock.timing


def _whole_segment(model: Model, size: str) -> tuple[Segment, Given]:
    """A model that is not distilled takes only two steps."""
    plan = plan_for(model, size=size, **{} if model.distilled else {"num_inference_steps": 2})
    if model.successor:
        return plan.segment(0), start_of(plan)
    references = noise(plan, 1) if model.can(Capability.REFERENCE_IMAGES) else None
    return plan.segment(1), Given({"frames": noise(plan, 25 if model.traits.carries_frames else 1)}, None, references)
