"""The report on how far a risk, and the advice, can be trusted."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from casebayes.assessment.report.charts.parts import (
    ROW,
    data,
    drawable,
    nominal,
    risk_scale,
    row_labels,
)
from casebayes.assessment.report.intervals import interval_sentence, level_words
from casebayes.decision.policy import Policy
from casebayes.fitting.report.charts import LABEL_WIDTH, LONGEST_NAME, rows_chart
from casebayes.fitting.report.wording import ROWS_SHOWN, figures, number_label, number_words
from casebayes.model import Model
from casebayes.reporting import theme
from casebayes.reporting.cautions import footer, provenance
from casebayes.reporting.document import Block, Chart, Document, Heading, Notice, Paragraph, Table
from casebayes.reporting.quantities import common_total, counted, day, frequency, out_of
from casebayes.reporting.text import one_line
from casebayes.reporting.theme import Spec
from casebayes.sensitivity.one_at_a_time import Assumption, End
from casebayes.uncertainty.parameter_space import ASSUMED_WEIGHT

if TYPE_CHECKING:
    from casebayes.sensitivity.doubt import Doubt

_NOTICEABLE = 1.03
_LOW, _HIGH = "Number at its low end", "Number at its high end"


def doubt_summary(found: "Doubt") -> str:
    whose = "The risk" if found.case is not None else f"The mean risk of {counted(found.cases, 'open case')}"
    sentences = [f"{whose} within {counted(found.horizon, 'day')} is {frequency(found.risk)}."]
    if found.interval:
        sentences.append(interval_sentence(found.interval, found.risk))
    if found.by_risk:
        sentences.append(f"It hangs most on this number: {number_label(found.by_risk[0].key, found.model)}.")
    return " ".join(sentences)


def doubt_report(found: "Doubt") -> Document:
    model = found.model
    blocks: list[Block] = [Paragraph(doubt_summary(found), lead=True)]
    if found.unweighted:
        text = (
            f"The model gives no weight to {found.unweighted:,} of its numbers. "
            "An interval takes them as certain, "
            f"and the ranking gives each a weight of {ASSUMED_WEIGHT:g}."
        )
        blocks.append(Notice(text, "Weights missing"))
    blocks += provenance(model)
    if found.by_risk:
        blocks += _risk_blocks(found)
    if found.policy:
        blocks += _advice_blocks(found, found.policy)
    note = "This is doubt about the numbers alone: the model's stages, signals and grades are taken as right."
    if found.interval:
        effective, draws = found.interval.effective_draws, found.interval.draws
        note += f" The interval rests on {effective:,.0f} effective draws of {draws:,}."
    title = "Doubt about the caseload" if found.case is None else f"Doubt about case {one_line(found.case)}"
    subtitle = f"As of {day(found.as_of)}. Model: {model.name}."
    return Document(title, [*blocks, Paragraph(note, small=True)], subtitle, footer(model))


def _named(one: Assumption, model: Model) -> tuple[str, str]:
    return number_label(one.key, model), number_words(one.key, model, one.low.value, one.high.value)


def _risk_blocks(found: "Doubt") -> list[Block]:
    shown = [one for one in found.by_risk[:ROWS_SHOWN] if one.risk_swing >= _NOTICEABLE] or found.by_risk[:1]
    title = f"{'Mean risk' if found.case is None else 'Risk'} within {counted(found.horizon, 'day')}"
    total = common_total(end.risk for one in shown for end in (one.low, one.high))
    rows = [
        (*_named(one, found.model), out_of(one.low.risk, total), out_of(one.high.risk, total))
        for one in shown
    ]
    caption = (
        f"Each number in turn is put at the ends of the {level_words(found.level)} range that its weight "
        "gives it."
    )
    return [
        Heading("What the risk hangs on"),
        Chart(
            _tornado_chart(shown, found.risk, found.model, title),
            "The risk with each number at each end of its range.",
        ),
        Table(("Number", "Its range", "Risk at low end", "Risk at high end"), rows, (1, 2, 3), caption),
    ]


def _advice_blocks(found: "Doubt", policy: Policy) -> list[Block]:
    def label(option: str | None) -> str:
        return f"‘{policy.options[option or ''].label}’"

    def outcome(end: End) -> str:
        if not end.advice_changes:
            return (
                f"Holds; loses {end.lead_lost:.0%} of its lead" if (end.lead_lost or 0) >= 0.005 else "Holds"
            )
        change = (
            label(end.option)
            if found.case is not None
            else f"Changes for {counted(end.advice_changes, 'case')}"
        )
        return f"{change}; regret {figures(end.regret or 0)}"

    changing = sum(bool(one.low.advice_changes or one.high.advice_changes) for one in found.by_advice)
    advice = (
        f"The best option, budgets aside, is {label(next(iter(found.advice)))}. "
        if found.case is not None
        else ""
    )
    verdict = (
        f"{counted(changing, 'number')} could each"
        if changing > 1
        else "One number could"
        if changing
        else "No one number could"
    )
    blocks: list[Block] = [
        Heading("What the advice hangs on"),
        Paragraph(f"{advice}{verdict} change the advice{'' if found.case is not None else ' on a case'}."),
    ]
    if rows := [
        (*_named(one, found.model), outcome(one.low), outcome(one.high))
        for one in found.by_advice[:ROWS_SHOWN]
        if max(one.advice_swing) >= _NOTICEABLE - 1 or one.advice_swing[0]
    ]:
        caption = (
            "Regret is the expected loss, in the policy's units, "
            "of keeping to the advice if that end were the truth."
            if changing
            else "The lead is how much less expected loss the advice has than the next best option."
        )
        blocks.append(
            Table(("Number", "Its range", "Advice at low end", "Advice at high end"), rows, (1,), caption)
        )
    return blocks


def _tornado_chart(assumptions: Sequence[Assumption], risk: float, model: Model, title: str) -> Spec:
    """For each number, the risk with it at each end of its range."""
    labels = [
        {"row": at, "label": one_line(number_label(one.key, model, LONGEST_NAME))}
        for at, one in enumerate(assumptions)
    ]
    ends: list[Spec] = [
        {"row": at, "end": name, "risk": drawable(end.risk), "usual": drawable(risk)}
        for at, one in enumerate(assumptions)
        for name, end in ((_LOW, one.low), (_HIGH, one.high))
    ]
    x = risk_scale("risk", [risk, *(end["risk"] for end in ends)], title)
    colour = nominal("end", title=None, scale={"domain": [_LOW, _HIGH], "range": [theme.BLUE, theme.ORANGE]})
    shape = nominal("end", title=None, scale={"domain": [_LOW, _HIGH], "range": ["circle", "diamond"]})
    marks = [
        {"mark": {"type": "rule", "strokeWidth": 2, "aria": False}, "encoding": {"x2": {"field": "usual"}}},
        {"mark": {"type": "point", "filled": True, "size": 80, "opacity": 1}, "encoding": {"shape": shape}},
    ]
    usual = data([{"risk": drawable(risk), "words": f"As written: {frequency(risk, about=False)}"}])
    layers: list[Spec] = [
        {"data": data(ends), "encoding": {"y": ROW, "x": x, "color": colour}, "layer": marks},
        {"encoding": {"y": ROW}, "layer": [row_labels(labels, LABEL_WIDTH)]},
        {"data": usual, "mark": {"type": "rule", "color": theme.INK}, "encoding": {"x": x}},
        {
            "data": usual,
            "mark": {"type": "text", "y": -9, "fontWeight": "bold"},
            "encoding": {"x": x, "text": nominal("words")},
        },
    ]
    legend = theme.CONFIG["legend"] | {"offset": 26, "direction": "vertical"}
    return rows_chart(layers, len(labels), theme.WIDTH - 40, {"legend": legend})
