"""A revision: everything that one change does to a batch. A dry run shows it, and the ledger stores it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, Field, computed_field

from jobs.planning.batch.board import BatchSettings
from jobs.planning.batch.rows import Planned, PlannedFilm
from jobs.planning.batch.shots import Shot

RevisionKind = Literal["submit", "update", "redo", "pick", "retry", "delete", "undo", "recover"]
Effect = Literal["added", "set_aside", "returned", "relabelled", "renewed", "picked", "cancelled", "deleted"]

SHOTS_LISTED = 100

_WORDS: dict[Effect, str] = {
    "added": "added",
    "set_aside": "set aside",
    "returned": "brought back",
    "relabelled": "relabelled",
    "renewed": "given new takes",
    "picked": "given another pick",
    "cancelled": "with unfinished takes cancelled",
    "deleted": "with a take deleted",
}


class ChangedShot(BaseModel):
    shot_id: str
    position: int | None = Field(description="After the revision, or before it if that sets the shot aside")
    name: str | None
    effects: list[Effect]
    is_still: bool = Field(False, description="A still has no position")


class Summary(BaseModel):
    """What a revision has changed. This is a stored format."""

    kind: RevisionKind
    to: int | None = Field(None, description="For an undo, the revision that it went back to")
    counts: dict[Effect, int] = Field({}, description="The number of shots with each effect")
    still_counts: dict[Effect, int] = Field({}, description="The same for its stills")
    reordered: bool = False
    cut_changed: bool = Field(False, description="A trim, a crossfade, a voice, a subtitle or a clip has changed")
    shots: list[ChangedShot] = Field([], description=f"The first {SHOTS_LISTED} shots that it changed")

    @computed_field(description="All of that, in words")  # type: ignore[prop-decorator]
    @property
    def description(self) -> str:
        parts = [
            f"{counts[effect]} {noun}{'s' * (counts[effect] > 1)} {words}"
            for noun, counts in (("shot", self.counts), ("still", self.still_counts))
            for effect, words in _WORDS.items()
            if effect in counts
        ]
        parts += ["the order changed"] * self.reordered + ["the cut changed"] * (
            self.cut_changed and self.kind != "submit"
        )
        return ", ".join(parts) or "no shot changed"


@dataclass(frozen=True, slots=True)
class NewTake:
    id: str
    shot: int
    planned: Planned
    # It shares this many segments with the job in its plan's `origin`.
    segments_done: int = 0


@dataclass(frozen=True)
class NewFilm:
    id: str
    planned: PlannedFilm
    segments_done: int = 0


@dataclass(frozen=True)
class Revision:
    batch_id: str
    # The revision holds only while the batch has this one as its last.
    based_on: int
    summary: Summary
    # These are the shots that change, as they are afterwards.
    shots: Sequence[Shot] = ()
    # These two are None if they stay as they are. The order has the keys of the stills and shots that are in use.
    order: Sequence[int] | None = None
    settings: BatchSettings | None = None
    deleted: str | None = None
    # The takes are in the order in which they start.
    takes: Sequence[NewTake] = ()
    films: Sequence[NewFilm] = ()
    cancelled: Sequence[str] = ()
    # The batch's new shots and films then wait for a resume.
    stills_only: bool = False

    # The rest is only for the reply. `positions` has the shots' places afterwards, by key.
    positions: Mapping[int, int] = field(default_factory=dict)
    # These are the shots that are set aside with a finished take, and those whose unfinished takes are cancelled.
    losses: Sequence[ChangedShot] = ()
    warnings: Sequence[str] = ()

    @property
    def enters_history(self) -> bool:
        """An update that changes nothing does not, so that an undo never has to step over it. Nor does a film."""
        return bool(self.shots or self.deleted) or self.order is not None or self.settings is not None
