"""The reports on one case and on a caseload. A brief can be built from the same parts."""

from collections.abc import Iterable, Sequence
from datetime import date

from casebayes.model import Model
from casebayes.present import charts, wording
from casebayes.present.document import (
    Block,
    Chart,
    Document,
    Drawing,
    Figure,
    Figures,
    Heading,
    Notice,
    Paragraph,
    Table,
)
from casebayes.present.findings import CaseFindings, CaseResult, Counting, ReportEffect
from casebayes.present.graph import graph_svg
from casebayes.present.quantities import counted, day, frequency, listed, multiple, percent
from casebayes.present.text import one_line, sentence_case

MOST_REPORTS_LISTED = 100
_MOST_ALIKE_FLAGS = 3
_NOT_COUNTED = {
    Counting.RETOLD: "retold: counts once",
    Counting.REPEATED: "repeated: counts once",
    Counting.NO_EVIDENCE: "no evidence",
}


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
    blocks += notices(findings)
    if result.risk is not None:
        sections = (_over_time, _reports, _states, _tasks, _forecast)
        blocks += [block for section in sections for block in section(findings, pictures)]
    return Document(
        f"Case {one_line(result.case)}",
        blocks,
        subtitle=_subtitle(model, findings.as_of, known_at),
        footer=wording.ADVICE_ONLY,
    )


def headline_figures(findings: CaseFindings, yardstick: str | None = None) -> Figures:
    """The risk, the figure without any override, the no-evidence figure and the evidence behind them."""
    result = findings.result
    within = f"within {counted(findings.horizon, 'day')}"
    risk = "no result" if result.risk is None else frequency(result.risk, about=False)
    items = [Figure(f"Risk {within}", risk, sentence_case(wording.risk_words(result, yardstick)))]
    if result.risk_without_override is not None:
        own = frequency(result.risk_without_override, about=False)
        items.append(Figure("Without the override", own, "The model's own figure"))
    items.append(Figure("With no evidence", frequency(findings.no_evidence_risk, about=False), "A new case"))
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
    return shown + _illustrative(findings.model)


def reports_table(findings: CaseFindings, reports: Sequence[ReportEffect]) -> Table:
    """The given rows, each with the risk had it been withdrawn."""
    rows = [
        (
            str(report.row),
            day(report.date),
            wording.report_label(report, findings.model),
            "" if report.counting in {Counting.EVENT, Counting.NO_EVIDENCE} else f"{report.credibility:.2f}",
            "no result" if report.risk_without is None else frequency(report.risk_without, about=False),
            _effect_words(report, findings.result.risk),
        )
        for report in reports
    ]
    caption = (
        f"“Without it” is the risk within {counted(findings.horizon, 'day')} had that row been withdrawn, "
        "and “Effect” is what the row multiplies the risk by. Reports overlap, so effects do not add up."
    )
    if (left_out := len(findings.reports) - len(reports)) > 0:
        caption += f" Not listed: {counted(left_out, 'row')} with less effect."
    return Table(("Row", "Date", "Report", "Cred.", "Without it", "Effect"), rows, (0, 3, 4), caption)


def _effect_words(report: ReportEffect, risk: float | None) -> str:
    if risk is None or report.risk_without is None:
        return ""
    times = "none" if risk == report.risk_without else multiple(risk, report.risk_without) or "decisive"
    return _NOT_COUNTED.get(report.counting, times) if times in {"none", "×1.0"} else times


def _over_time(findings: CaseFindings, pictures: bool) -> list[Block]:
    blocks: list[Block] = []
    if findings.change:
        blocks.append(Paragraph(wording.change_sentence(findings.change, findings.horizon)))
    if pictures:
        blocks += [
            Chart(
                charts.risk_chart(findings),
                f"The risk over time, ending at {frequency(findings.result.risk or 0)}.",
                "The risk as of each date. Each grid line is ten times the one below.",
            ),
            Chart(
                charts.history_chart(findings),
                "The reports by date, over the probability of each state through time.",
                "Each state has its own scale, on the right, so that rare states can be seen. The solid line "
                "uses the reports dated up to then; the dotted line uses them all, with hindsight.",
            ),
        ]
    return [Heading("How the case has moved"), *blocks] if blocks else []


def _reports(findings: CaseFindings, pictures: bool) -> list[Block]:
    ranked = wording.by_influence(findings)
    blocks: list[Block] = [Heading("What each report does")]
    if pictures and ranked:
        description = (
            "The risk without each of the reports that matter most. The table below has the figures."
        )
        caption = "Each mark is where the risk would be without that report. A longer line matters more."
        blocks.append(Chart(charts.effects_chart(findings), description, caption))
    kept = list(dict.fromkeys([*ranked, *findings.reports]))[:MOST_REPORTS_LISTED]
    return [*blocks, reports_table(findings, sorted(kept, key=lambda report: (report.date, report.row)))]


