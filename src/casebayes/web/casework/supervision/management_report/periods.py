"""A report's dates, and the steps into which its trends cut them."""

from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl
from django.utils import timezone

from casebayes.errors import Fault, InputError

MOST_YEARS = 30
_DAY = timedelta(days=1)
# The longest period, in days, that each step serves.
_STEPS = ((14, "day", "1d"), (98, "week", "1w"), (731, "month", "1mo"), (1827, "quarter", "1q"))


@dataclass(frozen=True)
class Period:
    """Both days are included."""

    since: date
    until: date

    @classmethod
    def asked_for(cls, since: date | None, until: date | None) -> "Period":
        """By default it ends today, and takes in twelve calendar months."""
        today = timezone.localdate()
        until = until or today
        since = since or date(until.year - (until.month < 12), until.month % 12 + 1, 1)
        if until > today:
            fault = Fault("until", f"{until} is in the future")
        elif since > until:
            fault = Fault("since", f"{since} is after the last day, {until}")
        elif (until - since).days > MOST_YEARS * 366:
            fault = Fault("since", f"a report covers {MOST_YEARS} years at most")
        else:
            return cls(since, until)
        raise InputError("No report was made:", [fault])

    @property
    def eve(self) -> date:
        return self.since - _DAY

    @property
    def days(self) -> int:
        return (self.until - self.eve).days

    def before(self) -> "Period":
        """As many days again, or whole months if this is, ending on the eve of this one."""
        if self.since.day == (following := self.until + _DAY).day == 1:
            first, last = (12 * day.year + day.month - 1 for day in (self.since, following))
            year, month = divmod(2 * first - last, 12)
            return Period(date(year, month + 1, 1), self.eve)
        return Period(self.since - self.days * _DAY, self.eve)

    def steps(self) -> tuple[str, list["Period"]]:
        """The step's name, and the calendar's weeks or months, say. The first and last may be cut short."""
        name, every = next((step[1:] for step in _STEPS if self.days <= step[0]), ("year", "1y"))
        days = pl.date_range(self.since, self.until, eager=True)
        starts = days.filter(days.dt.truncate(every).is_first_distinct()).to_list()
        ends = [*(start - _DAY for start in starts[1:]), self.until]
        return name, list(map(Period, starts, ends))
