"""The one range of dates that forms, the API, imports and stored records accept."""

from datetime import date

from casebayes.tables.dates import EARLIEST, LATEST


def date_range_problem(day: date | None) -> str | None:
    """What is wrong with a date outside the range that the engine reads, such as one in the year 0026."""
    if day is None or EARLIEST <= day <= LATEST:
        return None
    return f"{day} is not a date from {EARLIEST.year} to {LATEST.year}"
