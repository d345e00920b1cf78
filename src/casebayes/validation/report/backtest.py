"""A backtest as a document: would the model have warned, how early, and were its figures right?"""

from datetime import date
from typing import TYPE_CHECKING

from casebayes.accuracy.audits.report.charts import roc_chart
from casebayes.reporting import theme
from casebayes.reporting.cautions import ADVICE_ONLY, provenance
from casebayes.reporting.document import (
    Block,
    Bullets,
    Chart,
    Columns,
    Document,
    Figure,
    Figures,
    Heading,
    Notice,
    Paragraph,
    Table,
)
from casebayes.reporting.head_counts import decimal, figure, rate, rate_within
from casebayes.reporting.phrases import quoted
from casebayes.reporting.plots import HALF, axis, chart, guide_line, layer, lines, on
from casebayes.reporting.quantities import counted, day, frequency, listed, percent
from casebayes.reporting.theme import Spec
from casebayes.validation.backtest_scores import WarningTime

if TYPE_CHECKING:
    from casebayes.validation.backtest import Backtest


def backtest_summary(found: "Backtest") -> str:
    warning = found.warning
    if not warning.incidents:
        return f"No incident followed any look at {counted(found.cases, 'case')}, so detection is untested."
    lead = f", typically {counted(round(warning.median_days), 'day')} ahead" if warning.median_days else ""
    text = (
        f"Flagging a risk of {frequency(found.threshold)} or more would have warned of {warning.warned:,} of "
        f"{counted(warning.incidents, 'incident')}{lead}."
    )
    if found.ppv is not None:
        text += f" An incident followed {frequency(found.ppv)} flags within {counted(found.horizon, 'day')}."
    return text if found.count.auc is None else f"{text} {count_sentence(found)}"


def count_sentence(found: "Backtest") -> str:
    verdict = {"better": "better than", "worse": "worse than", "unclear": "not clearly better or worse than"}
    return (
        f"The model ranks cases {verdict[found.count.verdict]} a count of their records in the last "
        f"{counted(found.count.days, 'day')} (AUC {decimal(found.auc)} against {decimal(found.count.auc)})."
    )


def fitted_sentence(until: date) -> str:
    return (
        f"The model was fitted to these cases up to {day(until)}, so it knew what followed the looks before "
        "then, and will do worse on new cases. For a fair test, take looks only from that day."
    )


def calibration_sentence(found: "Backtest") -> str:
    low, high = found.calibration_gap_interval or (0, 0)
    verdict = "It understated the risk." if low > 0 else "It overstated the risk." if high < 0 else ""
    return (
        f"The model expected an incident after {rate(found.predicted_rate)} of looks, and one came after "
        f"{rate_within(found.outcome_rate, found.outcome_rate_interval)}. "
        + (verdict or "The difference could be chance.")
    )


def backtest_document(found: "Backtest") -> Document:
    blocks: list[Block] = [Paragraph(backtest_summary(found), lead=True), *provenance(found.model)]
    if found.fitted_until:
        blocks.append(Notice(fitted_sentence(found.fitted_until), "Not a fair test"))
    if found.small:
        text = (
            f"An incident followed a judged look in {found.cases_with_outcome:,} of "
            f"{counted(found.cases, 'case')}. Every figure here is rough, and so are the intervals."
        )
        blocks.append(Notice(text, "Few cases"))
    if found.looks_without_result:
        text = (
            f"{counted(found.looks_without_result, 'look')} had rows that the model rules out, and no risk."
        )
        blocks.append(Notice(text, "No result"))
    blocks += [
        _headline(found),
        Paragraph(
            "A look is one case on one review date, assessed from what had been recorded by then. “Likely” "
            "ranges are 95% intervals that count each case once, however often it was looked at.",
            small=True,
        ),
        *count_section(found),
        *warning_section(found),
        *calibration_section(found),
        Heading("What was judged"),
        Bullets(_accounting(found)),
    ]
    subtitle = (
        f"{counted(found.looks, 'look')} at {counted(found.cases, 'case')}, followed up to {day(found.as_of)}"
    )
    return Document(f"Backtest of {quoted(found.model.name)}", blocks, subtitle, ADVICE_ONLY)


def _headline(found: "Backtest") -> Figures:
    def share(label: str, value: float | None, ends: tuple[float, float] | None) -> Figure:
        return Figure(label, rate(value), f"likely {rate(ends[0])}–{rate(ends[1])}" if ends else "")

    ends, warning = found.auc_interval, found.warning
    return Figures(
        [
            Figure("AUC", decimal(found.auc), f"likely {ends[0]:.3f}–{ends[1]:.3f}" if ends else ""),
            share("Incidents warned of", warning.warned_rate, warning.warned_rate_interval),
            share("False-positive rate", *found.estimate("false_positive_rate")),
            share("Right flags (PPV)", *found.estimate("ppv")),
        ]
    )


def count_section(found: "Backtest") -> list[Block]:
    count = found.count
    rows = [
        ["The model's risk", decimal(found.auc, found.auc_interval)],
        [f"Records in the last {counted(count.days, 'day')}", decimal(count.auc, count.auc_interval)],
        ["The model's lead", decimal(count.model_gain, count.model_gain_interval)],
    ]
    caption = "A record is an incident, or any report other than a no or a 0. Counting them needs no model."
    table = Table(["Cases ranked by", "AUC (95% interval)"], rows, (1,), caption)
    return [] if count.auc is None else [Heading("Against a count of records"), table]


