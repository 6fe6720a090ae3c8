"""Finds the shots of recovered takes that no revision names.

That happens if a take is from a release without revisions, or if its revision never reached the storage.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from jobs.planning.batch.board import Board
from jobs.planning.batch.reviser import Reviser
from jobs.planning.batch.revision import Revision
from jobs.planning.batch.shots import Quality, Row, Shot, Take
from jobs.planning.needs import followed_shot


@dataclass(frozen=True)
class Stray:
    """A take as its manifest describes it."""

    id: str
    shot: int | None
    position: int | None
    # Another take filled the shot when this one was finished.
    spare: bool


def plan_strays(board: Board, strays: Iterable[Stray], total: int) -> Revision:
    """Takes the strays, the oldest first. A take whose shot is in doubt stays a job of the batch."""
    reviser, listed = Reviser(board), {take_id for shot in board.shots.values() for take_id in shot.takes}
    if not board.shots:
        reviser.shots = {key: Shot(key) for key in range(1, total + 1)}
        reviser.reorder(reviser.shots)
    key_at = {position: key for key, position in reviser.positions.items()}
    for stray in (stray for stray in strays if stray.id not in listed):
        take = board.read_take(stray.id).planned
        if (key := stray.shot or key_at.get(stray.position or 0)) is None:
            continue
        shot = reviser.shots.get(key)
        if shot is None or not shot.takes:
            follows = followed_shot(take.plan)
            follows = follows if follows in reviser.shots else None
            shot = Shot(key, Row(take.name, take.metadata, follows=follows))
        elif not stray.shot and shot.row.name != take.name:
            continue
        reviser.shots[key] = shot.with_take(stray.id, Take(Quality.of(take.plan, {}), shot.version), "completed")
        if not stray.spare:
            reviser.pick(key, stray.id)
    return reviser.finish("recover")
