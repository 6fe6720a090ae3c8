"""Puts an entry's own LoRAs and a job's on a loaded model, and keeps them for the next job that asks for them."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch

from jobs.catalog.entries import Lora, Model
from jobs.errors import JobFailed, ModelUnavailable, describe
from jobs.faults import fault_point
from jobs.gpu.failures import sorted_errors
from jobs.gpu.weights import sources
from jobs.gpu.weights.lora_files import LoraFile, Patch, Rename, combined, read_lora
from jobs.gpu.weights.overlays import is_quantised, merge_patch, set_patch, shapes_of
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
    def __init__(self, transformers: Mapping[str, Any], rename: Rename) -> None:
        # The LoRAs are kept on this device.
        self.device = torch.device("cpu")
        self.in_one_product = False
        self._transformers, self._rename = transformers, rename
        self._is_merged = False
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
            f"lacks, such as {read.skipped[0][:200]}, and {read.found} that it has."
            for lora in (*self._own, *self._chosen)
            for read in lora.files.values()
            if read.skipped
        ]

    def use_own(self, model: Model) -> None:
        """Takes a job's LoRAs off, and puts on those that are part of this entry."""
        assert not self._is_merged, "Another entry needs weights that are loaded anew."
        with sorted_errors():
            self._put_on([self._read(name, lora, None, model) for name, lora in model.own_loras.items()], [])

    def merge_own(self, device: torch.device, home: torch.device) -> None:
        """A weight that its file holds quantised is left as it is, and goes on adding them when it is read."""
        for component, weight in _changes(self._own):
            if not is_quantised(self._transformers[component], weight):
                merge_patch(self._transformers[component], weight, device, home)
                for read in (
                    read for own in self._own for file, read in own.files.items() if file.component == component
                ):
                    read.patches.pop(weight, None)
        self._is_merged = bool(self._own)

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
        # A LoRA that was merged has given its patches away.
        reusable = self._chosen if self._is_merged else (*self._own, *self._chosen)
        held = {file: read for active in reusable for file, read in active.files.items()}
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
        read = read_lora(path, shapes_of(self._transformers[component]), self._rename, self.device)
        log.info("Loaded the LoRA %s.", path.name)
        return read

    def _put_on(self, own: list[_Active], chosen: list[_Active]) -> None:
        before, after = _changes([*self._own, *self._chosen]), _changes([*own, *chosen])
        for component, weight in before.keys() | after.keys():
            patches = after.get((component, weight))
            patch = combined(patches, in_one_product=self.in_one_product) if patches else None
            set_patch(self._transformers[component], weight, patch)
        self._own, self._chosen = own, chosen


def _changes(loras: Sequence[_Active]) -> dict[tuple[str, str], list[tuple[Patch, float]]]:
    """Returns the patches for each weight of each component with their scales, in the order of the LoRAs."""
    changes: defaultdict[tuple[str, str], list[tuple[Patch, float]]] = defaultdict(list)
    for lora in (lora for lora in loras if lora.scale):
        for file, read in lora.files.items():
            for weight, patch in read.patches.items():
                changes[file.component, weight].append((patch, lora.scale))
    return changes
