"""Turns a batch and a change into a revision. Nothing else decides which takes a batch gets, or which fill it."""

import uuid
from dataclasses import replace

from jobs.errors import InvalidRequest
from jobs.planning.batch.board import Board
from jobs.planning.batch.changes import Change, Delete, OrderFilm, Pick, Redo, Retake, Retry, RetryFilm, Undo, Update
from jobs.planning.batch.films import branch_film, by_version, keep_films_on_order, order_film, retry_last_film
from jobs.planning.batch.redo import plan_redo, plan_retake
from jobs.planning.batch.reviser import Reviser
from jobs.planning.batch.revision import Revision
from jobs.planning.batch.rows import Planner
from jobs.planning.batch.update import plan_update


def plan_revision(board: Board, change: Change, planner: Planner) -> Revision:
    reviser = Reviser(board)
    match change:
        case Update():
            plan_update(reviser, change, planner)
            _warn_of_film_and_drafts(reviser)
            return reviser.finish("update" if board.revision else "submit")
        case Redo():
            plan_redo(reviser, change, planner)
            _warn_of_film_and_drafts(reviser)
            return reviser.finish("redo")
        case Retake():
            plan_retake(reviser, change, planner)
            return reviser.finish("redo" if board.shots[change.shot].is_alive(change.take_id) else "retry")
        case Pick():
            _pick(reviser, change.shot, change.take_id)
            return reviser.finish("pick")
        case Delete():
            _delete(reviser, change.shot, change.take_id)
            return reviser.finish("delete")
        case Retry():
            _retry(reviser, change)
            return reviser.finish("retry")
        case Undo():
            _undo(reviser, change)
            return reviser.finish("undo", to=change.to)
        case OrderFilm():
            order_film(reviser, change)
            return reviser.finish("update")
        case RetryFilm():
            branch_film(reviser, change.film_id, change.request)
            return reviser.finish("retry")


def plan_batch(sheet: Update, planner: Planner) -> Revision:
    """A new batch is the first revision of an empty one."""
    return plan_revision(Board(f"batch_{uuid.uuid4().hex}"), sheet, planner)


def _pick(reviser: Reviser, key: int, take_id: str) -> None:
    shot = reviser.shots[key]
    if key not in reviser.positions:
        raise InvalidRequest(None, f"The shot of {take_id} is set aside. Put its row back into the sheet, or undo.")
    if not shot.is_alive(take_id):
        raise InvalidRequest(None, f"{take_id} is {shot.statuses.get(take_id, 'deleted')}, and has no video. Retry it.")
    reviser.pick(key, take_id)


def _delete(reviser: Reviser, key: int, take_id: str) -> None:
    """If no earlier pick can fill the shot, the best of its other takes does."""
    old = reviser.shots[key]
    reviser.deleted = take_id
    reviser.cancelled |= {take_id: None} if take_id in old.unfinished else {}
    left = replace(old, statuses={each: status for each, status in old.statuses.items() if each != take_id})
    others = [each for each in left.takes if left.is_alive(each)]
    if old.filler == take_id and others and not any(left.is_alive(each) for each, _ in left.picks):
        best = min(
            others, key=lambda each: (left.statuses[each] != "completed", left.takes[each].version != old.version)
        )
        reviser.pick(key, best, left.takes[best].version)


def _retry(reviser: Reviser, change: Retry) -> None:
    held = []
    for key in reviser.positions:
        shot = reviser.shots[key]
        due = [take_id for take_id in shot.to_retry if shot.statuses[take_id] in change.statuses]
        needed = (reviser.shots[each] for each in shot.row.needs if each in reviser.shots)
        is_cut_off = not all(earlier.is_alive(earlier.wanted or "") for earlier in needed)
        if due and is_cut_off and reviser.read(due[0]).planned.plan.is_waiting:
            held.append(key)
            continue
        for take_id in due:
            reviser.retry(key, take_id, change.max_gpu_seconds)
        reviser.follow(key)
    if held:
        advice = "Retry the cancelled takes too, pick another take for that shot, or update the batch from its sheet."
        reviser.warn(
            f"Not retried, because the shot before or a still has lost its take: {reviser.labels(held)}. {advice}"
        )
    for *_, newest in by_version(reviser.board.films).values():
        if newest.status in change.statuses:
            try:
                retry_last_film(reviser, newest.id)
            except InvalidRequest as error:
                reviser.warn(f"No film is on order. {error}")


def _undo(reviser: Reviser, target: Undo) -> None:
    """The rows and the picks go back. The takes stay, because a revision destroys nothing."""
    reviser.settings = target.settings
    for key, then in target.shots.items():
        now = reviser.shots[key]
        takes = {**now.takes} | {
            each: replace(now.takes[each], is_of_row=take.is_of_row) for each, take in then.takes.items()
        }
        # A take that was made later is not retried any more, unless it went on from one of that time.
        kept = {retry for each in then.takes for retry in now.retries_of(each)}
        takes |= {each: replace(take, is_of_row=False) for each, take in takes.items() if each not in kept}
        shot = replace(now, row=then.row, versions={**now.versions, **then.versions}, takes=takes, picks=then.picks)
        reviser.shots[key] = shot
        since = [
            each for each, take in then.takes.items() if now.takes[each].was_interrupted and not take.was_interrupted
        ]
        resumed = set(map(shot.last_retry_of, since))
        reviser.interrupt(key, [each for each in shot.unfinished if each not in (*then.takes, *resumed)])
    reviser.reorder(target.order)
    for key in target.order:
        reviser.resume_interrupted(key)
        reviser.note_filler(key)
    if emptied := [key for key in target.order if _has_lost_its_pick(reviser, key)]:
        reviser.warn(f"A deleted take cannot come back, so these do not have their pick: {reviser.labels(emptied)}.")
    keep_films_on_order(reviser)


def _has_lost_its_pick(reviser: Reviser, key: int) -> bool:
    return any(take_id not in reviser.shots[key].statuses for take_id, _ in reviser.shots[key].picks[-1:])


def _warn_of_film_and_drafts(reviser: Reviser) -> None:
    reviser.warn(*(warning for film in reviser.films.values() for warning in film.planned.plan.warnings))
    if not reviser.board.revision:
        return
    if drafts := [key for key in reviser.drafts()[1] if key in reviser.will_differ]:
        reviser.warn(f"These will be drafts, although other shots have finals: {reviser.labels(drafts)}.")
