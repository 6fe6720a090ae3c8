"""Orders a batch's film, and keeps one that is on order in step with the shots."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from jobs.errors import InvalidRequest
from jobs.planning.batch.board import StoredFilm
from jobs.planning.batch.changes import OrderFilm, labels_of
from jobs.planning.batch.reviser import Reviser
from jobs.planning.batch.revision import NewFilm
from jobs.planning.batch.rows import PlannedFilm, Planner
from jobs.planning.batch.shots import LOST, UNFINISHED
from jobs.planning.film.plan import FilmPlan, Soundtrack, check_clip_count, plan_film
from jobs.planning.film.request import FilmOptions
from jobs.planning.kind import Origin
from jobs.planning.needs import shot_as_clip, waiting_again
from jobs.planning.request import BranchRequest
from jobs.planning.video.plan import new_job_id
from jobs.webhook_urls import check_webhook_url


def current_film(statuses: Mapping[str, str]) -> str | None:
    """Takes a batch's films, the oldest first. When the newest is lost, the one before it is back."""
    newest_first = list(statuses)[::-1]
    return next((each for each in newest_first if statuses[each] not in LOST), next(iter(newest_first), None))


def shows(clips: Sequence[tuple[int | None, str | None]], shots: Sequence[tuple[int, str | None]]) -> bool:
    """Tells whether a film has just these takes. Each pair is a shot's key and a take, which a clip may yet get."""
    if len(clips) != len(shots):
        return False
    return all(clip in (shot, (shot[0], None)) for clip, shot in zip(clips, shots, strict=True))


def order_film(reviser: Reviser, order: OrderFilm) -> None:
    """The film keeps the options of the batch's film, unless it gives others."""
    options, soundtrack = order.options, order.soundtrack
    if film_id := current_film(reviser.board.films):
        last = reviser.board.read_film(film_id).planned
        options = options.model_copy(update=last.options.model_dump(exclude=options.model_fields_set))
        soundtrack = soundtrack or (None if order.is_silent else last.plan.soundtrack)
    reviser.film = NewFilm(new_job_id(), PlannedFilm(_film_of_shots(reviser, options, soundtrack), options))


def order_film_with_sheet(reviser: Reviser, options: FilmOptions, planner: Planner, sound_name: str | None) -> None:
    """Orders nothing if the batch has that very film already."""
    check_webhook_url(options.webhook_url, planner.settings)
    sound = options.soundtrack
    soundtrack = Soundtrack(input=planner.find("soundtrack", sound), name=sound_name) if sound else None
    order_film(reviser, OrderFilm(options, soundtrack))
    films = reviser.board.films
    if reviser.film and (film_id := current_film(films)) and films[film_id] not in LOST:
        last = reviser.board.read_film(film_id).planned.plan
        if _is_current(reviser, last) and _look(last) == _look(reviser.film.planned.plan):
            reviser.film = None
            return
    _cancel_unfinished_films(reviser)


def keep_film_on_order(reviser: Reviser) -> None:
    """A film that is unfinished follows the shots, although this change does not ask for one."""
    film_id = current_film(reviser.board.films)
    if film_id and reviser.board.films[film_id] in UNFINISHED:
        last = reviser.board.read_film(film_id).planned
        is_changed = reviser.will_differ or list(reviser.positions) != list(reviser.board.positions)
        if is_changed or reviser.settings.storyboard != reviser.board.settings.storyboard:
            _cancel_unfinished_films(reviser)
            _order_if_possible(reviser, last)


def retry_last_film(reviser: Reviser, film_id: str) -> None:
    old = reviser.board.read_film(film_id)
    if old.segments_done and _is_current(reviser, old.planned.plan):
        reviser.film = _going_on(film_id, old, old.planned)
    else:
        _order_if_possible(reviser, old.planned)


