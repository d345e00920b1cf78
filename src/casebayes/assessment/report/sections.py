"""The sections that explain a case's figure."""

from collections.abc import Sequence

from casebayes.assessment.explanation import Explanation
from casebayes.assessment.findings import Counting, ReportEffect
from casebayes.assessment.report import charts, wording
from casebayes.assessment.report.charts.parts import noticeable
from casebayes.assessment.report.circumstances import step_words
from casebayes.assessment.report.labels import incident_labels, report_label, report_meaning
from casebayes.model import Model
from casebayes.reporting.document import (
    Block,
    Bullets,
    Chart,
    Drawing,
    Heading,
    Paragraph,
    Table,
)
from casebayes.reporting.graph import graph_svg
from casebayes.reporting.quantities import (
    common_total,
    counted,
    day,
    listed,
    multiple,
    out_of,
    percent,
)
from casebayes.reporting.text import sentence_case

MOST_REPORTS_LISTED = 100
_WIDTH = 720
_REPORT_COLUMNS = {
    "row": "Row",
    "date": "Date",
    "report": "Report",
    "credibility": "Cred.",
    "risk_without": "Without it",
    "effect": "Effect",
}
_NOT_COUNTED = {
    Counting.RETOLD: "retold: counts once",
    Counting.REPEATED: "repeated: counts once",
    Counting.OVER_LIMIT: "over the period's limit",
    Counting.NO_EVIDENCE: "no evidence",
}


def case_sections(explanation: Explanation, pictures: bool) -> list[Block]:
    """Every section that the case has something for. Without ``pictures``, no chart is built."""
    return [block for section in SECTIONS.values() for block in section(explanation, pictures)]


def reports_table(
    explanation: Explanation, reports: Sequence[ReportEffect], spelt_out: bool = False
) -> Table:
    """The given rows, each with the risk had it been withdrawn, and with coded answers ``spelt_out``."""
    risk = explanation.result.risk
    total = common_total([risk, *(report.risk_without for report in reports)])
    rows = [
        (
            str(report.row),
            day(report.date),
            _report_words(report, explanation.model, spelt_out),
            "" if report.counting in {Counting.EVENT, Counting.NO_EVIDENCE} else f"{report.credibility:.2f}",
            _without_words(report, total),
            _effect_words(report, risk),
        )
        for report in reports
    ]
    caption = (
        "“Cred.” is credibility, from 0 to 1. "
        f"“Without it” is the risk within {counted(explanation.horizon, 'day')} had that row been withdrawn, "
        "and “Effect” is what the row multiplies it by. Reports overlap, so effects do not add up."
    )
    if risk is not None:
        caption = f"With every row, the risk is {out_of(risk, total)}. {caption}"
    if (left_out := len(explanation.reports) - len(reports)) > 0:
        caption += f" Not listed: {counted(left_out, 'row')} with less effect."
    return Table.keyed("reports", _REPORT_COLUMNS, rows, ("row", "credibility", "risk_without"), caption)


def _report_words(report: ReportEffect, model: Model, spelt_out: bool) -> str:
    meaning = report_meaning(report, model) if spelt_out else ""
    return report_label(report, model) + (f" ({meaning})" if meaning else "")


def _without_words(report: ReportEffect, total: int) -> str:
    if report.risk_without is not None:
        return out_of(report.risk_without, total)
    # Without its only row there would be no case, which is no fault.
    return "–" if report.signal == "opened" else "no result"


def _effect_words(report: ReportEffect, risk: float | None) -> str:
    if risk is None or report.risk_without is None:
        return ""
    times = "none" if risk == report.risk_without else multiple(risk, report.risk_without) or "decisive"
    return _NOT_COUNTED.get(report.counting, times) if times in {"none", "×1.0"} else times


def _over_time(explanation: Explanation, pictures: bool) -> list[Block]:
    blocks: list[Block] = []
    if change := explanation.change:
        text = wording.change_sentence(change, explanation.horizon, explanation.change_cause)
        if explanation.result.is_held and change.time + change.evidence < 0:
            text += " A fall that comes from being held is not recovery."
        blocks.append(Paragraph(text))
    if pictures:
        description = charts.risk_description(explanation)
        caption = "The risk as of each date. Equal steps up the scale are equal multiples."
        blocks.append(Chart(charts.risk_chart(explanation, _WIDTH), description, caption))
    return [Heading("How the case has moved"), *blocks] if blocks else []


