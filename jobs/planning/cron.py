"""When a schedule is due. Times are Unix seconds.

As in Debian's cron: a fixed time that a change of the clocks skips is due right after the change, and one that occurs
twice is due the first time.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from jobs.errors import InvalidRequest

_SHORT_FORMS = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}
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
        try:
            # cronsim would read a sixth field as seconds, so one star too many would make a daily batch hourly.
            if len(self.expression.split()) > 5:
                raise ValueError("This one has a field too many")
            next(self.after(now))
        except (CronSimError, StopIteration, ValueError) as error:
            form = 'minute, hour, day, month and weekday, such as "0 18 * * 1-5"'
            raise InvalidRequest("cron", f"`cron` must be {form}. {str(error) or 'This one is never due'}.") from None

    def after(self, moment: float) -> Iterator[float]:
        expression = _SHORT_FORMS.get(self.expression.strip().lower(), self.expression)
        for due in CronSim(expression, self.local(moment)):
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

    def local(self, moment: float) -> datetime:
        return datetime.fromtimestamp(moment, ZoneInfo(self.timezone))
