"""Finds the shot that each row of an edited sheet means."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence

from jobs.planning.batch.board import Board
from jobs.planning.batch.rows import Planned
from jobs.planning.batch.shots import Shot


def match_rows(rows: Sequence[Planned], board: Board) -> list[int | None]:
    """Returns the key of each row's shot, or None for a new row. Of equal shots, those in the sheet come first."""
    found: list[int | None] = [None] * len(rows)
    free = {key: board.shots[key] for key in (*board.positions, *board.shots)}
    renumbered = _is_renumbered(rows, board)

    def match_by(of_row: Callable[[Planned], Hashable], of_shot: Callable[[Shot], Iterable[Hashable]]) -> None:
        if None not in found:
            return
        candidates: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for key, shot in free.items():
            for mark in of_shot(shot):
                candidates[mark].append(key)
        for index, row in enumerate(rows):
            keys = candidates.get(mark) if (mark := of_row(row)) is not None else None
            while keys and found[index] is None:
                if free.pop(key := keys.popleft(), None):
                    found[index] = key

    def prompts_of(shot: Shot) -> list[Hashable]:
        if shot.basis and shot.key in board.positions and (renumbered or shot.row.digest is None):
            return [board.read_take(shot.basis).planned.plan.prompts]
        return []

    # After a renumbering, a row that repeats another has that one's old name, so such rows go by their order.
    alike = Counter(row.digest for row in rows)
    alike.subtract(board.shots[key].row.digest or "" for key in board.positions)
    match_by(
        lambda row: None if renumbered and not alike[row.digest] else (row.name, row.digest),
        lambda shot: [(shot.row.name, shot.row.digest)],
    )
    match_by(lambda row: row.digest, lambda shot: [shot.row.digest])
    match_by(lambda row: row.digest, lambda shot: [content.partition("/")[0] for content in shot.versions])
    match_by(lambda row: (row.name, row.plan.prompts), lambda shot: [(shot.row.name, p) for p in prompts_of(shot)])
    match_by(lambda row: row.plan.prompts, prompts_of)
    match_by(lambda row: row.name, lambda shot: [shot.row.name])

    order, names = list(board.positions), {row.name for row in rows}
    for index, row in enumerate(rows):
        # A position counts from 1, so the position of the shot above is also the index of the one below it.
        place = board.positions.get(found[index - 1] or 0, len(order)) if index else 0
        if found[index] is None and place < len(order) and (shot := free.get(order[place])):
            is_unnamed = not row.name and not shot.row.name
            if is_unnamed or (renumbered and shot.row.name in names and shot.row.name != row.name):
                found[index] = free.pop(shot.key).key
    return found


def _is_renumbered(rows: Sequence[Planned], board: Board) -> bool:
    """Tells whether a row that is known by its content has taken another shot's name."""
    old = [board.shots[key].row for key in board.positions]
    names, name_of = {row.name for row in old} - {None}, {row.digest: row.name for row in old}
    old_counts, new_counts = Counter(row.digest for row in old), Counter(row.digest for row in rows)
    known = (row for row in rows if old_counts[row.digest] == new_counts[row.digest] == 1)
    return any(row.name in names and row.name != name_of[row.digest] for row in known)
