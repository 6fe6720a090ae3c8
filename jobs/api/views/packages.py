"""What an editor is handed: films with their timelines and subtitles, and every file that a timeline names."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from jobs.api.context import Context
from jobs.api.views.manifests import BatchManifest
from jobs.filenames import Folder, file_stem
from jobs.ledger.batches import takes
from jobs.ledger.batches.queries import find_batch
from jobs.ledger.jobs.records import Job
from jobs.media.film.timeline import timeline_of
from jobs.media.subtitles import as_srt, read_cues, within
from jobs.planning.batch.manifest import displaced_file_name
from jobs.planning.film.clips import NamedInput
from jobs.planning.film.plan import FilmPlan
from jobs.planning.film.request import MAIN
from jobs.storage.store import Store
from jobs.stored import StoredObject

MANIFEST = "manifest.csv"


@dataclass(frozen=True)
class PackedFilm:
    context: Context
    job: Job
    video: StoredObject | None
    stem: str
    # This has a file's name for each of the film's inputs, or "" for one that the timeline does not name.
    names: list[str]

    @property
    def plan(self) -> FilmPlan:
        return self.job.plan_as(FilmPlan)

    @property
    def timeline(self) -> bytes:
        return timeline_of(self.plan, self.job.name or self.job.id, self.names)

    @cached_property
    def sources(self) -> dict[str, tuple[int, StoredObject | None]]:
        """Maps each name to its input's place, and to its object unless that has been deleted."""
        found = zip(self.names, enumerate(objects_of_inputs(self.context, self.plan.named_inputs)), strict=True)
        return {name: source for name, source in found if name}

    def contents(self) -> Iterator[tuple[str, StoredObject | bytes]]:
        yield from [(f"{self.stem}.{self.plan.format}", self.video)] if self.video else []
        yield f"{self.stem}.otio", self.timeline
        if self.plan.has_subtitles:
            yield f"{self.stem}.srt", subtitles_of(self.plan, self.context.services.store)
        yield from ((name, item) for name, (_, item) in self.sources.items() if item)


class Package:
    """It gives each file one name, so that the shots and all versions of a batch fit into one folder."""

    def __init__(self, context: Context, manifest: BatchManifest | None) -> None:
        self._context = context
        self.manifest = manifest
        self._folder = Folder([MANIFEST, *(self.manifest.names_by_key.values() if self.manifest else ())])
        current = [film.id for film in manifest.batch.films] if manifest else []
        found = sorted(context.find_videos(current), key=lambda each: current.index(each[0].id))
        stems = [self._stem_of(job) for job, _ in found]
        self.films = [self._packed(*each, stem) for each, stem in zip(found, stems, strict=True)]

    @classmethod
    def around(cls, context: Context, film: Job) -> PackedFilm:
        package = cls(context, BatchManifest(context.services, context.batch(film.batch_id)) if film.batch_id else None)
        video = next((video for _, video in context.find_videos([film.id])), None)
        own = next((each for each in package.films if each.job.id == film.id), None)
        return own or package._packed(film, video, package._stem_of(film))

    def described(self) -> list[dict[str, Any]]:
        """Lists the finished films, each with the files that its timeline names beside the batch's shots."""
        shots = self.manifest.files if self.manifest else {}
        return [
            {"id": film.job.id, "version": film.plan.version, "file": f"{film.stem}.{film.plan.format}"}
            | {"sha256": film.video.sha256, "has_subtitles": film.plan.has_subtitles}
            | {
                "inputs": [
                    {"part": part, "file": name, "sha256": item and item.sha256}
                    for name, (part, item) in film.sources.items()
                    if name not in shots
                ]
            }
            for film in self.films
            if film.video
        ]

    def _stem_of(self, film: Job) -> str:
        version = film.plan_as(FilmPlan).version
        wanted = "film" if version == MAIN else f"film-{file_stem(version, film.id[-8:])}"
        return self._folder.take_stem(wanted, f"{wanted}-{film.id[-8:]}", ("mp4", "mov", "otio", "srt"))

    def _packed(self, film: Job, video: StoredObject | None, stem: str) -> PackedFilm:
        plan = film.plan_as(FilmPlan)
        of_shots = {} if self.manifest else self._names_in_batches(plan)
        repeats = Counter(name for name, _ in {(clip.name, clip.input.identity) for clip in plan.clips})

        def name_of(part: int, named: NamedInput) -> str:
            need, sha256 = named.input.need, named.input.item.sha256
            if named.input.media.type == "subtitles":
                return ""
            if need is None:
                fallback = f"clip-{part + 1}" if part < len(plan.clips) else f"sound-{sha256[:8]}"
                wanted = file_stem(named.name, fallback) + _mp4_suffix(named.name or "")
            elif self.manifest and (name := self.manifest.names_by_key.get(need.shot or 0)):
                fills = not sha256 or (name in self.manifest.files and self.manifest.files[name].sha256 == sha256)
                return name if fills else displaced_file_name(name, sha256)
            else:
                job_id = need.job_id or f"shot-{part + 1}"
                own = file_stem(named.name, job_id)
                own += f"-{job_id[-8:]}" if own != job_id and repeats[named.name] > 1 else ""
                wanted = of_shots.get(job_id, f"{own}.{'png' if named.input.media.type == 'image' else 'mp4'}")
            return self._folder.take_name(wanted, named.input.identity)

        return PackedFilm(self._context, film, video, stem, [name_of(*each) for each in enumerate(plan.named_inputs)])

    def _names_in_batches(self, plan: FilmPlan) -> dict[str, str]:
        """Returns the names under which their batches save those clips that fill a shot."""
        services = self._context.services
        job_ids = {clip.input.need.job_id for clip in plan.clips if clip.input.need} - {None}
        batches = filter(
            None, (find_batch(services.db, each) for each in takes.batches_filled_by(services.db, job_ids))
        )
        return {
            row["id"]: row["file"] for batch in batches for row in BatchManifest(services, batch).rows if row["file"]
        }


def objects_of_inputs(context: Context, inputs: list[NamedInput]) -> list[StoredObject | None]:
    """A film holds its uploads for good, but a rendered clip is there only as long as its own job."""
    needs = [named.input.need for named in inputs]
    videos = {
        job.id: video for job, video in context.find_videos({need.job_id for need in needs if need and need.job_id})
    }
    return [
        videos.get(need.job_id or "") if need else named.input.item for named, need in zip(inputs, needs, strict=True)
    ]


def subtitles_of(plan: FilmPlan, store: Store) -> bytes:
    cues = read_cues(b"".join(store.read(plan.subtitles.input.item))) if plan.subtitles else plan.cues
    return as_srt(within(cues, plan.seconds))


def _mp4_suffix(name: str) -> str:
    """`file_stem` takes this one suffix off."""
    return name[-4:] if name.lower().endswith(".mp4") else ""
