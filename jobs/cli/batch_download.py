"""Saves a batch: as a folder of videos with a manifest, or joined into one file."""

import csv
import hashlib
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

from jobs.cli.client.connection import Connection
from jobs.cli.client.http import Client, Json, check_writable
from jobs.cli.display.batches import name_of_film, say_what_is_out_of_date
from jobs.cli.display.output import say
from jobs.errors import LongtakeError
from jobs.filenames import file_stem
from jobs.planning.batch.manifest import displaced_file_name, manifest_csv
from jobs.planning.batch.shots import shot_label
from jobs.planning.request import CUT_FIELDS
from jobs.planning.tags import generated_by
from jobs.sheets.read import MAX_FILE_BYTES

MANIFEST = "manifest.csv"
NAMED_AT_MOST = 10
CONTAINERS = {"": "mp4", ".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska"}


def download_batch(connection: Connection, batch: Json, folder: Path | None, joined: Path | None) -> Path:
    """Saves the batch. Returns the joined file's path if one is asked for, and otherwise the folder's."""
    manifest = connection.client.manifest(batch["id"])
    rows = manifest["data"]
    shots = [row for row in rows if row["position"]]
    if joined is None:
        folder = folder or Path(file_stem(batch["name"], batch["id"]))
        _save(connection, batch["id"], rows, manifest["films"], folder)
        say_what_is_out_of_date(batch)
        return folder.absolute()
    from jobs.media.join import join_shots  # Imported only here, because the import is slow.

    if (container := CONTAINERS.get(joined.suffix.lower())) is None:
        raise LongtakeError(f"--join writes .mp4, .mov or .mkv, and not {joined.suffix}.")
    check_writable(joined)
    _check_joinable(shots)
    if any(row[field] for row in rows for field in (*CUT_FIELDS, "clip")):
        say("--join takes the shots whole, and leaves the sheet's cut out. `longtake film` follows it.", style="yellow")
    joined.parent.mkdir(parents=True, exist_ok=True)
    # Keep the temporary files beside the film, because the system's temporary folder may be in RAM.
    with tempfile.TemporaryDirectory(dir=joined.parent, prefix=".shots-") as scratch:
        paths, draft = _save(connection, batch["id"], rows, [], folder or Path(scratch)), Path(scratch, "film.part")
        tags = generated_by(shot["model"] for shot in shots)
        join_shots(paths, shots[0]["fps"], draft, container, tags, share_frames=batch["storyboard"])
        draft.replace(joined)
    return joined.absolute()


def _save(connection: Connection, batch_id: str, shots: list[Json], films: list[Json], folder: Path) -> list[Path]:
    """Returns the paths of the shots."""
    check_writable(folder / MANIFEST)
    folder.mkdir(parents=True, exist_ok=True)
    sheet, theirs = _share_folder(folder, batch_id, shots)
    renamed = {}
    for row in (row for row in [*shots, *films] if row["file"]):
        row["file"] = (name := Path(row["file"])).name
        if name.name.casefold() in theirs or (sheet.name != MANIFEST and row in films):
            row["file"] = renamed[name.name] = f"{name.stem}-{batch_id[-8:]}{name.suffix}"
    finished = [shot for shot in shots if shot["file"]]
    fetched = sum(save_video(connection, shot, folder) for shot in finished)
    sheet.write_bytes(manifest_csv(shots))
    say(
        f"Fetched {fetched} videos; {len(finished) - fetched} were there already; "
        f"{sum(bool(shot['position']) for shot in shots) - len(finished)} shots have no video."
    )
    for film in films:
        _save_film(connection, film, folder, renamed)
    return [folder / shot["file"] for shot in finished]


def _save_film(connection: Connection, film: Json, folder: Path, renamed: dict[str, str]) -> None:
    """Saves it with its subtitles, its timeline, and the files that this names beside the shots."""
    from jobs.media.film.timeline import with_files_renamed

    def fetch(variant: str, target: Path, **params: int) -> None:
        connection.keep_trying(lambda client: client.download(film["id"], variant, target, **params), tries=5)

    save_video(connection, film, folder)
    for source in film["inputs"]:
        path = folder / Path(source["file"]).name
        if source["sha256"] is None:
            say(f"The timeline names {path.name}, which has been deleted from the server.", style="yellow")
            continue
        # Another file of that name may be the user's own, or belong to another timeline.
        if _sha256(path) not in (None, source["sha256"]):
            path = path.with_name(displaced_file_name(path.name, source["sha256"]))
            renamed = renamed | {source["file"]: path.name}
        if _sha256(path) != source["sha256"]:
            fetch("input", path, part=source["part"])
    fetch("timeline", timeline := (folder / film["file"]).with_suffix(".otio"))
    timeline.write_bytes(with_files_renamed(timeline.read_bytes(), renamed))
    if film["has_subtitles"]:
        fetch("subtitles", timeline.with_suffix(".srt"))
    say(f"The {name_of_film(film)} is {folder / film['file']}.")


def save_video(connection: Connection, row: Json, folder: Path) -> bool:
    """Returns False if the video was there already."""
    path = folder / row["file"]
    if (found := _sha256(path)) == row["sha256"]:
        return False
    if found:
        say(f"{path} is another take. It is kept as {(old := displaced_file_name(path.name, found))}.")
        path.replace(path.with_name(old))
    connection.keep_trying(partial(Client.download, video_id=row["id"], variant="video", target=path), tries=5)
    return True


def _share_folder(folder: Path, batch_id: str, shots: list[Json]) -> tuple[Path, set[str]]:
    """Returns the path for this batch's manifest, and the names of the files that other batches have in the folder."""
    sheet, theirs = folder / MANIFEST, set()
    own_ids = {take["id"] for shot in shots for take in shot["takes"]}
    second = folder / f"manifest-{batch_id[-8:]}.csv"
    for path in {sheet, *folder.glob("manifest-????????.csv")} - {second}:
        if not path.is_file():
            continue
        csv.field_size_limit(MAX_FILE_BYTES)
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            rows = list(csv.DictReader(file))
        if not any(row.get("batch_id") == batch_id or row.get("id") in own_ids for row in rows):
            theirs |= {(row.get("file") or "").casefold() for row in rows}
            if path.name == MANIFEST:
                sheet = second
    return sheet, theirs


def _check_joinable(shots: list[Json]) -> None:
    if missing := [f"{_label(shot)} is {shot['status'].replace('_', ' ')}" for shot in shots if not shot["file"]]:
        raise LongtakeError(f"A film needs every shot, and {_some(missing)}. Join it once they have all completed.")
    kinds = defaultdict(list)
    for shot in shots:
        kinds[f"{shot['size']} at {shot['fps']} fps"].append(_label(shot))
    if len(kinds) > 1:
        advice = "`longtake film` fits them to one."
        lines = [f"  {kind}: {_some(labels)}" for kind, labels in kinds.items()]
        raise LongtakeError(
            "\n".join(["Shots are joined without re-encoding, so they need one size and fps:", *lines, advice])
        )


def _label(shot: Json) -> str:
    return shot_label(shot["position"], shot["name"])


def _some(labels: list[str]) -> str:
    more = len(labels) - NAMED_AT_MOST
    return ", ".join(labels[:NAMED_AT_MOST]) + (f", and {more} more" if more > 0 else "")


def _sha256(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
