"""Frame rates, which are exact fractions."""

import re
from fractions import Fraction

MAX_FPS = 120
_NTSC = [Fraction(1000 * whole, 1001) for whole in (24, 30, 48, 60, 120)]


def exact_rate(fps: float | Fraction) -> Fraction:
    """Takes a rate that was typed or measured. 23.98 and 29.97 are short for NTSC's rates."""
    return next((rate for rate in _NTSC if abs(float(fps - rate)) < 0.007), Fraction(fps).limit_denominator(1001))


def common_rate(fps: float) -> Fraction:
    """Returns the nearest rate that is whole or one of NTSC's, or 0 for a still."""
    return rate if (rate := exact_rate(fps)) in _NTSC else Fraction(min(round(fps), MAX_FPS))


def as_field(rate: Fraction) -> int | str:
    return rate.numerator if rate.denominator == 1 else str(rate)


def as_number(rate: int | Fraction) -> int | float:
    return rate.numerator if rate.denominator == 1 else round(float(rate), 3)


def parse_rate(given: object) -> int | str:
    # The pattern keeps out an exponent, with which a short text could stand for a huge number.
    if not re.fullmatch(r"[0-9]{1,9}([.,][0-9]{1,20}|/[1-9][0-9]{0,8})?", text := str(given).strip()):
        raise ValueError("not a rate")
    if not 1 <= (rate := exact_rate(Fraction(text.replace(",", ".")))) <= MAX_FPS:
        raise ValueError("out of range")
    return as_field(rate)
