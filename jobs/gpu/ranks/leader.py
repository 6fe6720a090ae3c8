"""The first rank. It owns the job, the text encoder and the VAE, and has the others join in each pass."""

import logging
import os
import subprocess
import sys
import tempfile
import threading
import uuid
from collections.abc import Callable, Sequence
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

import torch

from jobs.catalog.entries import Model
from jobs.catalog.recipe import Recipe
from jobs.errors import EngineFault, LongtakeError, OutOfMemoryOnRanks, describe
from jobs.gpu.failures import is_out_of_memory
from jobs.gpu.ranks import group
from jobs.gpu.ranks.split import Split
from jobs.gpu.speed.blocks import blocks_of
from jobs.gpu.speed.trials import Trials
from jobs.gpu.transformers import Transformers
from jobs.planning.request import LoraChoice
from jobs.settings import Placement

log = logging.getLogger(__name__)


class Followers:
    """The processes of the other ranks. They live and die with this one."""

    def __init__(self, gpus: int, device: torch.device, folder: Path | None) -> None:
        # If this is set, the ranks no longer agree on where in a pass they are.
        self.fault: str | None = None
        self._connections = []
        meeting_place = str(Path(folder or tempfile.gettempdir(), f"{uuid.uuid4().hex}.ranks"))
        for rank in range(1, gpus):
            ours, theirs = Pipe()
            with theirs:
                command = [sys.executable, "-P", "-m", "jobs.gpu.ranks", str(theirs.fileno())]
                process = subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[theirs.fileno()])
            threading.Thread(target=_die_with, args=(rank, process), name=f"rank {rank}", daemon=True).start()
            group.send(ours, rank, gpus, group.device_of(rank, device), meeting_place)
            self._connections.append(ours)
        self.split = group.join(0, gpus, group.device_of(0, device), meeting_place)

    def tell(self, *message: Any) -> None:
        if self.fault:
            raise EngineFault(f"The ranks are out of step. {self.fault}")
        try:
            for connection in self._connections:
                group.send(connection, *message)
        except OSError as error:
            raise EngineFault(f"A rank is gone. {describe(error)}") from error

    def ask(self, *message: Any) -> None:
        """Waits until every rank has done it."""
        self.tell(*message)
        try:
            for connection in self._connections:
                group.receive(connection)
        except (OSError, EOFError) as error:
            raise EngineFault(f"A rank is gone. {describe(error)}") from error


def _die_with(rank: int, process: subprocess.Popen[bytes]) -> None:
    """Nothing else can end a wait for a dead rank on a card. The worker then starts all of them anew."""
    status = process.wait()
    log.error("Rank %d has ended with status %d, so this process ends too.", rank, status)
    os._exit(1)


class LeadingTransformers(Transformers):
    """Has the other ranks do whatever is done to the transformers here."""

    def __init__(self, followers: Followers, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._followers = followers
        self._is_within_block = False

    def prepare(
        self, model: Model, recipe: Recipe, placement: Placement, trials: Trials, split: Split | None = None
    ) -> None:
        super().prepare(model, recipe, placement, trials, self._followers.split)
        self.runner.before_block = self._enter_block
        for block in (block for module in self.modules.values() for block in blocks_of(module)):
            block.register_forward_hook(self._leave_block)
        self._followers.ask("load", model, self.recipe, placement)

    def use_own_loras(self, model: Model) -> None:
        super().use_own_loras(model)
        self._followers.ask("use_own_loras", model)

    def use_chosen_loras(self, choices: Sequence[LoraChoice], offered_by: Model) -> None:
        super().use_chosen_loras(choices, offered_by)
        self._followers.ask("use_chosen_loras", choices, offered_by)

    def end_self_test(self) -> None:
        super().end_self_test()
        self._followers.ask("end_self_test")

    def compute(self, name: str, forward: Callable[..., Any], inputs: dict[str, Any]) -> Any:
        self._followers.tell("pass", name, group.shapes_of(inputs))
        try:
            return forward(**group.from_first_rank(inputs, self.device))
        except Exception as error:
            if isinstance(error, LongtakeError) and not self._is_within_block:
                # This comes from the hook before a block, where the others wait to be told.
                self._followers.tell("stop")
                raise
            self._followers.fault = describe(error)
            raise (OutOfMemoryOnRanks if is_out_of_memory(error) else EngineFault)(describe(error)) from error

    def _enter_block(self) -> None:
        self._is_within_block = True
        self._followers.tell("go on")

    def _leave_block(self, *_: Any) -> None:
        self._is_within_block = False
