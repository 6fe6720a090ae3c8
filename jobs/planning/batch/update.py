"""Makes a batch follow its sheet: at the submit, and again after each edit."""

import secrets
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from jobs.catalog.entries import find_model
from jobs.catalog.traits import Capability
from jobs.errors import InvalidBatch, InvalidRequest
from jobs.planning.batch.board import BatchSettings
from jobs.planning.batch.cast import Cast, CastRequest, Character
from jobs.planning.batch.changes import OrderFilm, Update
from jobs.planning.batch.cut import SheetCut
from jobs.planning.batch.expansion import Expansion, warnings_of
from jobs.planning.batch.films import clips_of, keep_films_on_order, order_film, shots_without_video
from jobs.planning.batch.matching import match_shots, match_stills
from jobs.planning.batch.redo import for_another_model, with_pictures_of_cast
from jobs.planning.batch.request import SIZE_FIELDS, Fields, over
from jobs.planning.batch.reviser import Reviser
from jobs.planning.batch.rows import Delivery, Find, Planned, Planner
from jobs.planning.batch.shots import Row, Shot
from jobs.planning.film.checks import flaws_of
from jobs.planning.film.clips import NamedInput, files_of
from jobs.planning.film.plan import FilmPlan
from jobs.planning.film.request import MAX_CLIPS, FilmOptions
from jobs.planning.inputs import Input, Need
from jobs.planning.needs import followed_shot, output_of, stills_of
from jobs.planning.request import ROW_FIELDS
from jobs.planning.video.plan import VideoPlan
from jobs.planning.video.planner import SEED_BITS
from jobs.planning.video.restate import comparable, comparable_in_chain
from jobs.webhook_urls import check_webhook_url

# This plans a row with some fields in place of its own, and with a seed for the case that it gives none.
Replan = Callable[[Fields, int], Planned]


def plan_update(reviser: Reviser, update: Update, planner: Planner) -> None:
    request, board, found = update.request, reviser.board, {}

    # The command uploads each file again with every update. One that the batch holds already is not stored twice.
    held = {given.identity: NamedInput(input=given) for given in board.settings.kept_inputs}
    held |= {named.input.identity: named for named in board.settings.cut.inputs}

    def find(name: str, reference: str) -> Input:
        given = board.settings.inputs.get(reference) or planner.find(name, reference)
        if name in ("voice", "clip", "cast"):
            given = held.setdefault(given.identity, NamedInput(input=given, name=planner.name_of(reference))).input
        found[reference] = given
        return given

    def name_of(reference: str) -> str | None:
        return known.name if (known := held.get(found[reference].identity)) else planner.name_of(reference)

    delivery = (
        Delivery(size=request.film.size, fps=request.film.fps)
        if request.film and not board.revision
        else board.settings.delivery
    )
    model = board.settings.default_model or planner.default_model
    own_planner = replace(planner, find=find, name_of=name_of, default_model=model, delivery=delivery)
    row_fields: list[Fields] = []
    cast = Cast(board.settings.cast if request.cast is None else _characters_of(request.cast, find))
    # A new batch plans each row only once, so it need not keep the fields.
    expansion = Expansion(request, own_planner, cast, board.settings.size, fields=row_fields if board.shots else None)
    rows = expansion.run(update.known_problems)
    reviser.warn(
        *warnings_of(request, rows), *(text for still in expansion.stills[:20] for text in still.plan.warnings)
    )
    reviser.stills_only = request.stills_only
    if not board.shots:
        reviser.reorder([*expansion.wanted.keys, *range(1, len(rows) + 1)])
        no_finals: Fields = {}
        for key, row in zip(reviser.positions, [*expansion.stills, *rows], strict=True):
            reviser.shots[key] = Shot(key)
            _set_row(reviser, key, _row_of(row, followed_shot(row.plan), stills_of(row.plan)), version=0)
            _add_takes(reviser, key, [row.take(number) for number in range(row.takes)], no_finals)
    else:
        _revise_shots(reviser, expansion, rows, row_fields)
    reviser.settings = _settings_of(expansion, reviser.in_film, found)
    _check_cut(reviser, expansion)
    if request.film:
        check_webhook_url(request.film.webhook_url, planner.settings)
        order_film(reviser, OrderFilm(request.film, files_of(request.film, own_planner.find_named)), with_sheet=True)
    keep_films_on_order(reviser)


def _characters_of(cast: CastRequest, find: Find) -> dict[str, Character]:
    characters = {
        name: Character(description=asked.description, images=[find("cast", image) for image in asked.images])
        for name, asked in cast.items()
    }
    for name, character in characters.items():
        if any(image.media.type != "image" for image in character.images):
            raise InvalidRequest("cast", f"In `cast`, the `images` of {name} must be images.")
    return characters