def branch_film(reviser: Reviser, film_id: str, request: BranchRequest) -> None:
    """A lost film goes on from its last piece only while the shots are as it had them."""
    old = reviser.board.read_film(film_id)
    film = relabelled_film(old.planned, request)
    if reviser.board.films[film_id] not in LOST or (old.segments_done and _is_current(reviser, film.plan)):
        reviser.film = _going_on(film_id, old, film)
    else:
        plan = _film_of_shots(reviser, film.options, film.plan.soundtrack)
        plan = plan.model_copy(update={"origin": Origin(job_id=film_id, segment=0)})
        reviser.film = NewFilm(new_job_id(), replace(film, plan=plan))


def relabelled_film(film: PlannedFilm, request: BranchRequest) -> PlannedFilm:
    labels = labels_of(request)
    for name in sorted(request.model_fields_set - {*labels, "replace"}):
        message = "This is a film, which can only be retried. Change one of its shots, and make the film again."
        raise InvalidRequest(name, message, "unsupported_field")
    own = {name: labels.pop(name) for name in ("priority", "user") if name in labels}
    return replace(film, options=film.options.model_copy(update=labels), **own)


def going_on_from(film_id: str, film: PlannedFilm, segments_done: int) -> PlannedFilm:
    origin = Origin(job_id=film_id, segment=segments_done)
    return replace(film, plan=waiting_again(film.plan, same_takes=True).model_copy(update={"origin": origin}))


def check_waiting_film(reviser: Reviser) -> None:
    """Refuses a take that would be too short for the crossfades of the film that waits for it."""
    film_id = current_film(reviser.board.films)
    if film_id and reviser.board.films[film_id] in UNFINISHED and not _shots_without_video(reviser):
        last = reviser.board.read_film(film_id).planned
        if last.plan.is_waiting:
            _film_of_shots(reviser, last.options, last.plan.soundtrack)


def _going_on(film_id: str, old: StoredFilm, film: PlannedFilm) -> NewFilm:
    return NewFilm(new_job_id(), going_on_from(film_id, film, old.segments_done), old.segments_done)


def _order_if_possible(reviser: Reviser, like: PlannedFilm) -> None:
    if missing := _shots_without_video(reviser):
        reviser.warn(f"No film is on order, because these have no video: {reviser.labels(missing)}.")
    else:
        plan = _film_of_shots(reviser, like.options, like.plan.soundtrack)
        reviser.film = NewFilm(new_job_id(), replace(like, plan=plan))


def _cancel_unfinished_films(reviser: Reviser) -> None:
    reviser.cancelled |= {film_id: None for film_id, status in reviser.board.films.items() if status in UNFINISHED}


def _shots_without_video(reviser: Reviser) -> list[int]:
    return [key for key in reviser.positions if not (shot := reviser.shots[key]).is_alive(shot.filler or "")]


def _film_of_shots(reviser: Reviser, options: FilmOptions, soundtrack: Soundtrack | None) -> FilmPlan:
    check_clip_count(total := len(reviser.positions))
    for key in _shots_without_video(reviser):
        state = reviser.shots[key].statuses.get(reviser.shots[key].filler or "", "deleted")
        advice = "Update the batch from its sheet" if state == "deleted" else "Retry the batch or pick another take"
        raise InvalidRequest("film", f"A film needs every shot, and {reviser.label(key)} is {state}. {advice} first.")
    clips, drafts = [], set(reviser.drafts()[1])
    for key, position in reviser.positions.items():
        take = reviser.read(reviser.shots[key].filler or "").planned
        clip = shot_as_clip(
            take.plan, take.name, key, drops_last_frame=reviser.settings.storyboard and position < total
        )
        clips.append(clip.model_copy(update={"is_draft": True}) if key in drafts else clip)
    return plan_film(options, clips, soundtrack)


def _is_current(reviser: Reviser, plan: FilmPlan) -> bool:
    clips = [(need.shot, need.job_id) for clip in plan.clips if (need := clip.input.need)]
    return shows(clips, [(key, reviser.shots[key].filler) for key in reviser.positions])


def _look(plan: FilmPlan) -> object:
    sound = plan.soundtrack and plan.soundtrack.input.identity
    return plan.crossfade, plan.format, plan.width, plan.height, plan.fps, plan.num_frames, sound
