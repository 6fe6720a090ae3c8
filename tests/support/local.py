"""A user's machine with no set-up."""

import json
import multiprocessing
import subprocess
import uuid
from contextlib import suppress

import psutil

from tests.support.faults import Faults
from tests.support.process import LONGTAKE, Process, clean_environment
from tests.support.warm import WarmProcess


def _fork_children():
    forking = multiprocessing.get_context("fork")
    multiprocessing.get_context = lambda _method: forking


class Machine:
    def __init__(self, folder, programs=(), **variables):
        """Only `programs` are on its PATH."""
        self.folder, self.faults, self.started = folder, Faults(folder / "faults"), []
        (folder / "bin").mkdir()
        for program in programs:
            (folder / "bin" / program.name).symlink_to(program)
        self.mark = uuid.uuid4().hex
        self.environment = clean_environment() | self.faults.environment | variables
        self.environment |= {"PATH": str(folder / "bin"), "LONGTAKE_DATA_DIR": "my data", "TEST_MARK": self.mark}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.started:
            process.kill()

    def run(self, *arguments, program=LONGTAKE):
        command = [program, *map(str, arguments)]
        return subprocess.run(
            command, env=self.environment, cwd=self.folder, capture_output=True, text=True, timeout=200
        )

    def run_warm(self, *arguments):
        """This spares the imports, for a test of what a command finds and not of how it starts."""
        return WarmProcess.run([LONGTAKE, *arguments], env=self.environment, cwd=self.folder, prepare=_fork_children)

    def json(self, *arguments):
        result = self.run(*arguments, "--json")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    def start(self, *arguments):
        log = self.folder / f"command-{len(self.started)}.log"
        self.started.append(Process([LONGTAKE, *arguments], log, env=self.environment, cwd=self.folder).start())
        return self.started[-1]

    def processes(self):
        """All that descend from its commands, wherever they were reparented."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("TEST_MARK") == self.mark:
                    found.append(process)
        return found
