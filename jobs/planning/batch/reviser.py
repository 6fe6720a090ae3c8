"""The steps that all changes are made of. A `Reviser` applies them to a copy of the board, and gives the revision."""

import itertools
import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

from jobs.planning.batch.board import Board, StoredTake
from jobs.planning.batch.request import Fields
from jobs.planning.batch.revision import (
    SHOTS_LISTED,
    ChangedShot,
    Effect,
    NewFilm,
    NewTake,
    Revision,
    RevisionKind,
    Summary,
)
from jobs.planning.batch.rows import Planned
from jobs.planning.batch.shots import Quality, Take, judge_drafts, positions_of, shot_id, shot_label
from jobs.planning.kind import Origin
from jobs.planning.needs import is_still, rendered_again, sources_of, waiting_again
from jobs.planning.video.plan import new_job_id

NAMED_AT_MOST = 10


class Reviser:
    def __init__(self, board: Board) -> None:
        self.board = board
        self.shots = dict(board.shots)
        self.positions = dict(board.positions)
        self.settings = board.settings
        # These are the new films, by their versions.
        self.films: dict[str, NewFilm] = {}
        self.stills_only = False
        self.deleted: str | None = None
        self.cancelled: dict[str, None] = {}
        self.warnings: dict[str, None] = {}
        # These shots will have another video than they have now, so those that continue them must follow.
        self.will_differ: set[int] = set()
        self._takes: dict[str, NewTake] = {}

    @property
    def in_film(self) -> list[int]:
        """The keys of the sheet's shots, without its stills."""
        return [key for key in self.positions if not is_still(key)]

    def read(self, take_id: str) -> StoredTake:
        if new := self._takes.get(take_id):
            return StoredTake(new.planned, new.segments_done)
        return self.board.read_take(take_id)

    def reorder(self, keys: Iterable[int]) -> None:
        """The shots that are left out are set aside."""
        before, self.positions = self.positions, positions_of(keys)
        for key in before.keys() - self.positions.keys():
            self.interrupt(key, self.shots[key].unfinished)

    def add_take(self, key: int, planned: Planned, finals: Fields, *, is_of_row: bool, segments_done: int = 0) -> str:
        shot, take_id = self.shots[key], new_job_id()
        if (before := self.board.shots.get(key)) and before.row.labels != shot.row.labels:
            # The take may be made from a stored one, which this revision has yet to relabel.
            name, metadata = shot.row.relabelled(before.row, planned.name, json.loads(planned.metadata))
            planned = replace(planned, name=name, metadata=metadata)
        take = Take(Quality.of(planned.plan, finals), shot.version, is_of_row, shot.row.max_gpu_seconds)
        self.shots[key] = shot.with_take(take_id, take, "queued")
        self._takes[take_id] = NewTake(take_id, key, planned, segments_done)
        return take_id

    def annotate(self, key: int, take_id: str, take: Take) -> None:
        self.shots[key] = self.shots[key].with_take(take_id, take)

    def pick(self, key: int, take_id: str, version: int | None = None) -> None:
        self.shots[key] = self.shots[key].with_pick(take_id, version)
        self.note_filler(key)

    def note_filler(self, key: int) -> None:
        if key not in self.board.shots or self.shots[key].filler != self.board.shots[key].filler:
            self.will_differ.add(key)

    def renew(self, key: int, old_id: str, planned: Planned, finals: Fields, segments_done: int = 0) -> str:
        """Lets a new take that is made from an old one fill the shot. It is for the row that the old one was for."""
        shot = self.shots[key]
        version = shot.version if old_id in shot.picks_for_row else shot.takes[old_id].version
        take_id = self.add_take(key, planned, finals, is_of_row=False, segments_done=segments_done)
        self.annotate(key, take_id, replace(self.shots[key].takes[take_id], version=version))
        self.pick(key, take_id, version)
        return take_id

    def interrupt(self, key: int, take_ids: Iterable[str]) -> None:
        for take_id in take_ids:
            shot = self.shots[key]
            self.shots[key] = shot.with_take(take_id, replace(shot.takes[take_id], was_interrupted=True), "cancelled")
            self.cancelled[take_id] = None

    def retry(self, key: int, lost_id: str, max_gpu_seconds: float | None = None) -> None:
        """Goes on with a lost take from its last segment, unless an earlier retry of it has done so."""
        shot = self.shots[key]
        take_id = shot.last_retry_of(lost_id)
        if not shot.is_alive(take_id):
            old = self.read(take_id)
            plan, kept = old.planned.plan, old.segments_done
            # A take that has rendered nothing is not tied to the video that it was to go on from.
            if not kept or (sources_of(plan).keys() & self.will_differ and not self._is_current(key, take_id)):
                if (anew := rendered_again(plan, shot.row.needs)) is None:
                    return
                plan, kept = anew, 0
            changes = {"origin": Origin(job_id=take_id, segment=kept), "max_gpu_seconds": self.limit_for(key, take_id)}
            plan = plan.model_copy(update=changes | ({"max_gpu_seconds": max_gpu_seconds} if max_gpu_seconds else {}))
            take_id = self.add_retry(key, take_id, replace(old.planned, plan=plan), kept)
        if lost_id == shot.wanted:
            self.pick(key, take_id, shot.version if lost_id in shot.picks_for_row else shot.takes[lost_id].version)

    def add_retry(self, key: int, old_id: str, planned: Planned, segments_done: int) -> str:
        old = self.shots[key].takes[old_id]
        new_id = self.add_take(key, planned, old.quality.finals, is_of_row=old.is_of_row, segments_done=segments_done)
        self.annotate(key, new_id, replace(self.shots[key].takes[new_id], version=old.version))
        self.annotate(key, old_id, replace(old, retried_as=new_id))
        return new_id

    def limit_for(self, key: int, take_id: str) -> float | None:
        """A new take has the old one's `max_gpu_seconds`, unless the row has been given another since."""
        shot = self.shots[key]
        if shot.takes[take_id].row_limit != shot.row.max_gpu_seconds:
            return shot.row.max_gpu_seconds
        return self.read(take_id).planned.plan.max_gpu_seconds

    def resume_interrupted(self, key: int) -> None:
        shot = self.shots[key]
        for take_id in shot.to_retry:
            last = shot.last_retry_of(take_id)
            if shot.is_alive(last) or shot.takes[last].was_interrupted:
                self.retry(key, take_id)

    def follow(self, key: int) -> None:
        """Brings a shot up to date if one of its stills, or the shot that it continues, will have another take."""
        shot = self.shots[key]
        if not shot.row.needs & self.will_differ or (basis := shot.basis) is None or basis in self._takes:
            return
        old = self.read(basis).planned
        if sources_of(old.plan).keys() != shot.row.needs:
            return  # The picked take is from before the row needed those.
        picks = [take_id for take_id in shot.picks_for_row if shot.is_alive(take_id)]
        if current := next((take_id for take_id in picks if self._is_current(key, take_id)), None):
            self.interrupt(key, [take_id for take_id in picks[: picks.index(current)] if take_id in shot.unfinished])
            self.pick(key, current)
        elif shot.is_alive(basis) and old.plan.is_waiting:
            self.will_differ.add(key)
        else:
            plan = waiting_again(old.plan).model_copy(
                update={"origin": None, "max_gpu_seconds": self.limit_for(key, basis)}
            )
            self.renew(key, basis, replace(old, plan=plan), shot.takes[basis].quality.finals)

    def _is_current(self, key: int, take_id: str) -> bool:
        """Tells whether the take was made from what it needs as that was when it last had its present row."""
        sources = sources_of(self.read(take_id).planned.plan)
        needed = [self.shots[each] for each in self.shots[key].row.needs if each in self.shots]
        return bool(needed) and all(
            earlier.statuses.get(earlier.filler or "") == "completed"
            and sources.get(earlier.key) in earlier.picks_for_row
            for earlier in needed
        )

    def drafts(self) -> tuple[Fields | None, list[int]]:
        """Returns the settings of the batch's finals, and the keys of the shots that fall short of them."""
        filled = ((key, self.shots[key]) for key in self.in_film)
        qualities = {key: shot.takes[shot.filler].quality.as_text() for key, shot in filled if shot.filler}
        finals, lesser = judge_drafts(Counter(qualities.values()))
        return finals, [key for key, quality in qualities.items() if quality in lesser]

    def warn(self, *warnings: str) -> None:
        self.warnings |= dict.fromkeys(warnings)

    def label(self, key: int) -> str:
        return shot_label(key if is_still(key) else self.positions.get(key), self.shots[key].row.name)

    def labels(self, keys: list[int]) -> str:
        more = len(keys) - NAMED_AT_MOST
        return ", ".join(map(self.label, keys[:NAMED_AT_MOST])) + (f", and {more} more" if more > 0 else "")

    def finish(self, kind: RevisionKind, *, to: int | None = None) -> Revision:
        before, after, takes_of = self.board.positions, self.positions, defaultdict(list)
        for take in self._takes.values():
            takes_of[take.shot].append(take)
        effects = {
            key: own for key in {**after, **before, **self.shots} if (own := self._effects(key, key in takes_of))
        }
        counts, still_counts = (
            Counter(effect for key, own in effects.items() if is_still(key) == stills for effect in own)
            for stills in (False, True)
        )
        effects = dict(sorted(effects.items(), key=lambda item: is_still(item[0])))
        listed = [self._as_changed(key, own) for key, own in itertools.islice(effects.items(), SHOTS_LISTED)]
        reordered = [key for key in before if key in after] != [key for key in after if key in before]
        cut_changed = self.settings.cut.digest != self.board.settings.cut.digest
        # The stills come first. Then every shot's first take renders before any second one, so that the whole film can
        # be seen early.
        turns = sorted(
            (not is_still(key), turn, abs(after[key]), take.id)
            for key, own in takes_of.items()
            for turn, take in enumerate(own)
        )
        told = {"counts": counts, "still_counts": still_counts, "reordered": reordered, "cut_changed": cut_changed}
        return Revision(
            self.board.batch_id,
            self.board.revision,
            Summary(kind=kind, to=to, shots=listed, **told),
            shots=[shot for key, shot in self.shots.items() if shot != self.board.shots.get(key)],
            order=list(after) if list(after) != list(before) else None,
            settings=self.settings if self.settings != self.board.settings else None,
            deleted=self.deleted,
            takes=[self._takes[take_id] for *_, take_id in turns],
            films=list(self.films.values()),
            cancelled=list(self.cancelled),
            stills_only=self.stills_only,
            positions=after,
            losses=[self._as_changed(key, own) for key, own in effects.items() if self._loses(key, own)],
            warnings=list(self.warnings),
        )

    def _as_changed(self, key: int, effects: list[Effect]) -> ChangedShot:
        position, name = self.positions.get(key) or self.board.positions.get(key), self.shots[key].row.name
        place = {"is_still": True, "position": None} if is_still(key) else {"position": position}
        return ChangedShot(shot_id=shot_id(self.board.batch_id, key), name=name, effects=effects, **place)

    def _effects(self, key: int, has_new_takes: bool) -> list[Effect]:
        old, new = self.board.shots.get(key), self.shots[key]
        if old is None:
            return ["added"]
        was_in, is_in = key in self.board.positions, key in self.positions
        if new is old and was_in == is_in and self.deleted not in old.statuses:
            return []
        effects: dict[Effect, bool] = {
            "set_aside": was_in and not is_in,
            "returned": is_in and not was_in,
            "relabelled": old.row.labels != new.row.labels,
            "renewed": has_new_takes,
            "picked": is_in and new.wanted != old.wanted and new.wanted not in self._takes,
            "cancelled": any(take_id in self.cancelled for take_id in old.statuses),
            "deleted": self.deleted in old.statuses,
        }
        return [effect for effect, holds in effects.items() if holds]

    def _loses(self, key: int, effects: list[Effect]) -> bool:
        return "cancelled" in effects or ("set_aside" in effects and "completed" in self.shots[key].statuses.values())
