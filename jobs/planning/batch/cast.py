"""A batch's characters. `{Mara}` in a prompt becomes her description."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StringConstraints

from jobs.errors import InvalidRequest
from jobs.planning.inputs import Frozen, Input
from jobs.planning.request import MAX_PROMPT_CHARACTERS, MAX_REFERENCE_IMAGES, Nested, Prompt

MAX_CHARACTERS = 100
MAX_NAME_LETTERS = 50
CAST_RULE = (
    f'an object like {{"Mara": {{"description": "...", "images": [...]}}}}, with at most {MAX_CHARACTERS} characters. '
    f"A name has up to {MAX_NAME_LETTERS} letters and no braces, and a character up to {MAX_REFERENCE_IMAGES} images"
)
# Among shorter names, a difference of one letter makes another word.
_LETTERS_FOR_A_SLIP = 4
_BRACED = re.compile(rf"[{{｛]([^{{}}｛｝]{{1,{MAX_NAME_LETTERS + 10}}})[}}｝]")


class CharacterRequest(Nested):
    description: Prompt
    images: list[str] = Field([], max_length=MAX_REFERENCE_IMAGES, fail_fast=True)


CastRequest = Annotated[
    dict[
        Annotated[str, StringConstraints(strip_whitespace=True, pattern=rf"^[^{{}}\x00]{{1,{MAX_NAME_LETTERS}}}$")],
        Annotated[CharacterRequest, BeforeValidator(lambda one: {"description": one} if isinstance(one, str) else one)],
    ],
    Field(max_length=MAX_CHARACTERS, fail_fast=True),
]


class Character(Frozen):
    """This is a stored format."""

    description: str
    images: tuple[Input, ...] = ()


class Cast:
    def __init__(self, characters: Mapping[str, Character]) -> None:
        self.characters = characters
        self._exact = {_composed(name): name for name in characters}
        self._near = {variant: name for name in characters for variant in _slips_of(name)}

    def named_in(self, field: str, text: Any) -> list[str]:
        """Refuses a name that is nearly one of the cast's. Any other braces are text."""
        names = []
        for word in _BRACED.findall(text) if self.characters and isinstance(text, str) else ():
            if name := self._exact.get(_composed(word)):
                names.append(name)
            elif near := next(filter(None, map(self._near.get, _slips_of(word))), None):
                raise InvalidRequest(
                    field, f"`{field}` names {{{word}}}, who is not in the cast. Did you mean {{{near}}}?"
                )
        return names

    def written_out(self, field: str, text: Any) -> Any:
        if not (names := self.named_in(field, text)):
            return text
        if sum(len(self.characters[name].description) for name in names) > MAX_PROMPT_CHARACTERS:
            raise InvalidRequest(
                field, f"With the cast's descriptions, `{field}` has over {MAX_PROMPT_CHARACTERS} characters."
            )

        def description(braced: re.Match[str]) -> str:
            name = self._exact.get(_composed(braced[1]))
            return self.characters[name].description if name else braced[0]

        return _BRACED.sub(description, text)

    def described_in(self, prompts: Iterable[str]) -> list[Character]:
        """Takes prompts that are written out already."""
        text = "\n".join(prompts)
        return [character for character in self.characters.values() if character.description in text]

    def in_fields(self, fields: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
        """Returns the fields of a request with their prompts written out, and the names that the video's have."""
        if not self.characters:
            return fields, []
        names = self.named_in("prompt", fields.get("prompt"))
        changes = {name: self.written_out(name, fields[name]) for name in fields.keys() & {"prompt", "still_prompt"}}
        if isinstance(timeline := fields.get("timeline"), list) and all(isinstance(each, dict) for each in timeline):
            names += [name for each in timeline for name in self.named_in("timeline", each.get("prompt"))]
            changes["timeline"] = [
                each | {"prompt": self.written_out("timeline", each.get("prompt"))} for each in timeline
            ]
        return fields | changes, names


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


def _slips_of(name: str) -> Iterator[str]:
    """Two words share one of these if they differ in their case, their accents or one letter."""
    bare = "".join(letter for letter in unicodedata.normalize("NFKD", name.casefold()) if letter.isalnum())
    yield from filter(None, [bare])
    if len(bare) >= _LETTERS_FOR_A_SLIP:
        yield from (bare[:place] + bare[place + 1 :] for place in range(len(bare)))
