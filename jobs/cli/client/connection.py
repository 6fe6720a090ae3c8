"""Finds a command's server: the one that the user named, the running local stack, or a stack started for it."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import Annotated, Self, TypeVar

import typer

from jobs.cli.client.http import Client, Json, ServerAway
from jobs.cli.display.output import say
from jobs.cli.local.stack import Stack, StackBusy, running_stack
from jobs.errors import LongtakeError
from jobs.settings import load_settings

T = TypeVar("T")

RETRY_SECONDS = 1

Server = Annotated[
    str | None,
    typer.Option(metavar="URL", help="The server. Default: LONGTAKE_SERVER, else this machine.", show_default=False),
]


class Connection:
    def __init__(self, server: str | None, workers: int | None = 1) -> None:
        """`workers` is the number of workers to run if this starts a stack. None means one per GPU."""
        self._workers = workers
        self.settings = load_settings()
        self.server = server or self.settings.server
        self.own_stack: Stack | None = None
        self._models_to_serve: tuple[str, ...] | None = None
        self._client: Client | None = None
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def need_worker_for(self, *model_ids: str) -> None:
        """Asks for workers for these models. Without this call, a stack started for this command has only the API.

        With no model, it asks only for the control worker, which makes films.
        """
        if self.own_stack and model_ids != self._models_to_serve:
            # Stop our stack, so that the next call starts one for these models. A job that an earlier run of the
            # command submitted may use another model than today's default.
            self._cleanup.close()
            self.own_stack = self._client = None
        self._models_to_serve = model_ids

    @property
    def client(self) -> Client:
        if self._client is None:
            self._client = Client(self.server or self._local_url(), self.settings, local=not self.server)
            self._cleanup.callback(self._client.close)
        return self._client

    def keep_trying(self, call: Callable[[Client], T], tries: float = float("inf")) -> T:
        """Repeats `call` while the server is away. A job that is under way survives a restart of the server."""
        failures = 0
        while True:
            if self.own_stack:
                self.own_stack.supervise()
            try:
                return call(self.client)
            except ServerAway as error:
                if (failures := failures + 1) >= tries:
                    raise
                if failures == 1:
                    say(f"{error}. Trying again.", style="yellow")
            time.sleep(RETRY_SECONDS)
            if not self.server and not self.own_stack:
                # Look for the local stack again. If the command that ran it has ended, this command starts its own.
                self._client = None

    def _local_url(self) -> str:
        model_ids = self._models_to_serve
        while (running := running_stack(self.settings)) is None:
            try:
                stack = self.own_stack = self._cleanup.enter_context(Stack(self.settings))
                if model_ids is None:
                    return stack.start_api_only()
                return stack.start_all(model_ids or ["demo"], self._workers if model_ids else 0).url
            except StackBusy:
                self.own_stack = None
        for model_id in set(model_ids or ()) - set(running.models) if running.models else ():
            with closing(Client(running.url, self.settings, local=True)) as client:
                model = client.model(model_id)
            if model and not model["workers"]:
                raise LongtakeError(
                    f"The stack that is running serves {', '.join(running.models)}, not {model_id}. "
                    f"Stop it, or restart it with `longtake up --model {model_id}`."
                )
        return running.url


def up_command(connection: Connection, found: Json) -> str:
    """Returns the command that starts a stack for this job or batch."""
    return "longtake up" + "".join(f" --model {model}" for model in connection.client.models_needed(found))
