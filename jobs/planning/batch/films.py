"""Orders a batch's films, and keeps those that are on order in step with the shots and the cut."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from jobs.errors import InvalidRequest
from jobs.filenames import loosely
from jobs.planning.batch.board import FilmMark, StoredFilm
from jobs.planning.batch.changes import OrderFilm, labels_of
from jobs.planning.batch.cut import ClipRow
from jobs.planning.batch.reviser import Reviser
from jobs.planning.batch.revision import NewFilm
from jobs.planning.batch.rows import PlannedFilm
from jobs.planning.batch.shots import LOST, UNFINISHED
from jobs.planning.film.checks import check_clip_count
from jobs.planning.film.clips import Clip, Edit
from jobs.planning.film.plan import FilmPlan, plan_film
from jobs.planning.film.request import MAIN
from jobs.planning.inputs import Need
from jobs.planning.kind import Origin
from jobs.planning.needs import output_of, waiting_again
from jobs.planning.request import BranchRequest
from jobs.planning.video.plan import new_job_id

MAX_VERSIONS = 20


def by_version(films: Sequence[FilmMark]) -> dict[str, list[FilmMark]]:
    """The main version comes first, and the others in the order in which they were first made."""
    versions: dict[str, list[FilmMark]] = {MAIN: []}
    for film in films:
        versions.setdefault(film.version, []).append(film)
    return {version: own for version, own in versions.items() if own}


def current_film(films: Sequence[FilmMark]) -> FilmMark:
    """Takes the films of one version, the oldest first. When the newest is lost, the one before it is back."""
    return next((film for film in reversed(films) if film.status not in LOST), films[-1])


def shows(clips: Sequence[tuple[int | None, str | None]], shots: Sequence[tuple[int, str | None]]) -> bool:
    """Tells whether a film has just these takes. Each pair is a shot's key and a take, which a clip may yet get."""
    if len(clips) != len(shots):
        return False
    return all(clip in (shot, (shot[0], None)) for clip, shot in zip(clips, shots, strict=True))


def order_film(reviser: Reviser, order: OrderFilm, *, with_sheet: bool = False) -> None:
    """The film keeps the options of its version's film, unless it gives others.

    An order that comes with a sheet takes the place of unfinished films, unless the batch has that very film already.
    """
    versions, options, files = _current_films(reviser), order.options, dict(order.files)
    version = next((each for each in (*versions, MAIN) if loosely(each) == loosely(options.version)), options.version)
    if current := versions.get(version):
        last = reviser.board.read_film(current.id).planned
        options = options.model_copy(
            update=last.options.model_dump(exclude={*options.model_fields_set, *order.removed})
        )
        files = {name: named for name, named in last.plan.files.items() if name not in order.removed} | files
    elif len(versions) >= MAX_VERSIONS:
        raise InvalidRequest("version", f"A batch may have {MAX_VERSIONS} versions. Delete the films of one first.")
    options = options.model_copy(update={"version": version})
    plan = plan_film(options, clips_of(reviser), files, reviser.settings.cut.digest)
    if with_sheet:
        if (
            current
            and current.status not in LOST
            and _is_current(reviser, last.plan)
            and _look(last.plan) == _look(plan)
        ):
            return
        _cancel_unfinished(reviser, version)
    _add(reviser, NewFilm(new_job_id(), PlannedFilm(plan, options)))


def keep_films_on_order(reviser: Reviser) -> None:
    """A film that is unfinished follows the shots and the cut, although this change does not ask for one."""
    before, after = ((each.storyboard, each.cut.digest) for each in (reviser.board.settings, reviser.settings))
    if reviser.will_differ or list(reviser.positions) != list(reviser.board.positions) or before != after:
        for version, film in _current_films(reviser).items():
            if film.status in UNFINISHED and version not in reviser.films:
                _cancel_unfinished(reviser, version)
                _order_if_possible(reviser, reviser.board.read_film(film.id).planned)


def retry_last_film(reviser: Reviser, film_id: str) -> None:
    old = reviser.board.read_film(film_id)
    if old.segments_done and _is_current(reviser, old.planned.plan):
        _add(reviser, _going_on(film_id, old, old.planned))
    else:
        _order_if_possible(reviser, old.planned)


