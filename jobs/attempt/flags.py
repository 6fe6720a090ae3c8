"""Small files through which a worker's parent process and its children talk.

Not signals: a signal names no task, so a late one stops the next job.
"""

import json
import os
import time
import uuid
from collections.abc import Container
from contextlib import suppress
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path
from typing import Literal

from jobs.errors import ServiceError
from jobs.ledger.records import Usage

# "waiting" is for the database or the storage.
Doing = Literal["loading", "compiling", "working", "waiting"]


class StopReason(StrEnum):
    REVOKED = "revoked"  # The token is void, or must become so.
    YIELD = "yield"  # Save what there is, and give the job back.


@dataclass(frozen=True)
class Activity:
    pid: int
    job_id: str
    token: str
    model: str
    low_memory: bool
    doing: Doing


class Flags:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def revoke(self, token: str) -> None:
        (self.folder / f"{token}.revoked").touch()

    def ask_to_yield(self, token: str) -> None:
        (self.folder / f"{token}.yield").touch()

    def drain(self) -> None:
        (self.folder / "drain").touch()

    @property
    def draining(self) -> bool:
        return os.access(f"{self.folder}/drain", os.F_OK)

    def stop_reason(self, token: str) -> StopReason | None:
        # Asked before every block, hence the cheapest call there is.
        if os.access(f"{self.folder}/{token}.revoked", os.F_OK):
            return StopReason.REVOKED
        return StopReason.YIELD if self.draining or os.access(f"{self.folder}/{token}.yield", os.F_OK) else None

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
        """What each attempt does, with a stamp that changes whenever it shows life."""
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

    def scratch_file(self, token: str) -> Path:
        return self.folder / f"{token}.scratch"

    def clear_attempt(self, token: str) -> None:
        for suffix in ("scratch", "activity"):
            (self.folder / f"{token}.{suffix}").unlink(missing_ok=True)

    def mark_unavailable(self, model_id: str, cause: str) -> None:
        self._write(f"{model_id}.unavailable", cause)

    def why_unavailable(self, model_id: str, retry_seconds: float) -> str | None:
        """None once it is time to try the model again."""
        path = self.folder / f"{model_id}.unavailable"
        try:
            return path.read_text() if time.time() - path.stat().st_mtime < retry_seconds else None
        except FileNotFoundError:
            return None

    def _write(self, name: str, text: str) -> None:
        draft = self.folder / uuid.uuid4().hex
        try:
            draft.write_text(text)
            draft.replace(self.folder / name)
        except OSError as error:
            raise ServiceError("worker's disk", error) from error
