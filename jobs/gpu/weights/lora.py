"""Puts an entry's own LoRAs and a job's on a loaded model, and keeps them for the next job that asks for them."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch

from jobs.catalog.entries import Lora, Model
from jobs.errors import JobFailed, ModelUnavailable, describe
from jobs.faults import fault_point
from jobs.gpu.engine import sorted_errors
from jobs.gpu.families.family import Family
from jobs.gpu.weights import sources
from jobs.gpu.weights.lora_files import LoraFile, read_lora
from jobs.gpu.weights.overlays import Change, set_patches, shapes_of
from jobs.planning.request import LoraChoice

log = logging.getLogger(__name__)


class _File(NamedTuple):
    """One of a LoRA's files, as it is on disk now. So a file that the operator has replaced is read again."""

    component: str
    digest: str


class _Active(NamedTuple):
    name: str
    files: dict[_File, LoraFile]
    scale: float
    digest: str


class LoraSlot:
    def __init__(self, family: Family, device: torch.device) -> None:
        """The LoRAs are kept on `device`."""
        self._family = family
        self._device = device
        self._own: list[_Active] = []
        self._chosen: list[_Active] = []

    @property
    def digest(self) -> str:
        """Stands for the LoRAs that are on the model. The scales of a job's LoRAs are in its plan, so not in this."""
        return "+".join([*(f"{own.digest}*{own.scale}" for own in self._own), *(each.digest for each in self._chosen)])

    @property
    def warnings(self) -> list[str]:
        return [
            f"The LoRA {lora.name} is applied only in part. It changes {len(read.skipped)} weights that the model "
            f"lacks, such as {read.skipped[0][:200]}, and {len(read.patches)} that it has."
            for lora in (*self._own, *self._chosen)
            for read in lora.files.values()
            if read.skipped
        ]

    def use_own(self, model: Model) -> None:
        """Takes a job's LoRAs off, and puts on those that are part of this entry."""
        with sorted_errors():
            self._put_on([self._read(name, lora, None, model) for name, lora in model.own_loras.items()], [])

    def use_chosen(self, choices: Sequence[LoraChoice], offered_by: Model) -> None:
        """Reads every file before it changes anything, so that a failure leaves the model as it was."""
        chosen = []
        for choice in choices:
            try:
                with sorted_errors():
                    lora = sources.find_lora(offered_by, choice.name)
                    chosen.append(self._read(choice.name, lora, choice.scale, offered_by))
            except (JobFailed, ModelUnavailable) as error:
                # Only the job fails. The model itself still works, so the worker goes on serving it.
                cause = describe(error.__cause__ if isinstance(error, JobFailed) and error.__cause__ else error)
                message = f"The LoRA cannot be loaded. Check {choice.name!r} in the catalog, or leave it out. {cause}"
                raise JobFailed("lora_unavailable", message) from error
        self._put_on(self._own, chosen)

    def _read(self, name: str, lora: Lora, scale: float | None, model: Model) -> _Active:
        paths = sources.locate_files(lora, model)
        held = {file: read for active in (*self._own, *self._chosen) for file, read in active.files.items()}
        files = {}
        for component, path in paths.items():
            file = _File(component, sources.files_digest([path]))
            files[file] = held[file] if file in held else self._read_file(component, path)
        only_second = "" if lora.file else "/2"
        return _Active(
            name, files, lora.scale if scale is None else scale, sources.files_digest(paths.values()) + only_second
        )

    def _read_file(self, component: str, path: Path) -> LoraFile:
        fault_point("lora.load", file=path.name)
        (transformer,) = self._family.modules([component])
        read = read_lora(path, shapes_of(transformer), self._family.to_diffusers_names, self._device)
        log.info("Loaded the LoRA %s.", path.name)
        return read

    def _put_on(self, own: list[_Active], chosen: list[_Active]) -> None:
        before, after = _changes([*self._own, *self._chosen]), _changes([*own, *chosen])
        for component, weight in before.keys() | after.keys():
            (transformer,) = self._family.modules([component])
            set_patches(transformer, weight, after.get((component, weight), ()))
        self._own, self._chosen = own, chosen


def _changes(loras: Sequence[_Active]) -> dict[tuple[str, str], list[Change]]:
    """Returns the changes to each weight of each component, in the order of the LoRAs."""
    changes: defaultdict[tuple[str, str], list[Change]] = defaultdict(list)
    for lora in (lora for lora in loras if lora.scale):
        for file, read in lora.files.items():
            for weight, patch in read.patches.items():
                changes[file.component, weight].append(partial(patch.apply, scale=lora.scale))
    return changes
