"""When a schedule is due. Times are Unix seconds.

As in Debian's cron: a fixed time that a change of the clocks skips is due right after the change, and one that occurs
twice is due the first time.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache, lru_cache, partial
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from cronsim.cronsim import Field

from jobs.errors import InvalidRequest
from jobs.planning.request import note_on_digits

_NAMED = {
    "@hourly": "0 * * * *",
    **dict.fromkeys(("@daily", "@midnight"), "0 0 * * *"),
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    **dict.fromkeys(("@yearly", "@annually"), "0 0 1 1 *"),
}
_VALUES = (range(60), range(24), range(1, 32), range(1, 13), range(7))
_zones = cache(available_timezones)


@dataclass(frozen=True)
class Cron:
    expression: str
    timezone: str

    def check(self, now: float) -> None:
        if self.timezone not in _zones():
            raise InvalidRequest(
                "timezone", "`timezone` must be a name such as Europe/Berlin, America/New_York or UTC."
            )
        if note := note_on_digits(self.expression):
            raise InvalidRequest("cron", f"`cron`:{note}")
        try:
            # cronsim would read a sixth field as seconds, so one star too many would make a daily batch hourly.
            if len(self.expression.split()) > 5:
                raise ValueError("This one has a field too many")
            next(self.after(now))
        except (CronSimError, StopIteration, ValueError) as error:
            form = 'minute, hour, day, month and weekday, such as "0 18 * * 1-5"'
            raise InvalidRequest(
                "cron", f"`cron` must be {form}. {str(error).rstrip('.') or 'This one is never due'}."
            ) from None

    def after(self, moment: float) -> Iterator[float]:
        for due in CronSim(_for_cronsim(self.expression), self.local(moment)):
            # During an hour that the clocks repeat, cronsim can name a time in its first pass, which is already over.
            if due.timestamp() > moment:
                yield (moment := due.timestamp())

    def latest(self, first: float, now: float) -> float:
        """Returns the last due time up to now, given that `first` is a due time.

        There may be millions in between, so it looks back from now in ever larger windows.
        """
        window = 60
        while True:
            latest = first
            for due in self.after(max(first, now - window)):
                if due > now:
                    break
                latest = due
            if latest > first or now - window <= first:
                return latest
            window *= 8

    def in_words(self) -> str:
        return CronSim(_for_cronsim(self.expression), self.local(0)).explain()

    def local(self, moment: float) -> datetime:
        return datetime.fromtimestamp(moment, ZoneInfo(self.timezone))


@lru_cache(maxsize=1024)
def _for_cronsim(expression: str) -> str:
    """Spells out what cronsim does not take: a name such as @yearly, and a range that wraps, as 22-2 does."""
    fields = _NAMED.get(expression.strip().lower(), expression).upper().split()
    return " ".join(
        re.sub(r"(\w+)-(\w+)(?:/(\d+))?", partial(_unwrapped, place), text) for place, text in enumerate(fields)
    )


def _unwrapped(place: int, match: re.Match[str]) -> str:
    # To cronsim, field 0 is the seconds. A range of days may end on L, and one from Sunday to Sunday is the whole week.
    first, last = (Field(place + 1).int("31" if text == "L" else text) for text in match.groups()[:2])
    first, last = (0, 6) if (place, first, last) == (4, 7, 0) else (first, last)
    if first <= last:
        return f"{first}-{last}" + (f"/{match[3]}" if match[3] else "")
    wrapped = [*range(first, _VALUES[place].stop), *range(_VALUES[place].start, last + 1)]
    return ",".join(map(str, sorted(wrapped[:: int(match[3] or 1)])))
