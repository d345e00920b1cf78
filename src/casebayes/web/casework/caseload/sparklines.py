"""Each case's risk over the last weeks, as a few bytes of SVG."""

import math
from collections.abc import Hashable, Sequence
from datetime import timedelta

import polars as pl
from django.utils import timezone
from django.utils.html import format_html

from casebayes.assessment.report.wording import weak_evidence
from casebayes.reporting.quantities import out_of
from casebayes.web.cases.services.assessment import assess_rows
from casebayes.web.cases.services.frames import frame_for
from casebayes.web.casework.caseload.listing import CaseRow
from casebayes.web.catalogue.versions import live_version

WEEKS = 12
_WIDTH, _HEIGHT, _MARGIN = 96, 26, 3
_LEAST_SPAN = 1.0
"""In powers of ten, so that a small wobble looks small."""
_MOST_KEPT = 10_000
_kept: dict[Hashable, str] = {}
"""Like an estimate, a line is right for one day and one revision of its case."""


def sparklines(rows: Sequence[CaseRow]) -> dict[int, str]:
    """By case id, for the open cases that have a figure and are not held."""
    today = timezone.localdate()
    # While someone is held their line would dip, and be read as a recovery.
    results = {
        row.case: row.result
        for row in rows
        if row.result
        and row.case.risk is not None
        and row.case.risk_at_large is None
        and not row.case.is_closed
    }
    keys = {case: (case.pk, case.created_at, case.revision, today) for case in results}
    drawn = {case.pk: line for case, key in keys.items() if (line := _kept.get(key)) is not None}
    dates = [today - timedelta(weeks=back) for back in range(WEEKS, -1, -1)]
    for model_id in {case.model_id for case in results if case.pk not in drawn}:
        cases = {str(case.pk): case for case in results if case.model_id == model_id and case.pk not in drawn}
        frame = frame_for({case.pk: name for name, case in cases.items()})
        history = assess_rows(frame, live_version(model_id), today).risk_history(dates)
        if len(_kept) > _MOST_KEPT:
            _kept.clear()
        for name, risks in history.group_by("case").agg(pl.col("risk")).iter_rows():
            case = cases[name]
            drawn[case.pk] = _kept[keys[case]] = sparkline(risks, weak=bool(weak_evidence(results[case])))
    return drawn


def sparkline(risks: Sequence[float | None], *, weak: bool) -> str:
    """A line on a logarithmic scale, dashed where the evidence is weak."""
    known = {at: risk for at, risk in enumerate(risks) if risk is not None}
    if risks[-1] is None:
        return ""
    logs = {at: math.log10(max(risk, 1e-9)) for at, risk in known.items()}
    low, high = min(logs.values()), max(logs.values())
    rise, step = (
        (_HEIGHT - 2 * _MARGIN) / max(high - low, _LEAST_SPAN),
        (_WIDTH - 2 * _MARGIN) / (len(risks) - 1),
    )
    points = [
        (f"{_MARGIN + at * step:.1f}", f"{_HEIGHT / 2 - (log - (low + high) / 2) * rise:.1f}")
        for at, log in logs.items()
    ]
    return format_html(
        '<svg class="sparkline{}" viewBox="0 0 {} {}" role="img"><title>From {} to {}</title>'
        '<polyline points="{}"/><circle cx="{}" cy="{}" r="2.2"/></svg>',
        " weak" if weak else "",
        _WIDTH,
        _HEIGHT,
        out_of(known[min(known)]),
        out_of(known[max(known)]),
        " ".join(map(",".join, points)),
        *points[-1],
    )
