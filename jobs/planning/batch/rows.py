"""Plans a batch's rows as shots: all of them, or an error that lists every bad row."""

import bisect
import hashlib
import itertools
import json
import secrets
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Self

from jobs.catalog.entries import Catalog, Model, find_model
from jobs.catalog.traits import Capability
from jobs.errors import InvalidBatch, InvalidRequest, Problem
from jobs.planning.batch.cut import ClipRow, check_clip, clip_row
from jobs.planning.batch.request import (
    MAX_QUOTED_CHARACTERS,
    SIZE_FIELDS,
    BatchRequest,
    Fields,
    check_bytes,
    check_size,
    is_clip,
    labelled_sweep,
    over,
    variants_of,
)
from jobs.planning.film.checks import check_film_size
from jobs.planning.film.clips import Clip, Edit, NamedInput, edit_of
from jobs.planning.film.plan import FilmPlan
from jobs.planning.film.request import MAIN, FilmOptions
from jobs.planning.inputs import Frozen, Input, InputRole, JobInput, Need, inputs_of
from jobs.planning.json_text import JsonText, as_json
from jobs.planning.needs import followed_shot, video_of
from jobs.planning.request import CUT_FIELDS, Priority, RowRequest, VideoRequest, parse_as
from jobs.planning.video.plan import VideoPlan
from jobs.planning.video.planner import SEED_BITS, make_plan, own_size_for
from jobs.settings import Settings
from jobs.webhook_urls import check_webhook_url

# This takes a field's name and the id of an input.
Find = Callable[[str, str], Input]

PREVIOUS = "previous"
# A row whose other fields and inputs are the same as before gives the same video.
_NOT_CONTENT = {
    "name",
    "metadata",
    "priority",
    "webhook_url",
    "user",
    "takes",
    "continues",
    "seed",
    "model",
    *InputRole,
}
_NOT_CONTENT |= {"max_gpu_seconds", *CUT_FIELDS}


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

    def find_named(self, name: str, reference: str) -> NamedInput:
        return NamedInput(input=self.find(name, reference), name=self.name_of(reference))

    def plan(
        self, fields: Fields, *, storyboard: bool, seed: int, start: Input | None = None
    ) -> tuple[RowRequest, VideoPlan]:
        """`seed` is for a row that gives none. `start` is the video of the shot that the row continues."""
        request = parse_as(RowRequest, fields | ({"input_reference": PREVIOUS} if start else {}))
        check_webhook_url(request.webhook_url, self.settings)
        model = find_model(self.catalog, request.model or self.default_model)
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


