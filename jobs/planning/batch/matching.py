"""Finds the shot that each row of an edited sheet means."""

import json
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence

from jobs.planning.batch.board import Board
from jobs.planning.batch.expansion import Expansion
from jobs.planning.batch.rows import Planned
from jobs.planning.batch.shots import Shot
from jobs.planning.film.clips import Edit
from jobs.planning.needs import is_still, stills_of

# This is what a row has beside its content, and the same of a stored shot. It tells rows of equal content apart.
Hint = tuple[Callable[[int], Hashable], Callable[[Shot], Hashable]]


def match_shots(expansion: Expansion, board: Board) -> list[int | None]:
    def content_of(edit: Edit | None) -> str:
        return json.dumps(edit and edit.as_fields(lambda named: named.input.identity), sort_keys=True)

    rows, edits = expansion.shots, board.settings.cut.edits
    hints: list[Hint] = [
        (lambda index: content_of(expansion.edits.get(index)), lambda shot: content_of(edits.get(shot.key))),
        (lambda index: rows[index].metadata, lambda shot: shot.row.metadata),
    ]
    return _match(rows, board.only(key for key in board.shots if not is_still(key)), hints)


def match_stills(expansion: Expansion, board: Board, shots: Sequence[int | None]) -> list[int | None]:
    """`shots` is what `match_shots` has found. A still that has not changed stays with its shot."""
    stills, known, taken = expansion.stills, dict[int, int](), set[int]()
    for end in (slice(0, 1), slice(1, 2)):
        for row, key in zip(expansion.shots, shots, strict=True):
            for new, old in zip(
                stills_of(row.plan)[end], board.shots[key].row.stills[end] if key else (), strict=False
            ):
                is_free = new and -new - 1 not in known and old in board.shots and old not in taken
                if is_free and board.shots[old].row.digest == stills[-new - 1].digest:
                    known[-new - 1] = old
                    taken.add(old)
    # A character may have the name of a row, so the rows' stills go first, and get no portrait that is in use.
    of_rows = {key for shot in board.shots.values() for key in shot.row.stills[:2]}
    for are_portraits in (False, True):
        places = [index for index, still in enumerate(expansion.wanted.wanted) if still.is_portrait == are_portraits]
        others = set(known.values()) - {known.get(index) for index in places}
        keys = (
            key
            for key in board.shots
            if is_still(key) and key not in others and (key not in board.positions or (key in of_rows) != are_portraits)
        )
        found = _match([stills[index] for index in places], board.only(keys), known=list(map(known.get, places)))
        known |= {index: key for index, key in zip(places, found, strict=True) if key}
    return list(map(known.get, range(len(stills))))


def _match(
    rows: Sequence[Planned], board: Board, hints: Sequence[Hint] = (), known: Sequence[int | None] = ()
) -> list[int | None]:
    """Returns the key of each row's shot, or None for a new row. Of equal shots, those in the sheet come first."""
    found: list[int | None] = list(known) or [None] * len(rows)
    free = {key: board.shots[key] for key in (*board.positions, *board.shots)}
    for key in filter(None, known):
        del free[key]
    renumbered, order = _is_renumbered(rows, board), list(board.positions)
    new_counts = Counter(row.digest for row in rows)
    old_counts = Counter(board.shots[key].row.digest or "" for key in order)

    def match_alike(of_row: Callable[[int], Hashable], of_shot: Callable[[Shot], Hashable]) -> None:
        """Among rows of equal content, it matches those that the hint sets apart from the others, before and after."""
        groups: defaultdict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        repeated = {digest for digest in new_counts & old_counts if new_counts[digest] + old_counts[digest] > 2}
        for index, row in enumerate(rows):
            if row.digest in repeated and found[index] is None:
                groups[renumbered or row.name, row.digest, of_row(index)][0].append(index)
        for shot in (free[key] for key in order if key in free and free[key].row.digest in repeated):
            groups[renumbered or shot.row.name, shot.row.digest, of_shot(shot)][1].append(shot.key)
        for indices, keys in groups.values():
            if len(indices) == len(keys) == 1:
                found[indices[0]] = free.pop(keys[0]).key

    def row_above(index: int) -> Hashable:
        """Equal rows of which none was added or removed go by their order, whatever has moved around them."""
        digest, above = rows[index].digest, rows[index - 1].digest if index else None
        return above if above and above != digest and new_counts[digest] != old_counts[digest] else object()

    def shot_above(shot: Shot) -> Hashable:
        return board.shots[order[place - 2]].row.digest if (place := board.positions[shot.key]) > 1 else None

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

    for hint in (*hints, (row_above, shot_above)):
        match_alike(*hint)
    # After a renumbering, a row that repeats another has that one's old name, so such rows go by their order.
    match_by(
        lambda row: None if renumbered and new_counts[row.digest] == old_counts[row.digest] else (row.name, row.digest),
        lambda shot: [(shot.row.name, shot.row.digest)],
    )
    match_by(lambda row: row.digest, lambda shot: [shot.row.digest])
    match_by(lambda row: row.digest, lambda shot: [content.partition("/")[0] for content in shot.versions])
    match_by(lambda row: (row.name, row.plan.prompts), lambda shot: [(shot.row.name, p) for p in prompts_of(shot)])
    match_by(lambda row: row.plan.prompts, prompts_of)
    match_by(lambda row: row.name, lambda shot: [shot.row.name])

    names = {row.name for row in rows}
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
