"""Training data for the `demo` model: clips of a bouncing ball, and prompts that describe them."""

import math
import random
from dataclasses import dataclass, replace

import torch

SIZE = 64
RADIUS = 7.0
PIXELS_PER_FRAME = 2.2
# At this speed the ball crosses the picture from corner to corner in one segment.
MOST_PIXELS_PER_FRAME = 6.0
# This spreads the directions around the whole circle, and lets no small change of a cue make the ball go another way.
RADIANS_PER_CUE = 1.6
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


Point = tuple[float, float]


@dataclass(frozen=True)
class Turn:
    """After the given frames, the ball goes on at this velocity."""

    velocity: Point
    # The model is shown this frame as a keyframe.
    keyframe: int | None = None


@dataclass(frozen=True)
class Clip:
    """The first `given` frames are the carry, and look like `before`; the rest look like `after`."""

    given: int
    before: Look
    after: Look
    start: Point
    angle: float
    speed: float = PIXELS_PER_FRAME
    turn: Turn | None = None
    # These standard normal numbers decide what the model is not shown. Training puts them into the clip's noise.
    cues: tuple[float, ...] = ()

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

    @classmethod
    def draw_steered(cls, rng: random.Random, frames: int) -> "Clip":
        """Draws a clip that goes to a keyframe, or comes from one, or both, or neither."""
        clip = cls.draw(rng, given_weights=(2, 2, 7))
        if clip.given > 1 and rng.random() < 0.4:
            # The segment before went to a keyframe, so the ball arrives at any speed and from any side.
            speed = rng.triangular(0, MOST_PIXELS_PER_FRAME, PIXELS_PER_FRAME)
            clip = replace(clip, angle=rng.uniform(0, math.tau), speed=speed)._back_to_usual()
        return clip._to_keyframe(rng, frames) if rng.random() < 0.55 else clip

    @classmethod
    def draw_cued(cls, rng: random.Random, frames: int) -> "Clip":
        """Draws a clip in which nothing is left open: where no carry shows the ball's way, its cues decide it."""
        if rng.random() < 0.45:
            while (clip := cls.draw_steered(rng, frames)).given <= 1:
                pass
            return clip
        clip, (turn, *place) = cls.draw(rng, given_weights=(4, 5, 0)), (cues := tuple(rng.gauss() for _ in range(3)))
        x, y = clip.start if clip.given else (SIZE / 2 + 4 * math.tanh(cue) for cue in place)
        clip = replace(clip, start=(x, y), angle=math.pi / 4 + RADIANS_PER_CUE * turn, cues=cues)
        return clip._to_keyframe(rng, frames) if rng.random() < 0.3 else clip

    @property
    def keyframe(self) -> int | None:
        return self.turn.keyframe if self.turn else None

    def _back_to_usual(self) -> "Clip":
        x, y = (self.centres(self.given).diff(dim=0)[-1]).tolist()
        angle = math.radians(min(70, max(20, math.degrees(math.atan2(abs(y), abs(x))))))
        velocity = (
            math.copysign(PIXELS_PER_FRAME * math.cos(angle), x),
            math.copysign(PIXELS_PER_FRAME * math.sin(angle), y),
        )
        return replace(self, turn=Turn(velocity))

    def _to_keyframe(self, rng: random.Random, frames: int) -> "Clip":
        """The ball goes there in a straight line at an even speed, which is the slowest way."""
        leaves = max(0, self.given - 1)
        keyframe = frames - 1 if rng.random() < 0.7 else rng.randrange(leaves + 1, frames)
        x, y = self.centres(leaves + 1)[-1].tolist()
        while True:
            to_x, to_y = (rng.uniform(RADIUS, SIZE - RADIUS) for _ in range(2))
            velocity = ((to_x - x) / (keyframe - leaves), (to_y - y) / (keyframe - leaves))
            if math.hypot(*velocity) <= MOST_PIXELS_PER_FRAME:
                return replace(self, turn=Turn(velocity, keyframe))

    def centres(self, frames: int) -> torch.Tensor:
        """Returns (frame, x and y)."""
        numbers = torch.arange(frames)[:, None]
        velocity = self.speed * torch.tensor([math.cos(self.angle), math.sin(self.angle)])
        if self.turn is None:
            return _bounce(torch.tensor(self.start) + numbers * velocity)
        before = numbers.clamp(max=max(0, self.given - 1))
        carried = _bounce(torch.tensor(self.start) + before * velocity)
        return _bounce(carried + (numbers - before) * torch.tensor(self.turn.velocity))

    def paint(self, frames: int) -> torch.Tensor:
        """Returns (3, frames, SIZE, SIZE) in [-1, 1]."""
        x, y = self.centres(frames).T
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
        if self.keyframe is not None and rng.random() < 0.25:
            # A keyframe counts for more than a prompt that disagrees with it.
            return replace(self, after=Look.draw(rng), turn=None).describe(rng)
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
