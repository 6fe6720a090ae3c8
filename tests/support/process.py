"""A process in a group of its own, which can be killed, frozen and started again."""

import os
import signal
import subprocess
from contextlib import suppress

import psutil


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
