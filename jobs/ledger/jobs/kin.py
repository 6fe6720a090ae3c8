"""Which jobs are takes of the same thing, and the number that a new one gets among them."""

from sqlalchemy import ColumnElement, Connection, Text, case, cast, func, literal, select

from jobs.ledger.db.tables import jobs
from jobs.planning.kind import Plan


def kin_of(job_id: str, plan: Plan, batch_id: str | None, shot: int | None) -> ColumnElement[bool]:
    """Selects the takes of the job's shot, or its version's films, or else its family of branches."""
    if batch_id and (shot or not plan.KIND.renders):
        alike = (jobs.c.kind == plan.KIND.name) & (jobs.c.shot == shot) & (jobs.c.version == plan.columns["version"])
        return (jobs.c.batch_id == batch_id) & alike
    family = select(cast(literal(plan.origin.job_id if plan.origin else job_id), Text).label("id")).cte(recursive=True)
    # A deleted job stays in the family by its id, so that its branches still find each other.
    relative = case((jobs.c.id == family.c.id, jobs.c.branched_from), else_=jobs.c.id)
    related = (jobs.c.id == family.c.id) | (jobs.c.branched_from == family.c.id)
    family = family.union(select(relative).select_from(family.join(jobs, related)))
    return jobs.c.id.in_(select(family.c.id))


def next_take(connection: Connection, job_id: str, plan: Plan, batch_id: str | None, shot: int | None) -> int:
    if not (batch_id or plan.origin):
        return 1
    return 1 + (connection.scalar(select(func.max(jobs.c.take)).where(kin_of(job_id, plan, batch_id, shot))) or 0)
