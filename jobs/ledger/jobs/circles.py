"""Finds jobs that wait for each other, and so would wait for ever."""

from collections import defaultdict
from graphlib import CycleError, TopologicalSorter

from sqlalchemy import Connection, func, select

from jobs.errors import InvalidRequest
from jobs.ledger.db.tables import jobs, needs, shots
from jobs.planning.kind import Stage

needed = jobs.alias("needed")
# This joins each need to the job that would meet it now.
WITH_NEEDED = needs.outerjoin(shots, (shots.c.batch_id == needs.c.batch_id) & (shots.c.key == needs.c.shot)).outerjoin(
    needed, needed.c.id == func.coalesce(needs.c.needed_id, shots.c.job_id)
)

_ALSO_WAITS = (needed.c.stage == Stage.WAIT) & needed.c.completed_at.is_(None)
# A shot continues only an earlier shot, and a job can name only an older job. So a circle needs a take that names one.
_SUSPECTS = (
    select(jobs.c.id)
    .select_from(needs.join(jobs, jobs.c.id == needs.c.job_id).join(needed, needed.c.id == needs.c.needed_id))
    .where(~needs.c.met, needs.c.needed_id.is_not(None), jobs.c.shot.is_not(None), _ALSO_WAITS)
)


def find_circle(connection: Connection, batch_id: str | None = None) -> str | None:
    """Returns a take that waits for a job which waits for it in turn."""
    suspects = set(connection.scalars(_SUSPECTS.where(jobs.c.batch_id == batch_id) if batch_id else _SUSPECTS))
    if not suspects:
        return None
    waits_for = defaultdict(list)
    edges = select(needs.c.job_id, needed.c.id).select_from(WITH_NEEDED).where(~needs.c.met, _ALSO_WAITS)
    for job_id, needed_id in connection.execute(edges):
        waits_for[job_id].append(needed_id)
    try:
        TopologicalSorter(waits_for).prepare()
    except CycleError as error:
        return next((job_id for job_id in error.args[1] if job_id in suspects), None)
    return None


def refuse_circle(connection: Connection, batch_id: str) -> None:
    if find_circle(connection, batch_id):
        problem = "The take would wait for its `input_reference`, which in turn waits for this very shot."
        raise InvalidRequest("input_reference", f"{problem} Give a video that is finished, or one of another chain.")
