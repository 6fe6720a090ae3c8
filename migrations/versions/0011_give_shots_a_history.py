"""Give shots a history"""

import json
import uuid
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

_NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_LOST = ("failed", "cancelled")
# A take with other prompts than the one that fills its shot is from an earlier version of the row.
_EARLIER_VERSION = -1
_SHOTS_AT_ONCE = 50

_old_shots = sa.table(
    "old_shots",
    *map(sa.column, ("batch_id", "position", "job_id", "key", "digest", "takes", "follows")),
    sa.column("finals", sa.JSON()),
)
_jobs = sa.table(
    "jobs",
    *map(sa.column, ("id", "number", "batch_id", "shot", "name", "status", "branched_from", "created_at")),
    sa.column("plan", sa.JSON()),
)
_displaced = sa.table("displaced", sa.column("number"), sa.column("job_id"))
_batches = sa.table(
    "batches",
    *map(sa.column, ("id", "size", "created_at")),
    sa.column("storyboard", sa.Boolean()),
    sa.column("metadata", sa.JSON()),
)


def upgrade() -> None:
    op.execute("CREATE TABLE old_shots AS SELECT * FROM shots")
    op.create_index("ix_old_shots", "old_shots", ["batch_id", "position"])
    op.drop_table("shots")
    op.alter_column("jobs", "position", new_column_name="shot")
    at_position = (_old_shots.c.batch_id == _jobs.c.batch_id) & (_old_shots.c.position == _jobs.c.shot)
    key = sa.select(_old_shots.c.key).where(at_position).scalar_subquery()
    op.execute(_jobs.update().where(_jobs.c.shot.is_not(None)).values(shot=key))
    op.create_index("ix_jobs_shot", "jobs", ["batch_id", "shot"])
    op.drop_index("ix_jobs_batch_id", "jobs")
    op.add_column("batches", sa.Column("revision", sa.Integer(), nullable=False, server_default="0"))
    op.execute("UPDATE batches SET revision = 1")
    tables = _create_tables()
    for batch in op.get_bind().execute(sa.select(_batches.c.id)).scalars().all():
        _write_first_revision(batch, *tables)
    _write_withdrawals(journal=tables[-1])
    op.drop_table("old_shots")
    op.drop_table("displaced")
    op.drop_column("batches", "size")