@dataclass
class Expansion:
    """Plans rows in order. A shot's key is its position, which an update later replaces by the stored shot's key."""

    batch: BatchRequest
    planner: Planner
    # Shots that name no size get this one. In a film that has no size of its own, the first shot decides it.
    size: str | None = None
    shots: list[Planned] = field(default_factory=list)
    # For each shot, this has the fields that it was planned from. Only an update needs them.
    fields: list[Fields] | None = None
    # These two are the cut: the edits by their shots' places in `shots`, and the clips by their rows' places.
    edits: dict[int, Edit] = field(default_factory=dict)
    clips: dict[int, ClipRow] = field(default_factory=dict)
    # Each name maps to the rows that have it, and each good row to the place of its first variant in `shots`.
    _rows_by_name: dict[str, list[int]] = field(default_factory=dict)
    _first_shots: dict[int, int] = field(default_factory=dict)

    def run(self, known_problems: Sequence[Problem] = ()) -> list[Planned]:
        batch, problems, sweep = self.batch, list(known_problems), labelled_sweep(self.batch)
        check_size(batch, self.planner.settings)
        check_bytes(batch)
        check_webhook_url(batch.webhook_url, self.planner.settings)
        if batch.film:
            check_film_size(batch.film.size)
        rendered = batch.rendered_rows
        above, below = (dict(zip(rendered, others, strict=False)) for others in ([None, *rendered], rendered[1:]))
        shot_rows = batch.shot_rows
        for index, row in enumerate(batch.jobs):
            try:
                if not isinstance(row, dict):
                    raise InvalidRequest(None, 'A job must be an object, such as {"prompt": "..."}.')
                base = over(batch.defaults, row)
                if is_clip(row):
                    place = bisect.bisect(shot_rows, index) * batch.variants
                    self.clips[index] = clip_row(row, batch.defaults, place, self.planner.find_named)
                elif not batch.storyboard or self._add_end_image(base, index, below.get(index)):
                    self._add_row(index, above[index], base, variants_of(base, sweep))
            except InvalidRequest as error:
                problems.append(batch.problem(index, error.param, str(error)))
            if isinstance(row, dict) and isinstance(row.get("name"), str):
                self._rows_by_name.setdefault(row["name"], []).append(index)
        if problems:
            raise InvalidBatch(problems)
        return self.shots

    def _add_end_image(self, fields: Fields, index: int, below: int | None) -> bool:
        """Returns False for a row of a storyboard that gives no shot."""
        for name in fields.keys() & {"end_image", "continues"}:
            raise InvalidRequest(name, f"In a storyboard each shot ends on the next row's image. Leave `{name}` out.")
        if not isinstance(image := fields.get("input_reference"), str):
            raise InvalidRequest("input_reference", "Each row of a storyboard needs an image.", "missing_field")
        if self.planner.find("input_reference", image).media.type != "image":
            raise InvalidRequest("input_reference", "In a storyboard, `input_reference` must be an image.")
        if below is None:
            for name in (name for name in ("voice", "subtitle") if self.batch.jobs[index].get(name)):
                raise InvalidRequest(
                    name, f"A storyboard's last row only ends the shot above it, so it takes no `{name}`."
                )
            return False
        if not isinstance(following := self.batch.jobs[below], dict):
            return False
        # A next row without a good image is reported for itself. Meanwhile this row is checked with its own image.
        fields["end_image"] = image
        end = over(self.batch.defaults, following).get("input_reference")
        with suppress(InvalidRequest):
            if isinstance(end, str) and self.planner.find("input_reference", end).media.type == "image":
                fields["end_image"] = end
        return True

    def _add_row(self, index: int, above: int | None, base: Fields, variants: Iterable[Fields]) -> None:
        earlier = self._continued_row(index, above, base)
        if earlier is not None and earlier not in self._first_shots:
            return  # That row is reported as bad, and this one cannot be planned without it.
        # The variants of a row share a drawn seed, so that they differ only in what is swept.
        first, seed = len(self.shots), secrets.randbits(SEED_BITS)
        for number, fields in enumerate(variants):
            start, size = None, self.size
            if earlier is not None:
                followed = self.shots[place := self._first_shots[earlier] + number].plan
                start, size = video_of(followed, Need(shot=place + 1)), size or f"{followed.width}x{followed.height}"
            sized = fields | {"size": size} if size and not fields.keys() & SIZE_FIELDS else fields
            drawn = secrets.randbits(SEED_BITS) if "seed" in self.batch.sweep else seed
            request, plan = self.planner.plan(sized, storyboard=bool(self.batch.storyboard), seed=drawn, start=start)
            if fields.keys() & CUT_FIELDS.keys():
                self._add_edit(edit_of(request, self.planner.find_named), plan)
            if (self.batch.film or self.batch.storyboard) and not self.planner.delivery.size:
                self.size = self.size or f"{plan.width}x{plan.height}"
            digest = _digest(request, plan, own_size=sized is fields)
            self.shots.append(Planned.of(request, plan, request.takes or self.batch.takes or 1, digest))
            if self.fields is not None:
                self.fields.append(sized)
        self._first_shots[index] = first

    def _add_edit(self, edit: Edit, plan: VideoPlan) -> None:
        # In a batch that exists, the take that fills the shot may have another length, so an update checks that one.
        if self.fields is None:
            check_clip(Clip(input=video_of(plan, None)).edited(edit), "This shot")
        if edit != Edit():
            self.edits[len(self.shots)] = edit

    def _continued_row(self, index: int, above: int | None, fields: Fields) -> int | None:
        """`above` is the last row before this one that is no clip."""
        if (name := fields.get("continues")) is None:
            return None
        # A spreadsheet or a JSON file may give a name such as 2 as a number.
        name = fields["continues"] = str(name) if isinstance(name, int) else name
        if not isinstance(name, str):
            raise InvalidRequest("continues", "`continues` must be an earlier row's `name`, or previous.")
        if name.lower() == PREVIOUS and "continues" not in (row := self.batch.jobs[index]):
            # As a default, `previous` chains all rows. The first starts a chain, and so does one with an image.
            if above is None or row.get("input_reference"):
                return None
            fields.pop("input_reference", None)
        if fields.get("input_reference") or "input_reference" in self.batch.sweep:
            raise InvalidRequest(
                "continues", "A row starts either from `input_reference` or from the row it `continues`."
            )
        rows = self._rows_by_name.get(name, [])
        if len(rows) == 1 and is_clip(self.batch.jobs[rows[0]]):
            raise InvalidRequest("continues", "That row is a `clip`. To go on from it, give it as `input_reference`.")
        if len(rows) == 1:
            return rows[0]
        if rows:
            raise InvalidRequest(
                "continues", f"{len(rows)} earlier rows are called {name[:200]!r}. Rename all but one."
            )
        if name.lower() != PREVIOUS:
            advice = "`continues` must be the `name` of a row above this one, or previous."
            raise InvalidRequest("continues", f"No earlier row is called {name[:200]!r}. {advice}")
        if above is None:
            raise InvalidRequest("continues", "The first row has no previous one to continue.")
        return above


