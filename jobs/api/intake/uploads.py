"""A file that came with a request. It waits on disk, and goes to the store once the request is known to be good."""

import hashlib
import tempfile
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from jobs.api.context import Context
from jobs.errors import InvalidRequest, UnreadableMedia
from jobs.media.images import kind_of_image
from jobs.media.probe import probe
from jobs.planning.inputs import Input
from jobs.runtime.disk import on_disk
from jobs.storage.keys import new_input_key
from jobs.storage.store import read_span
from jobs.stored import StoredObject


class Upload:
    def __init__(self, folder: Path, filename: str) -> None:
        self.filename = filename
        self.size = 0
        # This is the object's key, once the upload is on its way to the store.
        self.stored_as: str | None = None
        with on_disk("API"):
            self.file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 - the request closes it.
        self._digest = hashlib.sha256()

    def write(self, data: bytes) -> None:
        with on_disk("API"):
            self.file.write(data)
            self.file.flush()
        self._digest.update(data)
        self.size += len(data)

    def close(self) -> None:
        with suppress(OSError):  # After a write has failed, closing tries the same write again.
            self.file.close()

    @cached_property
    def sha256(self) -> str:
        return self._digest.hexdigest()

    def inspect(self, context: Context, field: str) -> Input:
        try:
            # Even an image's header can be costly to read, so this too happens one at a time.
            is_image = context.rooms.images.run_from_route(partial(kind_of_image, self.file))
            media = (context.rooms.images if is_image else context.rooms.videos).run_from_route(
                partial(probe, self.file)
            )
        except UnreadableMedia as error:
            raise InvalidRequest(field, f"The file in `{field}` {error}", error.code) from error
        key = new_input_key(context.services.installation)
        return Input(item=StoredObject(key, self.size, self.sha256), media=media)

    def store(self, context: Context, content: Input) -> None:
        self.stored_as = content.item.key
        context.rooms.uploads.run_from_route(
            partial(context.services.store.write, self.stored_as, read_span(self.file))
        )
