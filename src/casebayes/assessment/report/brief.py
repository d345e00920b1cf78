"""A case on one page, for a partner. It shows all that it is given, so give it only what may be shared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from casebayes.assessment.explanation import Explanation
from casebayes.assessment.findings import Counting, FlagKind
from casebayes.assessment.report import wording
from casebayes.assessment.report.cases import headline_figures, red_flag_notices
from casebayes.assessment.report.intervals import interval_words, level_words
from casebayes.assessment.report.labels import (
    SignalAndValue,
    flag_label,
    flag_text,
    report_label,
    report_meaning,
    signal_label,
)
from casebayes.model import Model
from casebayes.reporting.cautions import ADVICE_ONLY, provenance
from casebayes.reporting.document import (
    Block,
    Bullets,
    Document,
    Figure,
    Figures,
    Heading,
    Notice,
    Paragraph,
    Table,
)
from casebayes.reporting.quantities import counted, day, one_total
from casebayes.reporting.text import one_line

MOST_REPORTS = 8
MOST_NOTES = 3

# The other flags ask the unit to tidy its own file.
_URGENT = (FlagKind.PROMPT,)
_ON_THE_FIGURE = (
    FlagKind.RESTRAINT_IN_DOUBT,
    FlagKind.RECENT_INCIDENT,
    FlagKind.WEAK_REPORTS,
    FlagKind.THIN,
    FlagKind.STALE,
    FlagKind.WILLING_BUT_IMMUNE,
)
_PARTIAL = (
    "This brief rests only on reports that may be shared. Every such brief says so, "
    "whether or not the unit holds others. The unit's own assessment may be higher or lower: "
    "ask before acting."
)
_CONDITIONS = "This brief may draw on reports that are shared only on conditions. Ask before passing it on."


@dataclass(frozen=True, kw_only=True)
class Cover:
    """What a brief says besides the findings. ``sources`` and ``report_notes`` are by row."""

    subject: str
    status: str
    lawful_basis: str
    contact: str
    recipient: str
    purpose: str
    with_conditions: bool
    sources: Mapping[int, str]
    report_notes: Mapping[int, str]
    notes: Sequence[tuple[date, str]]
    summary: str = ""
    request: str = ""
    """What the recipient is asked to do."""
    at_risk: Sequence[str] = ()
    next_date: tuple[date, str] | None = None
    with_figure: bool = True


def brief(explanation: Explanation, cover: Cover) -> Document:
    """The request and the writer's summary come first. The figure, if there is one, comes last."""
    purpose = f" Purpose: {one_line(cover.purpose, 300)}" if cover.purpose else ""
    blocks: list[Block] = [Paragraph(f"For {one_line(cover.recipient).rstrip('.')}.{purpose}")]
    if cover.request:
        blocks += [Heading("What we ask of you"), Paragraph(one_line(cover.request, None), lead=True)]
    if cover.summary:
        blocks += [Heading("What has happened"), Paragraph(one_line(cover.summary, None))]
    blocks += [*_facts(explanation, cover), *_warnings(explanation, _URGENT), *_reports(explanation, cover)]
    if cover.notes:
        latest = [f"{day(when)}: {one_line(text, 240)}" for when, text in cover.notes[:MOST_NOTES]]
        blocks += [Heading("Latest notes"), Bullets(latest)]
    if cover.with_figure:
        with one_total(explanation.result.ranking_risk):
            blocks += [Heading("The model's figure", key="figure"), _figures(explanation)]
        blocks += [*_warnings(explanation, _ON_THE_FIGURE), *provenance(explanation.model)]
    closing = (
        "A brief is not a finding that the person has done, or will do, anything. "
        f"Lawful basis: {one_line(cover.lawful_basis, 160).rstrip('.')}. "
        f"Contact: {one_line(cover.contact, 160)}."
    )
    basis = Notice(_CONDITIONS, "Handling C") if cover.with_conditions else Paragraph(_PARTIAL, small=True)
    return Document(
        f"Brief on case {one_line(explanation.result.case)}",
        [*blocks, basis, Paragraph(closing, small=True)],
        subtitle=f"{one_line(cover.subject)}. {cover.status}. As of {day(explanation.as_of)}.",
        footer=ADVICE_ONLY if cover.with_figure else "",
        compact=True,
    )


