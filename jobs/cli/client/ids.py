"""Lets a name, or the start of an id, stand wherever a command takes an id."""

import re
from datetime import datetime
from typing import Literal

from jobs.cli.client.connection import Connection
from jobs.cli.client.http import Client, Json
from jobs.errors import LongtakeError

Kind = Literal["video", "batch"]

_WHOLE_ID = re.compile(r"(video|batch)_[0-9a-f]{32}")


def whole_id(text: str, server: str | None, only: Kind | None = None) -> str:
    """This asks no server if the text is an id already."""
    if _WHOLE_ID.fullmatch(text):
        return text
    with Connection(server) as connection:
        return look_up(connection.client, text, only)


def look_up(client: Client, text: str, only: Kind | None = None) -> str:
    if _WHOLE_ID.fullmatch(text):
        return text
    is_text = 0 < len(text) <= 200 and not re.search("[\0\ud800-\udfff]", text)
    found = client.call("GET", "/lookup", params={"q": text})["data"] if is_text else []
    if not (found := [each for each in found if each["id"].startswith(only or "")]):
        what = {"video": "job", "batch": "batch", None: "job or batch"}[only]
        listing = "longtake list --batches" if only == "batch" else "longtake list"
        raise LongtakeError(f"There is no {what} with the name or id {text[:200]!r}. `{listing}` shows them.")
    return str(the_only(text, found)["id"])


def the_only(text: str, found: list[Json]) -> Json:
    if len(found) > 1:
        lines = [
            f"  {each['id']}  {datetime.fromtimestamp(each['created_at']):%Y-%m-%d %H:%M}  {each['name'] or ''}"
            for each in found
        ]
        raise LongtakeError("\n".join([f"{text!r} may mean any of these. Give more of the id:", *lines]))
    return found[0]
