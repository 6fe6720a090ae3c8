"""The render stage: the loop over segments."""

from contextlib import closing
from functools import cache

from jobs.attempt.attempt import Attempt, Rewind
from jobs.attempt.checkpoints import download_tensors
from jobs.attempt.inputs import JobInputs, start_carry
from jobs.attempt.progress import ProgressMeter
from jobs.attempt.segment import render_segment
from jobs.attempt.tail import Tail, outlast_tail
from jobs.attempt.writer import Writer
from jobs.errors import DamagedObject, ModelUnavailable
from jobs.gpu.families.family import Carry
from jobs.gpu.loader import Loader
from jobs.ledger import queries, transitions
from jobs.stored import Kind

# One per process: this is what keeps the model loaded between jobs.
_loader = cache(Loader)


def render_job(attempt: Attempt) -> Tail:
    plan, loader = attempt.job.plan, _loader_for(attempt)
    model = attempt.services.catalog[plan.model]
    if not loader.holds(model, attempt.job.low_memory):
        outlast_tail(attempt)
    engine = loader.engine_for(model, attempt.job.low_memory)
    attempt.announce("working")
    attempt.check()
    attempt.fenced(lambda: transitions.start_rendering(attempt.services.db, attempt.token))
    # Not part of loading: whatever a LoRA does to this process is its job's fault, not the model's.
    loader.use_lora(plan.sampling.lora)
    carry = _last_carry(attempt) if attempt.job.segments_done else start_carry(attempt)
    meter, writer = ProgressMeter(attempt.job), Writer(attempt)
    try:
        with closing(JobInputs(attempt)) as inputs:
            for index in range(attempt.job.segments_done, plan.segments_total):
                given = inputs.given(index, carry)
                carry = render_segment(attempt, engine, writer, meter, plan.segment(index), given, lambda: None)
    except BaseException:
        writer.close()
        raise
    finally:
        engine.forget_job()
    return writer.finish


def _loader_for(attempt: Attempt) -> Loader:
    settings, model_id = attempt.services.settings, attempt.job.plan.model
    if model_id not in attempt.services.catalog:
        raise ModelUnavailable(f"This worker's catalog has no model {model_id}.")
    try:
        return _loader(settings.device, settings.placement)
    except RuntimeError as error:
        raise ModelUnavailable(f"LONGTAKE_DEVICE is not a device: {error}") from error


def _last_carry(attempt: Attempt) -> Carry:
    done = attempt.job.segments_done
    carries = attempt.patiently(lambda: queries.list_objects(attempt.services.db, attempt.job.id, Kind.CARRY))
    try:
        return download_tensors(attempt, carries[done - 1])
    except DamagedObject as error:
        cause = str(error)
    for index in reversed(range(done - 1)):
        try:
            download_tensors(attempt, carries[index])
        except DamagedObject:
            continue
        raise Rewind(index + 1, cause)
    raise Rewind(0, cause)
