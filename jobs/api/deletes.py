"""How every route that deletes something goes about it."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from jobs.api.context import Context
from jobs.api.turns import end_turn_from_route
from jobs.runtime.background import try_call
from jobs.runtime.collect import delete_discarded, delete_leftovers_of
from jobs.runtime.reserve import with_room

T = TypeVar("T")


def delete(context: Context, remove_rows: Callable[[], T], job_id: str | None = None) -> T:
    """Removes the rows, and then the objects. If the storage is down, a control worker deletes the objects later."""
    services, room, storage_answers = context.services, context.rooms.deletes, context.journal.check_in_step()
    removed = with_room(services.settings, remove_rows)
    end_turn_from_route()
    if storage_answers:
        context.journal.write()
        room.run_from_route(partial(try_call, partial(delete_discarded, services)))
        if job_id:
            room.run_from_route(partial(try_call, partial(delete_leftovers_of, services, job_id)))
    return removed
