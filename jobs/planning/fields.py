"""What forms, sheets, the command and the planner need to know about a request's fields.

A field is declared once, in its request model. Its type decides how it is written as text, and the markers below
go into its `Annotated[...]` to say what the type cannot.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from jobs.catalog.traits import Capability
from jobs.planning.inputs import InputRole, MediaType

M = TypeVar("M")


@dataclass(frozen=True)
class Flag:
    """How `longtake render` offers the field. Without `names`, the flag is the field's name with dashes."""

    help: str | None = None
    names: tuple[str, ...] = ()
    metavar: str | None = None


class Headings:
    """The headings that a sheet may give the field's column, besides the field's own name."""

    def __init__(self, *names: str) -> None:
        self.names = names


@dataclass(frozen=True)
class Needs:
    """A request that sets the field is refused unless its model has this capability."""

    capability: Capability


@dataclass(frozen=True)
class OnlyTakes:
    """For an input field that takes only one type of media. A video's sound counts as audio."""

    media_type: MediaType


@dataclass(frozen=True)
class FreeText:
    """For text that people write freely. A comma in it does not separate the values of a sweep."""

    # Whether an empty form field is a value. For all other fields it counts as left out.
    may_be_empty: bool = False


class Shape(Enum):
    """How a field's value is written where there is only text: in a form, in a cell or after a flag."""

    TEXT = auto()
    WHOLE_NUMBER = auto()
    NUMBER = auto()
    # True or false.
    SWITCH = auto()
    # One of a few fixed words.
    CHOICE = auto()
    JSON = auto()
    # An object with a `name` and a `scale`, for which the name alone may stand.
    NAME_AND_SCALE = auto()
    # An image, a video or a sound: an upload, a path, a `data:` URL or an id.
    INPUT = auto()
    # A list of objects, each with a time `at` and an input `image`.
    TIMED_INPUTS = auto()


_SCALARS = {str: Shape.TEXT, int: Shape.WHOLE_NUMBER, float: Shape.NUMBER, bool: Shape.SWITCH}


@dataclass(frozen=True)
class RequestField:
    name: str
    shape: Shape
    default: Any
    is_list: bool
    # The model of the value, or of each item of a list, if it has one.
    model: type[BaseModel] | None
    flag: Flag
    headings: tuple[str, ...]
    needs: Capability | None
    only_takes: MediaType | None
    is_free_text: bool
    may_be_empty: bool

    @property
    def holds_inputs(self) -> bool:
        return self.shape in (Shape.INPUT, Shape.TIMED_INPUTS)


@cache
def fields_of(request: type[BaseModel]) -> dict[str, RequestField]:
    return {name: _describe(name, info) for name, info in request.model_fields.items()}


def _describe(name: str, info: FieldInfo) -> RequestField:
    value_type, *markers = (*_unwrap(info.annotation), *info.metadata)

    def marker(kind: type[M]) -> M | None:
        return next((each for each in markers if isinstance(each, kind)), None)

    is_list = get_origin(value_type) is list
    item_type = get_args(value_type)[0] if is_list else value_type
    headings, needs, only_takes, free_text = marker(Headings), marker(Needs), marker(OnlyTakes), marker(FreeText)
    return RequestField(
        name=name,
        shape=marker(Shape) or _shape_of(name, value_type),
        default=info.default,
        is_list=is_list,
        model=item_type if isinstance(item_type, type) and issubclass(item_type, BaseModel) else None,
        flag=marker(Flag) or Flag(),
        headings=(name, *(headings.names if headings else ())),
        needs=needs.capability if needs else None,
        only_takes=only_takes.media_type if only_takes else None,
        is_free_text=free_text is not None,
        may_be_empty=free_text is not None and free_text.may_be_empty,
    )


def _shape_of(name: str, value_type: Any) -> Shape:
    if name in list(InputRole):
        return Shape.INPUT
    if get_origin(value_type) is Literal:
        return Shape.CHOICE
    return _SCALARS.get(value_type, Shape.JSON)


def _unwrap(annotation: Any) -> Iterator[Any]:
    """Yields the type without `| None` and `Annotated`, and then everything that it was annotated with."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        yield from _unwrap(arguments[0])
        yield from arguments[1:]
    elif origin in (Union, UnionType):
        inner, *_ = (argument for argument in arguments if argument is not NoneType)
        yield from _unwrap(inner)
    else:
        yield annotation
