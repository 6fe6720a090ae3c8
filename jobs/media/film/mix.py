"""Mixes the voices and the music with the clips' own sound."""

from collections import deque
from collections.abc import Callable

import av
import numpy as np

from jobs.catalog.traits import SOUND_RATE
from jobs.media.film.inputs import FilmInputs
from jobs.media.filters import ready_frames
from jobs.media.sound import Samples, silence, sound_frame
from jobs.planning.film.plan import FilmPlan, Voice

FADE_OUT_SECONDS = 2
# The threshold is so low that any voice closes the compressor, and `mix` then leaves a quarter of the music. So a
# quiet voice lowers it by as much as a loud one does, which is nearly 12 dB.
_DUCKING = "threshold=0.004:ratio=20:attack=20:release=600:mix=0.75"


class Mixer:
    def __init__(self, plan: FilmPlan, inputs: FilmInputs, show_life: Callable[[], None]) -> None:
        self._plan = plan
        self._inputs = inputs
        self._show_life = show_life
        self._coming = deque(sorted(plan.voices, key=lambda voice: voice.start))
        self._playing: list[Voice] = []
        self._position = 0
        graph = self._graph = av.filter.Graph()
        self._sources = own, voices, music = [
            graph.add("abuffer", f"sample_fmt=fltp:channel_layout=stereo:sample_rate={SOUND_RATE}") for _ in range(3)
        ]
        fade = min(FADE_OUT_SECONDS, plan.seconds / 4)
        split, lowered = graph.add("asplit"), graph.add("sidechaincompress", _DUCKING)
        total = graph.add("amix", "inputs=3:normalize=0")
        faded = graph.add("afade", f"type=out:start_time={plan.seconds - fade:.6f}:duration={fade:.6f}")
        graph.link_nodes(music, lowered, graph.add("volume", f"{plan.soundtrack_gain_db:f}dB"), faded)
        graph.link_nodes(voices, split)
        split.link_to(lowered, output_idx=1, input_idx=1)
        for place, source in enumerate((own, split, faded)):
            source.link_to(total, input_idx=place)
        graph.link_nodes(total, graph.add("aformat", "fltp"), graph.add("abuffersink")).configure()

    def mix(self, own: Samples, position: int) -> Samples:
        """Takes the clips' sound from the film's sample `position` on. No call may go back."""
        if not (own.size and (self._plan.soundtrack or self._plan.voices)):
            return own
        # The compressor remembers what it has heard, so a film that resumes lets it hear all that came before.
        while self._position < position:
            self._next(silence(min(SOUND_RATE, position - self._position)))
            self._show_life()
        return self._next(own)

    def _next(self, own: Samples) -> Samples:
        plan, count = self._plan, own.shape[1]
        music = self._inputs.sound(plan.part_of("soundtrack")).read(count) if plan.soundtrack else silence(count)
        for source, samples in zip(self._sources, (own, self._voices(count), music), strict=True):
            source.push(sound_frame(samples, self._position))
        self._position += count
        return np.concatenate([frame.to_ndarray() for frame in ready_frames(self._graph)], axis=1)

    def _voices(self, count: int) -> Samples:
        """Each voice is placed by its own time in the film, so no rounding adds up."""
        heard, end = silence(count), (self._position + count) / SOUND_RATE
        due, self._playing = self._playing, []
        while self._coming and self._coming[0].start < end:
            due.append(self._coming.popleft())
        for voice in due:
            heard += self._inputs.sound(voice.part).read_at(self._position - round(voice.start * SOUND_RATE), count)
            # The length that a file states can be a little short of what its decoder gives.
            if voice.end + 0.1 > end:
                self._playing.append(voice)
            else:
                self._inputs.let_go(voice.part)
        return heard
