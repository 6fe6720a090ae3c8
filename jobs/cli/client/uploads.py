"""Uploads the files that a request names by their paths."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from jobs.cli.client.http import Client, Refused
from jobs.cli.client.pasted_paths import find_file
from jobs.cli.display.output import say
from jobs.errors import InvalidRequest, LongtakeError
from jobs.sheets.paths import replace_paths


class Uploads:
    def __init__(self, client: Callable[[], Client]) -> None:
        """The client is asked for anew each time, because a command may restart its own stack in between."""
        self._client = client
        self._ids: dict[Path, str] = {}

    def with_ids(self, value: Any, folder: Path) -> Any:
        """Returns a field's value with a file's id in place of each path. Paths count from `folder`."""
        return replace_paths(value, lambda text: self._id_of(text, folder))

    def close(self) -> None:
        """Deletes the files again. Jobs and schedules keep their own hold on an input."""
        with suppress(LongtakeError):
            for file_id in self._ids.values():
                self._client().call("DELETE", f"/files/{file_id}")

    def _id_of(self, text: str, folder: Path) -> str:
        path = find_file(folder, text)
        if path not in self._ids:
            say(f"Uploading {path}", style="dim")
            try:
                self._ids[path] = self._client().upload(path)
            except Refused as error:
                if error.status not in (400, 413):
                    raise
                raise InvalidRequest(None, f"{text}: {str(error).replace(' in `file`', '')}") from error
        return self._ids[path]
