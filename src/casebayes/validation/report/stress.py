"""A stress test as a document: what concealment, planted reports and lost channels cost."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from casebayes.model import Model
from casebayes.reporting.cautions import ADVICE_ONLY, provenance
from casebayes.reporting.document import Block, Chart, Columns, Document, Heading, Notice, Paragraph, Table
from casebayes.reporting.head_counts import decimal, figure, points, rate
from casebayes.reporting.phrases import quoted
from casebayes.reporting.plots import HALF, Whisker, axis, upright, whiskers
from casebayes.reporting.quantities import counted, frequency, listed
from casebayes.validation.stress_scores import LEANS_FROM, OTHER_SIGNALS, Concealment, Gain, ScenarioScores
from casebayes.validation.tampering import TARGETED_SHARE

if TYPE_CHECKING:
    from casebayes.validation.stress import Stress

_CHANNELS_SHOWN = 12


def channel_label(name: str, model: Model) -> str:
    return model.signals[name].label if name in model.signals else name


def stress_summary(found: "Stress") -> str:
    text = f"With reports intact, flags catch {_whole(found.intact.caught)} of coming incidents."
    if found.concealed:
        worst = found.concealed[len(found.concealed) // 2]
        text += f" With {worst.level:.0%} of reports concealed, they catch {_whole(worst.caught)}."
    return f"{text} {leaning_sentence(found)}"


def leaning_sentence(found: "Stress") -> str:
    name, share = next(iter(found.reliance.items()))
    if share is None:
        return "The reports add nothing measurable to the ranking of cases."
    label = quoted(channel_label(name, found.model))
    loss = f"losing {label} takes {_whole(share)} of what reports add to the AUC."
    if not found.leans_on:
        return f"No channel is clearly leaned on too much: at worst, {loss}"
    leaned = listed([quoted(channel_label(name, found.model)) for name in found.leans_on])
    return f"The model leans too much on {leaned}: {loss}"


def stress_document(found: "Stress") -> Document:
    tampered = [found.intact, *found.concealed, *found.planted]
    blocks: list[Block] = [Paragraph(stress_summary(found), lead=True), *provenance(found.model)]
    if ruled_out := max(outcome.no_result for outcome in tampered):
        text = (
            f"Tampering left up to {rate(ruled_out)} of cases with rows that the model rules out. They have "
            "no result, and count here as a risk of 0. Keep every credibility below 1."
        )
        blocks.append(Notice(text, "No result"))
    blocks += [
        Heading("Concealed and planted reports"),
        Paragraph(
            "A concealed report says what it would of a harmless person. Planted reports describe the "
            f"riskiest stage, and are added for {TARGETED_SHARE:.0%} of people, as a share of their honest "
            f"ones. A case is flagged from a risk of {frequency(found.threshold)} within "
            f"{counted(found.horizon, 'day')}, which takes in up to {rate(found.flag_share)} of the caseload "
            "when reports are intact."
        ),
        _tampering_charts(tampered),
        Table(
            ["Reports", "AUC", "Caught", "Change, points", "False alarms", "Predicted ÷ true"],
            [_row(outcome) for outcome in [*tampered, found.no_reports]],
            range(1, 6),
            "Ranges are 95% intervals for the simulation's own noise. Predicted ÷ true is 1 for a calibrated "
            "model, and below 1 where the risk is understated.",
        ),
        *_lost(found),
        *(_concealment(found.concealment) if found.concealment else []),
        Paragraph(
            "The cases are drawn from the model itself, so it is right about everything but the tampering. "
            "Expect worse on real cases. This report shows where the model is weak: share it with care.",
            small=True,
        ),
    ]
    subtitle = (
        f"{counted(found.cases, 'simulated case')}, standing for {found.drawn:,} followed for "
        f"{counted(found.days, 'day')} (seed {found.seed})"
    )
    return Document(f"Stress test of {quoted(found.model.name)}", blocks, subtitle, ADVICE_ONLY)


def _whole(share: float | None) -> str:
    return "an unknown share" if share is None else f"{share:z.0%}"


def _name(outcome: ScenarioScores) -> str:
    if outcome.level is None:
        return "Intact" if outcome.kind == "intact" else "None at all"
    return f"{100 * outcome.level:g}% {outcome.kind}"


def _row(outcome: ScenarioScores) -> list[str]:
    change = "" if outcome.kind == "intact" else points(outcome.caught_change, outcome.caught_change_interval)
    calibration = decimal(outcome.calibration, outcome.calibration_interval, 2)
    caught, alarms = rate(outcome.caught), rate(outcome.false_alarm_rate)
    return [_name(outcome), decimal(outcome.auc), caught, change, alarms, calibration]


def _tampering_charts(outcomes: Sequence[ScenarioScores]) -> Columns:
    caught = [Whisker(_name(one), one.caught, one.caught_interval) for one in outcomes]
    ratios = [Whisker(_name(one), one.calibration, one.calibration_interval) for one in outcomes]
    x = axis("Predicted ÷ true", (0, 1.1 * max(1, *(one.interval[1] for one in ratios if one.interval), 1)))
    detection = whiskers("Detection", caught, axis("Coming incidents caught", (0, 1), percent=True), HALF)
    calibration = whiskers("Calibration", ratios, x, HALF, upright(1, "", x)[:1])
    return Columns([[Chart(spec, "The figures of the table below.")] for spec in (detection, calibration)])


def _lost(found: "Stress") -> list[Block]:
    shown = {
        one.channel or "": one
        for at, one in enumerate(found.lost)
        if at < _CHANNELS_SHOWN or one.channel == OTHER_SIGNALS
    }
    labels = [channel_label(name, found.model) for name in shown]
    labels = labels if len(set(labels)) == len(labels) else list(shown)
    changes = [
        Whisker(label, one.auc_change, one.auc_change_interval)
        for label, one in zip(labels, shown.values(), strict=True)
    ]
    ends = [0.001, -0.001, *(end for change in changes for end in change.interval or ())]
    x = axis("Change in AUC", (1.1 * min(ends), 1.1 * max(ends)))
    rows = [
        [
            label,
            "" if found.reliance[name] is None else _whole(found.reliance[name]),
            points(one.caught_change, one.caught_change_interval),
            decimal(one.calibration, places=2),
        ]
        for label, (name, one) in zip(labels, shown.items(), strict=True)
    ]
    rest = len(found.lost) - len(shown)
    return [
        Heading("A lost channel"),
        Paragraph(
            "A channel that is known to be lost costs detection but not calibration, since the model takes "
            f"no report for no evidence. One that carries {LEANS_FROM:.0%} of what reports add to the AUC is "
            "leaned on too much."
            + " A complete log is the exception: while its loss goes unnoticed, its silence lowers the risk."
            * any(signal.complete for signal in found.model.signals.values())
        ),
        Chart(
            whiskers("What losing each channel costs", changes, x, extra=upright(0, "", x)[:1]),
            "The fall in AUC.",
        ),
        Table(
            ["Channel lost", "Share carried", "Caught, points", "Predicted ÷ true"],
            rows,
            range(1, 4),
            f"Another {rest:,}, each lost alone, cost less." if rest else "",
        ),
    ]


def _concealment(found: Concealment) -> list[Block]:
    def share(label: str, gain: Gain) -> list[str]:
        return [
            label,
            rate(gain.with_regime),
            rate(gain.without_regime),
            points(gain.gain, gain.gain_interval),
        ]

    def number(label: str, gain: Gain, places: int) -> list[str]:
        both = (decimal(value, places=places) for value in (gain.with_regime, gain.without_regime))
        return [label, *both, decimal(gain.gain, gain.gain_interval, places)]

    return [
        Heading("What allowing for concealment gains"),
        Paragraph(
            f"{figure(found.cases)} of the cases conceal just as the model says. Here the same reports are "
            "assessed with its concealing regime and without, flagging the same share of the caseload."
        ),
        Table(
            ["Figure", "With", "Without", "Difference"],
            [
                share("Concealers: caught", found.concealers["caught"]),
                number("Concealers: AUC", found.concealers["auc"], 3),
                number("Concealers: predicted ÷ true", found.concealers["calibration"], 2),
                share("Others: caught", found.others["caught"]),
                number("Everyone: AUC", found.everyone["auc"], 3),
            ],
            range(1, 4),
        ),
    ]
