"""Expands a batch's rows, defaults and sweep into planned jobs: all of them, or an error that lists every bad row."""

import itertools
import json
import math
import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from pydantic import Field

from jobs.catalog.entries import Catalog, find_model
from jobs.errors import InvalidBatch, InvalidRequest, Problem
from jobs.planning.inputs import Inputs
from jobs.planning.json_text import JsonText, as_json
from jobs.planning.plan import Plan
from jobs.planning.planner import SEED_BITS, make_plan
from jobs.planning.request import (
    Name,
    Nested,
    Priority,
    Request,
    Text,
    VideoRequest,
    WebhookUrl,
    check_nested,
    parse_request,
    unknown_field,
)
from jobs.settings import Settings
from jobs.webhook_urls import check_webhook_url

Fields = dict[str, Any]

# This bounds the fields of all jobs together. Without it, long defaults times many rows could fill the API's memory.
MAX_EXPANDED_BYTES = 128 << 20
# Each keyframe of each job becomes a row in the database, and takes about as much memory as a whole plan without any.
MAX_BATCH_KEYFRAMES = 50_000
# A heading or a warning from the client is cut to this length, because a reply may repeat it for every row.
MAX_QUOTED_CHARACTERS = 500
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

    @property
    def total(self) -> int:
        return len(self.jobs) * math.prod(map(len, self.sweep.values()))

    def problem(self, index: int, field: str | None, message: str) -> Problem:
        line = self.origin.lines[index] if index < len(self.origin.lines) else None
        column = self.origin.columns.get(field or "", field)
        return Problem(index + 1, line, column and column[:MAX_QUOTED_CHARACTERS], message)

    @property
    def keyframe_count(self) -> int:
        """The keyframes of all the jobs together."""

        def count(keyframes: Any) -> int:
            return len(keyframes) if isinstance(keyframes, list) else 0

        if swept := self.sweep.get("keyframes"):
            return self.total // len(swept) * sum(map(count, swept))
        own = (row.get("keyframes") for row in self.jobs if isinstance(row, dict))
        default = self.defaults.get("keyframes")
        return self.total // len(self.jobs) * sum(count(default if each is None else each) for each in own)

    @property
    def expanded_bytes(self) -> int:
        """This is the size of all the jobs as JSON, with the defaults and the sweep filled in."""
        swept = sum(len(json.dumps(values)) / len(values) for values in self.sweep.values())
        shared = len(json.dumps(self.defaults)) + swept
        return round(self.total // len(self.jobs) * (len(json.dumps(self.jobs)) + len(self.jobs) * shared))


@dataclass(frozen=True)
class Planned:
    """A batch holds thousands of these at once, so each keeps as little of its request as it can."""

    plan: Plan
    name: str | None
    metadata: JsonText
    priority: Priority
    webhook_url: str | None
    # This is None if the seed was drawn.
    given_seed: int | None

    @classmethod
    def of(cls, request: VideoRequest, plan: Plan) -> Self:
        seed = None if request.seed == -1 else request.seed
        return cls(plan, request.name, as_json(request.metadata), request.priority, request.webhook_url, seed)


def check_size(batch: BatchRequest, settings: Settings) -> None:
    """Refuses a batch that is too large or has bad defaults or sweeps, without expanding it."""
    for place in ("defaults", "sweep"):
        try:
            # A default that every row overrides is checked nowhere else, and yet a schedule stores it.
            check_nested(getattr(batch, place), levels_left=10)
        except ValueError:
            raise InvalidRequest(place, f"`{place}` must be valid text without NUL, and not nested deeply.") from None
        for name in getattr(batch, place).keys() - VideoRequest.model_fields.keys():
            raise InvalidRequest(place, f"`{place}`: {unknown_field(name, list(VideoRequest.model_fields))}")
    for name, values in batch.sweep.items():
        if not values:
            raise InvalidRequest("sweep", f"`sweep`: the list for `{name}` is empty.")
    if batch.total > settings.max_batch_jobs:
        message = f"The batch has {batch.total} jobs, sweeps included, and the limit is {settings.max_batch_jobs}."
        raise InvalidRequest("jobs", f"{message} Split it, or raise LONGTAKE_MAX_BATCH_JOBS.", "batch_too_large")
    if (keyframes := batch.keyframe_count) > MAX_BATCH_KEYFRAMES:
        message = f"The batch's jobs have {keyframes} keyframes in all, and the limit is {MAX_BATCH_KEYFRAMES}."
        raise InvalidRequest("jobs", f"{message} Split it.", "batch_too_large")


def expand(
    batch: BatchRequest,
    catalog: Catalog,
    settings: Settings,
    default_model: str | None,
    resolve: Callable[[VideoRequest], Inputs],
    known_problems: Sequence[Problem] = (),
) -> list[Planned]:
    check_size(batch, settings)
    _check_bytes(batch)
    check_webhook_url(batch.webhook_url, settings)
    planned, problems = [], list(known_problems)
    for index, row in enumerate(batch.jobs):
        try:
            for fields in _variants(batch, row):
                request = parse_request(fields)
                check_webhook_url(request.webhook_url, settings)
                model, seed = find_model(catalog, request.model or default_model), secrets.randbits(SEED_BITS)
                inputs, limit = resolve(request), settings.max_seconds
                plan = make_plan(request, model, inputs, max_seconds=limit, drawn_seed=seed, catalog=catalog)
                planned.append(Planned.of(request, plan))
        except InvalidRequest as error:
            problems.append(batch.problem(index, error.param, str(error)))
    if problems:
        raise InvalidBatch(problems)
    return planned


def warnings_of(batch: BatchRequest, planned: Sequence[Planned]) -> list[str]:
    overridden = [name for name in batch.sweep if any(row.get(name) is not None for row in batch.jobs)]
    of_jobs = dict.fromkeys(warning for job in planned for warning in job.plan.warnings)
    swept = [f"The sweep replaces the `{name}` that some rows give." for name in overridden]
    of_file = [warning[:MAX_QUOTED_CHARACTERS] for warning in batch.origin.warnings]
    return [*of_file, *swept, *itertools.islice(of_jobs, 20)]


def _check_bytes(batch: BatchRequest) -> None:
    if batch.expanded_bytes > MAX_EXPANDED_BYTES:
        message = f"With defaults and sweeps filled in, the batch would be over {MAX_EXPANDED_BYTES} bytes. Split it."
        raise InvalidRequest("jobs", message, "batch_too_large")


def _variants(batch: BatchRequest, row: Any) -> Iterator[Fields]:
    if not isinstance(row, dict):
        raise InvalidRequest(None, 'A job must be an object, such as {"prompt": "..."}.')
    base = _over(batch.defaults, row)
    for values in itertools.product(*batch.sweep.values()):
        swept = dict(zip(batch.sweep, values, strict=True))
        fields = _over(base, swept)
        # The swept values go into the name, so that the files of a row's variants can be told apart.
        labels = [f"{name}={value}"[:24] for name, value in swept.items() if isinstance(value, str | int | float)]
        if labels and "name" not in swept and isinstance(fields.get("name"), str):
            fields["name"] = " ".join([fields["name"], *labels])[:200]
        yield fields


def _over(below: Fields, above: Fields) -> Fields:
    above = {name: value for name, value in above.items() if value is not None}
    hidden = {
        name for pair in _ALTERNATIVES for one, other in (pair, pair[::-1]) if one & above.keys() for name in other
    }
    fields = {name: value for name, value in below.items() if name not in hidden} | above
    if isinstance(below.get("metadata"), dict) and isinstance(above.get("metadata"), dict):
        fields["metadata"] = below["metadata"] | above["metadata"]
    return fields
