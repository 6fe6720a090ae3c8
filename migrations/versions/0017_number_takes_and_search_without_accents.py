"""Number takes, and search without accents"""

import re
import unicodedata
from collections import Counter

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"

PAGE = 1000


def upgrade() -> None:
    op.add_column("jobs", sa.Column("take", sa.Integer(), nullable=False, server_default="1"))
    _number_takes(op.get_bind())
    _drop_accents(op.get_bind())


def _number_takes(connection: sa.Connection) -> None:
    columns = "number, id, batch_id, shot, kind, version, branched_from"
    query = sa.text(f"SELECT {columns} FROM jobs WHERE number > :after ORDER BY number LIMIT {PAGE}")
    roots: dict[str, str] = {}
    in_shot, highest, after = Counter[object](), Counter[str](), 0
    while jobs := connection.execute(query, {"after": after}).all():
        changes = []
        for job in jobs:
            root = roots[job.id] = roots.get(job.branched_from, job.branched_from) or job.id
            if job.batch_id and (job.shot or job.kind == "film"):
                in_shot[shot := (job.batch_id, job.shot, job.version)] += 1
                take = in_shot[shot]
            else:
                take = highest[root] + 1
            highest[root] = max(highest[root], take)
            changes += [{"number": job.number, "take": take}] * (take > 1)
        if changes:
            connection.execute(sa.text("UPDATE jobs SET take = :take WHERE number = :number"), changes)
        after = jobs[-1].number


def _drop_accents(connection: sa.Connection) -> None:
    def plain(text: str) -> str:
        bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
        return unicodedata.normalize("NFC", bare).casefold().translate(str.maketrans("øłđı", "oldi"))

    query = sa.text(f"SELECT number, name, prompt FROM findable WHERE number > :after ORDER BY number LIMIT {PAGE}")
    change, after = sa.text("UPDATE findable SET name = :name, prompt = :prompt WHERE number = :number"), 0
    while rows := connection.execute(query, {"after": after}).all():
        if found := [row for row in rows if not (row.name + row.prompt).isascii()]:
            connection.execute(change, [{"number": n, "name": plain(a), "prompt": plain(b)} for n, a, b in found])
        after = rows[-1].number