def branch_film(reviser: Reviser, film_id: str, request: BranchRequest) -> None:
    """A lost film goes on from its last piece only while the shots and the cut are as it had them."""
    old = reviser.board.read_film(film_id)
    film, is_lost = (
        relabelled_film(old.planned, request),
        any(each.id == film_id and each.status in LOST for each in reviser.board.films),
    )
    if not is_lost or (old.segments_done and _is_current(reviser, film.plan)):
        _add(reviser, _going_on(film_id, old, film))
    else:
        plan = _planned_like(reviser, film).model_copy(update={"origin": Origin(job_id=film_id, segment=0)})
        _add(reviser, NewFilm(new_job_id(), replace(film, plan=plan)))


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


def check_waiting_films(reviser: Reviser) -> None:
    """Refuses a take that would be too short for the trims or the crossfades of a film that waits for it."""
    for film in _current_films(reviser).values():
        if film.status in UNFINISHED and not shots_without_video(reviser):
            last = reviser.board.read_film(film.id).planned
            if last.plan.is_waiting:
                _planned_like(reviser, last)


def shots_without_video(reviser: Reviser) -> list[int]:
    return [key for key in reviser.in_film if not (shot := reviser.shots[key]).is_alive(shot.filler or "")]


def clips_of(reviser: Reviser) -> list[Clip]:
    """Returns the film's clips, as the picks and the cut are now."""
    check_clip_count(len(reviser.in_film) + len(reviser.settings.cut.clips))
    for key in shots_without_video(reviser):
        state = reviser.shots[key].statuses.get(reviser.shots[key].filler or "", "deleted")
        advice = "Update the batch from its sheet" if state == "deleted" else "Retry the batch or pick another take"
        raise InvalidRequest("film", f"A film needs every shot, and {reviser.label(key)} is {state}. {advice} first.")
    cut, drafts = reviser.settings.cut, set(reviser.drafts()[1])

    def shot_as_clip(key: int, following: int | ClipRow | None) -> Clip:
        take = reviser.read(reviser.shots[key].filler or "").planned
        drops = reviser.settings.storyboard and isinstance(following, int)
        clip = Clip(
            input=output_of(take.plan, Need(shot=key)), name=take.name, drops_last_frame=drops, is_draft=key in drafts
        )
        return clip.edited(cut.edits.get(key, Edit()))

    entries = list(cut.in_order(reviser.in_film))
    pairs = zip(entries, [*entries[1:], None], strict=True)
    return [entry.clip if isinstance(entry, ClipRow) else shot_as_clip(entry, following) for entry, following in pairs]


def _current_films(reviser: Reviser) -> Mapping[str, FilmMark]:
    return {version: current_film(films) for version, films in by_version(reviser.board.films).items()}


def _add(reviser: Reviser, film: NewFilm) -> None:
    reviser.films[film.planned.plan.version] = film


def _going_on(film_id: str, old: StoredFilm, film: PlannedFilm) -> NewFilm:
    return NewFilm(new_job_id(), going_on_from(film_id, film, old.segments_done), old.segments_done)


def _planned_like(reviser: Reviser, like: PlannedFilm) -> FilmPlan:
    return plan_film(like.options, clips_of(reviser), like.plan.files, reviser.settings.cut.digest)


def _order_if_possible(reviser: Reviser, like: PlannedFilm) -> None:
    if missing := shots_without_video(reviser):
        reviser.warn(f"No film is on order, because these have no video: {reviser.labels(missing)}.")
    else:
        _add(reviser, NewFilm(new_job_id(), replace(like, plan=_planned_like(reviser, like))))


def _cancel_unfinished(reviser: Reviser, version: str) -> None:
    own = (film for film in reviser.board.films if film.version == version)
    reviser.cancelled |= {film.id: None for film in own if film.status in UNFINISHED}


def _is_current(reviser: Reviser, plan: FilmPlan) -> bool:
    clips = [(need.shot, need.job_id) for clip in plan.clips if (need := clip.input.need)]
    shots = [(key, reviser.shots[key].filler) for key in reviser.in_film]
    return plan.cut_digest == reviser.settings.cut.digest and shows(clips, shots)


def _look(plan: FilmPlan) -> object:
    files = {name: named.input.identity for name, named in plan.files.items()}
    return plan.options | {"size": (plan.width, plan.height), "fps": plan.fps}, plan.num_frames, files
