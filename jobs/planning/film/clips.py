"""A film's clips, and how each is used."""

from collections.abc import Callable
from typing import Any

from pydantic import Field

from jobs.planning.film.request import FILE_FIELDS, FilmOptions
from jobs.planning.inputs import Frozen, Input
from jobs.planning.request import CUT_FIELDS, CutFields


def left_out_if(default: Any) -> Any:
    """A film has up to thousands of clips, so a field that holds its default is not stored."""
    return Field(default, exclude_if=lambda value: value == default)


class NamedInput(Frozen):
    input: Input
    # This is the name of its job, or of its uploaded file.
    name: str | None = None


# This takes a field's name and the id of an input.
FindNamed = Callable[[str, str], NamedInput]


class Edit(Frozen):
    """What `CutFields` asks for."""

    from_seconds: float = left_out_if(0)
    to_seconds: float | None = left_out_if(None)
    crossfade: float | None = left_out_if(None)
    voice: NamedInput | None = left_out_if(None)
    voice_at: float = left_out_if(0)
    subtitle: str | None = left_out_if(None)

    def as_fields(self, name_input: Callable[[NamedInput], Any]) -> dict[str, Any]:
        """Leaves out the fields that hold their defaults."""
        fields = self.model_dump(include=set(CUT_FIELDS))
        return fields | ({"voice": name_input(self.voice)} if self.voice else {})


class Clip(Edit, NamedInput):
    # In a storyboard, a shot's last frame is also the first of the next shot.
    drops_last_frame: bool = left_out_if(False)
    # The clip is a shot that falls short of its batch's finals.
    is_draft: bool = left_out_if(False)

    @property
    def is_rendered(self) -> bool:
        return self.input.need is not None and self.input.media.type == "video"

    @property
    def end_seconds(self) -> float:
        media = self.input.media
        if media.type == "image":
            return self.to_seconds or 0
        return min(self.to_seconds or media.seconds, media.seconds - self.drops_last_frame / media.fps)

    def edited(self, edit: Edit) -> "Clip":
        return self.model_copy(update=dict(edit))


def edit_of(asked: CutFields, find: FindNamed) -> Edit:
    return Edit(
        from_seconds=asked.from_seconds,
        to_seconds=asked.to_seconds,
        crossfade=asked.crossfade,
        voice=find("voice", asked.voice) if asked.voice else None,
        voice_at=asked.voice_at if asked.voice else 0,
        subtitle=(asked.subtitle or "").strip() or None,
    )


def files_of(options: FilmOptions, find: FindNamed) -> dict[str, NamedInput]:
    return {name: find(name, reference) for name in FILE_FIELDS if (reference := getattr(options, name))}


def clip_label(number: int, clip: Clip) -> str:
    return f"Clip {number}" + (f" ({clip.name})" if clip.name else "")
