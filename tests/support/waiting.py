import time


def wait_for(condition, what="the condition", seconds=90):
    """Returns the condition's first true value."""
    started = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - started
        if waited > seconds:
            raise AssertionError(f"Waited {seconds} s for {what}.")
        # The pauses grow, because asking often takes the cores from the processes that we wait for.
        time.sleep(min(0.02 + waited / 10, 0.2))
    return value
