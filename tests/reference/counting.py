"""Which rows are in force, when a case is open, and the five rules for counting once."""

from dataclasses import replace
from datetime import timedelta

from tests.reference.circumstances import is_circumstance, is_restrained
from tests.reference.rows import Row, first_day, kind_of, last_day, period_of, read_row

EVIDENCE = ("binary", "category", "count", "measure", "event", "task", "judgement")


def is_plan(row, as_of):
    return is_circumstance(row) and row.date > as_of and not (row.has_recorded and row.recorded > as_of)


def rows_in_force(model, reports, as_of, known_at=None):
    """Plans among them."""
    rows = [read_row(model, position, cells) for position, cells in enumerate(reports)]
    rows = [row for row in rows if row.date <= as_of or is_plan(row, as_of)]
    if known_at is None:
        return [row for row in rows if row.withdrawn is None]
    return [r for r in rows if r.recorded <= known_at and (r.withdrawn is None or r.withdrawn > known_at)]


def open_at_start_of(rows, day, as_of):
    assumed = min((row.recorded for row in rows if not is_circumstance(row)), default=as_of)
    openings = {row.date for row in rows if row.signal == "opened"} or {assumed}
    closings = {row.date for row in rows if row.signal == "closed"}
    changes = [change for change in openings ^ closings if change < day]
    return bool(changes) and max(changes) in openings


def without_retellings(model, rows):
    kept, tellings = [], {}
    for row in rows:
        if not row.origin or (kind_of(model, row.signal) == "count" and row.value == 1):
            kept.append(row)
        else:
            tellings.setdefault((row.signal, row.value, row.date, row.origin), []).append(row)
    return kept + [max(same, key=lambda row: (row.credibility, row.coverage)) for same in tellings.values()]


def without_repeats(model, rows):
    runs = {}
    for row in sorted(rows, key=lambda row: row.date):
        window = model.get("signals", {}).get(row.signal, {}).get("once_per_days", 0)
        earlier = runs.setdefault((row.signal, row.value), [])
        if earlier and (row.date - earlier[-1][0].date).days < window:
            earlier[-1].append(row)
        else:
            earlier.append([row])
    return [
        max(run, key=lambda row: (row.credibility, row.date, row.coverage))
        for of_one_value in runs.values()
        for run in of_one_value
    ]


def silence(model, rows, name, period):
    """The ``no`` or 0 that a watch on this signal gives in this period, if it gives one."""
    first, last = first_day(model, period), last_day(model, period)
    watches = [row for row in rows if row.signal == f"watch:{name}"]
    starts = [row for row in watches if row.value == "start" and row.date <= first]
    if not starts:
        return None
    start = max(starts, key=lambda row: (row.date, row.credibility, row.coverage))
    lapsed = (first - start.date).days >= model.get("watch_days", 90)
    stopped = any(row.value == "stop" and start.date <= row.date <= last for row in watches)
    closed = any(row.signal == "closed" and start.date < row.date <= last for row in rows)
    reported = any(row.signal == name and first <= row.date <= last for row in rows)
    days = (first + timedelta(offset) for offset in range(-1, model["period_days"]))
    if lapsed or stopped or closed or reported or any(is_restrained(model, rows, day) for day in days):
        return None
    return Row(None, last, name, 0, start.credibility, start.coverage)


def counted_evidence(model, rows, as_of):
    """The first three rules. Counts are pooled later, since an override may part them."""
    evidence = [row for row in rows if kind_of(model, row.signal) in EVIDENCE and row.value is not None]
    counted = without_repeats(model, without_retellings(model, evidence))
    periods = range(period_of(model, min(row.date for row in rows)), period_of(model, as_of))
    silences = [silence(model, rows, name, period) for name in model.get("signals", {}) for period in periods]
    return counted + [row for row in silences if row]


def with_counts_pooled(model, rows, as_of):
    """The fourth rule, for rows of one period."""
    pooled = [row for row in rows if kind_of(model, row.signal) != "count"]
    for name in sorted({row.signal for row in rows if kind_of(model, row.signal) == "count"}):
        counts = [row for row in rows if row.signal == name]
        days_begun = (as_of - first_day(model, period_of(model, counts[0].date))).days + 1
        layers = []
        for credibility in sorted({row.credibility for row in counts}, reverse=True):
            believed = [row for row in counts if row.credibility >= credibility]
            coverage = min(sum(row.coverage for row in believed), days_begun / model["period_days"], 1)
            layers.append(
                Row(None, counts[0].date, name, sum(row.value for row in believed), credibility, coverage)
            )
        pooled.append(replace(layers[-1], layers=tuple(layers)))
    return pooled


def counted_events(model, rows):
    """The fifth rule, for rows of one period: a row for each event that counts."""
    counted = []
    for name, signal in model.get("signals", {}).items():
        if signal["kind"] == "event":
            each = [row for row in rows if row.signal == name for _ in range(int(row.value))]
            counted += sorted(each, key=lambda row: -row.credibility)[: signal.get("most_per_period", 3)]
    return counted
