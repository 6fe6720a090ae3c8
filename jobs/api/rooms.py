"""Gives each kind of slow or heavy work a bounded room of its own, so that no request starves another.

Routes share one pool of threads, which must do only short work: SQL, and the planning of ordinary jobs. Whatever
touches the storage or decodes a picture runs in a room. Whatever needs much memory takes a turn, in `turns.py`.
"""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import TypeVar

from anyio import from_thread, to_thread
from fastapi import Request

from jobs.api.errors import ApiError
from jobs.faults import fault_point

T = TypeVar("T")


class Room:
    """Runs calls on a few threads, in the order in which they come. A call that waits holds no thread."""

    def __init__(self, name: str, threads: int) -> None:
        self._threads = ThreadPoolExecutor(threads, name)
        self._free = asyncio.Semaphore(threads)

    async def run(self, call: Callable[[], T]) -> T:
        await self._free.acquire()
        running = asyncio.get_running_loop().run_in_executor(self._threads, call)
        running.add_done_callback(self._release)
        # A call cannot be interrupted, so its thread stays taken even if the request is cancelled.
        return await asyncio.shield(running)

    def run_from_route(self, call: Callable[[], T], seconds: float | None = None) -> T:
        return step_aside(lambda: asyncio.wait_for(self.run(call), seconds))

    def _release(self, running: asyncio.Future[T]) -> None:
        self._free.release()
        running.exception()  # Otherwise asyncio would log the error of a call that nobody waits for any more.


class PreviewRoom(Room):
    """A room that turns requests away when it is full. A preview can be asked for again at no cost."""

    def __init__(self, name: str, threads: int, seats: int) -> None:
        super().__init__(name, threads)
        self._seats = seats

    @property
    def is_full(self) -> bool:
        return not self._seats

    def refuse_if_full(self) -> None:
        if self.is_full:
            message = "Too many previews are being made at once. Ask again in a few seconds."
            raise ApiError(503, "previews_busy", message, headers={"Retry-After": "5"})

    @contextmanager
    def seat(self) -> Iterator[None]:
        self.refuse_if_full()
        self._seats -= 1
        try:
            yield
        finally:
            self._seats += 1


class Rooms:
    def __init__(self) -> None:
        self.joins = PreviewRoom("joins", threads=2, seats=16)
        self.thumbnails = PreviewRoom("thumbnails", threads=4, seats=32)
        self.downloads = Room("downloads", 16)
        self.uploads = Room("uploads", 8)
        self.deletes = Room("deletes", 4)
        # The largest image takes hundreds of megabytes to decode. A video needs less, but is read to its end.
        self.images = Room("images", 1)
        self.pictures = PreviewRoom("pictures", threads=1, seats=32)
        self.videos = Room("videos", 2)
        # Each check of `/readyz` has a room, so that a service that hangs does not make the others look down.
        self.checks: defaultdict[str, Room] = defaultdict(partial(Room, "check", 2))


async def unless_client_leaves(request: Request, work: Awaitable[T]) -> T:
    async def until_gone() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    working, watching = asyncio.ensure_future(work), asyncio.create_task(until_gone())
    try:
        await asyncio.wait([working, watching], return_when=asyncio.FIRST_COMPLETED)
    finally:
        watching.cancel()
        working.cancel()
    with suppress(asyncio.CancelledError):
        return await working
    fault_point("client.left")
    raise ApiError(400, "client_left", "The client closed its connection.")


def step_aside(wait: Callable[[], Awaitable[T]]) -> T:
    """Blocks the route's thread, and meanwhile lets the shared pool run one more thread in its place."""

    async def wait_in_loop() -> T:
        pool = to_thread.current_default_thread_limiter()
        pool.total_tokens += 1
        try:
            return await wait()
        finally:
            pool.total_tokens -= 1

    return from_thread.run(wait_in_loop)
