"""Probabilities, counts and dates as people say them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date
from math import floor, log10

from casebayes.errors import InputError, quote

Interval = tuple[float, float]

CASELOAD_TOTAL = 10_000
_RAREST = 1_000_000
# Each band is (words, from, to). The UK's leave gaps on purpose; the US's meet.
_BANDS = {
    "uk": (
        ("remote chance", 0.0, 0.05),
        ("highly unlikely", 0.10, 0.20),
        ("unlikely", 0.25, 0.35),
        ("realistic possibility", 0.40, 0.50 - 1e-12),
        ("likely", 0.55, 0.75),
        ("highly likely", 0.80, 0.90),
        ("almost certain", 0.95, 1.0),
    ),
    "us": (
        ("almost no chance", 0.0, 0.05),
        ("very unlikely", 0.05, 0.20),
        ("unlikely", 0.20, 0.45),
        ("roughly even chance", 0.45, 0.55),
        ("likely", 0.55, 0.80),
        ("very likely", 0.80, 0.95),
        ("almost certain", 0.95, 1.0),
    ),
}
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


_page_total: ContextVar[int | None] = ContextVar("page_total", default=None)


@contextmanager
def one_total(*risks: float | None) -> Iterator[None]:
    """Within this, every chance is worded out of one total, since readers compare counts and overlook totals.

    It is that of lists, unless even the largest of the page's main ``risks`` would not show in it.
    """
    largest = max(filter(None, risks), default=1)
    token = _page_total.set(
        page_total() or (CASELOAD_TOTAL if largest * CASELOAD_TOTAL >= 1 else _total_for(largest))
    )
    try:
        yield
    finally:
        _page_total.reset(token)


def page_total() -> int | None:
    """The total that ``one_total`` has set, if it has."""
    return _page_total.get()


def frequency(p: float, *, about: bool = True) -> str:
    """A probability as "about 3 in 1,000". Only 0 reads as none, and only 1 as all."""
    if total := page_total():
        words = out_of(p, total)
        return f"about {words}" if about and 0 < p < 1 and words[0].isdigit() else words
    if p <= 0 or p >= 1:
        return "0 in 100" if p <= 0 else "100 in 100"
    if p < 1 / _RAREST:
        return f"{'fewer than' if about else 'under'} 1 in {_RAREST:,}"
    if p > 0.99:
        return f"{'more than' if about else 'over'} 99 in 100"
    total = _total_for(p)
    return f"{'about ' if about else ''}{round(p * total)} in {total:,}"


def _total_for(p: float) -> int:
    total = 100
    # Rounding to a count of 1 or 2 loses too much, so say 14 in 10,000 and not 1 in 1,000.
    while p * total < 3 and round(p * total * 10) not in {10, 20, 30} and total < _RAREST:
        total *= 10
    return total


def common_total(probabilities: Iterable[float | None]) -> int:
    """The total to give a column of risks, so that even the smallest shows."""
    return page_total() or _total_for(min(filter(None, probabilities), default=1))


def pair_total(one: float | None, other: float | None) -> int:
    """The total for a case's two figures in a list: the caseload's, or more where both are tiny."""
    return page_total() or max(CASELOAD_TOTAL, common_total([max(one or 0, other or 0)]))


def out_of(p: float, total: int | None = None) -> str:
    """For columns, such as "1,700 in 10,000": people compare the counts and overlook unlike totals."""
    total = total or page_total() or CASELOAD_TOTAL
    return f"{count_in(p, total)} in {total:,}"


def count_in(p: float, total: int) -> str:
    """How many of ``total``, to two figures. Only 0 reads as none, and only 1 as all."""
    if 0.99 < p < 1:
        return f"over {total * 99 // 100:,}"
    if 0 < p * total < 0.95:
        return "under 1"
    count = p * total
    return f"{round(count if count < 100 else float(f'{count:.2g}')):,}"


def percent(p: float) -> str:
    """A probability as a percentage to two figures. Only 0 reads as 0%, and only 1 as 100%."""
    if p <= 0 or p >= 1:
        return "0%" if p <= 0 else "100%"
    if p < 1e-5:
        return "<0.001%"
    if p > 0.999:
        return ">99.9%"
    return f"{p:.1%}" if p > 0.99 else f"{two_figures(100 * p)}%"


def multiple(risk: float, reference: float) -> str:
    """One risk against another, such as "×3.2" or "×0.025"; empty where either is 0."""
    if min(risk, reference) <= 0:
        return ""
    if risk < reference / 1000:
        return "under ×0.001"
    return f"×{two_figures(risk / reference)}" if risk < reference * _RAREST else f"over ×{_RAREST:,}"


def two_figures(number: float) -> str:
    """A number that is not negative, to two significant figures and with no exponent."""
    if number == 0:
        return "0"
    rounded = float(f"{number:.2g}")
    return f"{rounded:,.{max(0, 1 - floor(log10(rounded)))}f}"


def day(when: date) -> str:
    """A date as "3 Mar 2026", whatever the locale."""
    return f"{when.day} {_MONTHS[when.month - 1]} {when.year}"


def counted(number: int, noun: str) -> str:
    """Such as "1 day" or "1,200 cases"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def yardstick(p: float, scale: str) -> str:
    """The UK or US words for a probability. In a gap between two UK bands, both are named."""
    if (bands := _BANDS.get(scale.lower())) is None:
        raise InputError(f"Unknown yardstick {quote(scale)}: expected uk or us.")
    reached = max((at for at, (_, start, _) in enumerate(bands) if p >= start), default=0)
    words, _, end = bands[reached]
    return words if min(p, 1) <= end else f"between {words} and {bands[reached + 1][0]}"


def listed(items: list[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
