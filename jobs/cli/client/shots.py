"""Finds the shot that a word in a command means."""

import re

from jobs.cli.client.http import Client, Json, path_of
from jobs.errors import LongtakeError


def shots_of(client: Client, batch_id: str) -> list[Json]:
    return list(client.call("GET", f"{path_of(batch_id)}/shots")["data"])


def shot_named(shots: list[Json], word: str) -> Json:
    """A word is a name if any shot has it, and otherwise a position or an id. `#3` is always a position."""
    word, in_sheet = word.strip(), [shot for shot in shots if shot["position"]]
    named = [] if re.fullmatch(r"#[0-9]+", word) else [shot for shot in shots if shot["name"] == word]
    found = [shot for shot in named if shot["position"]]
    if named and not found:
        raise LongtakeError(f"The shot {word!r} is set aside. Put its row back into the sheet, or undo that update.")
    found = found or [shot for shot in in_sheet if word.removeprefix("#") in (str(shot["position"]), shot["id"])]
    if len(found) != 1:
        advice = f"Give a position, from '#1' to '#{len(in_sheet)}'."
        raise LongtakeError(f"{len(found) or 'No'} shots are called {word!r}. {advice}")
    return found[0]