def warning_section(found: "Backtest") -> list[Block]:
    charts: list[Block] = []
    if found.auc is not None:
        caption = "The further above the dotted line of chance, the better."
        charts.append(Chart(roc_chart({"Risk": found.curve}, found), "The ROC curve.", caption))
    if not (quartiles := found.warning.quartile_days):
        return [Heading("Discrimination"), *charts]
    caption = "A warning runs from the first of an unbroken run of flags to the incident."
    charts.append(Chart(_warning_chart(found.warning), "Incidents warned of, by days ahead.", caption))
    text = (
        f"The median warning was {figure(found.warning.median_days)} days, and the middle half lay between "
        f"{figure(quartiles[0])} and {figure(quartiles[1])}. No warning can be older than its case."
    )
    return [Heading("Discrimination and warning time"), Paragraph(text), Columns([[one] for one in charts])]


def _warning_chart(warning: WarningTime) -> Spec:
    shares = {days: 1 - at / warning.warned for at, days in reversed(list(enumerate(warning.days)))}
    top = warning.warned / warning.incidents
    path = [(0, top), *((days, top * shares[days]) for days in sorted(shares)), (warning.days[-1], 0)]
    x = axis("Days before the incident", (0, 1.05 * warning.days[-1]))
    steps = lines({"Warned": path}, x, axis("Incidents already flagged", (0, 1), percent=True))
    steps["mark"]["interpolate"] = "step-before"
    return chart("How early the warning came", [steps], HALF, 230)


def calibration_section(found: "Backtest") -> list[Block]:
    rows = [
        [
            " to ".join(dict.fromkeys(percent(float(end or 0)) for end in (band.start, band.end))),
            f"{band.people:,.0f}",
            percent(band.predicted or 0),
            rate_within(band.observed, band.observed_interval),
        ]
        for band in found.calibration
    ]
    blocks: list[Block] = [Heading("Calibration"), Paragraph(calibration_sentence(found))]
    if found.with_outcome:
        caption = "Lines are 95% intervals. Dots above the dotted line mean that the risk was understated."
        blocks.append(Chart(_calibration_chart(found), "Each band of risk, as in the table.", caption))
    ratio = decimal(found.expected_over_observed, found.expected_over_observed_interval, 2)
    scores = f"Expected ÷ observed incidents is {ratio}. " * bool(found.with_outcome)
    scores += f"The Brier score is {figure(found.brier)}, and the log loss {figure(found.log_loss)}."
    columns = ["Risk given", "Looks", "Expected", "An incident followed (95% interval)"]
    return [*blocks, Table(columns, rows, range(1, 4), scores)]


def _calibration_chart(found: "Backtest") -> Spec:
    rows = [
        {"x": band.predicted or 0, "y": band.observed, "low": ends[0], "high": ends[1]}
        for band in found.calibration
        if (ends := band.observed_interval)
    ]
    top = min(1.0, 1.1 * max(max(row["x"] or 0, row["high"] or 0) for row in rows))
    # Most risks are tiny, and on a plain scale their bands would all sit in the corner.
    x, y = (axis(title, (0, top), percent=True) for title in ("Risk given", "An incident followed"))
    for channel in (x, y):
        channel["scale"]["type"] = "sqrt"
        channel["axis"]["values"] = [float(f"{top * (at / 6) ** 2:.1g}") for at in range(6)]
    layers = [
        guide_line((0, 0), (top, top), x, y),
        layer(
            {"type": "rule", "color": theme.BLUE},
            rows,
            x=on("x", x),
            y=on("low", y),
            y2={"field": "high"},
        ),
        layer({"type": "point", "filled": True, "size": 55, "opacity": 1}, rows, x=on("x", x), y=on("y", y)),
    ]
    return chart("What followed each band of risk (square-root scales)", layers)


def _accounting(found: "Backtest") -> list[str]:
    horizon = counted(found.horizon, "day")
    items = [f"Each open case was looked at every {counted(found.every, 'day')}, for the next {horizon}."]
    if found.threshold_is_default:
        items.append(
            f"No threshold was given, so the riskiest {rate(found.flagged_rate)} of looks are flagged."
        )
    if found.looks_too_recent:
        items.append(
            f"{counted(found.looks_too_recent, 'more look')} came in the last {horizon}. They count towards "
            "warning time only."
        )
    if found.looks_cut_short:
        items.append(
            f"For {counted(found.looks_cut_short, 'more look')}, follow-up ended early with no incident. "
            "Looks of like risk that were followed for longer are weighted up to stand for them."
        )
    if found.interventions:
        ended = listed([f"{quoted(name)} ({count:,})" for name, count in found.interventions.items()])
        items.append(f"An intervention ended follow-up, since it changes what comes after: {ended}.")
    if outside := found.incidents_outside_follow_up:
        items.append(
            f"Not counted: {counted(outside, 'incident')} before an opening, after a closing or under an "
            "intervention."
        )
    if found.warning.unreviewed:
        items.append(
            f"{counted(found.warning.unreviewed, 'more incident')} had no look since the opening or the "
            "incident before, so could not have been warned of."
        )
    return [*items, "If the model was tuned by hand on these cases, it will do worse on new ones."]
