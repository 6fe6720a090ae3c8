"""Loads a model, tests it, and keeps it for the next job."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import torch

from jobs.catalog.entries import Model
from jobs.catalog.traits import Capability
from jobs.errors import EngineFault, JobFailed, ModelUnavailable, OutOfMemory, describe
from jobs.faults import fault_point
from jobs.gpu.devices import describe_machine, free_memory, pick_device
from jobs.gpu.engine import Engine, sorted_errors
from jobs.gpu.families import FAMILIES, import_family
from jobs.gpu.families.family import Given
from jobs.gpu.hooks import Observer
from jobs.gpu.memory.fit import LADDER, placements_that_fit, room_for_vae
from jobs.gpu.memory.host import host_memory
from jobs.gpu.memory.placement import place
from jobs.gpu.preflight import as_run_on, device_problem, dtype_problem, problems, ram_needed
from jobs.gpu.speed.speedups import speed_up
from jobs.gpu.weights import sources
from jobs.gpu.weights.lora import LoraSlot
from jobs.gpu.weights.sources import GB
from jobs.planning.request import LoraChoice
from jobs.planning.video.planner import trial_plan
from jobs.settings import Placement

# This much may stay on the device after a model is unloaded, because cuBLAS never frees its workspace.
LEAK_BYTES = GB // 2

# These keys of an entry change what a transformer computes, given the same weights.
_HOW_RUN = {"dtype", "vae_dtype", "compile", "attention", "fp8", "step_cache"}

log = logging.getLogger(__name__)


class Loader:
    """Holds one set of weights at a time. Entries that load the same weights in the same way share it."""

    def __init__(self, device: str | None = None, placement: Placement | None = None) -> None:
        self._device = pick_device(device)
        self._machine = describe_machine(device)
        self._forced = placement
        # These are of the weights that were loaded last.
        self.placement: Placement | None = None
        self.commit: str | None = None
        self._sizes: Mapping[str, int] = {}
        self._first_choice: Placement | None = None
        self._loaded: tuple[object, Engine, LoraSlot] | None = None

    def holds(self, model: Model, low_memory: bool) -> bool:
        """Whether `engine_for` would have nothing to read, not even the entry's own LoRAs."""
        loaded = self._loaded
        return bool(
            loaded and self._has_weights(model, low_memory) and loaded[1].family.model.own_loras == model.own_loras
        )

    def engine_for(self, model: Model, low_memory: bool = False) -> Engine:
        """Returns the model's engine, and loads it first unless it is already held in this mode.

        Leaving low-memory mode loads the model again, because the next job's frames must equal a fresh worker's.
        """
        if not self._has_weights(model, low_memory):
            self._loaded = None
            if (leaked := free_memory(self._device)) > LEAK_BYTES:
                raise EngineFault(f"{leaked / GB:.1f} GB stayed on the device after the last model was unloaded.")
            with _loading(model):
                self._loaded = _how_loaded(model, low_memory), *self._load_best(model, low_memory)
        assert self._loaded is not None
        _, engine, slot = self._loaded
        if not self.holds(model, low_memory):
            with _loading(model):
                slot.use_own(model)
        engine.family.model, engine.lora_digest = model, slot.digest
        return engine

    def use_loras(self, choices: Sequence[LoraChoice], offered_by: Model | None = None) -> list[str]:
        """Puts a job's LoRAs on the engine that was last returned, in place of the last job's. Call it for every job.

        The names are looked up in the entry `offered_by`, which is by default the engine's. Returns warnings.
        """
        assert self._loaded is not None
        _, engine, slot = self._loaded
        slot.use_chosen(choices, offered_by or engine.family.model)
        engine.lora_digest = slot.digest
        return slot.warnings

    def forget_job(self) -> None:
        if self._loaded is not None:
            self._loaded[1].forget_job()

    def _has_weights(self, model: Model, low_memory: bool) -> bool:
        if self._loaded is None or self._loaded[0] != _how_loaded(model, low_memory):
            return False
        # The placement decides the VAE's tiles, so one that was chosen for another entry would change the frames.
        return self._ladder(as_run_on(self._machine, model), self._sizes, low_memory)[0] == self._first_choice

    def _load_best(self, entry: Model, low_memory: bool) -> tuple[Engine, LoraSlot]:
        fault_point("load", model=entry.id, low_memory=low_memory)
        machine, model = self._machine, as_run_on(self._machine, entry)
        self._check_device(entry)
        folder, family_class = sources.locate(model), import_family(model.family)
        sizes = sources.component_bytes(model, folder)
        how = model.model_dump(include=_HOW_RUN)
        identity = f"{sources.weights_digest(model, folder)}/{how}"

        def load(placement: Placement) -> tuple[Engine, LoraSlot]:
            _check_host_memory(model, ram_needed(model, sizes, placement if machine.device == "cuda" else None))
            with sorted_errors():
                family = family_class(model, folder)
                for transformer in family.transformers:
                    speed_up(transformer, model)
                place(family, placement, self._device)
            room = 0 if low_memory else room_for_vae(placement, model, sizes, machine.memory)
            engine = Engine(family, self._device, identity, room)
            slot = LoraSlot(family, self._device if placement == "resident" else torch.device("cpu"))
            slot.use_own(model)
            _self_test(engine, model)
            mode = ", low-memory mode" * low_memory
            log.info("Loaded %s on %s in %s (%s%s).", model.id, self._device, model.dtype, placement, mode)
            self.placement, self.commit = placement, sources.commit_of(model, folder)
            return engine, slot

        *ladder, last = choices = self._ladder(model, sizes, low_memory)
        self._sizes, self._first_choice = sizes, choices[0]
        for placement in ladder:
            try:
                return load(placement)
            except OutOfMemory as error:
                log.warning("%s does not fit as %s; trying the next placement. %s", model.id, placement, str(error))
            free_memory(self._device)
        return load(last)

    def _check_device(self, model: Model) -> None:
        if problem := device_problem(self._machine):
            if model.memory_gb:
                raise ModelUnavailable(problems(self._machine, model, {})[0])
            log.warning("%s", problem)
        if problem := dtype_problem(self._machine, model):
            raise ModelUnavailable(problem)

    def _ladder(self, model: Model, sizes: Mapping[str, int], low_memory: bool) -> list[Placement]:
        """The placements to try, in order."""
        if self._forced:
            ladder = list(LADDER[LADDER.index(self._forced) :])
        elif self._machine.device == "cuda":
            ladder = placements_that_fit(model, sizes, self._machine.memory) or [LADDER[-1]]
        else:
            ladder = [LADDER[0]]  # The device's memory is the host's, so offloading frees nothing.
        # A job gets only one more try, so that takes the least memory. The host may be too small for it, though.
        return list(dict.fromkeys([ladder[-1], ladder[0]])) if low_memory else ladder


