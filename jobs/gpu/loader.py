"""Loads a model, tests it, and keeps it for the next job."""

import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch

from jobs.catalog.entries import Model
from jobs.catalog.traits import Capability
from jobs.errors import EngineFault, JobFailed, ModelUnavailable, OutOfMemory, describe
from jobs.faults import fault_point
from jobs.gpu import weights
from jobs.gpu.devices import free_memory, pick_device, usable_memory
from jobs.gpu.engine import Engine, sorted_errors
from jobs.gpu.families import FAMILIES, import_family
from jobs.gpu.families.family import Given
from jobs.gpu.hooks import Observer
from jobs.gpu.lora import LoraSlot
from jobs.gpu.placement import LADDER, ladder_for, place, room_to_decode
from jobs.gpu.speedups import speed_up
from jobs.gpu.weights import GB
from jobs.planning.inputs import Input, Inputs, JobInput, Media, Role
from jobs.planning.planner import make_plan
from jobs.planning.request import LoraChoice, VideoRequest
from jobs.settings import Placement
from jobs.stored import StoredObject

# This much may stay on the device after a model is unloaded, because cuBLAS never frees its workspace.
LEAK_BYTES = GB // 2

# These keys of an entry change what a transformer computes, given the same weights.
_HOW_RUN = {"dtype", "vae_dtype", "compile", "attention", "fp8", "step_cache"}

log = logging.getLogger(__name__)


class Loader:
    """Holds one set of weights at a time. Entries that load the same weights in the same way share it."""

    def __init__(self, device: str | None = None, placement: Placement | None = None) -> None:
        self._device = pick_device(device)
        self._gpu_unusable = device is None and self._device.type == "cpu" and bool(shutil.which("nvidia-smi"))
        self._placement = placement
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

    def use_loras(self, choices: Sequence[LoraChoice], offered_by: Model | None = None) -> None:
        """Puts a job's LoRAs on the engine that was last returned, in place of the last job's. Call it for every job.

        The names are looked up in the entry `offered_by`, which is by default the engine's.
        """
        assert self._loaded is not None
        _, engine, slot = self._loaded
        slot.use_chosen(choices, offered_by or engine.family.model)
        engine.lora_digest = slot.digest

    def forget_job(self) -> None:
        if self._loaded is not None:
            self._loaded[1].forget_job()

    def _has_weights(self, model: Model, low_memory: bool) -> bool:
        return self._loaded is not None and self._loaded[0] == _how_loaded(model, low_memory)

    def _load_best(self, model: Model, low_memory: bool) -> tuple[Engine, LoraSlot]:
        fault_point("load", model=model.id, low_memory=low_memory)
        if self._gpu_unusable and model.memory_gb:
            raise ModelUnavailable(
                f"This machine has NVIDIA's driver, but torch {torch.__version__} cannot use a GPU. Install a build of "
                f"torch that fits the driver, or set LONGTAKE_DEVICE=cpu to run {model.id} on the CPU, very slowly."
            )
        folder, family_class = weights.locate(model), import_family(model.family)
        sizes = weights.component_bytes(model, folder)
        memory = usable_memory(self._device)
        if self._placement:
            ladder = list(LADDER[LADDER.index(self._placement) :])
        else:
            ladder = list(ladder_for(self._device, memory, sizes, int(model.working_memory_gb * GB)))
        if low_memory:
            # The usual placement is tried last, with tiling, because the host may be too small to offload to.
            ladder = [*ladder[1:], ladder[0]]
        how = model.model_dump(include=_HOW_RUN)
        identity = f"{weights.weights_digest(model, folder)}/{how}"

        def load(placement: Placement) -> tuple[Engine, LoraSlot]:
            if placement != "resident" or self._device.type != "cuda":
                # The host must hold the weights at their full size, since they are cast to fp8 only after loading.
                as_loaded = weights.component_bytes(model.model_copy(update={"fp8": False}), folder)
                _check_host_memory(model, sum(as_loaded.values()))
            with sorted_errors():
                family = family_class(model, folder)
                for transformer in family.transformers:
                    speed_up(transformer, model)
                place(family, placement, self._device)
            room = 0 if low_memory else room_to_decode(placement, memory, sizes, family.components)
            engine = Engine(family, self._device, identity, room)
            slot = LoraSlot(family, self._device if placement == "resident" else torch.device("cpu"))
            slot.use_own(model)
            _self_test(engine, model)
            log.info("Loaded %s on %s (%s%s).", model.id, self._device, placement, ", low-memory mode" * low_memory)
            return engine, slot

        for placement in ladder[:-1]:
            try:
                return load(placement)
            except OutOfMemory as error:
                log.warning("%s does not fit as %s; trying the next placement. %s", model.id, placement, str(error))
            free_memory(self._device)
        return load(ladder[-1])


def _how_loaded(model: Model, low_memory: bool) -> object:
    keys = _HOW_RUN | {"source", "revision", "transformer", "working_memory_gb"}
    keys |= {"options", "distilled"} if model.traits.options_choose_pipeline else set()
    return FAMILIES[model.family], model.model_dump(include=keys), low_memory


@contextmanager
def _loading(model: Model) -> Iterator[None]:
    try:
        yield
    except ModelUnavailable:
        raise
    except Exception as error:
        cause = error.__cause__ if isinstance(error, JobFailed) and error.__cause__ else error
        raise ModelUnavailable(f"Cannot load {model.id}: {describe(cause)}") from error


def _check_host_memory(model: Model, needed: int) -> None:
    if needed > (available := weights.host_memory()):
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
    tiny = model.model_copy(update={"segment_frames": frames, "num_inference_steps": steps})
    side = 2 * model.grid
    request = VideoRequest(prompt="a test", width=side, height=side, num_frames=frames + 1)
    inputs, given = Inputs(), Given()
    if not model.can(Capability.TEXT_TO_VIDEO):
        image = Input(item=StoredObject("", 0, ""), media=Media(type="image", width=side, height=side))
        inputs = Inputs((JobInput(role=Role.START, input=image),))
        given = Given({"frames": torch.zeros((1, side, side, 3), dtype=torch.uint8)})
    plan = make_plan(request, tiny, inputs, max_seconds=60, drawn_seed=0)
    first = engine.render(plan.segment(0), given, Observer())
    if not model.traits.continued_by:
        engine.render(plan.segment(1), Given(first.carry), Observer())
    engine.forget_job()
