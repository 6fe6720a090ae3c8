"""Brings one of a job's inputs from the store to the worker's disk."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from jobs.attempt.attempt import Attempt
from jobs.errors import DamagedObject, JobFailed, UnreadableMedia
from jobs.planning.inputs import Input, InputRole
from jobs.runtime.disk import on_disk
from jobs.stored import StoredObject


@contextmanager
def fetched(attempt: Attempt, given: Input, role: InputRole) -> Iterator[BinaryIO]:
    """Downloads the whole input before anything reads it, so that its checksum has been checked.

    If the caller finds that it cannot decode the file, the job fails.
    """
    with on_disk("worker"), tempfile.TemporaryFile(dir=attempt.flags.folder) as file:
        try:
            download_into(attempt, given.item, file)
        except DamagedObject as error:
            raise JobFailed("input_lost", f"The stored copy of `{role}` is lost. Submit it again. {error}") from error
        try:
            yield file
        except UnreadableMedia as error:
            raise JobFailed(error.code, f"The file in `{role}` {error} Export it again.") from error


def download_into(attempt: Attempt, item: StoredObject, file: BinaryIO) -> None:
    def save(chunks: Iterator[bytes]) -> None:
        file.seek(0)
        file.truncate()
        file.writelines(chunks)
        file.flush()

    attempt.download(item, save)
