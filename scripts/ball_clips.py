"""Training data for the `demo` model: clips of a bouncing ball, and prompts that describe them."""

import math
import random
from dataclasses import dataclass

import torch

SIZE = 64
RADIUS = 7.0
PIXELS_PER_FRAME = 2.2
BALLS = {
    "red": (0.95, 0.12, 0.12),
    "green": (0.12, 0.85, 0.20),
    "blue": (0.15, 0.35, 1.00),
    "yellow": (1.00, 0.85, 0.05),
}
BACKGROUNDS = {"black": (0.04, 0.04, 0.06), "white": (0.94, 0.94, 0.94)}
UNKNOWN = "<unk>"
WORDS = [*BALLS, *BACKGROUNDS, "a", "the", "ball", "on", "background", "bouncing", "bounces"]


@dataclass(frozen=True)
class Look:
    ball: str
    background: str

    @classmethod
    def draw(cls, rng: random.Random) -> "Look":
        return cls(rng.choice(list(BALLS)), rng.choice(list(BACKGROUNDS)))


@dataclass(frozen=True)
class Clip:
    """The first `given` frames are the carry, and look like `before`; the rest look like `after`."""

    given: int
    before: Look
    after: Look
    start: tuple[float, float]
    angle: float

    @classmethod
    def draw(cls, rng: random.Random, given_weights: tuple[int, int, int] = (3, 1, 6)) -> "Clip":
        given = rng.choices((0, 1, 5), weights=given_weights)[0]
        after = Look.draw(rng)
        before = Look.draw(rng) if given and rng.random() < 0.35 else after
        # A clip without a carry starts with the ball near the middle. Starting from pure noise, a model this small
        # fails to draw a ball that could be anywhere.
        reach = SIZE / 2 - RADIUS if given else 4.0
        x, y = (SIZE / 2 + rng.uniform(-reach, reach) for _ in range(2))
        angle = math.radians(rng.uniform(20, 70) + 90 * rng.randrange(4))
        return cls(given, before, after, (x, y), angle)

    def paint(self, frames: int) -> torch.Tensor:
        """Returns (3, frames, SIZE, SIZE) in [-1, 1]."""
        travelled = torch.arange(frames) * PIXELS_PER_FRAME
        x = _bounce(self.start[0] + travelled * math.cos(self.angle))
        y = _bounce(self.start[1] + travelled * math.sin(self.angle))
        pixels = torch.arange(SIZE) + 0.5
        distance = torch.hypot(pixels[None, None, :] - x[:, None, None], pixels[None, :, None] - y[:, None, None])
        cover = ((RADIUS - distance) / 1.5 + 0.5).clamp(0, 1)
        looks = [self.before if frame < self.given else self.after for frame in range(frames)]
        ball = torch.tensor([BALLS[look.ball] for look in looks]).T[:, :, None, None]
        background = torch.tensor([BACKGROUNDS[look.background] for look in looks]).T[:, :, None, None]
        return (background + cover * (ball - background)) * 2 - 1

    def describe(self, rng: random.Random) -> str:
        """Returns a prompt for this clip, in varied words.

        It may leave out a colour that does not change, so that the model learns to keep what a prompt does not mention.
        """
        ball = ["a", self.after.ball, "ball"]
        background = ["on", "a", self.after.background, "background"]
        if rng.random() < 0.5:
            return " ".join(ball + background)
        if self.before.ball == self.after.ball and rng.random() < 0.2:
            ball.remove(self.after.ball)
        if self.before.background == self.after.background and rng.random() < 0.3:
            background = []
        words = ball + background if rng.random() < 0.8 else background + ball
        words = [word for word in words if word in BALLS or word in BACKGROUNDS or rng.random() < 0.7]
        for _ in range(rng.randint(1, 5)):
            filler = rng.choice([UNKNOWN, UNKNOWN, UNKNOWN, "the", "bouncing", "bounces"])
            words.insert(rng.randint(0, len(words)), filler)
        return " ".join(words)


def _bounce(position: torch.Tensor) -> torch.Tensor:
    span = SIZE - 2 * RADIUS
    return RADIUS + span - ((position - RADIUS) % (2 * span) - span).abs()
