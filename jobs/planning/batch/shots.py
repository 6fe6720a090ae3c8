"""What a batch remembers of a shot, and which of its takes therefore fills it.

These classes are a stored format: the database and the storage hold a shot as each revision left it.
"""

import itertools
import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Self

from pydantic import Field, TypeAdapter

from jobs.planning.batch.request import SIZE_FIELDS, Fields
from jobs.planning.json_text import JsonText, as_json
from jobs.planning.needs import is_still
from jobs.planning.video.plan import VideoPlan

SHOT_ID = r"^shot_[0-9a-f]{32}$"
LOST = ("failed", "cancelled")
UNFINISHED = ("queued", "in_progress")

_SORTED = json.JSONEncoder(sort_keys=True)


@dataclass(frozen=True, slots=True)
class Row:
    """A shot's row, as it was last submitted."""

    name: str | None = None
    # This is JSON, and stays text because a batch may have 128 MiB of it.
    metadata: str = "{}"
    # Rows with the same digest give the same video. It is None if the row is known only from its takes.
    digest: str | None = None
    # This is the key of the shot that the row continues.
    follows: int | None = None
    takes: int = 1
    max_gpu_seconds: float | None = None
    # These are keys, as `stills_of` gives them.
    stills: tuple[int, ...] = ()

    @property
    def content(self) -> str:
        return "/".join(map(str, (self.digest, self.follows, *self.stills)))

    @property
    def needs(self) -> set[int]:
        """The keys of the shot that it continues, and of its stills."""
        return {key for key in (self.follows, *self.stills) if key}

    @property
    def labels(self) -> tuple[str | None, str]:
        return self.name, self.metadata

    def relabelled(self, old: "Row", name: str | None, metadata: Fields) -> tuple[str | None, JsonText]:
        """Passes on to a take only what has changed since the row was `old`, so what a person has put on it stays."""
        before, after = json.loads(old.metadata), json.loads(self.metadata)
        kept = {key: value for key, value in metadata.items() if key in after or key not in before}
        changed = {key: value for key, value in after.items() if key not in before or before[key] != value}
        return self.name if name == old.name else name, as_json(kept | changed)


@dataclass(frozen=True, slots=True)
class Quality:
    """What tells a final from a draft."""

    model: str
    pixels: int
    steps: int
    # These are the fields that redos have set for this take.
    finals: Fields = field(default_factory=dict)

    @classmethod
    def of(cls, plan: VideoPlan, finals: Fields) -> Self:
        return cls(plan.model, plan.width * plan.height, plan.sampling.num_inference_steps, finals)

    @property
    def is_final(self) -> bool:
        return bool(self.finals.keys() & {"model", "num_inference_steps", *SIZE_FIELDS})

    def falls_short_of(self, final: "Quality") -> bool:
        if self.model != final.model:
            return "model" in final.finals and "model" not in self.finals
        smaller = bool(final.finals.keys() & SIZE_FIELDS) and self.pixels < final.pixels
        return smaller or ("num_inference_steps" in final.finals and self.steps < final.steps)

    def as_text(self) -> str:
        return _SORTED.encode({"finals": self.finals, "model": self.model, "pixels": self.pixels, "steps": self.steps})


@dataclass(frozen=True, slots=True)
class Take:
    quality: Quality
    # This is the version of the row that the take was made for.
    version: int = 0
    # The row itself asked for this take, so a retry brings it back even if it was never picked.
    is_of_row: bool = True
    # This was the row's `max_gpu_seconds` then. If the row has another now, a retry takes that one.
    row_limit: float | None = None
    # A revision cancelled the take, and not a person. So it goes on by itself when its row comes back.
    was_interrupted: bool = False
    retried_as: str | None = None


