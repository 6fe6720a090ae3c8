"""The process of a rank other than the first."""

import logging
import os
import signal
import sys
import threading
import time
from multiprocessing.connection import Connection

from jobs.gpu.library_logs import adopt_library_logs
from jobs.logs import set_up_logging
from jobs.settings import load_settings

# The first rank has most likely met the same error, and needs a moment to tell the job of it.
LINGER_SECONDS = 3


def _die_with_leader() -> None:
    """The first rank never writes to our input, which closes when it ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def main(descriptor: str) -> None:
    # A supervisor may signal the whole process group, and the first rank needs this one until it has saved its job.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_die_with_leader, daemon=True).start()
    set_up_logging(load_settings())
    try:
        adopt_library_logs()
        from jobs.gpu.ranks.follower import Follower

        Follower(Connection(int(descriptor))).follow()
    except EOFError:
        os._exit(0)
    except Exception:
        logging.getLogger(__package__).exception("A rank has failed.")
        time.sleep(LINGER_SECONDS)
        os._exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
