"""The report on the threat landscape. A page can be built from the same parts."""

from collections import defaultdict
from collections.abc import Sequence

from casebayes.decision.counts import CaseGroup, Snapshot, StateCount
from casebayes.decision.landscape import Landscape
from casebayes.decision.poisson_binomial import Count
from casebayes.decision.report.charts import count_chart, incidents_chart, states_chart
from casebayes.decision.report.wording import amount, caution, plain_number
from casebayes.reporting.cautions import ADVICE_ONLY
from casebayes.reporting.document import Block, Chart, Columns, Document, Heading, Notice, Paragraph, Table
from casebayes.reporting.quantities import counted, day, frequency, out_of
from casebayes.reporting.text import sentence_case

INDEPENDENCE = (
    "Cases are treated as independent. Where people act together, copy each other or answer the same event, "
    "and wherever the model is wrong, the true ranges are wider. The figures cover only open cases, left to "
    "their course: they are not the threat from people unknown to the team."
)
_KEY = "The range is 90%, and “Any” is the chance of at least one."
_INCIDENT_COLUMNS = ["Expected incidents", "90% range", "Chance of any"]


def summary(landscape: Landscape) -> str:
    incidents = landscape.incidents
    return (
        f"Among {counted(landscape.cases, 'open case')}, the expected number of incidents within "
        f"{counted(landscape.horizon_days, 'day')} is {amount(incidents.expected)} "
        f"(90% range: {_range(incidents)}). The chance of at least one is {frequency(_any(incidents))}."
    )


def landscape_report(landscape: Landscape) -> Document:
    title = f"Incidents within {counted(landscape.horizon_days, 'day')}"
    blocks: list[Block] = [Paragraph(summary(landscape), lead=True), Paragraph(INDEPENDENCE)]
    if landscape.no_result:
        text = f"No figure here includes these open cases: {', '.join(landscape.no_result)}."
        blocks.append(Notice(text, f"{counted(len(landscape.no_result), 'case')} with no result"))
    if landscape.held:
        text = "They add little to the figures until a recorded release, and more if released sooner."
        blocks.append(Notice(text, f"The person is held in {counted(landscape.held, 'case')}", key="held"))
    blocks += (cautions := caution(landscape.illustrative, landscape.provenance))
    if landscape.cases:
        chart = count_chart(landscape.incidents, title)
        blocks += [
            Heading(title),
            Chart(chart, "The chance of each number of incidents.", "Dark bars make up the 90% range."),
            *breakdown_section(landscape),
            *harmless_section(landscape),
        ]
    if landscape.cases or landscape.referrals_per_week:
        blocks += time_section(landscape)
    if landscape.cases:
        blocks += states_section(landscape)
    footer = " ".join([ADVICE_ONLY, *(f"{notice.title}." for notice in cautions)])
    return Document("Threat landscape", blocks, f"As of {day(landscape.as_of)}.", footer)


def breakdown_section(landscape: Landscape) -> list[Block]:
    kinds = [[sentence_case(kind.label), *_incident_cells(kind.incidents)] for kind in landscape.by_kind]
    blocks: list[Block] = [Table(["Kind of incident", *_INCIDENT_COLUMNS], kinds, (1, 2, 3))] if kinds else []
    for name, groups in (("Area", landscape.by_area), ("Model", landscape.by_model)):
        rows = [[_name(group), f"{group.cases:,}", *_incident_cells(group.incidents)] for group in groups]
        blocks += [Table([name, "Cases", *_INCIDENT_COLUMNS], rows, (1, 2, 3, 4))] if rows else []
    return blocks


def states_section(landscape: Landscape) -> list[Block]:
    blocks: list[Block] = []
    models = _by_model(landscape.states)
    later = {(each.model, each.state): each.cases for each in landscape.forecast[-1].states}
    for model, states in models.items():
        rows = [
            [sentence_case(each.label), *_cells(each.cases), *_cells(later[each.model, each.state])]
            for each in states
        ]
        columns = [
            "Stage",
            "Expected now",
            "90% range",
            f"On {day(landscape.forecast[-1].date)}",
            "90% range",
        ]
        blocks += [
            Heading("Cases at each stage" + (f": {model}" if len(models) > 1 else "")),
            Paragraph(f"The forecast assumes {_inflow(landscape)} and no case closed.", small=True),
            Table(columns, rows, (1, 2, 3, 4)),
            Chart(
                states_chart(landscape, states),
                "The expected number of cases at each stage over time.",
                "Each stage has its own scale. The band is the 90% range, and the dashed line the forecast.",
            ),
        ]
    return blocks


def harmless_section(landscape: Landscape) -> list[Block]:
    rows = [
        [_name(group), f"{group.cases:,}", *_cells(group.harmless)]
        for group in landscape.by_option
        if group.harmless
    ]
    text = (
        f"Harmless means someone who would cause no incident within {counted(landscape.horizon_days, 'day')} "
        "even if nothing were done. Nobody can say which people they are."
    )
    table = Table(["Option", "People", "Expected to be harmless", "90% range"], rows, (1, 2, 3))
    return [Heading("The people under each option"), Paragraph(text), table] if rows else []


def time_section(landscape: Landscape) -> list[Block]:
    blocks: list[Block] = []
    if len(landscape.history) > 1:
        title = f"Incidents in the next {counted(landscape.horizon_days, 'day')}"
        text = f"{title}, as expected on each date from the cases then open. {_KEY}"
        blocks += [Heading("Over time"), Paragraph(text), _timeline(landscape.history, title, forecast=False)]
    title = f"Incidents from {day(landscape.as_of)}"
    text = f"{title} up to each date, with {_inflow(landscape)} and no case closed. {_KEY}"
    return [
        *blocks,
        Heading("Forecast"),
        Paragraph(text),
        _timeline(landscape.forecast, title, forecast=True),
    ]


def _inflow(landscape: Landscape) -> str:
    weekly = sum(landscape.referrals_per_week.values())
    return f"new referrals at {plain_number(weekly)} a week" if weekly else "no new referrals"


def _timeline(snapshots: Sequence[Snapshot], title: str, forecast: bool) -> Block:
    rows = [[day(each.date), f"{each.cases:,.0f}", *_incident_cells(each.incidents)] for each in snapshots]
    chart = Chart(incidents_chart(snapshots, title, forecast), f"{title}; the table gives the figures.")
    return Columns([[Table(["Date", "Cases", "Expected", "Range", "Any"], rows, (1, 2, 3, 4))], [chart]])


def _by_model(states: Sequence[StateCount]) -> dict[str, list[StateCount]]:
    models = defaultdict(list)
    for state in states:
        models[state.model].append(state)
    return models


def _name(group: CaseGroup) -> str:
    return group.name or "Not recorded"


def _range(count: Count) -> str:
    return f"{count.low:,}" if count.low == count.high else f"{count.low:,} to {count.high:,}"


def _cells(count: Count) -> list[str]:
    return [amount(count.expected), _range(count)]


def _incident_cells(count: Count) -> list[str]:
    return [*_cells(count), out_of(_any(count), 100)]


def _any(count: Count) -> float:
    """An incident is never certain, however the sum rounds."""
    return min(count.at_least_one, 1 - 1e-12)
