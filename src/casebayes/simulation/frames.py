"""Drawn arrays as the tables that people and ``assess`` read."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from casebayes.kernels import Ints
from casebayes.model import Model
from casebayes.simulation.circumstances import CIRCUMSTANCE_PREFIX
from casebayes.simulation.events import date_events, draw_events
from casebayes.simulation.paths import Paths, draw_futures
from casebayes.simulation.reports import DrawnReports, channel


def _case_names(paths: Paths) -> pl.Series:
    return "sim-" + pl.Series("case", paths.numbers).cast(pl.String).str.zfill(6)


def _named(names: Iterable[str], places: Ints) -> pl.Series:
    return pl.Series(list(names), dtype=pl.String).gather(places)


def _dates(days: Ints) -> pl.Series:
    return pl.Series(days.astype(np.int32)).cast(pl.Date)


def _value_text(model: Model, drawn: DrawnReports) -> pl.Series:
    signal = channel(model, drawn.signal)
    if signal.kind == "measure":
        return pl.Series(drawn.value).cast(pl.String)
    whole = drawn.value.astype(np.int64)
    if signal.kind == "count":
        return pl.Series(whole).cast(pl.String)
    return _named(signal.levels or ["no", "yes"], whole)


def reports_frame(
    model: Model, paths: Paths, drawn: Iterable[DrawnReports], sources: pl.Series
) -> pl.DataFrame:
    """Every row that ``assess`` reads, by case and date. ``sources`` holds each kind of source's cell."""

    def rows(case: Ints, day: Ints, signal: str, **cells: pl.Series) -> pl.DataFrame:
        return pl.DataFrame({"case": case, "date": _dates(day), **cells}).with_columns(signal=pl.lit(signal))

    case, day, state = paths.incidents()
    parts = [
        rows(np.arange(len(paths.numbers)), paths.opened, "opened"),
        rows(case, day, "incident", value=_named(model.states, state)),
    ]
    for name in model.incident_events:
        parts.append(rows(*date_events(paths, name, *draw_events(model, paths, name)), name))
    for name, _, case, start, end in paths.episodes:
        stopped = (end <= paths.calendar.last_day) & (model.circumstances[name].lasts_days is None)
        for value, own, day in (("start", case, start), ("stop", case[stopped], end[stopped])):
            parts.append(rows(own, day, CIRCUMSTANCE_PREFIX + name).with_columns(value=pl.lit(value)))
    for some in drawn:
        if channel(model, some.signal).kind == "event":
            # Ungraded, since an event signal's rates are those of reports at the default credibility.
            counts = some.value.astype(np.int64)
            parts.append(rows(*date_events(paths, some.signal, some.case, some.day, counts), some.signal))
            continue
        cells = {"value": _value_text(model, some), sources.name: sources.gather(some.source)}
        if channel(model, some.signal).kind == "count":
            cells["coverage"] = pl.Series(some.coverage)
        parts.append(rows(some.case, some.day, some.signal, **cells))
    blank = pl.DataFrame(schema={sources.name: sources.dtype, "coverage": pl.Float64})
    frame = pl.concat([*parts, blank], how="diagonal", rechunk=True)
    order = frame["case"].to_numpy() << 32 | frame["date"].to_physical().to_numpy() - paths.calendar.first_day
    frame = frame[np.argsort(order, kind="stable")]
    names = _case_names(paths).gather(frame["case"]).alias("case")
    return frame.select(names, "date", "signal", "value", sources.name, "coverage")


def truth_frame(model: Model, paths: Paths, horizon: int) -> pl.DataFrame:
    """A row for each case, as it stands on the last day."""
    risk, follows = draw_futures(model, paths, horizon)
    incidents = paths.incident.sum(axis=0)
    for name in model.incident_events:
        case, _, count = draw_events(model, paths, name)
        np.add.at(incidents, case, count)
    return pl.DataFrame(
        {
            "case": _case_names(paths),
            "opened": _dates(paths.opened),
            "regime": _named(model.regimes, paths.regime),
            "state": _named(model.states, paths.state[-1]),
            "incidents": incidents,
            "true_risk": risk,
            "incident_follows": follows,
        }
    )


def paths_frame(model: Model, paths: Paths) -> pl.DataFrame:
    """A row for each period of each case, dated on the last day of it that was followed."""
    case, period = np.nonzero(paths.followed.T)
    return pl.DataFrame(
        {
            "case": _case_names(paths).gather(case),
            "date": _dates(paths.days_followed(period, case)[1]),
            "regime": _named(model.regimes, paths.regime[case]),
            "state": _named(model.states, paths.state[period, case]),
            "incident": paths.incident[period, case],
        }
    )
