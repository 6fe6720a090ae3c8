"""Kills the local stack's process groups when their owner is gone, even by `kill -9`.

The owner writes the current groups as a line to standard input, which closes when the owner ends.
"""

import os
import signal
import sys
from collections import deque
from contextlib import suppress

if __name__ == "__main__":
    for group in "".join(deque(sys.stdin, maxlen=1)).split():
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(int(group), signal.SIGKILL)
