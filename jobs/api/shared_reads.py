"""Answers the questions that arrive together with one read of the database.

If each small request had its own thread and its own query, those would be most of its cost.
"""

import asyncio
from collections.abc import Callable, Collection, Mapping
from typing import Generic, TypeVar

from fastapi.concurrency import run_in_threadpool

from jobs.errors import ServiceError

MOST_AT_ONCE = 500

Q = TypeVar("Q")
A = TypeVar("A")


class SharedRead(Generic[Q, A]):
    def __init__(self, read: Callable[[Collection[Q]], Mapping[Q, A]]) -> None:
        """`read` runs in a thread, and leaves out the questions that have no answer."""
        self._read = read
        self._one_read = asyncio.Lock()
        self._next: tuple[set[Q], asyncio.Task[Mapping[Q, A]]] | None = None

    async def answer(self, question: Q) -> A | None:
        """The answer comes from a read that begins after this call, so it is never stale."""
        if self._next is None or len(self._next[0]) >= MOST_AT_ONCE:
            questions: set[Q] = set()
            self._next = questions, asyncio.create_task(self._read_in_turn(questions))
        questions, read = self._next
        questions.add(question)
        try:
            answers = await asyncio.shield(read)
        except ServiceError:
            raise
        except Exception:  # Another question's row may have broken the shared read, so ask this one alone.
            answers = await run_in_threadpool(self._read, [question])
        return answers.get(question)

    async def _read_in_turn(self, questions: set[Q]) -> Mapping[Q, A]:
        async with self._one_read:
            if self._next and self._next[0] is questions:
                self._next = None
            return await run_in_threadpool(self._read, questions)
