"""Flags that several commands share."""

import json
from typing import Annotated, Any

from typer import Option

from jobs.errors import InvalidRequest

INTERRUPTED = 130

AsJson = Annotated[bool, Option("--json", help="Print JSON, for scripts.")]
OwnerFilter = Annotated[str | None, Option(metavar="NAME", help="Only this owner's. An admin sees all without it.")]
At = Annotated[
    list[str] | None, Option(metavar="SECONDS=PROMPT", help="Changes the prompt from then on. May be repeated.")
]
Webhook = Annotated[str | None, Option(metavar="URL", help="Is called when it ends.")]
Timeline = Annotated[str | None, Option(metavar="JSON", help="Changes of prompt, as the API takes them.")]
Defaults = Annotated[
    list[str] | None, Option("--set", metavar="FIELD=VALUE", help="For rows that leave it out. May be repeated.")
]


def given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def parse_timeline(changes: list[str] | None, as_json: str | None) -> Any:
    if changes and as_json:
        raise InvalidRequest("timeline", "Give either --at or --timeline, not both.")
    if any("=" not in change for change in changes or []):
        raise InvalidRequest("timeline", "--at must be SECONDS=PROMPT, such as --at '12.5=a blue ball'.")
    if changes:
        return [dict(zip(("at", "prompt"), change.split("=", 1), strict=True)) for change in changes]
    return parse_json("timeline", as_json)


def parse_json(field: str, text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text)
    except ValueError as error:
        raise InvalidRequest(field, f"--{field.replace('_', '-')} must be JSON: {error}.") from error
