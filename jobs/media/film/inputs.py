"""Keeps on disk only those of a film's inputs that are in use."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from jobs.media.sound import Sound
from jobs.media.videos import open_video
from jobs.planning.film.plan import FilmPlan


class FilmInputs:
    """An input is known by its `part`, which is its place in the plan's `all_inputs`."""

    def __init__(self, plan: FilmPlan, folder: Path, fetch: Callable[[int, Path], None]) -> None:
        self._inputs = plan.all_inputs
        self._folder = folder
        self._fetch = fetch
        self._held: dict[int, ExitStack] = {}
        self._sounds: dict[int, Sound] = {}

    def path(self, part: int) -> Path:
        path = self._folder / f"input-{part}"
        if part not in self._held:
            self._fetch(part, path)
            self._held[part] = ExitStack()
            self._held[part].callback(path.unlink)
        return path

    def sound(self, part: int) -> Sound:
        if part not in self._sounds:
            path = self.path(part)
            file = self._held[part].enter_context(path.open("rb"))
            self._sounds[part] = Sound(self._held[part].enter_context(open_video(file)), self._inputs[part].media.start)
        return self._sounds[part]

    def let_go(self, part: int) -> None:
        self._sounds.pop(part, None)
        self._held.pop(part).close()

    def let_go_of_clips(self, before: int) -> None:
        for part in [part for part in self._held if part < before]:
            self.let_go(part)

    def close(self) -> None:
        for part in list(self._held):
            self.let_go(part)
