"""Uploads the files that a request names by their paths."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from jobs.cli.client import Client, Refused
from jobs.cli.display import say
from jobs.cli.pasted_paths import find_file
from jobs.errors import InvalidRequest, LongtakeError


class Uploads:
    def __init__(self, client: Callable[[], Client]) -> None:
        """The client is asked for anew each time, because a command may restart its own stack in between."""
        self._client = client
        self._ids: dict[Path, str] = {}

    def with_ids(self, value: Any, folder: Path) -> Any:
        """Returns a field's value with a file's id in place of each path. Paths count from `folder`."""
        if isinstance(value, list):
            return [self.with_ids(item, folder) for item in value]
        if isinstance(value, dict) and "image" in value:
            return value | {"image": self.with_ids(value["image"], folder)}
        return self._id_of(value, folder) if isinstance(value, str) else value

    def close(self) -> None:
        """Deletes the files again. Jobs and schedules keep their own hold on an input."""
        with suppress(LongtakeError):
            for file_id in self._ids.values():
                self._client().call("DELETE", f"/files/{file_id}")

    def _id_of(self, text: str, folder: Path) -> str:
        if re.fullmatch(r"(file|video|input)_[0-9a-f]{32}(_\d+)?|data:.*", text, re.DOTALL):
            return text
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
