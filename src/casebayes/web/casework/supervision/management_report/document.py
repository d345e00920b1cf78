"""The management report as one document, for the page, the PDF and the workbook."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from math import ceil

from django.utils import timezone

from casebayes.reporting import plots, theme
from casebayes.reporting.document import (
    Block,
    Chart,
    Columns,
    Document,
    Figure,
    Figures,
    Heading,
    Notice,
    Number,
    Paragraph,
    Table,
)
from casebayes.reporting.quantities import counted, day, percent
from casebayes.web.casework.supervision.management_report import measures
from casebayes.web.casework.supervision.management_report.figures import (
    FEWEST_ON_A_ROUTE,
    MOST_ROUTES,
    NO_TYPE,
    OTHER_ROUTES,
    ManagementReport,
)
from casebayes.web.casework.supervision.management_report.measures import MEASURES, MeasureUnit, Values
from casebayes.web.casework.supervision.management_report.periods import Period

_FOOTER = "It names nobody, but a small count may still point to a person."
_SCOPE = (
    "This counts only the cases and referrals that its reader may see, as the records stand today, so a "
    "report on past dates can change: a late report adds to it, and an erased person drops out. A case "
    "counts under its present team and type, and a referral under the team that received it."
)
_SECTIONS = {
    "Referrals": measures.OF_REFERRALS,
    "Cases opened and closed": measures.CASES,
    "Levels of concern": measures.CONCERN,
    "Actions": measures.ACTIONS,
    "Outcomes": measures.OUTCOMES,
}
# What each section's chart stacks up.
_CHARTED = {
    "Referrals": ("referrals_opened", "referrals_attached", "referrals_declined", "referrals_waiting"),
    "Cases opened and closed": ("opened", "reopened", "closed"),
    "Levels of concern": tuple(measures.CONCERN),
    "Actions": ("actions_on_time", "actions_late", "actions_not_done"),
    "Outcomes": ("incidents_while_open", "incidents_after_closure"),
}
_COLOURS = {
    **dict.fromkeys(("referrals_opened", "opened", "actions_on_time", "incidents_while_open"), theme.BLUE),
    **dict.fromkeys(("referrals_attached", "reopened", "concern_moderate", "actions_late"), "#7fb2dc"),
    **dict.fromkeys(
        ("referrals_waiting", "concern_high", "actions_not_done", "incidents_after_closure"), theme.ORANGE
    ),
    **dict.fromkeys(("referrals_declined", "closed", "concern_not_set"), "#8a96a1"),
    "concern_imminent": theme.INK,
    "concern_low": theme.PALE_BLUE,
}
_SHOWN_IF_ANY = ("imported_undated", "closed_undated")
# Two tables, since one would be too wide for a printed page.
_COMPARED = (
    {
        "referrals": "Referrals",
        **{name: MEASURES[name].label for name in ("response_median", "opened", "reopened", "closed")},
        "incidents": "Incidents",
    },
    {
        "open_at_end": "Open at the end",
        "high_or_imminent": "High or imminent",
        "concern_not_set": "Level not set",
        "actions_due": "Actions due",
        "share_on_time": "Done on time",
    },
)
_BY_ROUTE = {
    "referrals": "Referrals",
    **{name: MEASURES[name].label for name in (*_CHARTED["Referrals"], "response_median")},
    "opened": "All cases opened",
}
_SUMS = {"high_or_imminent": ("concern_high", "concern_imminent"), "incidents": _CHARTED["Outcomes"]}
# For each time to respond: the count that it is of.
_RESPONSES_OF = {
    "response_median": "referrals",
    "response_nine_in_ten": "referrals",
    "urgent_response_median": "urgent_referrals",
}
_HOURS_SHOWN_AS_SUCH = 48
_CHART_WIDTH = 420


def document_of(report: ManagementReport) -> Document:
    about = f"“Before” is {_dates(report.period.before())}. {_SCOPE}"
    blocks: list[Block] = [_headlines(report.total), *_warnings(report), Paragraph(about, small=True)]
    for title, section in _SECTIONS.items():
        if section.keys() <= report.total.keys():
            table, chart = _against_before(report, section), _chart(report, title)
            blocks += [Heading(title), Columns([[table], [chart]]) if chart else table]
    if report.by_route:
        caption = (
            f"“All cases opened” includes those that did not come through intake. “{OTHER_ROUTES}” holds any "
            f"used fewer than {FEWEST_ON_A_ROUTE} times in all, and any beyond the {MOST_ROUTES} busiest."
        )
        blocks += [Heading("By referral route"), _compared("Route", report.by_route, _BY_ROUTE, caption)]
    if len(report.by_team) > 1:
        blocks += [Heading("By team"), *_main_figures("Team", report.by_team)]
    if not report.case_type and any(name != NO_TYPE for name, _ in report.by_case_type):
        blocks += [Heading("By case type"), *_main_figures("Case type", report.by_case_type)]
    steps = [(_step_name(period, report.step), values) for period, values in report.trend]
    caption = "* Only part of it is in the period." * any(name.endswith("*") for name, _ in steps)
    blocks += [Heading(f"By {report.step}"), *_main_figures(report.step.capitalize(), steps, caption)]
    definitions = [(each.label, each.definition) for name, each in MEASURES.items() if name in report.total]
    blocks += [Heading("How each figure is defined"), Table(("Figure", "Definition"), definitions)]
    scope = [str(report.team or "All your teams"), *([str(report.case_type)] if report.case_type else [])]
    subtitle = " · ".join([_dates(report.period), *scope, f"Made on {day(timezone.localdate())}"])
    return Document("Management report", blocks, subtitle, _FOOTER)


def _headlines(total: Values) -> Figures:
    def cell(name: str) -> str:
        return _cell(total, name)

    concern = f"{cell('high_or_imminent')} of high or imminent concern"
    if total["concern_not_set"]:
        concern += f", {cell('concern_not_set')} not rated"
    items = [
        Figure("Open at the end", cell("open_at_end"), concern),
        Figure("Cases opened", cell("opened"), f"{cell('reopened')} reopened, {cell('closed')} closed"),
        Figure(
            "Actions done on time",
            cell("share_on_time"),
            f"{cell('actions_on_time')} of {cell('actions_due')} due",
        ),
    ]
    if "referrals" in total:
        note = f"Half answered within {cell('response_median')}" * (total["response_median"] is not None)
        items.insert(
            0, Figure("Referrals", cell("referrals"), note or f"{cell('referrals_waiting')} still waiting")
        )
    return Figures(items)


def _warnings(report: ManagementReport) -> list[Block]:
    if report.case_type:
        return [Paragraph("Referrals are left out, since they have no case type.")]
    if not (waiting := int(report.total["referrals_waiting"] or 0)):
        return []
    verb = "has" if waiting == 1 else "have"
    longest = _cell(report.total, "longest_wait")
    return [
        Notice(
            f"{counted(waiting, 'referral')} from this period {verb} had no response. "
            f"The longest wait is {longest}."
        )
    ]


def _against_before(report: ManagementReport, section: Mapping[str, measures.Measure]) -> Table:
    rows = [
        (each.label, _cell(report.total, name), _cell(report.before, name))
        for name, each in section.items()
        if name not in _SHOWN_IF_ANY or report.total[name] or report.before[name]
    ]
    first = "Open at the end" if section is measures.CONCERN else ""
    return Table((first, "Period", "Before"), rows, (1, 2))


def _main_figures(title: str, groups: Sequence[tuple[str, Values]], caption: str = "") -> list[Table]:
    return [_compared(title, groups, columns, caption) for columns in _COMPARED]


def _compared(
    title: str, groups: Sequence[tuple[str, Values]], columns: Mapping[str, str], caption: str = ""
) -> Table:
    names = [name for name in columns if name in groups[0][1] or name in _SUMS]
    rows = [(group, *(_cell(values, name) for name in names)) for group, values in groups]
    return Table((title, *(columns[name] for name in names)), rows, list(range(1, len(names) + 1)), caption)


def _cell(values: Values, name: str) -> str:
    if name in _SUMS:
        return _count(sum(values[part] or 0 for part in _SUMS[name]))
    if (value := values[name]) is None:
        return "Not yet" if name in _RESPONSES_OF and values[_RESPONSES_OF[name]] else "–"
    match MEASURES[name].unit:
        case MeasureUnit.SHARE:
            return Number(percent(value), value, "0%")
        case MeasureUnit.DAYS:
            return Number(counted(round(value), "day"), value, '#,##0" days"')
        case MeasureUnit.HOURS:
            return Number(_time_taken(value), value, '#,##0.0" hours"')
    return _count(value)


def _count(value: float) -> str:
    return Number(f"{value:,.0f}", value, "#,##0")


def _time_taken(hours: float) -> str:
    """Rounded up, since it follows "within"."""
    if hours < 1:
        return counted(max(ceil(hours * 60), 1), "minute")
    return counted(ceil(hours), "hour") if hours <= _HOURS_SHOWN_AS_SUCH else counted(ceil(hours / 24), "day")


def _chart(report: ManagementReport, section: str) -> Chart | None:
    names = _CHARTED[section]
    if len(report.trend) < 2 or not any(values[name] for _, values in report.trend for name in names):
        return None
    labels = [MEASURES[name].label for name in names]
    rows = [
        {
            "step": _step_name(period, report.step),
            "series": label,
            "order": order,
            "count": (values[name] or 0) * (-1 if name == "closed" else 1),
        }
        for period, values in report.trend
        for order, (name, label) in enumerate(zip(names, labels, strict=True))
    ]
    bars = plots.layer(
        {"type": "bar", "stroke": "white", "strokeWidth": 0.5},
        rows,
        x={
            "field": "step",
            "type": "ordinal",
            "sort": None,
            "axis": {"title": None, "labelAngle": -45, "labelOverlap": True},
        },
        y={
            "field": "count",
            "type": "quantitative",
            "axis": {
                "title": None,
                "tickCount": 5,
                "tickMinStep": 1,
                "labelExpr": "datum.value % 1 ? '' : format(abs(datum.value), ',d')",
            },
        },
        color=plots.series_key(labels, [_COLOURS[name] for name in names], 3 if len(names) != 4 else 2),
        order={"field": "order"},
    )
    title = f"{'Incidents' if section == 'Outcomes' else section}, by {report.step}"
    return Chart(
        plots.chart(title, [bars], _CHART_WIDTH, 150),
        f"{title}. The tables under “By {report.step}” have the main figures.",
    )


def _step_name(period: Period, step: str) -> str:
    start = period.since
    if step in ("day", "week"):
        return day(start) + "*" * (step == "week" and period.days < 7)
    months = {"month": 1, "quarter": 3, "year": 12}[step]
    is_whole = all(
        each.day == 1 and (each.month - 1) % months == 0 for each in (start, period.until + timedelta(1))
    )
    names = {
        "month": day(start).partition(" ")[2],
        "quarter": f"Q{(start.month + 2) // 3} {start.year}",
        "year": str(start.year),
    }
    return names[step] + "*" * (not is_whole)


def _dates(period: Period) -> str:
    return f"{day(period.since)} to {day(period.until)}"
