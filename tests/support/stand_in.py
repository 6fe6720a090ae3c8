"""Takes jobs through the ledger as workers would, but renders nothing. It is for tests of what people decide."""

from sqlalchemy import select

from jobs.ledger.db import tables
from jobs.ledger.jobs import needs, queries, transitions
from jobs.ledger.jobs.records import Progress
from jobs.ledger.objects.manifests import describe_job
from jobs.planning.kind import Stage
from jobs.rules.verdicts import Action, Verdict
from jobs.runtime.marker import advance_marker
from jobs.storage.keys import object_key
from jobs.stored import Kind
from tests.support.ledger import start


def ready_jobs(db, batch_id=None):
    """Returns the ids of the jobs that could start, in their order."""
    needs.release(db)
    jobs = tables.jobs.c
    ready = (
        select(jobs.id).where(jobs.completed_at.is_(None), jobs.stage != Stage.WAIT, ~jobs.paused).order_by(jobs.number)
    )
    with db.read() as connection:
        return list(connection.scalars(ready.where(jobs.batch_id == batch_id) if batch_id else ready))


def finish_all(services, batch_id=None):
    while ready := ready_jobs(services.db, batch_id):
        for job_id in ready:
            finish(services, job_id)


def finish(services, job_id):
    db, job = services.db, queries.find_job(services.db, job_id)
    token = job.token or start(db, job)
    for index in range(job.segments_done, 0 if job.plan.KIND.name == "still" else job.plan.segments_total):
        _commit(services, job_id, token, index)
    job = queries.find_job(db, job_id)
    token = job.token or start(db, job)
    video = _write(services, job_id, token, Kind.VIDEO)
    manifest = _write(services, job_id, token, Kind.MANIFEST, data=describe_job(db, job_id, video).model_dump_json())
    advance_marker(services)
    assert transitions.complete(db, token, {Kind.VIDEO: video, Kind.MANIFEST: manifest})
    needs.release(db, after=job_id)


def begin(services, job_id):
    """Leaves the job running. Unless its next segment is its last, it renders that one."""
    job = queries.find_job(services.db, job_id)
    token = job.token or start(services.db, job)
    if job.segments_done < job.plan.segments_total - 1:
        _commit(services, job_id, token, job.segments_done)
    return token


def fail(services, job_id, code="engine_failed"):
    assert transitions.settle(services.db, begin(services, job_id), Verdict(Action.FAIL, code, "The cause."))
    needs.release(services.db, after=job_id)


def _commit(services, job_id, token, index):
    stored = {Kind.SEGMENT: _write(services, job_id, token, Kind.SEGMENT, index)}
    assert transitions.commit_segment(services.db, token, index, stored, Progress(1))


def _write(services, job_id, token, kind, *numbers, data=None):
    key = object_key(services.installation, job_id, token, kind, *numbers)
    return services.store.write(key, [(data or key).encode()])
