"""`longtake demand` and `longtake fleet`, which starts a machine for each worker that is missing."""

import fcntl
import hashlib
import os
import secrets
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

from pydantic import TypeAdapter
from typer import BadParameter, Option

from jobs.cli.client.connection import Connection, Server
from jobs.cli.client.http import Client, Refused, ServerAway
from jobs.cli.display.output import print_result, print_table, say
from jobs.cli.flags.common import AsJson
from jobs.cli.local.stack import running_stack
from jobs.errors import LongtakeError
from jobs.rules.fleet import SHUTDOWN_SECONDS, Fleet, Limits, Machine, Sighting
from jobs.settings import load_settings

POLL_SECONDS = 2
_STORED = TypeAdapter(Fleet)
_COLUMNS = ("model", "workers_wanted", "workers_live", "waiting_gpu_seconds")


def demand(server: Server = None, as_json: AsJson = False) -> None:
    """Show how many workers each model wants."""
    with Connection(server) as connection:
        rows = connection.client.call("GET", "/demand")["data"]
    print_result(rows, as_json, lambda _: print_table(_COLUMNS, ([row[name] for name in _COLUMNS] for row in rows)))


def fleet(
    model: Annotated[str, Option(help="The model that the machines serve.")],
    start: Annotated[str, Option(metavar="COMMAND", help="A shell command that starts one machine with one worker.")],
    most: Annotated[int, Option("--max", min=1, max=10_000, help="The most workers that the model may have.")],
    budget: Annotated[float | None, Option(metavar="MONEY", help="The most to spend in a day, in UTC.")] = None,
    price_per_hour: Annotated[float | None, Option(metavar="PRICE", help="What a machine costs.")] = None,
    start_timeout: Annotated[
        float, Option(min=1, max=86_400, metavar="SECONDS", help="A machine that has not reported by then has failed.")
    ] = 1800,
    server: Server = None,
) -> None:
    """Start a machine for each worker that is missing, until Ctrl-C. Its worker must have --exit-when-idle."""
    if price_per_hour is not None:
        os.environ["LONGTAKE_PRICE_PER_HOUR"] = str(price_per_hour)
    settings = load_settings()
    if budget is not None and not (0 < budget < 1e12 and settings.price_per_hour):
        raise BadParameter("--budget must be above 0, and needs --price-per-hour.")
    if not (url := server or settings.server or ((stack := running_stack(settings)) and stack.url)):
        raise LongtakeError("There is no server to watch. Give --server, or run `longtake up --workers 0`.")
    limits = Limits(most, start_timeout, budget, settings.price_per_hour, settings.start_seconds)
    with closing(Client(url, settings, local=not (server or settings.server))) as client:
        folder = settings.data_dir / "fleet" / hashlib.sha256(f"{client.url} {model}".encode()).hexdigest()[:16]
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "lock").open("ab") as lock, suppress(KeyboardInterrupt):
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise LongtakeError(f"Another `longtake fleet` already starts machines for {model}.") from None
            say(f"Watching the demand for {model}. The commands' logs are in {folder}. Ctrl-C stops no machine.")
            _Keeper(client, model, start, limits, folder).run()


class _Keeper:
    def __init__(self, client: Client, model: str, command: str, limits: Limits, folder: Path) -> None:
        self._client, self._model, self._command, self._limits, self._folder = client, model, command, limits, folder
        self._file = folder / "fleet.json"
        self._fleet = _STORED.validate_json(self._file.read_bytes()) if self._file.exists() else Fleet()
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._said = ""

    def run(self) -> None:
        has_answered = False
        while True:
            try:
                self._do_round(self._look())
                has_answered = True
            except (ServerAway, Refused) as error:
                # At first a refusal means a wrong key or model. Later it may be a proxy's, during an upgrade.
                if isinstance(error, Refused) and not has_answered:
                    raise
                self._say_once(f"{error}. No machine is started meanwhile.")
            time.sleep(POLL_SECONDS)

    def _look(self) -> Sighting:
        measured = {"start_seconds": seconds} if (seconds := self._fleet.start_seconds) else {}
        (row,) = self._client.call("GET", "/demand", params={"model": self._model, **measured})["data"]
        machines = {machine["name"]: machine["has_rendered"] for machine in row["machines"]}
        return Sighting(row["workers_wanted"], row["workers_live"], machines)

    def _do_round(self, seen: Sighting) -> None:
        fleet, now = self._fleet, time.time()
        for cause in fleet.observe(seen, self._commands(), self._limits, now):
            say(f"{cause} The next start waits for {fleet.not_before - now:.0f} s.", style="yellow")
        lives = fleet.lives_to_start(seen, self._limits, now)
        fleet.machines += (new := [Machine(f"longtake-{secrets.token_hex(4)}", now, life) for life in lives])
        # They are stored first, so that a crash can forget no machine that is paid for.
        (draft := self._file.with_suffix(".part")).write_bytes(_STORED.dump_json(fleet))
        draft.replace(self._file)
        for machine in new:
            self._start(machine)
        state = f"{seen.wanted} wanted, {seen.live} live, {len(fleet.starting)} starting."
        if self._limits.budget and seen.wanted > seen.live + len(fleet.starting):
            committed = fleet.committed(self._limits, now)
            state += f" Of the budget of {self._limits.budget:g}, {committed:.2f} is spent or put aside."
        self._say_once(state)

    def _start(self, machine: Machine) -> None:
        own = {"LONGTAKE_MACHINE": machine.name, "MODEL": self._model}
        own["LONGTAKE_LEAVE_AT"] = str(int(machine.off_by - SHUTDOWN_SECONDS)) if machine.off_by else ""
        with (self._folder / f"{machine.name}.log").open("ab") as log:
            # The command holds this lock for as long as it runs, which a later fleet can see.
            fcntl.flock(log, fcntl.LOCK_EX)
            self._processes[machine.name] = subprocess.Popen(
                self._command,
                shell=True,
                env=os.environ | own,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        say(f"Starting {machine.name}.")

    def _commands(self) -> dict[str, int | None]:
        found: dict[str, int | None] = {}
        for name in (machine.name for machine in self._fleet.machines if not machine.is_gone):
            if name in self._processes:
                found[name] = self._processes[name].poll()
                continue
            with (self._folder / f"{name}.log").open("ab") as log:
                try:
                    fcntl.flock(log, fcntl.LOCK_SH | fcntl.LOCK_NB)
                except BlockingIOError:
                    found[name] = None
        self._processes = {name: process for name, process in self._processes.items() if name in found}
        return found

    def _say_once(self, text: str) -> None:
        if text != self._said:
            say(text)
        self._said = text