def _check_cut(reviser: Reviser, expansion: Expansion) -> None:
    """Refuses, with their rows, the trims and crossfades that no film could have. None need be on order."""
    cut, request = reviser.settings.cut, expansion.batch
    if not cut.digest or shots_without_video(reviser) or len(reviser.in_film) + len(cut.clips) > MAX_CLIPS:
        return
    plan = FilmPlan.of(request.film or FilmOptions(), clips_of(reviser), {}, cut.digest)
    rows = sorted([*expansion.clips, *request.shot_rows * request.variants])
    if flaws := flaws_of(plan):
        subjects = ["This shot" if clip.is_rendered else "This clip" for clip in plan.clips]
        raise InvalidBatch(
            request.problem(rows[place], name, f"{subjects[place]} {text}") for place, name, text in flaws
        )
    if not request.film:
        reviser.warn(*plan.warnings_of_voices)


def _settings_of(expansion: Expansion, keys: list[int], found: dict[str, Input]) -> BatchSettings:
    request = expansion.batch
    edits = {keys[place]: edit for place, edit in expansion.edits.items()}
    shared = [*request.defaults.items(), *request.sweep.items()]
    named = str([value for name, value in shared if ROW_FIELDS[name].holds_inputs])
    return BatchSettings(
        defaults={name: value for name, value in request.defaults.items() if value is not None},
        sweep=request.sweep,
        takes=request.takes,
        storyboard=bool(request.storyboard),
        cast=expansion.cast.characters,
        **request.model_dump(include={"still_model", "still_takes", "chain_stills"}),
        size=expansion.size,
        delivery=expansion.planner.delivery,
        cut=SheetCut(edits=edits, clips=tuple(expansion.clips.values())),
        default_model=expansion.planner.default_model,
        inputs={reference: given for reference, given in found.items() if not given.need and reference in named},
    )


