"""Add owners, usage and search"""

import hashlib
import json
from collections import defaultdict
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

_NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_READY = "completed_at IS NULL AND token IS NULL AND NOT paused"


def upgrade() -> None:
    _add_owners()
    _make_schedule_names_unique_per_owner()
    op.add_column("jobs", sa.Column("charged_seconds", sa.Double(), nullable=False, server_default="0"))
    # A job that has ended is never charged again.
    op.execute("UPDATE jobs SET charged_seconds = gpu_seconds WHERE completed_at IS NULL AND gpu_seconds > 0")
    op.add_column("jobs", sa.Column("pruned", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("workers", sa.Column("drained", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("batches", sa.Column("metadata", sa.JSON()))

    op.add_column("events", sa.Column("number", sa.BigInteger()))
    op.execute("UPDATE events SET number = 0")
    op.create_index(op.f("ix_events_number"), "events", ["number"])
    last = sa.Column("last", sa.BigInteger(), nullable=False, autoincrement=False)
    op.bulk_insert(op.create_table("feed", last, sa.PrimaryKeyConstraint("last", name=op.f("pk_feed"))), [{"last": 0}])

    usage = op.create_table(
        "usage",
        sa.Column("number", _NUMBER, nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("owner", "day", "model", "user")),
        sa.Column("gpu_seconds", sa.Double(), nullable=False),
        sa.Column("jobs", sa.BigInteger(), nullable=False),
        sa.Column("video_seconds", sa.Double(), nullable=False),
        sa.Column("folded", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_usage")),
    )
    op.create_index("ix_usage_owner", "usage", ["owner", "day"])
    _partial_index("ix_usage_unfolded", "usage", ["owner"], "NOT folded")
    findable = op.create_table(
        "findable",
        sa.Column("number", _NUMBER, nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("owner", "model", "kind")),
        sa.Column("created_at", sa.Double(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("name", "labels", "prompt")),
        sa.ForeignKeyConstraint(["number"], ["jobs.number"], name=op.f("fk_findable_number"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_findable")),
    )
    _fill_from_jobs(usage, findable)
    op.create_index("ix_findable_owner", "findable", ["owner", "number"])


def _add_owners() -> None:
    owners = op.create_table(
        "owners",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("share", sa.Double(), nullable=False, server_default="1"),
        sa.Column("max_running", sa.Integer()),
        sa.Column("max_queued", sa.Integer()),
        sa.Column("max_priority", sa.Text()),
        sa.Column("gpu_hours_per_month", sa.Double()),
        sa.Column("standing", sa.Double(), nullable=False, server_default="0"),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_owners")),
    )
    op.bulk_insert(owners, [{"name": "admin"}])
    op.create_table(
        "api_keys",
        sa.Column("number", _NUMBER, nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("id", "owner", "role")),
        sa.Column("name", sa.Text()),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("withdrawn_at", sa.Double()),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_api_keys")),
        sa.UniqueConstraint("id", name=op.f("uq_api_keys_id")),
        sa.UniqueConstraint("digest", name=op.f("uq_api_keys_digest")),
    )
    for table in ("jobs", "batches", "files", "webhooks", "schedules"):
        op.add_column(table, sa.Column("owner", sa.Text(), nullable=False, server_default="admin"))
        if table != "schedules":
            op.create_index(f"ix_{table}_owner", table, ["owner", "number"])
    op.create_index("ix_jobs_owner_status", "jobs", ["owner", "status", "number"])
    for name, where in (("ix_jobs_unfinished", "completed_at IS NULL"), ("ix_jobs_ready", _READY)):
        op.drop_index(name, "jobs")
        _partial_index(name, "jobs", ["stage", "stage_model", "owner", "rank", "number"], where)


def _make_schedule_names_unique_per_owner() -> None:
    # SQLite must make the table anew, and dropping the old one deletes the rows that refer to it.
    children = ("schedule_runs", "schedule_inputs") if op.get_bind().dialect.name == "sqlite" else ()
    for child in children:
        op.execute(f"CREATE TABLE saved_{child} AS SELECT * FROM {child}")
        op.execute(f"DELETE FROM {child}")
    with op.batch_alter_table("schedules") as schedules:
        schedules.drop_constraint(op.f("uq_schedules_name"), type_="unique")
        schedules.create_unique_constraint(op.f("uq_schedules_owner"), ["owner", "name"])
    for child in children:
        op.execute(f"INSERT INTO {child} SELECT * FROM saved_{child}")
        op.drop_table(f"saved_{child}")


def _fill_from_jobs(usage: sa.Table, findable: sa.Table) -> None:
    """Each job's usage goes to the day on which it ended, or else on which it was submitted."""
    plain = ("number", "name", "kind", "user", "created_at", "completed_at", "gpu_seconds", "segments_done")
    jobs = sa.table(
        "jobs", *map(sa.column, (*plain, "row_bytes")), sa.column("plan", sa.JSON()), sa.column("metadata", sa.JSON())
    )
    sums: defaultdict[tuple[str, str, str], list[float]] = defaultdict(lambda: [0, 0, 0])
    connection = op.get_bind()
    for first, last in _ranges(connection.execute(sa.select(jobs.c.number, jobs.c.row_bytes).order_by("number")).all()):
        rows = connection.execute(sa.select(jobs).where(jobs.c.number.between(first, last))).all()
        connection.execute(findable.insert(), [_findable_row(job) for job in rows])
        for job in (job for job in rows if job.kind == "video"):
            day = f"{datetime.fromtimestamp(job.completed_at or job.created_at, UTC):%Y-%m-%d}"
            total = sums[day, job.plan["model"], job.user or ""]
            total[0] += job.gpu_seconds
            total[1] += job.completed_at is not None
            total[2] += _rendered_seconds(job.plan, job.segments_done)
    names = ("day", "model", "user", "gpu_seconds", "jobs", "video_seconds")
    alike = {"owner": "admin", "folded": True}
    op.bulk_insert(usage, [dict(zip(names, (*key, *total), strict=True)) | alike for key, total in sums.items()])


def _rendered_seconds(plan: dict[str, Any], segments_done: int) -> float:
    """A branch did not render the segments that it shares with the job before it."""

    def frames_in(segments: int) -> int:
        frames = segments * (plan["segment_frames"] - plan["overlap"]) + plan["overlap"] if segments else 0
        return int(min(frames, plan["num_frames"]))

    shared = min(plan["origin"]["segment"], segments_done) if plan.get("origin") else 0
    return float((frames_in(segments_done) - frames_in(shared)) / plan["sampling"]["fps"])


def _ranges(sizes: Any) -> list[list[int]]:
    """Splits the jobs into ranges of numbers whose rows take a few megabytes."""
    ranges: list[list[int]] = []
    total = 0
    for number, row_bytes in sizes:
        if not ranges or total > 4 << 20:
            ranges.append([number, number])
            total = 0
        ranges[-1][1] = number
        total += max(row_bytes, 1000)
    return ranges


def _findable_row(job: Any) -> dict[str, Any]:
    def words(text: str) -> str:
        return " ".join(dict.fromkeys(text[:20_000].casefold().split()))

    texts = {key: value if isinstance(value, str) else json.dumps(value) for key, value in job.metadata.items()}
    return {
        "number": job.number,
        "owner": "admin",
        "model": job.plan.get("model", "film"),
        "kind": job.kind,
        "created_at": job.created_at,
        "name": words(job.name or ""),
        "labels": " ".join(hashlib.sha256(json.dumps(pair).encode()).hexdigest()[:16] for pair in texts.items()),
        "prompt": words(" ".join(text for _, text in job.plan.get("prompts", ()))),
    }


def _partial_index(name: str, table: str, columns: list[str], where: str) -> None:
    on_sqlite = where.replace("NOT paused", "paused = 0").replace("NOT folded", "folded = 0")
    op.create_index(name, table, columns, postgresql_where=sa.text(where), sqlite_where=sa.text(on_sqlite))
