"""A job, as clients see it."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field

from jobs.ledger import queries
from jobs.ledger.database import Database
from jobs.ledger.records import ASSEMBLE_QUEUE, Job, Phase, Status
from jobs.plan import format_seconds
from jobs.spec import Priority


class JobError(BaseModel):
    code: str
    message: str


class TimelineView(BaseModel):
    at: float
    prompt: str


class Video(BaseModel):
    id: str
    object: Literal["video"] = "video"
    model: str
    prompt: str
    status: Status
    progress: int = Field(description="0 to 100; never falls")
    seconds: str
    size: str
    created_at: int
    completed_at: int | None
    expires_at: int | None = None
    error: JobError | None
    phase: Phase | None
    wait_reason: str | None = Field(description="Why the job is held up, if a fault is the cause")
    seed: int
    fps: int
    num_frames: int
    num_inference_steps: int
    guidance_scale: float
    flow_shift: float | None
    negative_prompt: str
    timeline: list[TimelineView] = Field(description="The changes of prompt, at the times in effect")
    priority: Priority
    segments_done: int
    segments_total: int
    segment: int | None = Field(description="The segment being rendered, from 0")
    step: int | None = Field(description="Its finished steps")
    attempts: int
    queue_position: int | None = Field(description="From 1; null unless the job waits for a GPU, or far back")
    eta_seconds: float | None
    gpu_seconds: float
    warnings: list[str]
    batch_id: str | None = None
    name: str | None
    metadata: dict[str, Any]


def view_jobs(db: Database, jobs: Sequence[Job]) -> list[Video]:
    positions: dict[str, int] = {}
    for queue in {job.queue for job in jobs if job.phase == Phase.WAITING} - {ASSEMBLE_QUEUE}:
        positions |= queries.queue_positions(db, queue)
    return [_view(job, positions.get(job.id) if job.phase == Phase.WAITING else None) for job in jobs]


def view_job(db: Database, job: Job) -> Video:
    return view_jobs(db, [job])[0]


def _view(job: Job, queue_position: int | None) -> Video:
    plan = job.plan
    return Video(
        id=job.id,
        model=plan.model,
        prompt=plan.prompts[0][1],
        status=Status(job.status),
        progress=job.progress,
        seconds=format_seconds(plan.num_frames / plan.fps),
        size=f"{plan.width}x{plan.height}",
        created_at=int(job.created_at),
        completed_at=None if job.completed_at is None else int(job.completed_at),
        error=JobError(code=job.error_code, message=job.error_message or "") if job.error_code else None,
        phase=Phase(job.phase) if job.phase else None,
        wait_reason=job.wait_reason,
        seed=plan.seed,
        fps=plan.fps,
        num_frames=plan.num_frames,
        num_inference_steps=plan.sampling.num_inference_steps,
        guidance_scale=plan.sampling.guidance_scale,
        flow_shift=plan.sampling.flow_shift,
        negative_prompt=plan.sampling.negative_prompt,
        timeline=[TimelineView(at=plan.start_of(index) / plan.fps, prompt=text) for index, text in plan.prompts[1:]],
        priority=job.priority,
        segments_done=job.segments_done,
        segments_total=plan.segments_total,
        segment=job.segment,
        step=job.step,
        attempts=job.attempts,
        queue_position=queue_position,
        eta_seconds=None if job.eta_seconds is None else round(job.eta_seconds, 1),
        gpu_seconds=round(job.gpu_seconds, 2),
        warnings=list(plan.warnings),
        name=job.name,
        metadata=job.metadata,
    )
