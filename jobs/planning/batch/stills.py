"""The stills that a sheet's rows ask for, and the portraits of its cast."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

from jobs.catalog.entries import Model
from jobs.catalog.traits import Capability
from jobs.errors import InvalidRequest
from jobs.planning.batch.cast import Cast
from jobs.planning.batch.request import Fields
from jobs.planning.inputs import PENDING, Input, Media, Need
from jobs.planning.request import MAX_REFERENCE_IMAGES

PORTRAIT = "A portrait, in even light and before a plain background: {}"
# A still takes these from its row. A later change of the seed spares it, because it may have been approved.
_FROM_THE_ROW = ("name", "seed", "priority", "user", "metadata")
_STILL, _PICTURE = "still ", "picture "
_UNSIZED = Media(type="image", width=0, height=0)


@dataclass
class WantedStill:
    # This is the place of its row, or for a portrait that of the first row that names the character.
    row: int
    fields: Fields
    takes: Any = None
    is_portrait: bool = False


@dataclass
class WantedStills:
    """Gives a reference for each still as the rows ask for it. A still comes after those that it refers to."""

    cast: Cast
    # Each still refers to the one before.
    chained: bool
    wanted: list[WantedStill] = field(default_factory=list)
    # These are their keys, in the same order. An update replaces them by those of the stills that are stored.
    keys: list[int] = field(default_factory=list)
    _places: dict[Hashable, int] = field(default_factory=dict)
    _pictures: dict[str, Input] = field(default_factory=dict)
    _last: str | None = None

    def find(self, reference: str) -> Input | None:
        """Returns None for a reference that is not one of ours."""
        if reference.startswith(_STILL):
            return Input(item=PENDING, media=_UNSIZED, need=Need(shot=self.keys[int(reference.removeprefix(_STILL))]))
        return self._pictures.get(reference)

    def of_row(self, index: int, fields: Fields, source: str) -> str:
        """`source` is the field that has the still's prompt."""
        if not isinstance(text := fields[source], str):
            raise InvalidRequest(source, f"`{source}` must be text.")
        if (index, text) not in self._places:
            references = self._pictures_of(index, self.cast.named_in(source, text), fields)
            references += [self._last] if self.chained and self._last else []
            own = {name: fields[name] for name in _FROM_THE_ROW if name in fields}
            own |= {"prompt": self.cast.written_out(source, text), "reference_images": references}
            self._last = self._add((index, text), WantedStill(index, own, fields.get("takes")))
        return f"{_STILL}{self._places[index, text]}"

    def with_cast(self, index: int, fields: Fields, model: Model) -> Fields:
        """Writes out a shot's prompts, and gives it its characters' pictures if its model takes references."""
        written, names = self.cast.in_fields(fields)
        own = fields.get("reference_images", [])
        if not (names and model.can(Capability.REFERENCE_IMAGES) and isinstance(own, list)):
            return written
        references = [*own, *self._pictures_of(index, names, fields)]
        check_references(len(references), model)
        return written | {"reference_images": references}

    def set_size(self, reference: Any, size: str, *, is_start: bool) -> None:
        """The shot that starts from a still decides its size, and otherwise the one that ends on it."""
        if isinstance(reference, str) and reference.startswith(_STILL):
            still = self.wanted[int(reference.removeprefix(_STILL))]
            still.fields["size"] = size if is_start else still.fields.get("size", size)

    def _pictures_of(self, index: int, names: Iterable[str], fields: Fields) -> list[str]:
        references: list[str] = []
        for name in dict.fromkeys(names):
            character = self.cast.characters[name]
            own = {f"{_PICTURE}{number} {name}": image for number, image in enumerate(character.images)}
            self._pictures |= own
            portrait = {"name": name, "prompt": PORTRAIT.format(character.description)}
            portrait |= {label: fields[label] for label in ("priority", "user") if label in fields}
            references += own or [self._add(name, WantedStill(index, portrait, is_portrait=True))]
        return references

    def _add(self, mark: Hashable, still: WantedStill) -> str:
        if mark not in self._places:
            self._places[mark] = len(self.wanted)
            self.wanted.append(still)
            self.keys.append(-len(self.wanted))
        return f"{_STILL}{self._places[mark]}"


def check_references(count: int, model: Model) -> None:
    if count > (most := min(model.max_references, MAX_REFERENCE_IMAGES)):
        advice = "Name fewer characters here, or give each of them fewer `images`."
        raise InvalidRequest(
            "prompt", f"This needs {count} reference images, and model {model.id} takes {most}. {advice}"
        )
