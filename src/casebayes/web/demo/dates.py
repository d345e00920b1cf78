"""The demo's past is told in days before today, so that it is always fresh."""

from calendar import FRIDAY
from datetime import date, datetime, time, timedelta

from django.utils import timezone


def days_ago(days: int) -> date:
    return timezone.localdate() - timedelta(days=days)


def age_of(day: date) -> int:
    return (timezone.localdate() - day).days


def days_until_friday() -> int:
    """From 1 to 7."""
    return (FRIDAY - timezone.localdate().weekday() - 1) % 7 + 1


def morning_of(day: date) -> datetime:
    return min(timezone.make_aware(datetime.combine(day, time(9))), timezone.now())
