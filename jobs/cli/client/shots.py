"""Finds the shot that a word in a command means."""

import re

from jobs.cli.client.http import Client, Json, path_of
from jobs.errors import LongtakeError
from jobs.planning.batch.shots import shot_label


def shots_of(client: Client, batch_id: str, *, stills: bool = False) -> list[Json]:
    found = list(client.call("GET", f"{path_of(batch_id)}/shots")["stills" if stills else "data"])
    if stills and not found:
        raise LongtakeError("The batch has no stills. A row asks for one with `still_prompt`.")
    return found


def label_of(shot: Json) -> str:
    if "is_portrait" not in shot:
        return shot_label(shot["position"], shot["name"])
    if shot["is_portrait"]:
        return f"the portrait of {shot['name']}"
    return shot_label(shot["position"], shot["name"]).replace("shot", "still", 1)


def shot_named(shots: list[Json], word: str) -> Json:
    """A word is a name if any shot has it, and otherwise a position or an id. `#3` is always a position."""
    word, in_sheet = word.strip(), [shot for shot in shots if shot["position"]]
    named = [] if re.fullmatch(r"#[0-9]+", word) else [shot for shot in shots if shot["name"] == word]
    found = [shot for shot in named if shot["position"] or shot.get("is_portrait")]
    if named and not found:
        raise LongtakeError(f"The shot {word!r} is set aside. Put its row back into the sheet, or undo that update.")
    found = found or [shot for shot in in_sheet if word.removeprefix("#") in (str(shot["position"]), shot["id"])]
    if len(found) != 1:
        last = max((shot["position"] for shot in in_sheet), default=1)
        advice, noun = f"Give a position, from '#1' to '#{last}'.", "stills" if "is_portrait" in shots[0] else "shots"
        raise LongtakeError(f"{len(found) or 'No'} {noun} are called {word!r}. {advice}")
    return found[0]
