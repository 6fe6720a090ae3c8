"""Kills the local stack's process groups when the command that started them ends, even by `kill -9`.

Whenever the groups change, the command writes their ids as one line to this script's standard input. That input closes
when the command ends, and the script then kills the groups on the last line.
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