def _states(findings: CaseFindings, pictures: bool) -> list[Block]:
    model, result = findings.model, findings.result
    blocks: list[Block] = [Heading("Where the case stands")]
    if pictures:
        description = "The model's states, shaded by probability. The table below has the figures."
        caption = "Darker states are likelier. Incidents have a double border, and dashed arrows lead back."
        blocks.append(Drawing(graph_svg(model, result.states), description, caption))
    rows = [
        (
            sentence_case(state.label),
            percent(state.prior),
            percent(result.states[name]),
            percent(findings.forecast[f"reach:{name}"][-1]),
        )
        for name, state in model.states.items()
    ]
    columns = ("State", "At opening", "Now", f"In it within {counted(findings.horizon, 'day')}")
    blocks.append(Table(columns, rows, (1, 2, 3)))
    if len(model.regimes) > 1:
        kinds = [
            f"{regime.label} {percent(result.regimes[name])} (from {percent(regime.prior)})"
            for name, regime in model.regimes.items()
        ]
        blocks.append(Paragraph(f"How the person may behave: {'; '.join(kinds)}.", small=True))
    return blocks


def _tasks(findings: CaseFindings, pictures: bool) -> list[Block]:
    if not findings.tasks:
        return []
    labels = {name: task.label for name, task in findings.model.tasks.items()}
    under_way = [f"“{labels[name]}”" for name in wording.tasks_under_way(findings)]
    sentence = (
        f"Probably under way: {listed(under_way)}." if under_way else "No task is more likely than not."
    )
    ranked = sorted(findings.tasks.items(), key=lambda task: -task[1])
    rows = [(sentence_case(labels[name]), percent(p)) for name, p in ranked]
    if not pictures:
        return [Heading("Tasks in this period"), Table(("Task", "Under way"), rows, (1,), sentence)]
    description = "The chance that each task is under way. " + "; ".join(map(" ".join, rows))
    return [
        Heading("Tasks in this period"),
        Paragraph(sentence),
        Chart(charts.tasks_chart(findings), description),
    ]


def _forecast(findings: CaseFindings, pictures: bool) -> list[Block]:
    model = findings.model
    if not model.incident_states or not (pictures or len(model.incident_states) > 1):
        return []
    kinds = [
        f"{model.states[name].label}, {frequency(findings.forecast[f'incident:{name}'][-1])}"
        for name in model.incident_states
    ]
    sentence = f"The next incident, within {counted(findings.horizon, 'day')}: {'; '.join(kinds)}."
    blocks: list[Block] = [Heading("Forecast"), Paragraph(sentence)]
    if pictures:
        blocks.append(Chart(charts.forecast_chart(findings), f"The chance of an incident by day. {sentence}"))
    return blocks


def caseload_report(
    results: Iterable[CaseResult],
    model: Model,
    as_of: date,
    horizon: int,
    no_evidence_risk: float,
    yardstick: str | None = None,
    *,
    known_at: date | None = None,
) -> Document:
    """One row for each case: open cases by risk, then closed ones. Cases with no result come last."""
    cases = sorted(results, key=lambda result: (result.closed, -(result.risk or 0), result.case))
    failed = [result for result in cases if result.risk is None]
    rows = [_caseload_row(result, model, yardstick) for result in cases if result.risk is not None]
    within = f"within {counted(horizon, 'day')}"
    lead = (
        f"Risk is the chance of an incident {within}. With no evidence it is {frequency(no_evidence_risk)}."
    )
    blocks: list[Block] = [Paragraph(lead if cases else f"No case has a row dated by {day(as_of)}.")]
    if rows:
        weak = any(wording.weak_evidence(result) for result in cases)
        caption = "On thin or stale evidence, a small figure is no reassurance." if weak else ""
        blocks.append(Table(("Case", f"Risk {within}", "Likeliest state", "Notes"), rows, (1,), caption))
    if failed:
        causes = [(result.case, result.error or "") for result in failed]
        blocks += [
            Heading(f"{counted(len(failed), 'case')} with no result"),
            Table(("Case", "Cause"), causes),
        ]
    return Document(
        f"Assessment of {counted(len(cases), 'case')}",
        [*blocks, *_illustrative(model)],
        subtitle=_subtitle(model, as_of, known_at),
        footer=wording.ADVICE_ONLY,
    )


def _caseload_row(result: CaseResult, model: Model, yardstick: str | None) -> tuple[str, ...]:
    likeliest = max(result.states, key=result.states.__getitem__)
    notes = ["closed"] if result.closed else []
    notes.append(wording.risk_words(result, yardstick))
    if result.risk_without_override is not None:
        notes.append(f"{frequency(result.risk_without_override, about=False)} without override")
    notes += [
        wording.flag_label(flag.kind).lower() for flag in result.flags if flag.kind not in wording.WEAKNESSES
    ]
    return (
        result.case,
        frequency(result.risk or 0, about=False),
        f"{sentence_case(model.states[likeliest].label)} {percent(result.states[likeliest])}",
        "; ".join(dict.fromkeys(filter(None, notes))),
    )


def _illustrative(model: Model) -> list[Notice]:
    return [Notice(wording.ILLUSTRATIVE, "Illustrative")] if model.illustrative else []


def _subtitle(model: Model, as_of: date, known_at: date | None) -> str:
    known = f", as known on {day(known_at)}" if known_at else ""
    return f"As of {day(as_of)}{known}. Model: {model.name}" + (
        " (illustrative)." if model.illustrative else "."
    )
