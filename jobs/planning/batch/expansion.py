"""Plans a batch's rows as shots: all of them, or an error that lists every bad row."""

import bisect
import hashlib
import itertools
import json
import secrets
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from jobs.catalog.entries import Model, find_still_model, find_video_model
from jobs.errors import InvalidBatch, InvalidRequest, Problem
from jobs.planning.batch.cast import Cast
from jobs.planning.batch.cut import ClipRow, check_clip, clip_row
from jobs.planning.batch.request import (
    MAX_EXPANDED_BYTES,
    MAX_QUOTED_CHARACTERS,
    SIZE_FIELDS,
    BatchRequest,
    Fields,
    check_bytes,
    check_size,
    count_of_takes,
    is_clip,
    labelled_sweep,
    over,
    variants_of,
)
from jobs.planning.batch.rows import PREVIOUS, Planned, Planner
from jobs.planning.batch.stills import WantedStill, WantedStills, check_references
from jobs.planning.film.checks import check_film_size
from jobs.planning.film.clips import Clip, Edit, edit_of
from jobs.planning.inputs import PENDING, Input, InputRole, JobInput, Media, Need, references_of
from jobs.planning.needs import output_of, sources_of
from jobs.planning.request import CUT_FIELDS, RowRequest, VideoRequest
from jobs.planning.video.plan import VideoPlan
from jobs.planning.video.planner import SEED_BITS, sides_of
from jobs.webhook_urls import check_webhook_url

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
_ANY_VIDEO = Input(item=PENDING, media=Media(type="video", width=1280, height=720, seconds=1))


