"""A file that came with a request. It waits on disk, and goes to the store once the request is known to be good."""

import hashlib
import tempfile
from functools import cached_property
from pathlib import Path

from jobs.errors import InvalidRequest, ServiceError, UnreadableMedia
from jobs.media.probe import probe
from jobs.planning.inputs import Input
from jobs.runtime.services import Services
from jobs.storage.keys import new_input_key
from jobs.storage.store import read_span
from jobs.stored import StoredObject


class Upload:
    def __init__(self, folder: Path, filename: str) -> None:
        self.filename = filename
        self.size = 0
        self.file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 - the request closes it.
        self._digest = hashlib.sha256()

    def write(self, data: bytes) -> None:
        try:
            self.file.write(data)
            self.file.flush()
        except OSError as error:
            raise ServiceError("API's disk", error) from error
        self._digest.update(data)
        self.size += len(data)

    @cached_property
    def sha256(self) -> str:
        return self._digest.hexdigest()

    def inspect(self, services: Services, field: str) -> Input:
        try:
            media = probe(self.file)
        except UnreadableMedia as error:
            raise InvalidRequest(field, f"The file in `{field}` {error}", error.code) from error
        return Input(item=StoredObject(new_input_key(services.installation), self.size, self.sha256), media=media)

    def store(self, services: Services, content: Input) -> None:
        services.store.write(content.item.key, read_span(self.file))
