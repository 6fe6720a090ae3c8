"""The schema. A change here needs a migration; a test compares the two. Times are Unix seconds."""

import re

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    false,
    text,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)

# This owner has all that is stored without a key, or with one of LONGTAKE_API_KEYS.
ADMIN = "admin"

_READY = "completed_at IS NULL AND token IS NULL AND NOT paused"
_QUEUE = ("stage", "stage_model", "owner", "rank", "number")


def _partial_index(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    # SQLite uses the index only if a query words its condition alike.
    on_sqlite = re.sub(r"NOT (paused|met|folded)", r"\1 = 0", where)
    return Index(name, *columns, unique=unique, postgresql_where=text(where), sqlite_where=text(on_sqlite))


def _number() -> Column[int]:
    """Numbers a table's rows in the order in which they were made."""
    return Column("number", BigInteger().with_variant(Integer, "sqlite"), primary_key=True)


def _owner() -> Column[str]:
    """This is no foreign key, because a submit would then lock the owner's row against dispatch."""
    return Column("owner", Text, nullable=False, server_default=ADMIN)


# This table has one row.
installation = Table(
    "installation",
    metadata,
    Column("id", Text, primary_key=True),
    Column("reconcile_began_at", Double),
    Column("reconciled_at", Double),
    # Reconcile has run without a gap since this time.
    Column("steady_since", Double),
    # The last collection found this many objects that the database knows nothing of.
    Column("unknown_objects", BigInteger),
)

# `runtime/marker.py` says what a stamp is for.
stamps = Table(
    "stamps", metadata, _number(), Column("text", Text, nullable=False, unique=True), Column("issued_at", Double)
)

# `owners.Owner` says what the columns mean. An owner is never deleted.
owners = Table(
    "owners",
    metadata,
    Column("name", Text, primary_key=True),
    Column("share", Double, nullable=False, server_default="1"),
    Column("max_running", Integer),
    Column("max_queued", Integer),
    Column("max_priority", Text),
    Column("gpu_hours_per_month", Double),
    # `rules/shares.py` explains these two. They cover only the usage that has been folded.
    Column("standing", Double, nullable=False, server_default="0"),
    Column("control_standing", Double, nullable=False, server_default="0"),
    # The newest comes first. The admin has none here, because its secrets are a setting.
    Column("webhook_secrets", JSON),
)

# A withdrawn key keeps its row, so that the API stays closed when the last one is gone.
api_keys = Table(
    "api_keys",
    metadata,
    _number(),
    Column("id", Text, nullable=False, unique=True),
    Column("owner", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("name", Text),
    Column("digest", Text, nullable=False, unique=True),
    Column("created_at", Double, nullable=False),
    Column("withdrawn_at", Double),
)

# `usage.py` explains these rows. They name no job, so that they outlive it.
usage = Table(
    "usage",
    metadata,
    _number(),
    Column("owner", Text, nullable=False),
    Column("day", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("user", Text, nullable=False),
    Column("gpu_seconds", Double, nullable=False),
    Column("jobs", BigInteger, nullable=False),
    Column("video_seconds", Double, nullable=False),
    Column("control_seconds", Double, nullable=False, server_default="0"),
    Column("idle_seconds", Double, nullable=False, server_default="0"),
    Column("cost", Double, nullable=False, server_default="0"),
    Column("folded", Boolean, nullable=False),
    Index("ix_usage_owner", "owner", "day"),
    _partial_index("ix_usage_unfolded", "owner", where="NOT folded"),
)

# `records.Job` says what each column means.
jobs = Table(
    "jobs",
    metadata,
    _number(),
    Column("id", Text, nullable=False, unique=True),
    Column("plan", JSON, nullable=False),
    Column("name", Text),
    Column("metadata", JSON, nullable=False),
    Column("priority", Text, nullable=False),
    Column("idempotency_key", Text, unique=True),
    Column("request_digest", Text, nullable=False),
    Column("webhook_url", Text),
    Column("user", Text),
    Column("batch_id", ForeignKey("batches.id")),
    Column("shot", Integer),
    # This numbers it among the takes of its shot, the films of its version, or its family of branches.
    Column("take", Integer, nullable=False, server_default="1"),
    Column("work", Double, nullable=False),
    Column("status", Text, nullable=False),
    Column("phase", Text),
    Column("wait_reason", Text),
    Column("error_code", Text),
    Column("error_message", Text),
    Column("created_at", Double, nullable=False),
    Column("completed_at", Double),
    Column("last_event", Integer, nullable=False),
    Column("stage", Text, nullable=False, server_default="render"),
    # The model that a worker must serve to run this stage. It is empty for a stage that needs none.
    Column("stage_model", Text, nullable=False),
    # Waiting jobs start in the order of their rank, which `rules/scheduler.py` defines, and then of their number.
    Column("rank", Integer, nullable=False),
    # A job that is backing off is not dispatched before this time.
    Column("not_before", Double, nullable=False),
    Column("token", Text, unique=True),
    Column("dispatched_at", Double),
    Column("claimed_at", Double),
    # This is drawn for each delivery of a message, so that a repeated claim can be told from a duplicate message.
    Column("claimant", Text),
    Column("lease_expires_at", Double),
    Column("worker", Text),
    Column("paused", Boolean, nullable=False),
    Column("yield_reason", Text),
    Column("attempts", Integer, nullable=False, default=0),
    Column("progressed", Boolean, nullable=False, default=False),
    Column("crashes", Integer, nullable=False, default=0),
    Column("waits", Integer, nullable=False, default=0),
    Column("hangs", Integer, nullable=False, server_default="0"),
    Column("rewinds", Integer, nullable=False, default=0),
    Column("low_memory", Boolean, nullable=False, default=False),
    Column("segments_done", Integer, nullable=False, default=0),
    Column("progress", Integer, nullable=False, default=0),
    Column("segment", Integer),
    Column("step", Integer),
    Column("eta_seconds", Double),
    Column("gpu_seconds", Double, nullable=False, default=0),
    # Once a worker has lacked the room for this stage, the job goes only to workers with this much free disk.
    Column("disk_bytes", BigInteger, nullable=False, server_default="0"),
    # This is the size of the plan and the metadata, so that a reader can tell a large row before it loads one.
    Column("row_bytes", BigInteger, nullable=False, server_default="0"),
    # These two repeat what the plan says, so that an index can find a batch's films and a job's branches.
    Column("kind", Text, nullable=False, server_default="video"),
    Column("branched_from", Text),
    # Only a film has these two, which repeat its plan as well.
    Column("version", Text),
    Column("cut_digest", Text),
    _owner(),
    # This much of `gpu_seconds` is in the usage already.
    Column("charged_seconds", Double, nullable=False, server_default="0"),
    Column("charged_cost", Double, nullable=False, server_default="0"),
    Column("price_per_hour", Double),
    Column("pruned", Boolean, nullable=False, server_default=false()),
    Column("warnings", JSON),
    Column("model_commits", JSON),
    Column("recipe", JSON),
    Column("handed_over", Boolean, nullable=False, server_default=false()),
    CheckConstraint("status IN ('queued', 'in_progress', 'completed', 'failed', 'cancelled')", name="status"),
    CheckConstraint("(status IN ('queued', 'in_progress')) = (completed_at IS NULL)", name="ended_when_terminal"),
    CheckConstraint("completed_at IS NULL OR token IS NULL", name="no_token_when_ended"),
    CheckConstraint("lease_expires_at IS NULL OR token IS NOT NULL", name="lease_needs_token"),
    Index("ix_jobs_shot", "batch_id", "shot"),
    Index("ix_jobs_status", "status", "number"),
    Index("ix_jobs_owner", "owner", "number"),
    Index("ix_jobs_owner_status", "owner", "status", "number"),
    _partial_index("ix_jobs_unfinished", *_QUEUE, where="completed_at IS NULL"),
    _partial_index("ix_jobs_ready", *_QUEUE, where=_READY),
    _partial_index("ix_jobs_urgent", "stage_model", where=f"{_READY} AND priority = 'high'"),
    _partial_index("ix_jobs_handed_over", "rank", "number", where=f"{_READY} AND handed_over"),
    _partial_index("ix_jobs_unclaimed", "dispatched_at", where="token IS NOT NULL AND claimed_at IS NULL"),
    _partial_index("ix_jobs_unfinished_in_batch", "batch_id", where="completed_at IS NULL"),
    _partial_index("ix_jobs_ended", "completed_at", where="completed_at IS NOT NULL"),
    _partial_index("ix_jobs_claimed", "claimed_at", where="claimed_at IS NOT NULL"),
    _partial_index("ix_jobs_films", "batch_id", "number", where="kind = 'film'"),
    _partial_index("ix_jobs_users", "user", "number", where='"user" IS NOT NULL'),
    _partial_index("ix_jobs_names", "name", where="name IS NOT NULL"),
    _partial_index("ix_jobs_branches", "branched_from", where="branched_from IS NOT NULL"),
)

# This repeats what the list's filters look at, in rows that are far smaller than a job's. `findable.py` fills it.
findable = Table(
    "findable",
    metadata,
    Column(
        "number",
        BigInteger().with_variant(Integer, "sqlite"),
        ForeignKey("jobs.number", ondelete="CASCADE"),
        primary_key=True,
    ),
    Column("owner", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("name", Text, nullable=False),
    Column("labels", Text, nullable=False),
    Column("prompt", Text, nullable=False),
    Index("ix_findable_owner", "owner", "number"),
)

# Each row is an input of a job that is the video of another job, or of a shot. `needs.py` explains their course.
needs = Table(
    "needs",
    metadata,
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    # This is the input's place among the job's inputs.
    Column("part", Integer, primary_key=True),
    # This is no foreign key, because a job that waits for a deleted one must fail and not lose its need.
    Column("needed_id", Text),
    Column("batch_id", Text),
    Column("shot", Integer),
    Column("met", Boolean, nullable=False),
    _partial_index("ix_needs_of_job", "needed_id", where="NOT met"),
    _partial_index("ix_needs_of_shot", "batch_id", "shot", where="NOT met"),
)

events = Table(
    "events",
    metadata,
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("seq", Integer, primary_key=True),
    Column("type", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("data", JSON, nullable=False),
    # `feed.py` numbers the events of all jobs soon after they are committed.
    Column("number", BigInteger, index=True),
    _partial_index(
        "uq_events_one_ending",
        "job_id",
        where="type IN ('video.completed', 'video.failed', 'video.cancelled')",
        unique=True,
    ),
)

# This table has one row, with the last number that an event has got.
feed = Table("feed", metadata, Column("last", BigInteger, primary_key=True, autoincrement=False))

# Objects of all kinds share this table, so that a delete, a rewind and collection each need one query. Jobs may
# share a key.
objects = Table(
    "objects",
    metadata,
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("segment", Integer, primary_key=True),
    # This orders a job's inputs, and the checkpoints within a segment.
    Column("part", Integer, primary_key=True, default=0),
    # For a checkpoint, this is a digest of everything that shaped it.
    Column("fingerprint", Text),
    Column("key", Text, nullable=False, index=True),
    Column("size", BigInteger, nullable=False),
    Column("sha256", Text, nullable=False),
)

# An input's row has this as its `segment` if the input is a clip that a film holds only until it ends.
BORROWED = 1

files = Table(
    "files",
    metadata,
    _number(),
    Column("id", Text, nullable=False, unique=True),
    Column("filename", Text, nullable=False),
    Column("media", JSON, nullable=False),
    Column("key", Text, nullable=False, unique=True),
    Column("size", BigInteger, nullable=False),
    Column("sha256", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    _owner(),
    Index("ix_files_owner", "owner", "number"),
)

batches = Table(
    "batches",
    metadata,
    _number(),
    Column("id", Text, nullable=False, unique=True),
    Column("name", Text),
    Column("total", Integer, nullable=False),
    Column("paused", Boolean, nullable=False, default=False),
    Column("cancelled", Boolean, nullable=False, default=False),
    Column("warnings", JSON, nullable=False),
    # This is no foreign key, because a batch outlives its schedule.
    Column("schedule_id", Text, index=True),
    Column("idempotency_key", Text, unique=True),
    Column("request_digest", Text, nullable=False),
    Column("webhook_url", Text),
    Column("created_at", Double, nullable=False),
    # This is null until a transaction has seen that all the batch's jobs have ended.
    Column("closed_at", Double, index=True),
    Column("storyboard", Boolean, nullable=False, server_default=false()),
    _owner(),
    Column("metadata", JSON),
    # This is the number of its last revision.
    Column("revision", Integer, nullable=False, server_default="0"),
    Column("cut_digest", Text, nullable=False, server_default=""),
    # The batch is paused, but its stills are not.
    Column("stills_only", Boolean, nullable=False, server_default=false()),
    Index("ix_batches_owner", "owner", "number"),
)

# These are the voices, the clips and the pictures that a batch's cut and its cast have ever had.
batch_inputs = Table(
    "batch_inputs",
    metadata,
    Column("batch_id", ForeignKey("batches.id"), primary_key=True),
    Column("key", Text, primary_key=True, index=True),
    Column("size", BigInteger, nullable=False),
)

# `batches/shots.py` derives all columns but the first four from the shot's state and from its takes' statuses.
shots = Table(
    "shots",
    metadata,
    Column("batch_id", ForeignKey("batches.id"), primary_key=True),
    Column("key", Integer, primary_key=True),
    # This is null while the shot is set aside, and negative for a still.
    Column("position", Integer),
    # This revision wrote the state that the shot has now.
    Column("revision", Integer, nullable=False),
    # This take fills the shot. It is no foreign key, because setting it would then lock that take against its ending.
    Column("job_id", Text, index=True),
    Column("name", Text),
    Column("follows", Integer),
    Column("start_still", Integer),
    Column("end_still", Integer),
    Column("behind", Boolean, nullable=False),
    Column("quality", Text),
    # These count the takes that a retry would go on with.
    Column("failed_takes", Integer, nullable=False),
    Column("cancelled_takes", Integer, nullable=False),
    Index("ix_shots_position", "batch_id", "position"),
)

# Each row is a `planning.batch.shots.Shot`, as one revision left it. No row ever changes.
shot_states = Table(
    "shot_states",
    metadata,
    Column("batch_id", Text, primary_key=True),
    Column("key", Integer, primary_key=True),
    Column("revision", Integer, primary_key=True),
    Column("state", Text, nullable=False),
    Index("ix_shot_states_revision", "revision", "batch_id", "key"),
)

# `journal.py` explains these rows.
journal = Table(
    "journal",
    metadata,
    _number(),
    Column("id", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("data", JSON, nullable=False),
    Column("created_at", Double, nullable=False),
    # This is null until the entry has been copied to the storage.
    Column("key", Text, index=True),
    # Only a revision has the rest. Its order and its settings are null unless it has changed them.
    Column("batch_id", Text),
    Column("revision", Integer),
    Column("shot_order", JSON(none_as_null=True)),
    Column("settings", JSON(none_as_null=True)),
    UniqueConstraint("batch_id", "revision"),
)

schedules = Table(
    "schedules",
    metadata,
    _number(),
    Column("id", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("cron", Text, nullable=False),
    Column("timezone", Text, nullable=False),
    Column("catch_up", Text, nullable=False),
    Column("overlap", Text, nullable=False),
    Column("next_run_at", Double, index=True),
    Column("snapshot", JSON, nullable=False),
    Column("version", BigInteger, nullable=False),
    Column("revision", Integer, nullable=False, server_default="1"),
    Column("created_at", Double, nullable=False),
    _owner(),
    UniqueConstraint("owner", "name"),
)

# The primary key makes a second run for one due time impossible.
schedule_runs = Table(
    "schedule_runs",
    metadata,
    Column("schedule_id", ForeignKey("schedules.id", ondelete="CASCADE"), primary_key=True),
    Column("due_at", Double, primary_key=True),
    Column("status", Text, nullable=False),
    Column("message", Text),
    Column("batch_id", Text),
)

schedule_inputs = Table(
    "schedule_inputs",
    metadata,
    Column("schedule_id", ForeignKey("schedules.id", ondelete="CASCADE"), primary_key=True),
    Column("key", Text, primary_key=True, index=True),
)

# A job's input comes from one of these.
INPUT_HOLDERS = (files, schedule_inputs, batch_inputs, objects)
# An object is kept while one of these names its key.
KEY_HOLDERS = (*INPUT_HOLDERS, journal)

# These two are the evidence on which objects are deleted, as `evidence.py` explains. On SQLite a number must not be
# used again, or a slow collector would forget a key that it has not seen.
discarded = Table("discarded", metadata, _number(), Column("key", Text, nullable=False), sqlite_autoincrement=True)

attempts = Table(
    "attempts",
    metadata,
    Column("token", Text, primary_key=True),
    # This is no foreign key, because an attempt's leftovers outlive its job.
    Column("job_id", Text, nullable=False),
    Column("claimed_at", Double, nullable=False),
)

# `fleet/speeds.py` explains these two tables.
card_speeds = Table(
    "card_speeds",
    metadata,
    Column("model", Text, primary_key=True),
    Column("card", Text, primary_key=True),
    Column("seconds_per_work", Double, nullable=False),
    Column("price_per_hour", Double),
    Column("workers", Integer, nullable=False),
)

speeds = Table(
    "speeds",
    metadata,
    Column("model", Text, primary_key=True),
    Column("seconds_per_work", Double, nullable=False),
    Column("price_per_hour", Double),
)

workers = Table(
    "workers",
    metadata,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False),
    # Each model's id maps to null, or to the reason why this worker cannot run it.
    Column("models", JSON, nullable=False),
    Column("seen_at", Double, nullable=False),
    Column("usage", JSON),
    # While this is set, the worker takes no job, and this says why.
    Column("fault", Text),
    Column("free_bytes", BigInteger),
    Column("about", JSON),
    Column("drained", Boolean, nullable=False, server_default=false()),
)

# `rules.scheduler.Slot` says what the columns mean. A slot is free while it has no token.
slots = Table(
    "slots",
    metadata,
    _number(),
    Column("worker", ForeignKey("workers.name", ondelete="CASCADE"), nullable=False, index=True),
    Column("stage", Text, nullable=False),
    Column("token", Text, unique=True),
    # This is set only while the token's message is on its way to the worker.
    Column("dispatched_at", Double),
    Column("held_model", Text),
    Column("in_a_row", Integer, nullable=False, default=0),
    Column("misses", Integer, nullable=False, default=0),
    Column("missed_at", Double),
)

# `webhooks.Webhook` says what each column means. There is no foreign key to jobs, because deleting a job must not
# lose its last webhook.
webhooks = Table(
    "webhooks",
    metadata,
    _number(),
    Column("id", Text, nullable=False, unique=True),
    Column("type", Text, nullable=False),
    Column("subject_id", Text, nullable=False, index=True),
    Column("url", Text, nullable=False),
    Column("receiver", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("tries", Integer, nullable=False),
    Column("next_try_at", Double, index=True),
    Column("last_error", Text),
    Column("created_at", Double, nullable=False),
    _owner(),
    Index("ix_webhooks_owner", "owner", "number"),
)

tallies = Table(
    "tallies",
    metadata,
    _number(),
    Column("name", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("label", Text, nullable=False),
    Column("amount", BigInteger, nullable=False),
)