@dataclass
class Expansion:
    """Plans rows in order. A shot's key is its position, which an update later replaces by the stored shot's key."""

    batch: BatchRequest
    planner: Planner
    cast: Cast = field(default_factory=partial(Cast, {}))
    # Shots that name no size get this one. In a film that has no size of its own, the first shot decides it.
    size: str | None = None
    shots: list[Planned] = field(default_factory=list)
    stills: list[Planned] = field(default_factory=list)
    # For each shot, this has the fields that it was planned from. Only an update needs them.
    fields: list[Fields] | None = None
    # These two are the cut: the edits by their shots' places in `shots`, and the clips by their rows' places.
    edits: dict[int, Edit] = field(default_factory=dict)
    clips: dict[int, ClipRow] = field(default_factory=dict)
    # Each name maps to the rows that have it, and each good row to the place of its first variant in `shots`.
    _rows_by_name: dict[str, list[int]] = field(default_factory=dict)
    _first_shots: dict[int, int] = field(default_factory=dict)
    _prompt_characters: int = 0

    def __post_init__(self) -> None:
        self.wanted, find = WantedStills(self.cast, bool(self.batch.chain_stills)), self.planner.find
        self.planner = replace(self.planner, find=lambda name, given: self.wanted.find(given) or find(name, given))

    def run(self, known_problems: Sequence[Problem] = ()) -> list[Planned]:
        batch, problems, sweep = self.batch, list(known_problems), labelled_sweep(self.batch)
        check_size(batch, self.planner.settings)
        check_bytes(batch)
        check_webhook_url(batch.webhook_url, self.planner.settings)
        if batch.film:
            check_film_size(batch.film.size)
        rendered = batch.rendered_rows
        above, below = (dict(zip(rendered, others, strict=False)) for others in ([None, *rendered], rendered[1:]))
        shot_rows, bad_defaults = batch.shot_rows, []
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
                if batch.takes_from_defaults(row, error.param):
                    bad_defaults.append((error.param, str(error)))
            if isinstance(row, dict) and isinstance(row.get("name"), str):
                self._rows_by_name.setdefault(row["name"], []).append(index)
            if self._prompt_characters > MAX_EXPANDED_BYTES:
                message = f"With the cast's descriptions, the batch would be over {MAX_EXPANDED_BYTES} bytes. Split it."
                raise InvalidRequest("cast", message, "batch_too_large")
        problems += self._plan_stills({problem.job for problem in problems})
        if problems:
            has_one_cause = len(bad_defaults) == len(problems) and len(set(bad_defaults)) == 1
            raise InvalidBatch(problems, bad_defaults[0][0] if has_one_cause else None)
        if batch.stills_only and not self.stills:
            advice = "Give rows a `still_prompt`, or make it a `storyboard` without images."
            raise InvalidRequest(
                "stills_only", f"No row asks for a still, so `stills_only` would render nothing. {advice}"
            )
        return self.shots

    def _plan_stills(self, bad_jobs: set[int | None]) -> list[Problem]:
        """This comes after the shots, because they decide the sizes."""
        video_model = self.shots[0].plan.model if self.shots else self.planner.default_model
        model = find_still_model(self.planner.catalog, self.batch.still_model, video_model, "still_model")
        problems = {}
        for still in (still for still in self.wanted.wanted if still.row + 1 not in bad_jobs):
            try:
                self.stills.append(self._planned_still(still, model))
            except InvalidRequest as error:
                has_own = self.batch.jobs[still.row].get("still_prompt") and error.param == "prompt"
                problems[still.row] = self.batch.problem(
                    still.row, "still_prompt" if has_own else error.param, str(error)
                )
        return list(problems.values())

    def _planned_still(self, still: WantedStill, model: Model) -> Planned:
        still.fields["model"] = model.id
        check_references(len(still.fields.get("reference_images", ())), model)
        if max(sides_of(size := still.fields.get("size", model.size))) > model.max_side:
            message = (
                f"The shot needs a still of {size}, and model {model.id} makes none with a side over {model.max_side}."
            )
            raise InvalidRequest("size", f"{message} Choose another `still_model`, or a smaller `size`.")
        request, plan = self.planner.plan_still(still.fields, seed=secrets.randbits(SEED_BITS))
        takes = self.batch.still_takes or (1 if still.is_portrait else count_of_takes(still.takes or self.batch.takes))
        return Planned.of(request, plan, takes, _digest(request.model_copy(update={"seed": None}), plan, own_size=True))

    def _add_end_image(self, fields: Fields, index: int, below: int | None) -> bool:
        """Returns False for a row of a storyboard that gives no shot."""
        for name in fields.keys() & {"end_image", "continues"}:
            raise InvalidRequest(name, f"In a storyboard each shot ends on the next row's image. Leave `{name}` out.")
        image = self._image_of_storyboard(index, fields)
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
        with suppress(InvalidRequest):
            fields["end_image"] = self._image_of_storyboard(below, over(self.batch.defaults, following))
        return True

    def _image_of_storyboard(self, index: int, fields: Fields) -> str:
        if not (image := self._still_of(index, fields) or fields.get("input_reference")):
            message = "Each row of a storyboard needs an image, or a `prompt` to make a still from."
            raise InvalidRequest("input_reference", message, "missing_field")
        if not isinstance(image, str) or self.planner.find("input_reference", image).media.type != "image":
            raise InvalidRequest("input_reference", "In a storyboard, `input_reference` must be an image.")
        return image

    def _still_of(self, index: int, fields: Fields) -> str | None:
        """A row that starts from something else ignores a `still_prompt` that holds for all rows."""
        if fields.get("input_reference") or fields.get("continues"):
            if self.batch.jobs[index].get("still_prompt"):
                message = "A row starts either from its `still_prompt`, or from an image or a row that it `continues`."
                raise InvalidRequest("still_prompt", message)
            return None
        sources = ("still_prompt", "prompt") if self.batch.storyboard else ("still_prompt",)
        source = next((name for name in sources if fields.get(name) is not None), None)
        return source and self.wanted.of_row(index, fields, source)

    def _with_stills_and_cast(self, index: int, fields: Fields) -> Fields:
        if still := self._still_of(index, fields):
            fields = fields | {"input_reference": still}
        if not self.cast.characters or not isinstance(model_id := fields.get("model", self.planner.default_model), str):
            return fields
        return self.wanted.with_cast(index, fields, find_video_model(self.planner.catalog, model_id))

    def _add_row(self, index: int, above: int | None, base: Fields, variants: Iterable[Fields]) -> None:
        earlier = self._continued_row(index, above, base)
        if earlier is not None and earlier not in self._first_shots:
            # That row is reported as bad. This one is only checked, with a stand-in for that row's video.
            for fields in (self._with_stills_and_cast(index, each) for each in variants):
                self._checked_edit(*self.planner.plan(fields, storyboard=False, seed=0, start=_ANY_VIDEO))
            return
        # The variants of a row share a drawn seed, so that they differ only in what is swept.
        first, seed = len(self.shots), secrets.randbits(SEED_BITS)
        for number, fields in enumerate(self._with_stills_and_cast(index, each) for each in variants):
            start, size = None, self.size
            if earlier is not None:
                followed = self.shots[place := self._first_shots[earlier] + number].plan
                start, size = output_of(followed, Need(shot=place + 1)), size or f"{followed.width}x{followed.height}"
            sized = fields | {"size": size} if size and not fields.keys() & SIZE_FIELDS else fields
            drawn = secrets.randbits(SEED_BITS) if "seed" in self.batch.sweep else seed
            request, plan = self.planner.plan(sized, storyboard=bool(self.batch.storyboard), seed=drawn, start=start)
            if fields.keys() & CUT_FIELDS.keys() and (edit := self._checked_edit(request, plan)) != Edit():
                self.edits[len(self.shots)] = edit
            if (self.batch.film or self.batch.storyboard) and not self.planner.delivery.size:
                self.size = self.size or f"{plan.width}x{plan.height}"
            for name in ("input_reference", "end_image") if self.wanted.wanted else ():
                self.wanted.set_size(fields.get(name), f"{plan.width}x{plan.height}", is_start=name != "end_image")
            self._prompt_characters += sum(map(len, plan.all_prompts))
            digest = _digest(request, plan, own_size=sized is fields)
            self.shots.append(Planned.of(request, plan, request.takes or self.batch.takes or 1, digest))
            if self.fields is not None:
                self.fields.append(sized)
        self._first_shots[index] = first

    def _checked_edit(self, request: RowRequest, plan: VideoPlan) -> Edit:
        edit = edit_of(request, self.planner.find_named)
        # In a batch that exists, the take that fills the shot may have another length, so an update checks that one.
        if self.fields is None:
            check_clip(Clip(input=output_of(plan, None)).edited(edit), "This shot")
        return edit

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
            if above is None or row.get("input_reference") or row.get("still_prompt"):
                del fields["continues"]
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


