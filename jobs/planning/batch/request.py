"""A request for a batch, its limits, and how its defaults and its sweep apply to a row."""

import itertools
import json
import math
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import Field

from jobs.errors import InvalidRequest, Problem
from jobs.planning.batch.cast import CAST_RULE, CastRequest
from jobs.planning.batch.manifest import METADATA
from jobs.planning.film.request import MAX_CLIPS, FilmOptions
from jobs.planning.request import (
    CUT_FIELDS,
    MAX_TAKES,
    Name,
    Nested,
    Request,
    RowRequest,
    Takes,
    Text,
    WebhookUrl,
    check_nested,
    unknown_field,
)
from jobs.settings import Settings

Fields = dict[str, Any]

# This bounds the fields of all jobs together. Without it, long defaults times many rows could fill the API's memory.
MAX_EXPANDED_BYTES = 128 << 20
# Each keyframe of each job becomes a row in the database, and takes about as much memory as a whole plan without any.
MAX_BATCH_KEYFRAMES = 50_000
# A heading or a warning from the client is cut to this length, because a reply may repeat it for every row.
MAX_QUOTED_CHARACTERS = 500
LABEL_CHARACTERS = 24
SIZE_FIELDS = {"size", "width", "height"}
# Each pair is two ways to say the same thing. A row that uses one way does not inherit the other from the defaults.
_ALTERNATIVES = (({"seconds"}, {"num_frames"}), ({"size"}, {"width", "height"}), ({"lora"}, {"loras"}))


class FileOrigin(Nested):
    """Says where the rows stand in the file that they were read from, so that an error can point into it."""

    lines: list[int] = Field([], fail_fast=True)
    columns: dict[Name, Text] = Field({}, fail_fast=True)
    warnings: list[Text] = Field([], max_length=300, fail_fast=True)


class BatchRequest(Request):
    jobs: list[Any] = Field([{}], min_length=1, description="a list of one or more objects, each a request for a video")
    defaults: Fields = Field({}, description="an object with fields for every job that does not give them")
    sweep: dict[str, list[Any]] = Field(
        {}, fail_fast=True, description='an object like {"seed": [1, 2]}: each job, with each value'
    )
    origin: FileOrigin = Field(FileOrigin(), description="where the jobs stand in the file that they were read from")
    # This is called when the batch ends. A `webhook_url` in `defaults` is called when each job ends.
    webhook_url: WebhookUrl = None
    dry_run: bool = Field(False, description="true or false")
    takes: Takes = None
    storyboard: bool | None = Field(None, description="true or false")
    film: FilmOptions | None = Field(None, description="an object with the options of a film, or {}")
    cast: CastRequest | None = Field(None, description=CAST_RULE)
    still_model: Name | None = Field(None, description="the id of a model that makes stills")
    still_takes: Takes = None
    chain_stills: bool | None = Field(
        None, description="true to give each still the one before as a reference, or false"
    )
    stills_only: bool = Field(False, description="true to hold the shots until a resume, or false")

    @property
    def rendered_rows(self) -> list[int]:
        """The places of the rows that are no clips."""
        return [index for index, row in enumerate(self.jobs) if not is_clip(row)]

    @property
    def shot_rows(self) -> list[int]:
        """The places of the rows that give shots. A storyboard's last row only ends the shot before it."""
        return self.rendered_rows[: -1 if self.storyboard else None]

    @property
    def total(self) -> int:
        """The number of shots."""
        return len(self.shot_rows) * self.variants

    @property
    def variants(self) -> int:
        return math.prod(map(len, self.sweep.values()))

    @property
    def job_count(self) -> int:
        """The number of takes of all shots, and of the stills that rows ask for."""
        with_still = (index for index in self.rendered_rows if self._has_still(index))
        stills = sum(self.still_takes or self._takes_of(index) for index in with_still)
        return self.variants * sum(map(self._takes_of, self.shot_rows)) + stills * len(
            self.sweep.get("still_prompt", "1")
        )

    def _value_of(self, index: int, name: str) -> Any:
        return (row.get(name) if isinstance(row := self.jobs[index], dict) else None) or self.defaults.get(name)

    def _takes_of(self, index: int) -> int:
        """A `takes` that is no number counts as 1 here, and is refused later."""
        return count_of_takes(self._value_of(index, "takes") or self.takes)

    def _has_still(self, index: int) -> bool:
        is_asked_for = self.storyboard or "still_prompt" in self.sweep or self._value_of(index, "still_prompt")
        return bool(is_asked_for and not self._value_of(index, "input_reference"))

    def takes_from_defaults(self, row: Any, field: str | None) -> bool:
        return isinstance(row, dict) and field in self.defaults and row.get(field) is None and field not in self.sweep

    def problem(self, index: int, field: str | None, message: str) -> Problem:
        line = self.origin.lines[index] if index < len(self.origin.lines) else None
        heading, row = self.origin.columns.get(field or ""), self.jobs[index]
        if field and isinstance(row, dict) and field in row:
            message += advice_on_notes(field, heading)
        return Problem(index + 1, line, (column := heading or field) and column[:MAX_QUOTED_CHARACTERS], message)

    @property
    def keyframe_count(self) -> int:
        """The keyframes of all the jobs together."""

        def count(keyframes: Any) -> int:
            return len(keyframes) if isinstance(keyframes, list) else 0

        if swept := self.sweep.get("keyframes"):
            return self.job_count // len(swept) * sum(map(count, swept))
        own = (row.get("keyframes") for row in self.jobs if isinstance(row, dict))
        default = self.defaults.get("keyframes")
        return self._jobs_per_row * sum(count(default if each is None else each) for each in own)

    @property
    def expanded_bytes(self) -> int:
        """This is the size of all the jobs as JSON, with the defaults and the sweep filled in."""
        swept = sum(len(json.dumps(values)) / len(values) for values in self.sweep.values())
        shared = len(json.dumps(self.defaults)) + swept
        return round(self._jobs_per_row * (len(json.dumps(self.jobs)) + len(self.jobs) * shared))

    @property
    def _jobs_per_row(self) -> int:
        return math.ceil(self.job_count / max(1, len(self.rendered_rows)))


