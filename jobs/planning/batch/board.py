"""A batch as it stands, which is all that a revision is planned from."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import BaseModel

from jobs.planning.batch.cast import Character
from jobs.planning.batch.cut import SheetCut
from jobs.planning.batch.request import BatchRequest, Fields, over
from jobs.planning.batch.rows import Delivery, Planned, PlannedFilm
from jobs.planning.batch.shots import Shot
from jobs.planning.inputs import Input

_KEPT_BY_AN_UPDATE = ("sweep", "takes", "storyboard", "still_model", "still_takes", "chain_stills")


class BatchSettings(BaseModel):
    """What a batch was submitted with, beside its rows. This is a stored format."""

    defaults: Fields = {}
    sweep: dict[str, list[Any]] = {}
    takes: int | None = None
    storyboard: bool = False
    # The shots of a film share this size, unless they name their own. Without it, `delivery` decides.
    size: str | None = None
    delivery: Delivery = Delivery()
    cut: SheetCut = SheetCut()
    cast: dict[str, Character] = {}
    still_model: str | None = None
    still_takes: int | None = None
    chain_stills: bool | None = None
    default_model: str | None = None
    # These are the inputs that the defaults and the sweep name, whose uploads may be gone. The takes hold the objects.
    inputs: dict[str, Input] = {}

    @property
    def kept_inputs(self) -> list[Input]:
        """The batch holds these itself, because no take need have them."""
        pictures = (image for character in self.cast.values() for image in character.images if not image.is_pending)
        return [*(named.input for named in self.cut.inputs), *pictures]

    def applied_to(self, request: BatchRequest) -> BatchRequest:
        """An update keeps what it leaves out. A default that it gives as null is removed."""
        kept = {name: value for name, value in self.defaults.items() if request.defaults.get(name, value) is not None}
        own = request.model_fields_set
        settings = {name: getattr(self, name) for name in _KEPT_BY_AN_UPDATE if name not in own}
        return request.model_copy(update=settings | {"defaults": over(kept, request.defaults)})


@dataclass(frozen=True)
class StoredTake:
    planned: Planned
    segments_done: int = 0
    error_code: str | None = None


@dataclass(frozen=True)
class StoredFilm:
    planned: PlannedFilm
    segments_done: int = 0


@dataclass(frozen=True)
class FilmMark:
    """As much of a film as its row says."""

    id: str
    status: str
    version: str
    cut_digest: str


@dataclass(frozen=True)
class Board:
    batch_id: str
    # This is the number of the last revision.
    revision: int = 0
    # These are by key, and include the shots that are set aside. For a pick or a delete, only its own shot is read.
    shots: Mapping[int, Shot] = field(default_factory=dict)
    # These are as `positions_of` gives them. A shot or a still that is set aside has none.
    positions: Mapping[int, int] = field(default_factory=dict)
    settings: BatchSettings = field(default_factory=BatchSettings)
    # The oldest is first.
    films: Sequence[FilmMark] = ()
    # Plans are large, so these two read one only when it is asked for.
    read_take: Callable[[str], StoredTake] = dict[str, StoredTake]().__getitem__
    read_film: Callable[[str], StoredFilm] = dict[str, StoredFilm]().__getitem__

    def only(self, keys: Iterable[int]) -> "Board":
        """Returns only these shots or stills, with positions from 1."""
        shots = {key: self.shots[key] for key in keys}
        in_use = (key for key in self.positions if key in shots)
        return replace(self, shots=shots, positions={key: at for at, key in enumerate(in_use, start=1)})
