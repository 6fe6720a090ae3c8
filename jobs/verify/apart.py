"""Runs a function in a process of its own, which can be killed, and whose memory is free again afterwards."""

import multiprocessing
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from typing import Any

from jobs.errors import LongtakeError, ProcessLost, describe

Send = Callable[[Any], None]


@contextmanager
def running_apart(function: Callable[..., None], *arguments: Any) -> Iterator[Callable[[], Any]]:
    """Calls `function(send, *arguments)`. Yields a function that returns what it sends next, or raises its error.

    The process is killed at the end, whatever it is doing.
    """
    # A forked process would hang in torch.
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_run, args=(sender, function, arguments))
    process.start()
    sender.close()

    def receive() -> Any:
        try:
            message = receiver.recv()
        except EOFError:
            process.join()
            advice = " A status of -9 usually means that the RAM ran out." * (process.exitcode == -signal.SIGKILL)
            raise ProcessLost(f"The process that ran the model died with status {process.exitcode}.{advice}") from None
        if isinstance(message, LongtakeError):
            raise message
        return message

    try:
        yield receive
    finally:
        process.kill()
        process.join()
        receiver.close()


def _run(sender: Connection, function: Callable[..., None], arguments: tuple[Any, ...]) -> None:
    # Ctrl-C is for the parent, which then ends this process.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        function(sender.send, *arguments)
    except Exception as error:
        sender.send(LongtakeError(describe(error)))
