"""Whether this process is alive, and whether jobs can finish."""

import asyncio
import logging
import uuid
from collections.abc import Callable

from fastapi import APIRouter
from fastapi.responses import JSONResponse

from jobs.api.context import Context, UseContext
from jobs.api.errors import ApiError, ErrorReply
from jobs.api.rooms import Room
from jobs.errors import LongtakeError, ServiceError
from jobs.ledger.db.schema import check_schema
from jobs.runtime.disk import free_bytes
from jobs.runtime.marker import check_in_step
from jobs.storage.keys import probe_key
from jobs.tasks.readiness import check_reconcile, check_workers

CHECK_SECONDS = 3

log = logging.getLogger(__name__)
router = APIRouter(tags=["health"])


@router.get("/healthz")
async def alive() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/readyz", responses={503: {"model": ErrorReply}})
async def ready(context: UseContext) -> JSONResponse:
    """Answers 200 if jobs can finish, and otherwise 503 with the causes. It needs no key, so details go to the log."""
    services = context.services
    checks: dict[str, Callable[[], object]] = {
        "database": lambda: check_schema(services.db),
        "broker": context.dispatcher.broker.check,
        "storage": lambda: _check_storage(context),
        "disk": lambda: free_bytes(context.scratch, "API"),
        "reconcile": lambda: check_reconcile(services),
        "workers": lambda: check_workers(services),
    }
    running = (_run(name, check, context.rooms.checks[name]) for name, check in checks.items())
    results = dict(zip(checks, await asyncio.gather(*running), strict=True))
    if causes := dict.fromkeys(result for result in results.values() if result != "ok"):
        return ApiError(503, "not_ready", " ".join(causes)).reply(checks=results)
    return JSONResponse({"status": "ok", "checks": results})


async def _run(name: str, check: Callable[[], object], room: Room) -> str:
    try:
        await asyncio.wait_for(room.run(check), CHECK_SECONDS)
    except TimeoutError:
        return f"The {name} check got no answer in {CHECK_SECONDS} s."
    except ServiceError as error:
        log.warning("%s", error)
        return f"The {error.service} is unavailable."
    except LongtakeError as error:
        return str(error)
    return "ok"


def _check_storage(context: Context) -> None:
    check_in_step(context.services)
    probe = context.services.store.write(probe_key(context.services.installation, uuid.uuid4().hex), [b"ok"])
    context.services.store.delete([probe.key])
