"""The cut in a batch's sheet: how its films use each shot, and the rows that are uploaded clips."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from pydantic import Field

from jobs.errors import InvalidRequest
from jobs.planning.batch.request import Fields, over
from jobs.planning.film.checks import flaw_of_clip
from jobs.planning.film.clips import Clip, Edit, FindNamed, NamedInput, edit_of
from jobs.planning.inputs import Frozen, InputRole
from jobs.planning.request import CUT_FIELDS, RowRequest, parse_as

_ONLY_FOR_SHOTS = ("prompt", "still_prompt", "timeline", "continues", *InputRole)


class ClipRow(Frozen):
    # This many shots stand above it.
    place: int
    name: str | None = None
    metadata: dict[str, Any] = Field(default_factory=dict)
    clip: Clip


class SheetCut(Frozen):
    """This is a stored format. The batch keeps every input that its cut has ever had, so that an undo finds it."""

    # These are by the shots' keys. A shot that is used whole, and has no voice or subtitle, is left out.
    edits: dict[int, Edit] = Field(default_factory=dict)
    clips: tuple[ClipRow, ...] = ()

    @property
    def inputs(self) -> list[NamedInput]:
        clips = [row.clip for row in self.clips]
        voices = (edit.voice for edit in (*self.edits.values(), *clips) if edit.voice)
        return [*(NamedInput(input=clip.input, name=clip.name) for clip in clips), *voices]

    @cached_property
    def digest(self) -> str:
        """It leaves out what no film shows, such as names."""

        def content(edit: Edit) -> Fields:
            return edit.as_fields(lambda named: named.input.identity)

        edits = [(key, content(edit)) for key, edit in sorted(self.edits.items())]
        clips = [(row.place, row.clip.input.identity, content(row.clip)) for row in self.clips]
        return hashlib.sha256(json.dumps([edits, clips], sort_keys=True).encode()).hexdigest() if edits or clips else ""

    def in_order(self, keys: Sequence[int]) -> Iterator[int | ClipRow]:
        """Yields the shots' keys, with the rows of clips among them."""
        done = 0
        for row in self.clips:
            yield from keys[done : row.place]
            yield row
            done = row.place
        yield from keys[done:]


def id_in_batch(batch_id: str, named: NamedInput) -> str:
    """Returns what a request gives to use an input of the batch's cut."""
    return f"input_{batch_id.removeprefix('batch_')}_{int(named.input.item.sha256[:12], 16)}"


def clip_row(row: Fields, defaults: Fields, place: int, find: FindNamed) -> ClipRow:
    """A column that holds for all rows may say how to render this one too, and that is ignored."""
    for name in (name for name in _ONLY_FOR_SHOTS if row.get(name) not in (None, [])):
        raise InvalidRequest(
            name, f"A row with a `clip` renders nothing, so it takes no `{name}`. Leave one of them out."
        )
    fields = over({name: defaults[name] for name in defaults.keys() & {*CUT_FIELDS, "seconds", "metadata"}}, row)
    request = parse_as(RowRequest, fields | {"prompt": "unused"})
    clip = Clip(**dict(find("clip", request.clip or ""))).edited(edit_of(request, find))
    if clip.input.is_pending:
        raise InvalidRequest(
            "clip", "A row's `clip` must be finished. Wait for that still, or give the row a `prompt`."
        )
    # The default length is for shots and stills, and must not trim a video.
    if request.seconds and not clip.to_seconds and (clip.input.media.type == "image" or row.get("seconds")):
        clip = clip.model_copy(update={"to_seconds": clip.from_seconds + request.seconds})
    check_clip(clip, "This clip")
    return ClipRow(place=place, name=request.name, metadata=request.metadata, clip=clip)


def check_clip(clip: Clip, subject: str) -> None:
    if flaw := flaw_of_clip(clip):
        raise InvalidRequest(flaw[0], f"{subject} {flaw[1]}")