def _facts(explanation: Explanation, cover: Cover) -> list[Block]:
    facts = [f"At risk: {one_line('; '.join(cover.at_risk), 400)}"] if cover.at_risk else []
    if cover.next_date:
        facts.append(f"Next date: {day(cover.next_date[0])}. {one_line(cover.next_date[1], 300)}")
    red_flags = red_flag_notices(explanation.result, explanation.model)
    return [*([Bullets(facts, key="facts")] if facts else []), *red_flags]


def _figures(explanation: Explanation) -> Figures:
    risk, *others = headline_figures(explanation).items
    # For a held person, the second figure is the risk at large.
    if not (interval := explanation.interval) or explanation.result.is_held:
        return Figures([risk, *others][:4])
    note = f"{level_words(interval.level)} credible interval" + ", rough" * interval.rough
    return Figures(
        [risk, Figure("Plausible range", interval_words(interval, explanation.result.risk), note), *others][
            :4
        ]
    )


def _warnings(explanation: Explanation, kinds: Sequence[FlagKind]) -> list[Block]:
    flags = {flag.kind: flag for flag in explanation.result.flags}
    return [
        Notice(flag_text(flags[kind], explanation.model), flag_label(kind)) for kind in kinds if kind in flags
    ]


def _reports(explanation: Explanation, cover: Cover) -> list[Block]:
    red = {(flag.date, flag.signal) for flag in explanation.result.red_flags}
    latest = list(reversed(explanation.reports))
    urgent = [r for r in latest if (r.date, r.signal) in red or r.signal == "incident"]
    urgent += [r for r in latest if r.signal in _restraints_in_force(explanation)][:2]
    # Grave reports overlap, so leaving out any one may hardly move the figure. A partner needs them most.
    grave = {r.signal: r for r in explanation.reports if r.row in explanation.red_flag_rows}
    urgent += [r for r in latest if grave.get(r.signal) == r]
    ranked = dict.fromkeys([*urgent, *wording.by_influence(explanation), *latest])
    told = ("incident", "circumstance", *["override"] * cover.with_figure)
    telling = [
        r
        for r in ranked
        if r in urgent or r.counting == Counting.COUNTED or r.signal.partition(":")[0] in told
    ]
    heading = Heading("The reports that matter most")
    if not telling:
        return [heading, Paragraph("There are none to list.")]
    shown = sorted(telling[:MOST_REPORTS], key=lambda report: report.date, reverse=True)
    extras = {"Source": (cover.sources, 50), "Note": (cover.report_notes, 110)}
    extras = {name: extra for name, extra in extras.items() if any(extra[0].get(r.row) for r in shown)}
    rows = [
        [
            day(report.date).replace(" ", "\N{NO-BREAK SPACE}"),
            one_line(report_sentence(report, explanation.model, report.date > explanation.as_of), 190),
            *(one_line(texts.get(report.row, ""), longest) for texts, longest in extras.values()),
        ]
        for report in shown
    ]
    more = len(telling) - len(shown)
    caption = f"Not listed: {counted(more, 'other report')}." if more else ""
    return [heading, Table(["Date", "Report", *extras], rows, (), caption, key="reports")]


def _restraints_in_force(explanation: Explanation) -> set[str]:
    parts = explanation.model.circumstances
    return {f"circumstance:{name}" for name in explanation.result.circumstances if parts[name].restrains}


def report_sentence(report: SignalAndValue, model: Model, is_planned: bool = False) -> str:
    """A row in words for someone who has never seen the model, such as "Made a threat"."""
    label, signal = signal_label(report.signal, model), model.signals.get(report.signal)
    if meaning := report_meaning(report, model):
        return f"{label}: {meaning}"
    if report.signal.startswith("circumstance:"):
        start, stop = ("due to begin", "due to end") if is_planned else ("began", "ended")
        return f"{label} ({stop if report.value == 'stop' else start})"
    if report.value in ("yes", ""):
        return label
    if report.value == "no":
        return f"Reported as not so: {label[:1].lower()}{label[1:]}"
    if signal and signal.kind in ("count", "event"):
        times = {"0": "none", "1": "once", "2": "twice"}.get(report.value, f"{report.value} times")
        return f"{label} ({times})"
    return report_label(report, model, 120)