def _create_tables() -> tuple[sa.Table, sa.Table, sa.Table]:
    shots = op.create_table(
        "shots",
        sa.Column("batch_id", sa.Text(), nullable=False),
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer()),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("job_id", sa.Text()),
        sa.Column("name", sa.Text()),
        sa.Column("follows", sa.Integer()),
        sa.Column("behind", sa.Boolean(), nullable=False),
        sa.Column("quality", sa.Text()),
        *(sa.Column(f"{status}_takes", sa.Integer(), nullable=False) for status in _LOST),
        sa.ForeignKeyConstraint(["batch_id"], ["batches.id"], name=op.f("fk_shots_batch_id")),
        sa.PrimaryKeyConstraint("batch_id", "key", name=op.f("pk_shots")),
    )
    op.create_index(op.f("ix_shots_job_id"), "shots", ["job_id"])
    op.create_index("ix_shots_position", "shots", ["batch_id", "position"])
    states = op.create_table(
        "shot_states",
        sa.Column("batch_id", sa.Text(), nullable=False),
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("batch_id", "key", "revision", name=op.f("pk_shot_states")),
    )
    op.create_index("ix_shot_states_revision", "shot_states", ["revision", "batch_id", "key"])
    journal = op.create_table(
        "journal",
        sa.Column("number", _NUMBER, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("data", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("key", sa.Text()),
        sa.Column("batch_id", sa.Text()),
        sa.Column("revision", sa.Integer()),
        sa.Column("shot_order", sa.JSON(none_as_null=True)),
        sa.Column("settings", sa.JSON(none_as_null=True)),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_journal")),
        sa.UniqueConstraint("id", name=op.f("uq_journal_id")),
        sa.UniqueConstraint("batch_id", "revision", name=op.f("uq_journal_batch_id")),
    )
    op.create_index(op.f("ix_journal_key"), "journal", ["key"])
    return shots, states, journal


def _write_first_revision(batch_id: str, shots: sa.Table, states: sa.Table, journal: sa.Table) -> None:
    """The batch's history begins with the batch as it stands."""
    connection, own = op.get_bind(), {"batch_id": batch_id, "revision": 1}
    batch = connection.execute(sa.select(_batches).where(_batches.c.id == batch_id)).one()
    old = connection.execute(sa.select(_old_shots).where(_old_shots.c.batch_id == batch_id).order_by("position")).all()
    given_up = sa.select(sa.func.max(_displaced.c.number)).where(_displaced.c.job_id == _jobs.c.id).scalar_subquery()
    of_batch = sa.select(_jobs, given_up.label("given_up")).where(_jobs.c.batch_id == batch_id)
    for start in range(0, len(old), _SHOTS_AT_ONCE):
        some = old[start : start + _SHOTS_AT_ONCE]
        found = connection.execute(of_batch.where(_jobs.c.shot.in_([shot.key for shot in some])).order_by("number"))
        takes: dict[int, list[Any]] = {shot.key: [] for shot in some}
        for take in found:
            takes[take.shot].append(take)
        state_rows, shot_rows = [], []
        for shot in some:
            state, key = _state_of(shot, takes[shot.key]), own | {"key": shot.key}
            state_rows.append(key | {"state": json.dumps(state)})
            shot_rows.append(key | {"position": shot.position} | _derived_columns(state, takes[shot.key]))
        connection.execute(states.insert(), state_rows)
        connection.execute(shots.insert(), shot_rows)
    last_job = connection.scalar(sa.select(sa.func.max(_jobs.c.created_at)).where(_jobs.c.batch_id == batch_id))
    entry = {
        "id": uuid.uuid4().hex,
        "kind": "revision",
        "data": {"summary": {"kind": "submit", "counts": {"added": len(old)}}, "deleted": None},
        "created_at": last_job or batch.created_at,
        "shot_order": [shot.key for shot in old],
        "settings": {"size": batch.size, "storyboard": batch.storyboard} | _choices_in_dashboard(batch.metadata),
    }
    connection.execute(journal.insert(), own | entry)


def _write_withdrawals(journal: sa.Table) -> None:
    """A backup from before a key's withdrawal may yet be restored."""
    keys = op.get_bind().execute(sa.text("SELECT id, withdrawn_at FROM api_keys WHERE withdrawn_at IS NOT NULL")).all()
    entries = [{"kind": "withdrawal", "data": {"key": key.id}, "created_at": key.withdrawn_at} for key in keys]
    op.bulk_insert(journal, [entry | {"id": uuid.uuid4().hex} for entry in entries])


def _choices_in_dashboard(metadata: dict[str, Any] | None) -> dict[str, Any]:
    """Only the dashboard has kept a batch's defaults."""
    if not isinstance(form := (metadata or {}).get("sheet_form"), dict):
        return {}
    defaults = {name: form[name] for name in ("model", "num_inference_steps", "size") if form.get(name)}
    return {"defaults": defaults, "takes": int(takes) if (takes := str(form.get("takes"))).isdecimal() else None}


def _state_of(shot: Any, takes: Sequence[Any]) -> dict[str, Any]:
    filler = next((take for take in takes if take.id == shot.job_id), None)
    limit = filler.plan.get("max_gpu_seconds") if filler else None
    retries = {take.branched_from: take.id for take in takes}
    stored = {
        take.id: {
            "quality": _quality(take.plan, takes[0].plan, shot.finals or {}),
            "version": _EARLIER_VERSION if filler and take.plan["prompts"] != filler.plan["prompts"] else 0,
            "is_of_row": take is filler or not take.given_up,
            "row_limit": limit,
            "retried_as": retries.get(take.id) if take.status in _LOST else None,
        }
        for take in takes
    }
    earlier = sorted((take for take in takes if take.given_up and take is not filler), key=lambda take: take.given_up)
    # The row's metadata cannot be told from what a person has put on the take, which an update must not remove.
    row = {"name": filler and filler.name, "digest": shot.digest, "follows": shot.follows, "takes": shot.takes}
    return {
        "key": shot.key,
        "row": row | {"max_gpu_seconds": limit},
        "versions": {f"{shot.digest}/{shot.follows}": 0},
        "takes": stored,
        "picks": [(take.id, stored[take.id]["version"]) for take in (*earlier, filler) if take],
    }


def _quality(plan: dict[str, Any], first_plan: dict[str, Any], finals: dict[str, Any]) -> dict[str, Any]:
    """A shot knew only what its last redo had set. A take that differs from the first in that is from a redo too."""
    own, first = _settings(plan), _settings(first_plan)
    known = {name: own[name] for name in finals if name in own}
    is_redone = any(value != first[name] for name, value in known.items()) or known.items() <= finals.items()
    return {
        "model": plan["model"],
        "pixels": plan["width"] * plan["height"],
        "steps": own["num_inference_steps"],
        "finals": finals | known if is_redone else {},
    }


def _settings(plan: dict[str, Any]) -> dict[str, Any]:
    numbers = {name: plan["sampling"][name] for name in ("num_inference_steps", "guidance_scale", "fps")}
    sides = {name: plan[name] for name in ("width", "height")}
    return numbers | sides | {"model": plan["model"], "size": f"{plan['width']}x{plan['height']}"}


def _derived_columns(state: dict[str, Any], jobs: Sequence[Any]) -> dict[str, Any]:
    """If the last pick has ended without a video, the one before it is back."""
    statuses, takes = {job.id: job.status for job in jobs}, state["takes"]

    def first_alive(ids: list[str]) -> str | None:
        return next((each for each in ids if statuses[each] not in _LOST), next(iter(ids), None))

    picks = [take_id for take_id, _ in reversed(state["picks"])]
    filler = first_alive(picks or list(takes))
    basis = first_alive([each for each in picks if not takes[each]["version"]]) or filler
    wanted = next(iter(picks), basis)
    spares = [
        take_id
        for take_id, take in takes.items()
        if take["is_of_row"] and not take["version"] and not take["retried_as"] and take_id != wanted
        if take["quality"]["finals"] == takes[basis]["quality"]["finals"]
    ]
    to_retry = [statuses[take_id] for take_id in (wanted, *spares) if take_id]
    return {
        "job_id": filler,
        "name": state["row"]["name"],
        "follows": state["row"]["follows"],
        "behind": filler is not None and (filler != wanted or takes[filler]["version"] != 0),
        "quality": json.dumps(takes[filler]["quality"], sort_keys=True) if filler else None,
        **{f"{status}_takes": to_retry.count(status) for status in _LOST},
    }
