"""Starts, watches and stops the local stack's processes, and leaves none behind."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from jobs.cli.display.output import say
from jobs.errors import LongtakeError

# A process that ends sooner than this after its start is not restarted, because it would only fail again.
STABLE_SECONDS = 30
REAPER = Path(__file__).with_name("reaper.py")


@dataclass
class _Running:
    command: Sequence[str]
    environment: Mapping[str, str]
    process: subprocess.Popen[bytes]
    started_at: float


class Processes:
    def __init__(self, logs: Path, lock: int | None = None) -> None:
        """Starts the reaper (see reaper.py). It inherits `lock`, so the lock stays held until every process is gone."""
        logs.mkdir(parents=True, exist_ok=True)
        self._logs = logs
        self._running: dict[str, _Running] = {}
        self._reaper = subprocess.Popen(
            [sys.executable, "-I", "-S", REAPER],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            pass_fds=[] if lock is None else [lock],
            bufsize=0,
        )

    def start(self, name: str, command: Sequence[str], environment: Mapping[str, str]) -> None:
        path = self._logs / f"{name}.log"
        with suppress(FileNotFoundError):
            path.replace(path.with_suffix(".previous.log"))
        with path.open("wb") as log:
            # Start a new session, so that Ctrl-C reaches only the `longtake` command, which decides what to stop.
            process = subprocess.Popen(
                command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )
        self._running[name] = _Running(command, environment, process, time.monotonic())
        self._tell_reaper()

    def supervise(self) -> None:
        for name, running in list(self._running.items()):
            if running.process.poll() is None:
                continue
            self.stop([name], seconds=0)
            if time.monotonic() - running.started_at < STABLE_SECONDS:
                log = self._logs / f"{name}.log"
                last_lines = "\n".join(log.read_text(errors="replace").splitlines()[-10:])
                raise LongtakeError(
                    f"The {name} process ended ({running.process.returncode}). The last lines of {log}:\n{last_lines}"
                )
            say(f"The {name} process ended ({running.process.returncode}); starting it again.", style="yellow")
            self.start(name, running.command, running.environment)

    def stop(self, names: Sequence[str], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        for name in names:
            self._running[name].process.terminate()
        for name in names:
            process = self._running[name].process
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(0, deadline - time.monotonic()))
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            del self._running[name]
            self._tell_reaper()

    def close(self, seconds: float, last: str) -> None:
        """Stops every process. The one named `last` is stopped after the others, which need it until they end."""
        try:
            self.stop([name for name in self._running if name != last], seconds)
            self.stop(list(self._running), seconds)
        finally:
            self._reaper.communicate()

    def _tell_reaper(self) -> None:
        assert self._reaper.stdin is not None
        groups = " ".join(str(running.process.pid) for running in self._running.values())
        self._reaper.stdin.write(f"{groups}\n".encode())
