"""Records the uploads that are kept for use in many jobs.

Each job that uses a file has its own row for the object, so the job keeps its input when the file is deleted.
"""

import uuid
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, insert, select

from jobs.ledger.db.database import Database, Now
from jobs.ledger.db.tables import files
from jobs.ledger.jobs.queries import in_order
from jobs.ledger.objects.evidence import drop_rows
from jobs.planning.inputs import Input, Media
from jobs.stored import StoredObject


@dataclass(frozen=True)
class File:
    id: str
    owner: str
    filename: str
    created_at: float
    content: Input


def add_file(db: Database, owner: str, filename: str, content: Input) -> File:
    row = {"id": f"file_{uuid.uuid4().hex}", "filename": filename, "media": content.media.model_dump()}
    statement = insert(files).values(**row, **vars(content.item), owner=owner, created_at=Now())
    with db.write() as connection:
        return _file(connection.execute(statement.returning(files)).one())


def find_file(db: Database, file_id: str) -> File | None:
    with db.read() as connection:
        row = connection.execute(select(files).where(files.c.id == file_id)).first()
        return _file(row) if row else None


def list_files(db: Database, *, limit: int, after: str | None, owner: str | None) -> list[File]:
    """Returns one page of files, the newest first."""
    with db.read() as connection:
        newest = in_order(connection, files.c.number, after, owner=owner)
        return [_file(row) for row in connection.execute(newest.limit(limit))]


def remove_file(db: Database, file_id: str) -> None:
    with db.write() as connection:
        drop_rows(connection, files, files.c.id == file_id)


def _file(row: Row[Any]) -> File:
    content = Input(item=StoredObject(row.key, row.size, row.sha256), media=Media.model_validate(row.media))
    return File(row.id, row.owner, row.filename, row.created_at, content)
