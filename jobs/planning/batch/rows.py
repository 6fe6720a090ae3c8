"""Plans one row of a batch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Self

from jobs.catalog.entries import Catalog, Model, find_still_model, find_video_model
from jobs.catalog.traits import Capability
from jobs.errors import InvalidRequest
from jobs.planning.batch.request import (
    Fields,
)
from jobs.planning.film.clips import NamedInput
from jobs.planning.film.plan import FilmPlan
from jobs.planning.film.request import MAIN, FilmOptions
from jobs.planning.inputs import Frozen, Input, InputRole, inputs_of
from jobs.planning.json_text import JsonText, as_json
from jobs.planning.request import Priority, RowRequest, VideoRequest, parse_as
from jobs.planning.still import parse_still, plan_still
from jobs.planning.video.plan import VideoPlan
from jobs.planning.video.planner import make_plan, own_size_for
from jobs.settings import Settings
from jobs.webhook_urls import check_webhook_url

# This takes a field's name and the id of an input.
Find = Callable[[str, str], Input]

PREVIOUS = "previous"


@dataclass(frozen=True, slots=True)
class Planned:
    """A batch holds thousands of these at once, so each keeps as little of its request as it can."""

    plan: VideoPlan
    name: str | None
    metadata: JsonText
    priority: Priority
    webhook_url: str | None
    # This is None if the seed was drawn.
    given_seed: int | None
    takes: int = 1
    # An update compares this, to tell whether the row has changed.
    digest: str = ""
    user: str | None = None

    @classmethod
    def of(cls, request: VideoRequest, plan: VideoPlan, takes: int = 1, digest: str = "") -> Self:
        seed, metadata = None if request.seed == -1 else request.seed, as_json(request.metadata)
        return cls(
            plan, request.name, metadata, request.priority, request.webhook_url, seed, takes, digest, request.user
        )

    def take(self, number: int) -> Self:
        """Takes count from 0, and have consecutive seeds."""
        seed = (self.plan.seeds[0][1] + number) % 2**64
        return replace(self, plan=self.plan.model_copy(update={"seeds": ((0, seed),)})) if number else self


class Delivery(Frozen):
    """The size and the rate of the film that a batch was submitted with. This is a stored format."""

    size: str | None = None
    fps: int | str | None = None

    def applied_to(self, request: RowRequest, model: Model) -> RowRequest:
        """Fills in what the row leaves out, as far as the model has it."""
        own: Fields = {}
        if self.size and not (request.size or request.width or request.height):
            own["size"] = own_size_for(self.size, model)
        low, high = model.fps_range or (model.fps, model.fps)
        if self.fps and request.fps is None and low <= (rate := round(Fraction(self.fps))) <= high:
            own["fps"] = rate
        return request.model_copy(update=own) if own else request


@dataclass(frozen=True)
class Planner:
    catalog: Catalog
    settings: Settings
    default_model: str | None
    find: Find
    # This takes the id of an input that has been found.
    name_of: Callable[[str], str | None] = lambda _: None
    delivery: Delivery = field(default_factory=Delivery)

    def knowing(self, inputs: Mapping[str, Input]) -> Self:
        return replace(self, find=lambda name, reference: inputs.get(reference) or self.find(name, reference))

    def find_named(self, name: str, reference: str) -> NamedInput:
        return NamedInput(input=self.find(name, reference), name=self.name_of(reference))

    def plan(
        self, fields: Fields, *, storyboard: bool, seed: int, start: Input | None = None
    ) -> tuple[RowRequest, VideoPlan]:
        """`seed` is for a row that gives none. `start` is the video of the shot that the row continues."""
        request = parse_as(RowRequest, fields | ({"input_reference": PREVIOUS} if start else {}))
        check_webhook_url(request.webhook_url, self.settings)
        model = find_video_model(self.catalog, request.model or self.default_model)
        if storyboard and not model.can(Capability.KEYFRAMES):
            able = ", ".join(other.id for other in self.catalog.values() if other.can(Capability.KEYFRAMES))
            message = f"Model {model.id} takes no end image, so it cannot render a storyboard. These can: {able}."
            raise InvalidRequest("model", message, "unsupported_field")
        inputs = inputs_of(
            request, lambda name, given: start if start and name == InputRole.START else self.find(name, given)
        )

        def planned(asked: RowRequest, max_seconds: float) -> VideoPlan:
            asked = self.delivery.applied_to(asked, model)
            return make_plan(asked, model, inputs, max_seconds=max_seconds, drawn_seed=seed, catalog=self.catalog)

        plan = planned(request, self.settings.max_seconds)
        if storyboard and request.num_frames is None:
            longer = request.model_copy(update={"seconds": None, "num_frames": plan.num_frames + 1})
            plan = planned(longer, self.settings.max_seconds + 1)
        return request, plan

    def plan_still(self, fields: Fields, *, seed: int) -> tuple[VideoRequest, VideoPlan]:
        request = parse_still(fields)
        check_webhook_url(request.webhook_url, self.settings)
        model = find_still_model(self.catalog, request.model, self.default_model)
        return request, plan_still(request, model, inputs_of(request, self.find), drawn_seed=seed)


@dataclass(frozen=True)
class PlannedFilm:
    plan: FilmPlan
    options: FilmOptions
    priority: Priority = "normal"
    user: str | None = None

    def default_name(self, batch_name: str | None) -> str | None:
        version = self.plan.version
        return batch_name if version == MAIN else f"{(batch_name or '')[:150]} {version}".strip()
