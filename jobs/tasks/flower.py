"""Flower, on the same broker."""

import os

from jobs.settings import Settings
from jobs.tasks.app import make_app


def run_flower(settings: Settings, port: int) -> None:
    # Its Terminate button needs the API. That lets whoever reaches Flower cancel any job, hence loopback only.
    os.environ.setdefault("FLOWER_UNAUTHENTICATED_API", "true")
    make_app(settings).start(["flower", "--address=127.0.0.1", f"--port={port}"])