def _revise_shots(reviser: Reviser, expansion: Expansion, rows: list[Planned], row_fields: list[Fields]) -> None:
    board, request = reviser.board, expansion.batch
    matched = match_shots(expansion, board)
    keys = [key or _add_shot(reviser, 1) for key in matched]
    wanted = expansion.wanted
    wanted.keys = [key or _add_shot(reviser, -1) for key in match_stills(expansion, board, matched)]
    reviser.reorder([*wanted.keys, *keys])

    def stored_stills_of(row: Planned) -> tuple[int, ...]:
        return tuple(key and wanted.keys[-key - 1] for key in stills_of(row.plan))

    def replan_still(index: int, changes: Fields, seed: int) -> Planned:
        # Only an edit of the row's size changes a still's shape, and that must win over the size of a redo.
        fields = over(wanted.wanted[index].fields, {name: changes[name] for name in changes.keys() - SIZE_FIELDS})
        return replace(expansion.stills[index], plan=expansion.planner.plan_still(fields, seed=seed)[1])

    for index, (still, key) in enumerate(zip(expansion.stills, wanted.keys, strict=True)):
        row_of_still, draw = _row_of(still, None, stored_stills_of(still)), partial(secrets.randbits, SEED_BITS)
        _revise_shot(reviser, key, row_of_still, partial(replan_still, index), draw)
        reviser.follow(key)

    def replan(index: int, follows: int | None, changes: Fields, seed: int) -> Planned:
        row, fields, start, planner = rows[index], row_fields[index], None, expansion.planner
        if changes.get("model") not in (None, row.plan.model):
            fields = for_another_model(fields)
            if not (model := find_model(planner.catalog, changes["model"])).can(Capability.REFERENCE_IMAGES):
                fields.pop("reference_images", None)
            fields, planner = with_pictures_of_cast(fields, row.plan, model, expansion.cast, planner)
        if follows and (earlier := reviser.shots[follows].basis):
            start = output_of(reviser.read(earlier).planned.plan, Need(shot=follows))
        plan = planner.plan(over(fields, changes), storyboard=bool(request.storyboard), seed=seed, start=start)
        return replace(row, plan=plan[1])

    for index, (row, key) in enumerate(zip(rows, keys, strict=True)):
        place, first = followed_shot(row.plan), index - index % request.variants
        follows = keys[place - 1] if place else None

        def seed_of_row(row: Planned = row, siblings: slice = slice(first, first + request.variants)) -> int:
            """A value that is added to a sweep gets the seed that its row has drawn."""
            known = [] if "seed" in request.sweep else [board.shots[each].basis for each in matched[siblings] if each]
            basis = next(filter(None, known), None)
            return (board.read_take(basis).planned if basis else row).plan.seeds[0][1]

        try:
            _revise_shot(
                reviser, key, _row_of(row, follows, stored_stills_of(row)), partial(replan, index, follows), seed_of_row
            )
        except InvalidRequest as error:
            message = f"With the fields of this shot's last redo ({', '.join(reviser.shots[key].finals)}): {error}"
            raise InvalidBatch(
                [request.problem(request.shot_rows[index // request.variants], error.param, message)]
            ) from None
        reviser.follow(key)


def _add_shot(reviser: Reviser, sign: int) -> int:
    """The key is drawn and not counted, so that it is new even to a database that was restored from a backup."""
    while (key := sign * secrets.randbits(31)) in reviser.shots or not key:
        pass
    reviser.shots[key] = Shot(key)
    return key


def _revise_shot(reviser: Reviser, key: int, row: Row, replan: Replan, seed_of_row: Callable[[], int]) -> None:
    old = reviser.shots[key]
    if row.content == old.row.content and old.picks_for_row:
        _keep_takes(reviser, key, row, replan)
        return
    picked = reviser.read(old.basis).planned.plan if old.basis else None
    seed, finals = picked.seeds[0][1] if picked else seed_of_row(), old.finals
    if row.max_gpu_seconds != old.row.max_gpu_seconds:
        finals = {name: value for name, value in finals.items() if name != "max_gpu_seconds"}
    new = replan(finals, seed)
    if old.basis and picked and comparable_in_chain(new.plan) == comparable_in_chain(picked):
        reviser.shots[key] = replace(old, versions={**old.versions, row.content: old.version})
        _keep_takes(reviser, key, row, replan)
        if old.basis not in old.picks_for_row:
            reviser.pick(key, old.basis)
        if finals and comparable(replan({}, seed).plan) != comparable(new.plan):
            reviser.warn(f"A row has changed only in what a redo has set ({', '.join(finals)}), so it does not render.")
        return
    shot = _set_row(reviser, key, row, old.versions.get(row.content, max(old.versions.values(), default=-1) + 1))
    own = [each for each, take in shot.takes.items() if take.version == shot.version and shot.is_alive(each)]
    reviser.interrupt(key, [each for each in shot.unfinished if each not in (*shot.picks_for_row, *own)])
    # The row has been like this before, so the takes of that time come back.
    if earlier_picks := shot.picks_for_row[::-1] or own[:1]:
        for take_id in earlier_picks:
            reviser.pick(key, take_id)
        reviser.resume_interrupted(key)
    else:
        _add_takes(reviser, key, _picked_seed_first([new.take(number) for number in range(row.takes)], picked), finals)


def _keep_takes(reviser: Reviser, key: int, row: Row, replan: Replan) -> None:
    old = reviser.shots[key]
    if (kept := replace(row, takes=max(row.takes, old.row.takes))) != old.row:
        _set_row(reviser, key, kept, old.version)
    if key not in reviser.board.positions:
        reviser.resume_interrupted(key)
    if row.max_gpu_seconds != old.row.max_gpu_seconds:
        _apply_new_limit(reviser, key)
    if row.takes > old.row.takes:
        # The picked take may be any of the earlier ones, so a drawn seed is not counted on from its seed.
        draft = replan({}, secrets.randbits(SEED_BITS))
        for number in range(old.row.takes, row.takes):
            reviser.add_take(key, draft.take(number), {}, is_of_row=True)


def _apply_new_limit(reviser: Reviser, key: int) -> None:
    if reviser.board.shots[key].unfinished:
        reviser.warn("An unfinished take keeps its `max_gpu_seconds`. If it fails, a retry takes the row's new one.")
    for take_id in reviser.shots[key].to_retry:
        stored, limit = reviser.read(take_id), reviser.shots[key].row.max_gpu_seconds
        if stored.error_code == "time_limit" and (limit is None or limit > (stored.planned.plan.max_gpu_seconds or 0)):
            reviser.retry(key, take_id)


def _row_of(planned: Planned, follows: int | None, stills: tuple[int, ...]) -> Row:
    limit = planned.plan.max_gpu_seconds
    return Row(planned.name, planned.metadata, planned.digest, follows, planned.takes, limit, stills)


def _set_row(reviser: Reviser, key: int, row: Row, version: int) -> Shot:
    shot = reviser.shots[key]
    reviser.shots[key] = replace(shot, row=row, versions={**shot.versions, row.content: version})
    return reviser.shots[key]


def _add_takes(reviser: Reviser, key: int, takes: list[Planned], finals: Fields) -> None:
    first, *_ = [reviser.add_take(key, take, finals, is_of_row=True) for take in takes]
    reviser.pick(key, first)


def _picked_seed_first(takes: list[Planned], picked: VideoPlan | None) -> list[Planned]:
    """A row that gives its seed has the same seeds again. The pick among them holds, unless that seed is the edit."""
    if picked is None or comparable_in_chain(takes[0].plan) | {"seed": 0} == comparable_in_chain(picked) | {"seed": 0}:
        return takes
    return sorted(takes, key=lambda take: take.plan.seeds[0][1] != picked.seeds[0][1])
