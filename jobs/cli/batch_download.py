"""Saves a batch: as a folder of videos with a manifest, or as one film."""

import hashlib
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

from jobs.cli.client import Client, Json, check_writable
from jobs.cli.connection import Connection
from jobs.cli.display import say
from jobs.errors import LongtakeError
from jobs.filenames import file_stem
from jobs.planning.manifest import manifest_csv

MANIFEST = "manifest.csv"
NAMED_AT_MOST = 10


def download_batch(connection: Connection, batch: Json, folder: Path | None, film: Path | None) -> Path:
    """Saves the batch. Returns the film's path if a film is asked for, and otherwise the folder's."""
    shots = connection.client.call("GET", f"/batches/{batch['id']}/manifest", params={"format": "json"})["data"]
    if film is None:
        folder = folder or Path(file_stem(batch["name"], batch["id"]))
        _save_shots(connection, shots, folder)
        return folder.absolute()
    from jobs.media.join import join_shots  # Imported only here, because the import is slow.

    check_writable(film)
    _check_joinable(shots)
    film.parent.mkdir(parents=True, exist_ok=True)
    # Keep the temporary files beside the film, because the system's temporary folder may be in RAM.
    with tempfile.TemporaryDirectory(dir=film.parent, prefix=".shots-") as scratch:
        paths = _save_shots(connection, shots, folder or Path(scratch))
        join_shots(paths, shots[0]["fps"], draft := Path(scratch, "film.part"))
        draft.replace(film)
    return film.absolute()


def _save_shots(connection: Connection, shots: list[Json], folder: Path) -> list[Path]:
    check_writable(folder / MANIFEST)
    folder.mkdir(parents=True, exist_ok=True)
    paths, fetched = [], 0
    for shot in (shot for shot in shots if shot["file"]):
        paths.append(path := folder / Path(shot["file"]).name)
        if (found := _sha256(path)) == shot["sha256"]:
            continue
        if found:
            say(f"{path} is another take. It is kept as {(old := path.with_suffix(f'.{found[:8]}.mp4')).name}.")
            path.replace(old)
        connection.keep_trying(partial(Client.download, video_id=shot["id"], variant="video", target=path), tries=5)
        fetched += 1
    (folder / MANIFEST).write_bytes(manifest_csv(shots))
    say(
        f"Fetched {fetched} videos; {len(paths) - fetched} were there already; "
        f"{len(shots) - len(paths)} shots have no video."
    )
    return paths


def _check_joinable(shots: list[Json]) -> None:
    if missing := [f"{_label(shot)} is {shot['status'].replace('_', ' ')}" for shot in shots if not shot["file"]]:
        raise LongtakeError(f"A film needs every shot, and {_some(missing)}. Join it once they have all completed.")
    kinds = defaultdict(list)
    for shot in shots:
        kinds[f"{shot['size']} at {shot['fps']} fps"].append(_label(shot))
    if len(kinds) > 1:
        lines = [f"  {kind}: {_some(labels)}" for kind, labels in kinds.items()]
        raise LongtakeError("\n".join(["Shots are joined without re-encoding, so they need one size and fps:", *lines]))


def _label(shot: Json) -> str:
    return f"shot {shot['position']}" + (f" ({shot['name']})" if shot["name"] else "")


def _some(labels: list[str]) -> str:
    more = len(labels) - NAMED_AT_MOST
    return ", ".join(labels[:NAMED_AT_MOST]) + (f", and {more} more" if more > 0 else "")


def _sha256(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
