"""Clips whose frames carry their numbers, and whose sound clicks, to show where each lands in a film."""

import io
from contextlib import suppress

import av
import numpy as np

from jobs.catalog.traits import SOUND_RATE

BITS = 16


def numbered(first, count, size=(64, 64)):
    """Each frame shows its number as a grid of four by four black or white cells."""
    bits = (np.arange(first, first + count)[:, None] >> np.arange(BITS)) & 1
    cells = (bits.reshape(-1, 4, 4) * 255).astype(np.uint8)
    return cells.repeat(size[1] // 4, axis=1).repeat(size[0] // 4, axis=2)[..., None].repeat(3, axis=3)


def levels_of(frames):
    """Returns the brightness of each frame's cells, from 0 to 1."""
    height, width = frames.shape[1:3]
    return frames[:, height // 8 :: height // 4, width // 8 :: width // 4, 1].reshape(-1, BITS) / 255


def numbers_of(frames):
    return ((levels_of(frames) > 0.5) << np.arange(BITS)).sum(axis=1).tolist()


def click_track(seconds, times):
    samples = np.zeros(round(seconds * SOUND_RATE), np.float32)
    burst = 0.6 * np.sin(2 * np.pi * 2000 * np.arange(240) / SOUND_RATE)
    for time in times:
        samples[(at := round(time * SOUND_RATE)) : at + len(burst)] = burst
    return samples


def clicks_in(samples):
    loud = np.flatnonzero(np.abs(samples) > 0.2)
    return loud[np.diff(loud, prepend=-SOUND_RATE) > SOUND_RATE // 50] / SOUND_RATE


def packets_of(video):
    with av.open(io.BytesIO(video)) as container:
        return [bytes(packet) for packet in container.demux(video=0) if packet.size]


def timed_packets(video):
    with av.open(io.BytesIO(video)) as container:
        return [(packet.stream.index, packet.pts, packet.duration, bytes(packet)) for packet in container.demux()]


def facts_of(video):
    with av.open(io.BytesIO(video)) as container:
        stream, sounds = container.streams.video[0], container.streams.audio
        codecs = {"codec": stream.codec_context.name, "sound": sounds[0].codec_context.name if sounds else None}
        return {**container.metadata, **codecs, "container": container.format.name, "fps": stream.average_rate}


def subtitles_in(video):
    """Returns the start, the end and the text of each sample of the track."""
    with av.open(io.BytesIO(video)) as container:
        timed = [
            (p.pts * p.time_base, p.duration * p.time_base, bytes(p))
            for p in container.demux(subtitles=0)
            if p.size > 2
        ]
    return [(float(start), float(start + length), data[2:].decode()) for start, length, data in timed]


def loudness_of(video):
    """Returns the LUFS and the true peak in decibels."""
    with av.open(io.BytesIO(video)) as container:
        graph, readings = av.filter.Graph(), []
        meter = graph.add("ebur128", "metadata=1:peak=true")
        graph.link_nodes(
            graph.add_abuffer(template=container.streams.audio[0]), meter, graph.add("abuffersink")
        ).configure()
        for frame in [*container.decode(audio=0), None]:
            graph.push(frame)
        with suppress(EOFError):
            while True:
                readings += filter(None, [graph.pull().metadata])
    return float(readings[-1]["lavfi.r128.I"]), 20 * np.log10(float(readings[-1]["lavfi.r128.true_peak"]))
