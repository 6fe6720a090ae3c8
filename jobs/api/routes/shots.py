"""What a batch's sheet has made: its shots, its stills and its cut."""

from typing import Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from jobs.api.context import UseContext
from jobs.api.turns import take_turn_if_large
from jobs.ledger.batches import queries
from jobs.ledger.batches.queries import ShotLabel, list_labels
from jobs.ledger.batches.takes import TakeSummary, takes_by_shot
from jobs.planning.batch.cut import id_in_batch
from jobs.planning.batch.shots import shot_id
from jobs.planning.film.clips import Edit, NamedInput
from jobs.planning.inputs import Input
from jobs.planning.needs import is_still

# A shot or a take has about this much text in the reply.
SHOT_BYTES = 200

router = APIRouter(prefix="/batches", tags=["batches"])


class ShotView(BaseModel):
    id: str
    object: Literal["shot"] = "shot"
    position: int | None = Field(description="From 1. Null while the shot is set aside")
    name: str | None = Field(description="The `name` in its row")
    picked: str | None = Field(description="The take that fills it, or would if its row came back")
    takes: list[TakeSummary] = Field(description="The oldest first")
    start_still: str | None = Field(description="The `id` of the still that it starts from")
    end_still: str | None


class StillView(ShotView):
    """Its `position` is that of the row that asks for it. A portrait has none, and its character's `name`."""

    is_portrait: bool


class Shots(BaseModel):
    """The fields after `stills` are what the batch was submitted with, and what an update keeps."""

    object: Literal["list"] = "list"
    data: list[ShotView]
    stills: list[StillView] = Field(description="Those that the sheet asks for now")
    defaults: dict[str, Any]
    sweep: dict[str, list[Any]]
    takes: int | None
    cast: dict[str, dict[str, Any]]
    still_model: str | None
    still_takes: int | None
    chain_stills: bool | None


@router.get("/{batch_id}/shots")
def list_shots(context: UseContext, batch_id: str) -> Shots:
    """All of them, in order, with those that are set aside last."""
    db, batch = context.services.db, context.batch(batch_id)
    take_turn_if_large((batch.total + sum([*batch.take_counts.values(), *batch.still_counts.values()])) * SHOT_BYTES)
    (labels, settings), takes = list_labels(db, batch.id), takes_by_shot(db, batch.id)

    def id_of(key: int | None) -> str | None:
        return shot_id(batch.id, key) if key else None

    def fields_of(shot: ShotLabel) -> dict[str, Any]:
        stills = {"start_still": id_of(shot.start_still), "end_still": id_of(shot.end_still)}
        return {"id": id_of(shot.key), "name": shot.name, "picked": shot.job_id, "takes": takes[shot.key], **stills}

    shots = [shot for shot in labels if not is_still(shot.key)]
    rows = {shot.end_still: shot.position + 1 for shot in shots if shot.position}
    rows |= {shot.start_still: shot.position for shot in reversed(shots) if shot.position}
    return Shots(
        data=[ShotView(**fields_of(shot), position=shot.position) for shot in shots],
        stills=[
            StillView(**fields_of(still), position=rows.get(still.key), is_portrait=still.key not in rows)
            for still in labels
            if is_still(still.position)
        ],
        cast={
            name: {"description": each.description, "images": [_id_of_picture(batch.id, one) for one in each.images]}
            for name, each in settings.cast.items()
        },
        **settings.model_dump(include={"defaults", "sweep", "takes", "still_model", "still_takes", "chain_stills"}),
    )


def _id_of_picture(batch_id: str, picture: Input) -> str | None:
    return picture.need.job_id if picture.need else id_in_batch(batch_id, NamedInput(input=picture))


class CutEntry(BaseModel):
    shot_id: str | None = Field(None, description="Null for a row that is a clip")
    after_position: int | None = Field(None, description="For a clip, the number of shots above it")
    name: str | None = Field(None, description="For a clip, the `name` in its row")
    clip: str | None = Field(None, description="For a clip, the name of its file")
    from_seconds: float = 0
    to_seconds: float | None = None
    crossfade: float | None = None
    voice: str | None = Field(None, description="The name of its file")
    voice_at: float = 0
    subtitle: str | None = None


class Cut(BaseModel):
    object: Literal["list"] = "list"
    data: list[CutEntry]


@router.get("/{batch_id}/cut")
def get_cut(context: UseContext, batch_id: str) -> Cut:
    """The shots that have a trim, a crossfade, a voice or a subtitle, and then the rows that are clips."""
    cut = queries.settings_of(context.services.db, context.batch(batch_id).id).cut

    def entry(edit: Edit, **own: Any) -> CutEntry:
        return CutEntry(**own, **edit.as_fields(lambda named: named.name or "a sound"))

    clips = [
        entry(row.clip, after_position=row.place, name=row.name, clip=row.clip.name or "a file") for row in cut.clips
    ]
    return Cut(data=[*(entry(edit, shot_id=shot_id(batch_id, key)) for key, edit in cut.edits.items()), *clips])
