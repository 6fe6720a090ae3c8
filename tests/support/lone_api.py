"""The API as a real process, on SQLite and a folder, with no worker: jobs stay queued."""

from contextlib import contextmanager

import httpx

from jobs.cli.local.machine import accepts_connections
from tests.support.process import LONGTAKE, as_variables, clean_environment
from tests.support.servers import free_port
from tests.support.waiting import wait_for
from tests.support.warm import WarmProcess


@contextmanager
def lone_api(folder, **settings):
    """Gives a client that has the second of two keys. The server's log is `log` in the folder."""
    port, settings = free_port(), {"data_dir": "data", "api_keys": "one, two"} | settings
    options = {"cwd": folder, "env": clean_environment() | as_variables(settings)}
    WarmProcess.run([LONGTAKE, "migrate"], **options).check_returncode()
    server = WarmProcess([LONGTAKE, "api", "--port", port], folder / "log", **options).start()
    try:
        wait_for(lambda: accepts_connections(port))
        key = {"Authorization": "Bearer two"}
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=key, trust_env=False, timeout=60) as client:
            client.server = server
            yield client
    finally:
        server.kill()
