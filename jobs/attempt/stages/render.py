"""The render stage: gets the model ready, and loops over the segments."""

import math
import time
from contextlib import closing
from functools import cache

from jobs.attempt.aside import DecodesAside
from jobs.attempt.attempt import Attempt
from jobs.attempt.checkpoints import download_tensors
from jobs.attempt.host import Host
from jobs.attempt.inputs import JobInputs, start_carry
from jobs.attempt.progress import ProgressMeter
from jobs.attempt.run import LastWrites
from jobs.attempt.segment import render_segment
from jobs.attempt.still import render_still
from jobs.attempt.writer import Writer
from jobs.errors import DamagedObject, JobFailed, ModelUnavailable, Rewind
from jobs.gpu.engine import Engine
from jobs.gpu.families.family import Carry
from jobs.gpu.loader import Loader
from jobs.ledger.jobs import queries, transitions
from jobs.planning.still import StillPlan
from jobs.planning.video.plan import Segment
from jobs.stored import Kind

# A worker asks for its next job before its last decode only if that decode should take less than this. Beside a longer
# one the time for a dispatch does not matter, and the next job had better stay free for other workers.
ASK_AHEAD_SECONDS = 1.5

# The process keeps its one loader, and so its model, from job to job.
_loader = cache(Loader)
# For each model, this holds the seconds for each pixel that its last decode took.
_decode_pace: dict[str, float] = {}


def render_job(attempt: Attempt, host: Host) -> LastWrites | None:
    job, plan = attempt.job, attempt.video_plan
    engine = _prepare_engine(attempt, host)
    if isinstance(plan, StillPlan):
        render_still(attempt, engine)
        return None
    carry = _last_carry(attempt) if job.segments_done else start_carry(attempt)
    with closing(JobInputs(attempt)) as inputs:
        meter, writer = ProgressMeter(job), Writer(attempt)
        aside = DecodesAside(attempt, writer)
        try:
            for index in range(job.segments_done, plan.segments_total):
                segment, given = plan.segment(index), inputs.given(index, carry)
                decode = _Decode(attempt, host, segment)
                carry = render_segment(attempt, engine, writer, aside, meter, segment, given, decode.begin)
                decode.end()
                if plan.hands_over_at(index + 1):
                    # The job must be back in the queue before the scheduler decides what this worker loads next.
                    writer.finish()
                    return None
        except JobFailed:
            # Nothing is in a hurry, and a retry goes on from the segments that are written.
            writer.finish()
            raise
        except BaseException:
            writer.close()
            raise
        finally:
            aside.close()
            engine.forget_job()
    return writer.finish


class _Decode:
    """Times a segment's decode, and asks for the next job when the device is about to be free."""

    def __init__(self, attempt: Attempt, host: Host, segment: Segment) -> None:
        self._attempt = attempt
        self._host = host
        self._is_last = segment.index + 1 == attempt.video_plan.segments_total
        self._pixels = segment.render_frames * segment.sampling.width * segment.sampling.height
        self._began = time.monotonic()

    def begin(self) -> None:
        self._began = time.monotonic()
        expected_seconds = _decode_pace.get(self._attempt.video_plan.model, math.inf) * self._pixels
        if self._is_last and expected_seconds < ASK_AHEAD_SECONDS and self._host.finisher.can_take(self._attempt):
            self._host.ask_ahead(self._attempt)

    def end(self) -> None:
        _decode_pace[self._attempt.video_plan.model] = (time.monotonic() - self._began) / self._pixels


def _prepare_engine(attempt: Attempt, host: Host) -> Engine:
    job, plan, loader = attempt.job, attempt.video_plan, _loader_for(attempt)
    entry, load = attempt.services.catalog[plan.model], None
    model = entry.renderer(has_carry=plan.has_carry(job.segments_done))
    if not loader.holds(model, job.low_memory, job.recipe):
        # A process that dies while it loads suspends the model, so no other job's writes may run beside the load.
        host.finisher.wait_until_idle(attempt)
        attempt.announce("loading")
    began = time.monotonic()
    engine = loader.engine_for(model, job.low_memory, job.recipe)
    if attempt.activity.doing == "loading":
        loaded = {"placement": loader.placement, "commit": loader.commit, "recipe": engine.recipe.model_dump()}
        load = loaded | {"model": model.id, "seconds": round(time.monotonic() - began, 1)}
        attempt.announce("working")
        attempt.flags.publish_load(loaded)
    attempt.check()
    commits = (job.model_commits or {}) | ({model.id: loader.commit} if loader.commit else {})
    recipe = engine.recipe.as_recorded(job.recipe)
    attempt.fenced(lambda: transitions.start_rendering(attempt.services.db, attempt.token, load, recipe, commits))
    # This is no part of loading, because what a LoRA does to the process is its job's fault and not the model's.
    attempt.warn(loader.use_loras(plan.sampling.all_loras, offered_by=entry))
    return engine


def _loader_for(attempt: Attempt) -> Loader:
    settings, model_id = attempt.services.settings, attempt.video_plan.model
    if model_id not in attempt.services.catalog:
        raise ModelUnavailable(f"This worker's catalog has no model {model_id}.")
    try:
        return _loader(settings.device, settings.placement, settings.speed, settings.gpus, attempt.flags.folder)
    except RuntimeError as error:
        raise ModelUnavailable(f"LONGTAKE_DEVICE is not a device: {error}") from error


def _last_carry(attempt: Attempt) -> Carry:
    """Downloads the last committed carry. If that is damaged, the job rewinds to the last one that is whole."""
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
