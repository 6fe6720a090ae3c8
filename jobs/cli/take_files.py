"""Saves the takes of shots and of stills side by side, so that they can be compared."""

from functools import partial
from pathlib import Path

from jobs.cli.client.connection import Connection
from jobs.cli.client.http import Client, Json, path_of, suffix_of
from jobs.cli.client.shots import label_of, shots_of
from jobs.filenames import file_stem


def stills_to_list(client: Client, batch_id: str) -> list[tuple[str, str, str]]:
    """Returns a heading and a file's stem for each still, with the id of one of its takes."""
    stills = [still for still in shots_of(client, batch_id, stills=True) if still["picked"]]
    width = len(str(max((still["position"] or 0 for still in stills), default=0)))

    def stem_of(still: Json) -> str:
        start = "portrait" if still["is_portrait"] else f"{still['position']:0{width}}"
        return f"{start}-{file_stem(still['name'], 'still')}"

    return [(label_of(still)[0].upper() + label_of(still)[1:], stem_of(still), still["picked"]) for still in stills]


def save_takes(connection: Connection, takes: list[Json], folder: Path, stem: str) -> None:
    for take in takes:
        # The id is in the name, because the shots of another batch may have the same names.
        path = folder / f"{stem}.take{take['take']}.{take['id'][-8:]}.{suffix_of(take)}"
        if take["status"] == "completed" and not path.exists():
            connection.keep_trying(partial(Client.download, video_id=take["id"], variant="video", target=path), tries=5)


def save_stills(connection: Connection, batch_id: str, folder: Path) -> Path:
    for _, stem, job_id in stills_to_list(connection.client, batch_id):
        save_takes(connection, list(connection.client.pages(f"{path_of(job_id)}/takes")), folder, stem)
    return folder.absolute()
