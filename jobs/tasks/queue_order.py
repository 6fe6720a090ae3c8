"""The order in which a worker with several models looks at their queues. Priority still comes first."""

from kombu.utils.scheduling import round_robin_cycle

# Then the other models get a turn, so that a steady stream for one starves none.
MOST_IN_A_ROW = 20


class LastUsedFirst(round_robin_cycle):  # type: ignore[misc]
    """Swapping a model takes minutes, so a worker stays with the one that it has."""

    _last: str | None = None
    _in_a_row = 0

    def rotate(self, last_used: str) -> str:
        self._in_a_row = self._in_a_row + 1 if last_used == self._last else 1
        self._last = last_used
        if last_used in self.items:
            self.items.remove(last_used)
            self.items.insert(0 if self._in_a_row < MOST_IN_A_ROW else len(self.items), last_used)
        return last_used
