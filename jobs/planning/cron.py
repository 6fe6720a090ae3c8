"""When a schedule is due. Times are Unix seconds.

As in Debian's cron: a fixed time that a change of the clocks skips is due right after the change, and one that occurs
twice is due the first time.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

from croniter import croniter
from cronsim import CronSim, CronSimError

from jobs.errors import InvalidRequest
from jobs.planning.request import note_on_digits

_WHOLE_RANGES = ("0-59", "0-23", "1-31", "1-12", "0-6")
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
    """Has croniter spell out what cronsim does not take: a name such as @yearly, and a range that wraps, as 22-2 does.

    The times always come from cronsim, because croniter treats a change of the clocks differently.
    """
    if expression.strip().startswith("@"):
        return " ".join(map(_as_list, croniter.expand(expression.strip())[0]))
    fields = expression.split()
    for place, field in enumerate(fields[:5]):
        alone = " ".join(field if other == place else "*" for other in range(5))
        try:
            CronSim(alone, datetime.min)
        except CronSimError:
            if re.fullmatch(r"[\w,/]+(-[\w,/]+)+", field, re.ASCII) and croniter.is_valid(alone):
                # As a star, the day of the week would no longer add its days to those of the month.
                fields[place] = _as_list(croniter.expand(alone)[0][place]).replace("*", _WHOLE_RANGES[place])
    return " ".join(fields)


def _as_list(values: Iterable[object]) -> str:
    return ",".join(map(str, values))