@dataclass(frozen=True)
class Shot:
    # This names the shot within its batch for good, while its position may change.
    key: int
    row: Row = Row()
    # This numbers each content that the row has had. Two contents share a number if they give the same video.
    versions: Mapping[str, int] = field(default_factory=dict)
    # These are all the takes that were ever made, by their jobs' ids, the oldest first.
    takes: Mapping[str, Take] = field(default_factory=dict)
    # Each is a take that was to fill the shot, with the version that the row had then. The newest is last.
    picks: tuple[tuple[str, int], ...] = ()
    # This is read from the jobs, and is not stored. A take that has no status was deleted.
    statuses: Annotated[Mapping[str, str], Field(exclude=True)] = field(default_factory=dict)

    @property
    def version(self) -> int:
        return self.versions.get(self.row.content, 0)

    def is_alive(self, take_id: str) -> bool:
        """Tells whether the take has a video, or will have one."""
        return self.statuses.get(take_id, LOST[0]) not in LOST

    @property
    def unfinished(self) -> list[str]:
        return [take_id for take_id, status in self.statuses.items() if status in UNFINISHED]

    @cached_property
    def picks_for_row(self) -> list[str]:
        """The takes that were picked for the row as it is now, the newest first."""
        return [each for each, version in reversed(self.picks) if version == self.version and each in self.statuses]

    @cached_property
    def filler(self) -> str | None:
        """The take that fills the shot. When a pick is lost or deleted, the one before it is back."""
        picked = [take_id for take_id, _ in reversed(self.picks) if take_id in self.statuses]
        return self._first_alive(picked or [take_id for take_id in self.takes if take_id in self.statuses])

    @property
    def basis(self) -> str | None:
        """The take that new takes start from. It is the filler, unless that is from before an edit of the row."""
        return self._first_alive(self.picks_for_row) or self.filler

    @property
    def wanted(self) -> str | None:
        """The take that was last asked to fill the shot."""
        return self.picks[-1][0] if self.picks and self.picks[-1][0] in self.statuses else self.basis

    @property
    def finals(self) -> Fields:
        """The fields that redos have set. They outlast a pick of a draft, but not the loss of their own take."""
        newest_first = (take_id for take_id, _ in reversed(self.picks) if self.is_alive(take_id))
        candidates = (self.takes[take_id].quality.finals for take_id in (*newest_first, self.filler) if take_id)
        return next(filter(None, candidates), {})

    @property
    def is_behind(self) -> bool:
        """The shot has a take, but not the one that its row or its last redo asks for."""
        if self.filler is None:
            return False
        is_for_row = self.filler in self.picks_for_row or self.takes[self.filler].version == self.version
        return self.filler != self.wanted or not is_for_row

    @property
    def to_retry(self) -> list[str]:
        """The lost takes that are still of use, with the wanted one first."""
        if all(map(self.is_alive, self.statuses)):
            return []
        if (basis := self.basis) is None or (wanted := self.wanted) is None:
            return []
        spares = [
            take_id
            for take_id, take in self.takes.items()
            if take.is_of_row and take.version == self.version and take.retried_as not in self.statuses
            if take_id != wanted and take.quality.finals == self.takes[basis].quality.finals
        ]
        return [take_id for take_id in (wanted, *spares) if self.statuses.get(take_id) in LOST]

    def retries_of(self, take_id: str) -> list[str]:
        """Returns the take, its retry, the retry of that one, and so on."""
        line = [take_id]
        while (retry := self.takes[line[-1]].retried_as) and retry in self.statuses:
            line.append(retry)
        return line

    def last_retry_of(self, take_id: str) -> str:
        return self.retries_of(take_id)[-1]

    def with_pick(self, take_id: str, version: int | None = None) -> "Shot":
        pick = take_id, self.version if version is None else version
        return replace(self, picks=(*(each for each in self.picks if each != pick), pick))

    def with_take(self, take_id: str, take: Take, status: str | None = None) -> "Shot":
        statuses = {**self.statuses, take_id: status} if status else self.statuses
        return replace(self, takes={**self.takes, take_id: take}, statuses=statuses)

    def as_text(self) -> str:
        return _FORMAT.dump_json(self, exclude_defaults=True).decode()

    def _first_alive(self, take_ids: list[str]) -> str | None:
        return next(filter(self.is_alive, take_ids), take_ids[0] if take_ids else None)


_FORMAT = TypeAdapter(Shot)


def read_shot(text: str | bytes) -> Shot:
    return _FORMAT.validate_json(text)


def shot_id(batch_id: str, key: int) -> str:
    return f"shot_{batch_id.removeprefix('batch_')[:24]}{key % 2**32:08x}"


def positions_of(order: Iterable[int]) -> dict[int, int]:
    """Takes the keys of the stills, each after those that it refers to, and then those of the shots."""
    stills, shots = itertools.count(-1, -1), itertools.count(1)
    return {key: next(stills if is_still(key) else shots) for key in order}


def shot_label(position: int | None, name: str | None) -> str:
    """A name may be a number, so a position is written as the command takes it."""
    if is_still(position):
        return f"the still ({name})" if name else "a still"
    return ("shot" if position is None else f"shot #{position}") + (f" ({name})" if name else "")


def judge_drafts(counts: Counter[str]) -> tuple[Fields | None, set[str]]:
    """Takes how many shots have each quality. Returns the batch's usual finals, and the qualities that fall short."""
    qualities = {text: Quality(**json.loads(text)) for text in sorted(counts, key=lambda text: (-counts[text], text))}
    if (final := next((quality for quality in qualities.values() if quality.is_final), None)) is None:
        return None, set()
    return final.finals, {text for text, quality in qualities.items() if quality.falls_short_of(final)}
