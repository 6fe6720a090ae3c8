"""Reads what a video shows."""

import io

import av
import numpy as np

BALLS = {"red": (242, 31, 31), "green": (31, 217, 51), "blue": (38, 89, 255), "yellow": (255, 217, 13)}


def decode(video):
    with av.open(io.BytesIO(video)) as container:
        return np.stack([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])


def read_ball(frame):
    """(colour, background, centre), with no colour and no centre unless the frame shows one whole ball."""
    pixels = frame.astype(float)
    background = "white" if np.median(pixels) > 128 else "black"
    coloured = np.ptp(pixels, axis=2) > 110
    places = np.argwhere(coloured)
    if not 80 <= len(places) <= 230 or places.std(axis=0).max() > 5:
        return None, background, None
    distances = {name: np.linalg.norm(pixels[coloured].mean(axis=0) - rgb) for name, rgb in BALLS.items()}
    colour = min(distances, key=distances.get)
    return colour if distances[colour] < 70 else None, background, places.mean(axis=0)


def centres(frames):
    """Returns the ball's (x, y) in each frame. Each must show one whole ball, of any colour."""
    found = []
    for frame in frames:
        places = np.argwhere(np.abs(frame - np.median(frame)).max(axis=2) > 110)
        assert 80 <= len(places) <= 230
        assert places.std(axis=0).max() <= 5
        found.append(places.mean(axis=0)[::-1] + 0.5)
    return np.array(found)
