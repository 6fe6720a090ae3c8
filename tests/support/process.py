"""A process in a group of its own, which can be killed, frozen and started again."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

LONGTAKE = str(Path(sys.executable).with_name("longtake"))


def clean_environment():
    """This leaves the developer's own settings out. Torch gets one thread, because the frames depend on the count."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("LONGTAKE_", "AWS_"))}
    kept.pop("PYTHONDONTWRITEBYTECODE", None)  # Hundreds of processes start.
    kept.pop("TORCHINDUCTOR_CACHE_DIR", None)  # Importing torch in this process sets it.
    return kept | {
        "OMP_NUM_THREADS": "1",
        "HF_HUB_OFFLINE": "1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "CUDA_VISIBLE_DEVICES": "",
        "LONGTAKE_DEVICE": "cpu",
    }


def as_variables(settings):
    return {f"LONGTAKE_{name.upper()}": str(value) for name, value in settings.items()}


class Process:
    def __init__(self, command, log, **options):
        self.command, self.log, self.options = [str(word) for word in command], log, options
        self.popen = None

    def start(self):
        with self.log.open("ab") as log:
            self.popen = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True, **self.options
            )
        return self

    @staticmethod
    def run(command, **options):
        return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)

    @property
    def pid(self):
        return self.popen.pid

    @property
    def alive(self):
        return self.popen is not None and self.popen.poll() is None

    def family(self):
        parent = psutil.Process(self.pid)
        return [parent, *parent.children(recursive=True)]

    def signal_group(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.pid, number)

    def kill(self):
        if self.alive:
            self.signal_group(signal.SIGKILL)
            self.popen.wait()

    def freeze(self):
        self.signal_group(signal.SIGSTOP)

    def thaw(self):
        if self.alive:
            self.signal_group(signal.SIGCONT)

    def heal(self):
        self.thaw() if self.alive else self.start()
