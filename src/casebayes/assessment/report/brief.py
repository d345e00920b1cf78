"""A case on one page, for a partner. It shows all that it is given, so give it only what may be shared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from casebayes.assessment.explanation import Explanation
from casebayes.assessment.findings import Counting, FlagKind, ReportEffect
from casebayes.assessment.report import charts, wording
from casebayes.assessment.report.cases import headline_figures, red_flag_notices
from casebayes.assessment.report.intervals import interval_words, level_words
from casebayes.assessment.report.labels import (
    flag_label,
    flag_text,
    report_label,
    report_meaning,
    signal_label,
)
from casebayes.reporting.cautions import footer, illustrative
from casebayes.reporting.document import (
    Block,
    Bullets,
    Chart,
    Document,
    Figure,
    Figures,
    Heading,
    Notice,
    Paragraph,
    Table,
)
from casebayes.reporting.quantities import common_total, counted, day, out_of
from casebayes.reporting.text import one_line

MOST_REPORTS = 8
MOST_NOTES = 3

# The other flags ask the unit to tidy its own file, so a partner gets just their names.
_SPELT_OUT = (
    FlagKind.RESTRAINT_IN_DOUBT,
    FlagKind.PROMPT,
    FlagKind.WEAK_REPORTS,
    FlagKind.THIN,
    FlagKind.STALE,
    FlagKind.RECENT_INCIDENT,
    FlagKind.WILLING_BUT_IMMUNE,
)
_TOLD = ("incident", "override", "circumstance")
_PARTIAL = (
    "This brief, figures included, rests only on reports that may be shared. Every such brief says so, "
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


def brief(explanation: Explanation, cover: Cover) -> Document:
    purpose = f" Purpose: {one_line(cover.purpose, 300)}" if cover.purpose else ""
    blocks: list[Block] = [
        Paragraph(f"For {one_line(cover.recipient).rstrip('.')}.{purpose}"),
        Paragraph(wording.summary(explanation), lead=True),
        *red_flag_notices(explanation.result, explanation.model),
        _figures(explanation),
        Notice(_CONDITIONS, "Handling C") if cover.with_conditions else Notice(_PARTIAL, "What it rests on"),
        *_warnings(explanation),
        Heading("How the figure has moved"),
        Chart(
            charts.risk_chart(explanation, 740, 130),
            charts.risk_description(explanation),
        ),
        *_reports(explanation, cover),
    ]
    if cover.notes:
        latest = [f"{day(when)}: {one_line(text, 240)}" for when, text in cover.notes[:MOST_NOTES]]
        blocks += [Heading("Latest notes"), Bullets(latest)]
    closing = (
        "An estimate is not a finding that the person has done, or will do, anything. "
        f"Lawful basis: {one_line(cover.lawful_basis, 160).rstrip('.')}. "
        f"Contact: {one_line(cover.contact, 160)}."
    )
    return Document(
        f"Brief on case {one_line(explanation.result.case)}",
        [*blocks, Paragraph(closing, small=True)],
        subtitle=f"{one_line(cover.subject)}. {cover.status}. As of {day(explanation.as_of)}.",
        footer=footer(explanation.model.illustrative),
        compact=True,
    )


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


def _warnings(explanation: Explanation) -> list[Block]:
    flags = {flag.kind: flag for flag in explanation.result.flags if flag.kind != FlagKind.RED_FLAG}
    blocks: list[Block] = [
        Notice(flag_text(flags[kind], explanation.model), flag_label(kind))
        for kind in _SPELT_OUT
        if kind in flags
    ]
    blocks += illustrative(explanation.model)
    if others := [flag_label(kind).lower() for kind in flags if kind not in _SPELT_OUT]:
        blocks.append(Paragraph(f"Also flagged: {', '.join(others)}.", small=True))
    return blocks


def _reports(explanation: Explanation, cover: Cover) -> list[Block]:
    red = {(flag.date, flag.signal) for flag in explanation.result.red_flags}
    urgent = [report for report in explanation.reports if (report.date, report.signal) in red]
    ranked = dict.fromkeys([*urgent, *wording.by_influence(explanation), *reversed(explanation.reports)])
    telling = [r for r in ranked if r.counting == Counting.COUNTED or r.signal.partition(":")[0] in _TOLD]
    heading = Heading("The reports that matter most")
    if not telling:
        return [heading, Paragraph("There are none to list.")]
    shown = sorted(telling[:MOST_REPORTS], key=lambda report: report.date, reverse=True)
    total = common_total([explanation.result.risk, *(report.risk_without for report in shown)])
    extras = {"Source": (cover.sources, 50), "Note": (cover.report_notes, 110)}
    extras = {name: extra for name, extra in extras.items() if any(extra[0].get(r.row) for r in shown)}
    rows = [
        [
            day(report.date).replace(" ", "\N{NO-BREAK SPACE}"),
            _words(report, explanation),
            *(one_line(texts.get(report.row, ""), longest) for texts, longest in extras.values()),
            "no result" if report.risk_without is None else out_of(report.risk_without, total),
        ]
        for report in shown
    ]
    more = len(telling) - len(shown)
    caption = f"Not listed: {counted(more, 'report')} with less effect." if more else ""
    return [heading, Table(["Date", "Report", *extras, "Risk without it"], rows, (2 + len(extras),), caption)]


def _words(report: ReportEffect, explanation: Explanation) -> str:
    if meaning := report_meaning(report, explanation.model):
        return one_line(f"{signal_label(report.signal, explanation.model)}: {meaning}", 190)
    return report_label(report, explanation.model, 120)