def _reports(explanation: Explanation, pictures: bool) -> list[Block]:
    ranked = wording.by_influence(explanation)
    blocks: list[Block] = [Heading("What each report does")]
    if pictures and noticeable(explanation):
        description = (
            "The risk without each of the reports that matter most. The table below has the figures."
        )
        caption = "Each mark is where the risk would be without that report. A longer line matters more."
        blocks.append(Chart(charts.effects_chart(explanation, _WIDTH), description, caption))
    kept = list(dict.fromkeys([*ranked, *explanation.reports]))[:MOST_REPORTS_LISTED]
    return [
        *blocks,
        reports_table(explanation, sorted(kept, key=lambda report: (report.date, report.row)), pictures),
    ]


def _states(explanation: Explanation, pictures: bool) -> list[Block]:
    model, result = explanation.model, explanation.result
    blocks: list[Block] = [Heading("Where the case stands")]
    if pictures:
        description = "The model's stages, shaded by probability. The table below has the figures."
        caption = "Darker stages are likelier. Incidents have a double border, and dashed arrows lead back."
        blocks.append(Drawing(graph_svg(model, result.states), description, caption))
    rows = [
        (
            sentence_case(state.label),
            percent(state.prior),
            percent(result.states[name]),
            percent(explanation.forecast[f"reach:{name}"][-1]),
        )
        for name, state in model.states.items()
    ]
    columns = ("Stage", "At opening", "Now", f"Reached within {counted(explanation.horizon, 'day')}")
    blocks.append(Table(columns, rows, (1, 2, 3)))
    if len(model.regimes) > 1:
        kinds = [
            f"{regime.label} {percent(result.regimes[name])} (from {percent(regime.prior)})"
            for name, regime in model.regimes.items()
        ]
        blocks.append(Paragraph(f"How the person may behave: {'; '.join(kinds)}.", small=True))
    return blocks


def _states_over_time(explanation: Explanation, pictures: bool) -> list[Block]:
    if not pictures:
        return []
    chart = Chart(
        charts.history_chart(explanation, _WIDTH),
        "The reports by date, over the probability of each stage through time.",
        "Each stage has its own scale, on the right, so that rare stages can be seen. The solid line "
        "uses the reports dated up to then; the dotted line uses them all, with hindsight.",
    )
    return [Heading("Reports and stages over time"), chart]


def _tasks(explanation: Explanation, pictures: bool) -> list[Block]:
    if not explanation.tasks:
        return []
    labels = {name: task.label for name, task in explanation.model.tasks.items()}
    under_way = [f"“{labels[name]}”" for name in wording.tasks_under_way(explanation)]
    sentence = (
        f"Probably under way: {listed(under_way)}."
        if under_way
        else "No one task is more likely than not to be under way."
    )
    ranked = sorted(explanation.tasks.items(), key=lambda task: -task[1])
    rows = [(sentence_case(labels[name]), percent(p)) for name, p in ranked]
    if not pictures:
        return [Heading("Tasks in this period"), Table(("Task", "Under way"), rows, (1,))]
    description = "The chance that each task is under way. " + "; ".join(map(" ".join, rows))
    return [
        Heading("Tasks in this period"),
        Paragraph(sentence),
        Chart(charts.tasks_chart(explanation, _WIDTH), description),
    ]


def _forecast(explanation: Explanation, pictures: bool) -> list[Block]:
    model = explanation.model
    labels, steps = incident_labels(model), explanation.forecast_steps
    if not labels or not (pictures or steps or len(labels) > 1):
        return []
    chances = {name: explanation.forecast[f"incident:{name}"][-1] for name in labels}
    total = common_total(chances.values())
    kinds = [f"{labels[name]}, {out_of(chance, total)}" for name, chance in chances.items()]
    sentence = f"The next incident, within {counted(explanation.horizon, 'day')}: {'; '.join(kinds)}."
    blocks: list[Block] = [Heading("Forecast"), Paragraph(sentence)]
    if steps:
        blocks.append(Bullets([step_words(step, model) for step in steps]))
    if pictures:
        blocks.append(
            Chart(charts.forecast_chart(explanation, _WIDTH), f"The chance of an incident by day. {sentence}")
        )
    return blocks


SECTIONS = {
    "over_time": _over_time,
    "reports": _reports,
    "states": _states,
    "states_over_time": _states_over_time,
    "tasks": _tasks,
    "forecast": _forecast,
}
"""By name, for a page that sets them in another order."""
