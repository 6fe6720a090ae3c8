"""Loads a model, tests it, and keeps it for the next job."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import torch
from diffusers.models.attention_dispatch import AttentionBackendName

from jobs.catalog.entries import Model
from jobs.catalog.recipe import Recipe
from jobs.errors import EngineFault, JobFailed, ModelUnavailable, OutOfMemory, describe
from jobs.faults import fault_point
from jobs.gpu.devices import describe_machine, free_memory, pick_device
from jobs.gpu.engine import Engine
from jobs.gpu.failures import sorted_errors
from jobs.gpu.families import FAMILIES, import_family
from jobs.gpu.families.family import Given
from jobs.gpu.hooks import Observer
from jobs.gpu.memory.fit import LADDER, placements_that_fit, room_for_vae
from jobs.gpu.memory.host import host_memory
from jobs.gpu.memory.placement import place_text_encoders
from jobs.gpu.preflight import as_run_on, device_problem, dtype_problem, problems, ram_needed
from jobs.gpu.ranks.leader import Followers, LeadingTransformers
from jobs.gpu.speed.choice import choose_recipe, split_problem
from jobs.gpu.speed.trials import Trials
from jobs.gpu.speed.vae import tune_vae
from jobs.gpu.transformers import Transformers
from jobs.gpu.weights import sources
from jobs.gpu.weights.sources import GB
from jobs.planning.request import LoraChoice
from jobs.planning.video.planner import trial_plan
from jobs.settings import Placement, Speed

# This much may stay on the device after a model is unloaded, because cuBLAS never frees its workspace.
LEAK_BYTES = GB // 2

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Loaded:
    engine: Engine
    how: object
    sizes: Mapping[str, int]
    first_choice: Placement


class Loader:
    """Holds one set of weights at a time. Entries that load the same weights in the same way share it."""

    def __init__(
        self,
        device: str | None = None,
        placement: Placement | None = None,
        speed: Speed | None = None,
        gpus: int = 1,
        folder: Path | None = None,
    ) -> None:
        """What is put into `folder` must outlast this process, but not the worker."""
        self._device = pick_device(device)
        self._machine = describe_machine(device)
        self._forced, self._speed, self._gpus, self._folder = placement, speed, gpus, folder
        # These are of the weights that were loaded last.
        self.placement: Placement | None = None
        self.commit: str | None = None
        self._loaded: _Loaded | None = None

    def holds(self, entry: Model, low_memory: bool, started_with: Recipe | None = None) -> bool:
        """Whether `engine_for` would have nothing to read, not even the entry's own LoRAs."""
        engine = self._engine_with_weights(*self._as_run(entry, started_with), low_memory)
        return engine is not None and engine.family.model.own_loras == entry.own_loras

    def engine_for(self, entry: Model, low_memory: bool = False, started_with: Recipe | None = None) -> Engine:
        """Returns the model's engine, and loads it first unless it is already held in this mode and with this recipe.

        Leaving low-memory mode loads the model again, because the next job's frames must equal a fresh worker's.
        """
        model, recipe = self._as_run(entry, started_with)
        if (engine := self._engine_with_weights(model, recipe, low_memory)) is None:
            self._loaded = None
            if (leaked := free_memory(self._device)) > LEAK_BYTES:
                raise EngineFault(f"{leaked / GB:.1f} GB stayed on the device after the last model was unloaded.")
            with _loading(model):
                fault_point("load", model=entry.id, low_memory=low_memory)
                self._check_machine(entry)
                self._loaded = self._load_best(model, recipe, low_memory)
            engine = self._loaded.engine
        if engine.family.model.own_loras != model.own_loras:
            with _loading(model):
                engine.transformers.use_own_loras(model)
        engine.family.model = model
        return engine

    def use_loras(self, choices: Sequence[LoraChoice], offered_by: Model | None = None) -> list[str]:
        """Puts a job's LoRAs on the engine that was last returned, in place of the last job's. Call it for every job.

        The names are looked up in the entry `offered_by`, which is by default the engine's. Returns warnings.
        """
        assert self._loaded is not None
        engine = self._loaded.engine
        engine.transformers.use_chosen_loras(choices, offered_by or engine.family.model)
        return engine.transformers.loras.warnings

    def _as_run(self, entry: Model, started_with: Recipe | None) -> tuple[Model, Recipe]:
        model = as_run_on(self._machine, entry)
        recipe = choose_recipe(model, self._machine, self._speed, self._gpus, started_with)
        # The sizes of the weights, and so the placement, depend on this.
        return model.model_copy(update={"fp8": recipe.fp8}), recipe

    def _engine_with_weights(self, model: Model, recipe: Recipe, low_memory: bool) -> Engine | None:
        if (loaded := self._loaded) is None or loaded.how != _how_loaded(model, low_memory):
            return None
        held = loaded.engine.recipe
        is_same_recipe = (held.speed, held.parts) == (recipe.speed, recipe.without(held.left_out).parts)
        # Merging rounds the weights, so only their files can give another entry the exact ones.
        is_changed = held.merged_loras and loaded.engine.family.model.own_loras != model.own_loras
        # The placement decides the VAE's tiles, so one that was chosen for another entry would change the frames.
        is_same_place = self._ladder(model, loaded.sizes, low_memory)[0] == loaded.first_choice
        return loaded.engine if is_same_recipe and is_same_place and not is_changed else None

    def _load_best(self, model: Model, recipe: Recipe, low_memory: bool) -> _Loaded:
        folder = sources.locate(model)
        sizes = sources.component_bytes(model, folder)

        def load(placement: Placement) -> _Loaded:
            on_card = placement if self._machine.device == "cuda" else None
            _check_host_memory(model, ram_needed(model, sizes, on_card, self._gpus))
            room = 0 if low_memory else room_for_vae(placement, model, sizes, self._machine.memory)
            with sorted_errors():
                engine = self._build(model, folder, recipe, placement, room)
            _self_test(engine, model)
            how = ", ".join([model.dtype, placement, engine.recipe.speed, *["low-memory mode"] * low_memory])
            log.info("Loaded %s on %s (%s).", model.id, self._device, how)
            self.placement, self.commit = placement, sources.commit_of(model, folder)
            return _Loaded(engine, _how_loaded(model, low_memory), sizes, choices[0])

        *ladder, last = choices = self._ladder(model, sizes, low_memory)
        for placement in ladder:
            try:
                return load(placement)
            except OutOfMemory as error:
                log.warning("%s does not fit as %s; trying the next placement. %s", model.id, placement, str(error))
            free_memory(self._device)
        return load(last)

    def _build(self, model: Model, folder: Path, recipe: Recipe, placement: Placement, room: int) -> Engine:
        family, trials = import_family(model.family)(model, folder), Trials(model.id, self._device, self._folder)
        place_text_encoders(family.modules(family.components.text_encoders), placement, self._device)
        for codec in family.modules(family.components.codecs):
            codec.to(self._device)
        if recipe.channels_last or recipe.bfloat16_decode:
            recipe = tune_vae(family.vae, recipe, trials)
        parts = (family.transformers, family.to_diffusers_names, self._device)
        transformers = LeadingTransformers(self._followers, *parts) if self._gpus > 1 else Transformers(*parts)
        transformers.prepare(model, recipe, placement, trials)
        return Engine(family, transformers, sources.weights_digest(model, folder), room)

    @cached_property
    def _followers(self) -> Followers:
        return Followers(self._gpus, self._device, self._folder)

    def _check_machine(self, model: Model) -> None:
        if problem := device_problem(self._machine):
            if model.memory_gb:
                raise ModelUnavailable(problems(self._machine, model, {})[0])
            log.warning("%s", problem)
        heads = sources.attention_heads(model) if self._gpus > 1 else None
        if problem := dtype_problem(self._machine, model) or split_problem(model, self._machine, self._gpus, heads):
            raise ModelUnavailable(problem)
        if model.attention and model.attention not in (known := [each.value for each in AttentionBackendName]):
            raise ModelUnavailable(f"`attention` must be one of the following: {', '.join(known)}.")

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
    keys = {"source", "revision", "transformer", "dtype", "vae_dtype"}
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
    """Renders two tiny segments, in which the parts of the recipe are also tried.

    A second segment takes another path through the code, and a fault there must not wait to show until a job has
    rendered for ten minutes.
    """
    frames = model.traits.segment_frames or model.overlap + model.frame_grid
    steps = model.num_inference_steps if model.distilled else 4
    side, from_image = 2 * model.grid, model.needs_start
    tiny = model.model_copy(update={"segment_frames": frames, "num_inference_steps": steps, "size": f"{side}x{side}"})
    plan = trial_plan(tiny, "a test", segments=2, from_image=from_image)
    given = Given({"frames": torch.zeros((1, side, side, 3), dtype=torch.uint8)} if from_image else None)
    first = engine.render(plan.segment(0), given, Observer())
    if not model.traits.continued_by:
        engine.render(plan.segment(1), Given(first.carry), Observer())
    engine.forget_job()
    engine.transformers.end_self_test()
