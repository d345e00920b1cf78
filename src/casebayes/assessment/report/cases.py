"""The reports on one case and on a caseload. A brief can be built from the same parts."""

from collections.abc import Iterable, Mapping
from datetime import date

from casebayes.assessment.findings import CaseFindings, CaseResult, RiskInterval
from casebayes.assessment.report import wording
from casebayes.assessment.report.intervals import interval_sentence, with_intervals
from casebayes.assessment.report.sections import case_sections
from casebayes.model import Model
from casebayes.reporting.cautions import footer, illustrative
from casebayes.reporting.document import (
    Block,
    Document,
    Figure,
    Figures,
    Heading,
    Notice,
    Paragraph,
    Table,
)
from casebayes.reporting.quantities import (
    CASELOAD_TOTAL,
    count_in,
    counted,
    day,
    frequency,
    multiple,
    out_of,
    percent,
)
from casebayes.reporting.text import one_line, sentence_case

_MOST_ALIKE_FLAGS = 3


def case_report(
    findings: CaseFindings,
    yardstick: str | None = None,
    *,
    known_at: date | None = None,
    pictures: bool = True,
) -> Document:
    """Everything behind one case's figure. Without ``pictures``, tables stand in for the charts."""
    model, result = findings.model, findings.result
    blocks: list[Block] = [Paragraph(wording.summary(findings, yardstick), lead=True)]
    if result.risk is not None and pictures:
        blocks.append(headline_figures(findings, yardstick))
    if findings.interval:
        blocks.append(Paragraph(interval_sentence(findings.interval, findings.result.risk)))
    blocks += notices(findings)
    if result.risk is not None:
        blocks += case_sections(findings, pictures)
    return Document(
        f"Case {one_line(result.case)}",
        blocks,
        subtitle=_subtitle(model, findings.as_of, known_at),
        footer=footer(model.illustrative),
    )


def headline_figures(findings: CaseFindings, yardstick: str | None = None) -> Figures:
    """The risk, the figure without any override, the no-evidence figure and the evidence behind them."""
    result = findings.result
    within = f"within {counted(findings.horizon, 'day')}"
    risk = "no result" if result.risk is None else frequency(result.risk, about=False)
    times = multiple(result.risk or 0, findings.no_evidence_risk)
    words = sentence_case(wording.risk_words(result, yardstick))
    items = [Figure(f"Risk {within}", risk, words)]
    if result.risk_without_override is not None:
        own = frequency(result.risk_without_override, about=False)
        items.append(Figure("Without the override", own, "The model's own figure"))
    items.append(
        Figure(
            "With no evidence",
            frequency(findings.no_evidence_risk, about=False),
            f"This case: {times} of that" if times else "",
        )
    )
    latest = f"Latest {day(result.last_evidence)}" if result.last_evidence else ""
    return Figures([*items, Figure("Evidence counted", counted(result.counted_reports, "report"), latest)])


def notices(findings: CaseFindings) -> list[Notice]:
    """The case's flags, and the warning that goes with illustrative parameters."""
    shown = []
    for kind in dict.fromkeys(flag.kind for flag in findings.result.flags):
        alike = [flag for flag in findings.result.flags if flag.kind == kind]
        texts = [wording.flag_text(flag, findings.model) for flag in alike[:_MOST_ALIKE_FLAGS]]
        if len(alike) > len(texts):
            texts[-1] += f" ({len(alike) - len(texts):,} more like this.)"
        shown += [Notice(text, wording.flag_label(kind)) for text in texts]
    return shown + illustrative(findings.model)


def caseload_report(
    results: Iterable[CaseResult],
    model: Model,
    as_of: date,
    horizon: int,
    no_evidence_risk: float,
    yardstick: str | None = None,
    *,
    known_at: date | None = None,
    intervals: Mapping[str, RiskInterval] | None = None,
) -> Document:
    """One row for each case: open cases by risk, then closed ones. Cases with no result come last."""
    cases = sorted(results, key=lambda result: (result.closed, -(result.risk or 0), result.case))
    failed = [result for result in cases if result.risk is None]
    rows = [
        _caseload_row(result, model, no_evidence_risk, yardstick)
        for result in cases
        if result.risk is not None
    ]
    within = f"within {counted(horizon, 'day')}"
    lead = (
        f"Risk is the chance of an incident {within}. With no evidence it is {out_of(no_evidence_risk)}; "
        "the ratio sets each case against that."
    )
    blocks: list[Block] = [Paragraph(lead if cases else f"No case has a row dated by {day(as_of)}.")]
    if rows:
        weak = any(wording.weak_evidence(result) for result in cases)
        caption = "On thin or stale evidence, a small figure is no reassurance." if weak else ""
        if yardstick:
            caption += (
                f" {yardstick.upper()} yardstick words describe the chance, not how much a case matters."
            )
        columns = ("Case", f"{horizon:,}-day risk in {CASELOAD_TOTAL:,}", "Ratio", "Likeliest stage", "Notes")
        table = Table(columns, rows, (1, 2), caption.strip())
        blocks.append(with_intervals(table, intervals) if intervals else table)
    if failed:
        causes = [(result.case, result.error or "") for result in failed]
        blocks += [
            Heading(f"{counted(len(failed), 'case')} with no result"),
            Table(("Case", "Cause"), causes),
        ]
    return Document(
        f"Assessment of {counted(len(cases), 'case')}",
        [*blocks, *illustrative(model)],
        subtitle=_subtitle(model, as_of, known_at),
        footer=footer(model.illustrative),
    )


def _caseload_row(
    result: CaseResult, model: Model, no_evidence_risk: float, yardstick: str | None
) -> tuple[str, ...]:
    likeliest = max(result.states, key=result.states.__getitem__)
    notes = ["closed"] if result.closed else []
    notes.append(wording.risk_words(result, yardstick))
    if result.risk_without_override is not None:
        notes.append(f"{out_of(result.risk_without_override)} without override")
    notes += [
        wording.flag_label(flag.kind).lower() for flag in result.flags if flag.kind not in wording.WEAKNESSES
    ]
    return (
        result.case,
        count_in(result.risk or 0, CASELOAD_TOTAL),
        multiple(result.risk or 0, no_evidence_risk),
        f"{sentence_case(model.states[likeliest].label)} {percent(result.states[likeliest])}",
        "; ".join(dict.fromkeys(filter(None, notes))),
    )


def _subtitle(model: Model, as_of: date, known_at: date | None) -> str:
    known = f", as known on {day(known_at)}" if known_at else ""
    return f"As of {day(as_of)}{known}. Model: {model.name}" + (
        " (illustrative)." if model.illustrative else "."
    )