def _how_loaded(model: Model, low_memory: bool) -> object:
    keys = _HOW_RUN | {"source", "revision", "transformer", "fallback_dtype"}
    keys |= {"options", "distilled"} if model.traits.options_choose_pipeline else set()
    return FAMILIES[model.family], model.model_dump(include=keys), low_memory


@contextmanager
def _loading(model: Model) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = error.__cause__ if isinstance(error, JobFailed) and error.__cause__ else error
        raise ModelUnavailable(f"Cannot load {model.id}: {describe(cause)}") from error


def _check_host_memory(model: Model, needed: int) -> None:
    if needed > (available := host_memory()):
        raise OutOfMemory(
            f"{model.id} needs {needed / GB:.0f} GB of RAM for its weights, and there are {available / GB:.0f} GB. "
            "Add RAM or swap, or choose a smaller model."
        )


def _self_test(engine: Engine, model: Model) -> None:
    """Renders two tiny segments.

    A second segment takes another path through the code, and a fault there must not wait to show until a job has
    rendered for ten minutes.
    """
    frames = model.traits.segment_frames or model.overlap + model.frame_grid
    steps = model.num_inference_steps if model.distilled else 4
    side, from_image = 2 * model.grid, not model.can(Capability.TEXT_TO_VIDEO)
    tiny = model.model_copy(update={"segment_frames": frames, "num_inference_steps": steps, "size": f"{side}x{side}"})
    plan = trial_plan(tiny, "a test", segments=2, from_image=from_image)
    given = Given({"frames": torch.zeros((1, side, side, 3), dtype=torch.uint8)} if from_image else None)
    first = engine.render(plan.segment(0), given, Observer())
    if not model.traits.continued_by:
        engine.render(plan.segment(1), Given(first.carry), Observer())
    engine.forget_job()