def _digest(request: VideoRequest, plan: VideoPlan, *, own_size: bool) -> str:
    fields = request.model_dump(exclude_defaults=True, exclude=_NOT_CONTENT | (set() if own_size else SIZE_FIELDS))
    references = (reference for _, reference in references_of(request))
    inputs = [(entry.role, entry.frame, _content_of(entry, next(references))) for entry in plan.inputs.root]
    seed = None if request.seed == -1 else request.seed
    return hashlib.sha256(json.dumps([fields, plan.model, seed, inputs], sort_keys=True).encode()).hexdigest()[:32]


def _content_of(entry: JobInput, reference: str) -> str:
    # Which shots and stills a row needs is compared apart, because their places change when rows are added above it.
    if entry.input.need and entry.input.need.shot:
        return PREVIOUS
    # A job's id stands for its output, whether or not that existed when the row was first submitted.
    may_wait = entry.role == InputRole.START or entry.input.media.type == "image"
    return reference if may_wait and reference.startswith("video_") else entry.input.identity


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

    first: dict[tuple[str, tuple[int, ...]], int] = {}
    seeded = ((index, shot) for index, shot in enumerate(planned) if shot.given_seed is not None)
    pairs = ((first.setdefault((shot.digest, tuple(sources_of(shot.plan))), index), index) for index, shot in seeded)
    if not (twins := [pair for pair in pairs if pair[0] != pair[1]]):
        return []
    named = "; ".join(f"{place(later)} is like {place(earlier)}" for earlier, later in twins[:10])
    more = f"; and {len(twins) - 10} more" * (len(twins) > 10)
    return [f"Some shots have the same content and seed, and so render the same video again: {named}{more}."]
