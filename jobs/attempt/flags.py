"""Small files through which a worker's parent process and its children talk.

Signals would not do, because a signal names no task, and so a late one would stop the next job. A full disk must not
keep a worker from stopping, so the process that sets a stop flag also remembers it. The other process then learns of a
revoke or a yield from its heartbeat or its deadline, and of a shutdown from SIGTERM.
"""

import json
import os
import shutil
import time
import uuid
from collections.abc import Container
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from jobs.errors import ServiceError, StopReason
from jobs.ledger.jobs.records import Usage
from jobs.planning.kind import Stage
from jobs.rules.verdicts import Situation, Verdict
from jobs.runtime.disk import on_disk
from jobs.settings import Settings

# An attempt that is "waiting" waits for the database or the storage.
Doing = Literal["loading", "compiling", "working", "waiting"]


@dataclass(frozen=True)
class Activity:
    """What an attempt is doing. The parent reads it to enforce deadlines, and to judge a process that has died."""

    pid: int
    job_id: str
    token: str
    stage: Stage
    model: str
    low_memory: bool
    doing: Doing = "working"
    finishing: bool = False
    # This is the room that the attempt needs on the worker's disk.
    disk_bytes: int = 0

    def situation(self, settings: Settings, stop: StopReason | None) -> Situation:
        loading = self.doing == "loading"
        return Situation(
            self.stage, settings.max_crashes, loading, self.low_memory, self.finishing, stop, self.disk_bytes
        )


class Flags:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._unwritten: set[str] = set()

    def revoke(self, token: str) -> None:
        self._set(f"{token}.revoked")

    def ask_to_yield(self, token: str) -> None:
        self._set(f"{token}.yield")

    def drain(self) -> bool:
        """Returns False if the other processes cannot see the flag."""
        return self._set("drain")

    @property
    def draining(self) -> bool:
        return self._is_set("drain")

    def stop_reason(self, token: str) -> StopReason | None:
        if self._is_set(f"{token}.revoked"):
            return StopReason.REVOKED
        return StopReason.YIELD if self.draining or self._is_set(f"{token}.yield") else None

    def is_active(self, token: str) -> bool:
        return (self.folder / f"{token}.activity").exists()

    def forget_stops(self, keep: Container[str]) -> None:
        for path in (*self.folder.glob("*.revoked"), *self.folder.glob("*.yield")):
            if path.stem not in keep and not self.is_active(path.stem):
                path.unlink(missing_ok=True)

    def announce(self, activity: Activity) -> None:
        self._write(f"{activity.token}.activity", json.dumps(asdict(activity)))

    def show_life(self, token: str) -> None:
        with suppress(FileNotFoundError):
            os.utime(f"{self.folder}/{token}.activity")

    def activities(self) -> dict[Activity, int]:
        """Returns what each attempt does, with a stamp that changes whenever it shows life."""
        found = {}
        for path in self.folder.glob("*.activity"):
            with suppress(FileNotFoundError):
                found[Activity(**json.loads(path.read_text()))] = path.stat().st_mtime_ns
        return found

    def publish_usage(self, usage: Usage) -> None:
        self._write("usage", usage.model_dump_json())

    def usage(self) -> Usage:
        try:
            return Usage.model_validate_json((self.folder / "usage").read_text())
        except FileNotFoundError:
            return Usage()

    def publish_load(self, facts: dict[str, Any]) -> None:
        self._write("load", json.dumps(facts))

    def last_load(self) -> dict[str, Any]:
        path = self.folder / "load"
        return dict(json.loads(path.read_text())) if path.exists() else {}

    def note_setback(self, activity: Activity, verdict: Verdict) -> None:
        """A setback is an attempt that the worker could not go on with. The crashes of one job count only once, because
        that job may be to blame."""
        if verdict.back_off or verdict.crash_limit:
            own = activity.token if verdict.back_off else activity.job_id
            with suppress(ServiceError):
                self._write("setbacks", " ".join(self.setbacks() | {own}))

    def note_commit(self) -> None:
        (self.folder / "setbacks").unlink(missing_ok=True)

    def setbacks(self) -> set[str]:
        """Returns those since the worker last committed a segment or a still."""
        try:
            return set((self.folder / "setbacks").read_text().split())
        except FileNotFoundError:
            return set()

    def note_download(self) -> None:
        with suppress(OSError):
            (self.folder / "downloaded").touch()

    def last_download(self) -> int:
        """Returns a stamp that changes whenever bytes arrive from the storage."""
        path = self.folder / "downloaded"
        return path.stat().st_mtime_ns if path.exists() else 0

    def scratch_file(self, token: str) -> Path:
        return self.folder / f"{token}.scratch"

    def scratch_folder(self, token: str) -> Path:
        return self.folder / f"{token}.folder"

    def clear_attempt(self, token: str) -> None:
        shutil.rmtree(self.scratch_folder(token), ignore_errors=True)
        for suffix in ("scratch", "activity"):
            (self.folder / f"{token}.{suffix}").unlink(missing_ok=True)

    def suspend_model(self, model_id: str, cause: str) -> None:
        self._write(f"{model_id}.suspended", cause)

    def why_suspended(self, model_id: str, retry_seconds: float) -> str | None:
        """Returns None once it is time to try the model again."""
        path = self.folder / f"{model_id}.suspended"
        try:
            return path.read_text() if time.time() - path.stat().st_mtime < retry_seconds else None
        except FileNotFoundError:
            return None

    def _set(self, name: str) -> bool:
        try:
            (self.folder / name).touch()
        except OSError:
            self._unwritten.add(name)
            return False
        return True

    def _is_set(self, name: str) -> bool:
        # This runs before every block of the model, so it uses the cheapest system call there is.
        return name in self._unwritten or os.access(f"{self.folder}/{name}", os.F_OK)

    def _write(self, name: str, text: str) -> None:
        draft = self.folder / uuid.uuid4().hex
        with on_disk("worker"):
            try:
                draft.write_text(text)
                draft.replace(self.folder / name)
            finally:
                draft.unlink(missing_ok=True)
