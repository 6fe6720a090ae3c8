"""Joins encoded segments into one MP4, one segment in memory at a time."""

import io
from collections.abc import Callable, Iterable
from fractions import Fraction
from pathlib import Path

import av
from av.container import OutputContainer

from jobs.media.sound import SoundTrack


def join_segments(
    segments: Iterable[bytes], fps: int, target: Path, add_sound: Callable[[OutputContainer], SoundTrack] | None = None
) -> None:
    """Needs a real file: faststart moves the index to the front once all frames are written."""
    with av.open(str(target), "w", format="mp4", options={"movflags": "+faststart"}) as output:
        stream = sound = None
        frame = 0
        for segment in segments:
            with av.open(io.BytesIO(segment), "r", format="mp4") as source:
                video = source.streams.video[0]
                if stream is None:
                    stream = output.add_stream_from_template(video)
                    stream.time_base = Fraction(1, fps)
                    sound = add_sound(output) if add_sound else None
                for packet in source.demux(video):
                    if not packet.size:  # The demuxer's end marker.
                        continue
                    # Without B-frames, packets are frames in order.
                    packet.stream, packet.time_base = stream, Fraction(1, fps)
                    packet.pts = packet.dts = frame
                    packet.duration = 1
                    output.mux(packet)
                    frame += 1
            if sound:
                sound.write_until(frame / fps)
        if sound:
            sound.finish()
