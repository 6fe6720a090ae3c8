"""A rank other than the first. It holds only the transformers, and does what the first tells it."""

from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import torch

from jobs.catalog.entries import Model
from jobs.catalog.recipe import Recipe
from jobs.errors import Stopped, StopReason
from jobs.gpu.devices import free_memory
from jobs.gpu.families import import_family
from jobs.gpu.ranks import group
from jobs.gpu.speed.trials import Trials
from jobs.gpu.transformers import Transformers
from jobs.gpu.weights import sources
from jobs.settings import Placement


class Follower:
    def __init__(self, leader: Connection) -> None:
        self._leader = leader
        rank, count, self._device, meeting_place = group.receive(leader)
        self._split = group.join(rank, count, self._device, meeting_place)
        self._transformers: Any = None

    @torch.no_grad()
    def follow(self) -> None:
        while True:
            order, *arguments = group.receive(self._leader)
            if order == "pass":
                self._join_pass(*arguments)
            else:
                (self._load if order == "load" else getattr(self._transformers, order))(*arguments)
                group.send(self._leader, "done")

    def _load(self, model: Model, recipe: Recipe, placement: Placement) -> None:
        self._transformers = None
        free_memory(self._device)
        family = import_family(model.family)
        modules = family.load_transformers(model, sources.locate(model))
        loaded = self._transformers = Transformers(modules, family.to_diffusers_names, self._device)
        loaded.prepare(model, recipe, placement, Trials(model.id, self._device), self._split)
        if loaded.recipe != recipe:
            raise RuntimeError(f"This rank cannot follow the first one's recipe: {loaded.recipe.left_out}")
        loaded.runner.before_block = self._wait_for_leader

    def _join_pass(self, name: str, shapes: dict[str, Any]) -> None:
        with suppress(Stopped):
            self._transformers.modules[name](**group.from_first_rank(shapes, self._device))

    def _wait_for_leader(self) -> None:
        if group.receive(self._leader) != ("go on",):
            raise Stopped(StopReason.REVOKED)