def _digest(request: RowRequest, plan: VideoPlan, *, own_size: bool) -> str:
    fields = request.model_dump(exclude_defaults=True, exclude=_NOT_CONTENT | (set() if own_size else SIZE_FIELDS))
    # Which shot a row continues is compared apart, because a shot's position changes when rows are added above it.
    inputs = [
        (
            entry.role,
            entry.frame,
            PREVIOUS if entry.input.need and entry.input.need.shot else _content_of(request, entry),
        )
        for entry in plan.inputs.root
    ]
    seed = None if request.seed == -1 else request.seed
    return hashlib.sha256(json.dumps([fields, plan.model, seed, inputs], sort_keys=True).encode()).hexdigest()[:32]


def _content_of(request: RowRequest, entry: JobInput) -> str:
    """A job's id stands for its video, whether or not that existed when the row was first submitted."""
    names_a_job = entry.role == InputRole.START and (request.input_reference or "").startswith("video_")
    return str(request.input_reference) if names_a_job else entry.input.identity


def warnings_of(batch: BatchRequest, planned: Sequence[Planned]) -> list[str]:
    overridden = [name for name in batch.sweep if any(row.get(name) is not None for row in batch.jobs)]
    of_jobs = dict.fromkeys(warning for job in planned for warning in job.plan.warnings)
    swept = [f"The sweep replaces the `{name}` that some rows give." for name in overridden]
    if batch.film and batch.variants > 1:
        swept.append("The film will show every variant of the sweep. To choose one for each shot, use `takes`.")
    of_file = [warning[:MAX_QUOTED_CHARACTERS] for warning in batch.origin.warnings]
    return [*of_file, *swept, *_warnings_of_twins(batch, planned), *itertools.islice(of_jobs, 20)]


def _warnings_of_twins(batch: BatchRequest, planned: Sequence[Planned]) -> list[str]:
    def place(index: int) -> str:
        row = batch.shot_rows[index // batch.variants]
        return f"line {batch.origin.lines[row]}" if row < len(batch.origin.lines) else f"job {row + 1}"

    first: dict[tuple[str, int | None], int] = {}
    seeded = ((index, shot) for index, shot in enumerate(planned) if shot.given_seed is not None)
    pairs = ((first.setdefault((shot.digest, followed_shot(shot.plan)), index), index) for index, shot in seeded)
    if not (twins := [pair for pair in pairs if pair[0] != pair[1]]):
        return []
    named = "; ".join(f"{place(later)} is like {place(earlier)}" for earlier, later in twins[:10])
    more = f"; and {len(twins) - 10} more" * (len(twins) > 10)
    return [f"Some shots have the same content and seed, and so render the same video again: {named}{more}."]


@dataclass(frozen=True)
class PlannedFilm:
    plan: FilmPlan
    options: FilmOptions
    priority: Priority = "normal"
    user: str | None = None

    def default_name(self, batch_name: str | None) -> str | None:
        version = self.plan.version
        return batch_name if version == MAIN else f"{(batch_name or '')[:150]} {version}".strip()