def is_clip(row: Any) -> bool:
    return isinstance(row, dict) and row.get("clip") is not None


def advice_on_notes(field: str, heading: str | None) -> str:
    """Follows the message about a bad cell, which may be a note that was never meant for the field."""
    if heading is None or field in ("prompt", "metadata"):
        return ""
    return f" To keep notes in this column, call it `{METADATA}{heading[:100]}`."


def count_of_takes(value: Any) -> int:
    with suppress(TypeError, ValueError, OverflowError):
        return min(max(1, int(float(value))), MAX_TAKES)
    return 1


def check_size(batch: BatchRequest, settings: Settings) -> None:
    """Refuses a batch that is too large or has bad defaults or sweeps, without expanding it."""
    for place in ("defaults", "sweep"):
        try:
            # A default that every row overrides is checked nowhere else, and yet a schedule stores it.
            check_nested(getattr(batch, place), levels_left=10)
        except ValueError:
            raise InvalidRequest(
                place, f"`{place}` has an invisible character that cannot be stored, or is nested too deeply."
            ) from None
        for name in getattr(batch, place).keys() - RowRequest.model_fields.keys():
            raise InvalidRequest(place, f"`{place}`: {unknown_field(name, list(RowRequest.model_fields))}")
    for name, values in batch.sweep.items():
        if not values:
            raise InvalidRequest("sweep", f"`sweep`: the list for `{name}` is empty.")
    for name in batch.sweep.keys() & {"takes", "continues", "clip", *CUT_FIELDS}:
        raise InvalidRequest("sweep", f"`sweep`: `{name}` cannot be swept.")
    if batch.defaults.get("clip") is not None:
        raise InvalidRequest("defaults", "`defaults`: a `clip` needs a row of its own.")
    if not batch.rendered_rows:
        raise InvalidRequest("jobs", "Every row is a `clip`, so there is nothing to render. Make a film of the files.")
    if batch.storyboard and batch.sweep:
        raise InvalidRequest(
            "sweep", "A storyboard is one video, so it takes no `sweep`. To compare seeds, use `takes`."
        )
    if batch.storyboard and len(batch.rendered_rows) < 2:
        raise InvalidRequest("storyboard", "A storyboard needs two rows or more: each shot goes from one to the next.")
    clips = len(batch.jobs) - len(batch.rendered_rows)
    if (batch.film or clips) and (count := batch.total + clips) > MAX_CLIPS:
        raise InvalidRequest("film", f"A film may have {MAX_CLIPS} clips, and the batch has {count} shots and clips.")
    if (count := batch.job_count) > (limit := settings.max_batch_jobs):
        message = f"The batch has {count} jobs, sweeps and takes included, and the limit is {limit}."
        raise InvalidRequest("jobs", f"{message} Split it, or raise LONGTAKE_MAX_BATCH_JOBS.", "batch_too_large")
    if (keyframes := batch.keyframe_count) > MAX_BATCH_KEYFRAMES:
        message = f"The batch's jobs have {keyframes} keyframes in all, and the limit is {MAX_BATCH_KEYFRAMES}."
        raise InvalidRequest("jobs", f"{message} Split it.", "batch_too_large")


def check_bytes(batch: BatchRequest) -> None:
    if batch.expanded_bytes > MAX_EXPANDED_BYTES:
        message = f"With defaults and sweeps filled in, the batch would be over {MAX_EXPANDED_BYTES} bytes. Split it."
        raise InvalidRequest("jobs", message, "batch_too_large")


def labelled_sweep(batch: BatchRequest) -> list[list[tuple[str, Any, str | None]]]:
    """Returns each swept field's values, as (field, value, label). The labels tell a row's files apart."""
    fields = []
    for name, values in batch.sweep.items():
        texts = [f"{name}={value}" if isinstance(value, str | int | float) else None for value in values]
        starts = Counter(text[:LABEL_CHARACTERS] for text in set(texts) if text)
        labels = [
            text and text[:LABEL_CHARACTERS] + f" ({number})" * (starts[text[:LABEL_CHARACTERS]] > 1)
            for number, text in enumerate(texts, start=1)
        ]
        fields.append([(name, value, label) for value, label in zip(values, labels, strict=True)])
    return fields


def variants_of(base: Fields, sweep: list[list[tuple[str, Any, str | None]]]) -> Iterator[Fields]:
    for choice in itertools.product(*sweep):
        fields = over(base, swept := {name: value for name, value, _ in choice})
        labels = " ".join(label for *_, label in choice if label)[:150]
        if labels and "name" not in swept and isinstance(fields.get("name"), str):
            fields["name"] = f"{fields['name'][: 199 - len(labels)]} {labels}"
        yield fields


def over(below: Fields, above: Fields) -> Fields:
    above = {name: value for name, value in above.items() if value is not None}
    hidden = {
        name for pair in _ALTERNATIVES for one, other in (pair, pair[::-1]) if one & above.keys() for name in other
    }
    fields = {name: value for name, value in below.items() if name not in hidden} | above
    if isinstance(below.get("metadata"), dict) and isinstance(above.get("metadata"), dict):
        fields["metadata"] = below["metadata"] | above["metadata"]
    return fields
