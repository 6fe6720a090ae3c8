"""Rules for the fault points of other processes. `inject/sitecustomize.py` carries them out."""

import json
import time
from pathlib import Path

from tests.support.waiting import wait_for

INJECT = Path(__file__).with_name("inject")


class Rule:
    def __init__(self, path):
        self.path = path

    @property
    def hits(self):
        log = self.path.with_suffix(".hits")
        return [json.loads(line) for line in log.read_text().split("\n")[:-1]] if log.exists() else []

    def reached(self, count=1):
        return wait_for(lambda: self.hits[count - 1 :], f"the fault point {self.path.parent.name}")[0]

    def lift(self):
        """Opens a gate, and ends any rule."""
        self.path.unlink(missing_ok=True)


class Faults:
    def __init__(self, folder):
        folder.mkdir(parents=True)
        self.folder = folder
        self.environment = {"PYTHONPATH": str(INJECT), "TEST_FAULTS": str(folder)}

    def add(self, point, action, *arguments, times=1, **where):
        """Applies where the point's context has these values. With `times=None`, for as long as the rule stands."""
        draft = self.folder / point / str(time.monotonic_ns())
        draft.parent.mkdir(exist_ok=True)
        draft.write_text(json.dumps({"action": action, "arguments": arguments, "times": times, "where": where}))
        return Rule(draft.rename(draft.with_suffix(".rule")))

    def gate(self, point, **where):
        return self.add(point, "gate", **where)

    def log(self, point, **where):
        return self.add(point, "log", times=None, **where)

    def lift_all(self):
        for path in self.folder.glob("*/*.rule"):
            path.unlink()
