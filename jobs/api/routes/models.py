"""Lists the catalog's models. Their sources are left out, because a path on a worker concerns only the operator."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from jobs.api.context import UseContext
from jobs.api.errors import ApiError
from jobs.api.intake.spool import MAX_BODY_BYTES
from jobs.catalog.entries import Model, find_model
from jobs.errors import InvalidRequest
from jobs.ledger.fleet.workers import Worker, live_workers
from jobs.planning.request import MAX_PROMPT_CHARACTERS, MAX_STEPS
from jobs.planning.video.planner import MIN_SIDE
from jobs.settings import Settings

router = APIRouter(tags=["models"])


class Limits(BaseModel):
    max_seconds: float
    max_upload_bytes: int
    max_body_bytes: int
    max_batch_jobs: int
    max_queued_jobs: int
    min_side: int
    max_side: int
    min_fps: int
    max_fps: int
    max_steps: int
    max_prompt_characters: int
    max_prompt_tokens: int
    max_references: int


class LoraView(BaseModel):
    name: str
    scale: float
    description: str


class ModelView(BaseModel):
    id: str
    object: Literal["model"] = "model"
    # The openai SDKs expect these two.
    created: int = 0
    owned_by: str = "longtake"
    default: bool
    description: str
    licence: str | None
    size: str
    trained_sizes: list[str]
    fps: int
    seconds: float
    segment_frames: int
    overlap: int
    num_inference_steps: int
    guidance_scale: float
    limits: Limits
    distilled: bool
    fp8: bool = Field(description="Its entry asks for weights of 8 bits, which change the picture a little")
    step_cache: float = Field(description="Above 0, it skips work on similar steps, which changes the picture")
    capabilities: list[str]
    loras: list[LoraView]
    continues_with: str | None = Field(description="The model that renders every segment that starts from a picture")
    workers: int = Field(description="Live workers that serve it")
    worker_errors: list[str] = Field(description="Why other live workers cannot")


class ModelList(BaseModel):
    object: Literal["list"] = "list"
    data: list[ModelView]


@router.get("/models")
def list_models(context: UseContext) -> ModelList:
    services = context.services
    workers = live_workers(services.db, services.settings.lease_seconds)
    return ModelList(data=[_view(model, services.settings, workers) for model in services.catalog.values()])


@router.get("/models/{model_id:path}")
def get_model(context: UseContext, model_id: str) -> ModelView:
    services = context.services
    try:
        model = find_model(services.catalog, model_id)
    except InvalidRequest as error:
        raise ApiError(404, error.code, str(error)) from None
    return _view(model, services.settings, live_workers(services.db, services.settings.lease_seconds))


def _view(model: Model, settings: Settings, workers: list[Worker]) -> ModelView:
    min_fps, max_fps = model.fps_range or (model.fps, model.fps)
    return ModelView(
        **model.model_dump(include=set(ModelView.model_fields) - {"loras", "fp8"}),
        fp8=model.speed == "fast" if model.fp8 is None else model.fp8,
        default=model.id == settings.default_model,
        limits=Limits(
            max_seconds=settings.max_seconds,
            max_upload_bytes=settings.max_upload_bytes,
            max_body_bytes=MAX_BODY_BYTES,
            max_batch_jobs=settings.max_batch_jobs,
            max_queued_jobs=settings.max_queued_jobs,
            min_side=MIN_SIDE,
            max_side=model.max_side,
            min_fps=min_fps,
            max_fps=max_fps,
            max_steps=MAX_STEPS,
            max_prompt_characters=MAX_PROMPT_CHARACTERS,
            max_prompt_tokens=model.max_prompt_tokens,
            max_references=model.max_references,
        ),
        capabilities=[capability.value for capability in model.capabilities],
        loras=[
            LoraView(name=name, scale=lora.scale, description=lora.description) for name, lora in model.loras.items()
        ],
        workers=sum(worker.serves(model.id) for worker in workers),
        worker_errors=sorted({cause for worker in workers if (cause := worker.models.get(model.id))}),
    )
