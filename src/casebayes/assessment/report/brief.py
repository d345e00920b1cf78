"""A case on one page, for a partner. It shows all that it is given, so give it only what may be shared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from casebayes.assessment.findings import CaseFindings, Counting, FlagKind, ReportEffect
from casebayes.assessment.report import charts, wording
from casebayes.assessment.report.cases import headline_figures
from casebayes.assessment.report.intervals import interval_words, level_words
from casebayes.assessment.report.labels import report_meaning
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
from casebayes.reporting.quantities import common_total, counted, day, frequency, out_of
from casebayes.reporting.text import one_line

MOST_REPORTS = 8
MOST_NOTES = 3

# The other flags ask the unit to tidy its own file, so a partner gets just their names.
_SPELT_OUT = (FlagKind.THIN, FlagKind.STALE, FlagKind.RECENT_INCIDENT, FlagKind.WILLING_BUT_IMMUNE)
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


def brief(findings: CaseFindings, cover: Cover) -> Document:
    purpose = f" Purpose: {one_line(cover.purpose, 300)}" if cover.purpose else ""
    blocks: list[Block] = [
        Paragraph(f"For {one_line(cover.recipient).rstrip('.')}.{purpose}"),
        Paragraph(wording.summary(findings), lead=True),
        _figures(findings),
        Notice(_CONDITIONS, "Handling C") if cover.with_conditions else Notice(_PARTIAL, "What it rests on"),
        *_warnings(findings),
        Heading("How the figure has moved"),
        Chart(
            charts.risk_chart(findings, 740, 130),
            f"The risk over time, ending at {frequency(findings.result.risk or 0)}.",
        ),
        *_reports(findings, cover),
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
        f"Brief on case {one_line(findings.result.case)}",
        [*blocks, Paragraph(closing, small=True)],
        subtitle=f"{one_line(cover.subject)}. {cover.status}. As of {day(findings.as_of)}.",
        footer=footer(findings.model.illustrative),
        compact=True,
    )


def _figures(findings: CaseFindings) -> Figures:
    risk, *others = headline_figures(findings).items
    if not (interval := findings.interval):
        return Figures([risk, *others])
    note = f"{level_words(interval.level)} credible interval" + ", rough" * interval.rough
    return Figures(
        [risk, Figure("Plausible range", interval_words(interval, findings.result.risk), note), *others][:4]
    )


def _warnings(findings: CaseFindings) -> list[Block]:
    flags = {flag.kind: flag for flag in findings.result.flags}
    blocks: list[Block] = [
        Notice(wording.flag_text(flags[kind], findings.model), wording.flag_label(kind))
        for kind in _SPELT_OUT
        if kind in flags
    ]
    blocks += illustrative(findings.model)
    if others := [wording.flag_label(kind).lower() for kind in flags if kind not in _SPELT_OUT]:
        blocks.append(Paragraph(f"Also flagged: {', '.join(others)}.", small=True))
    return blocks


def _reports(findings: CaseFindings, cover: Cover) -> list[Block]:
    ranked = dict.fromkeys([*wording.by_influence(findings), *reversed(findings.reports)])
    telling = [r for r in ranked if r.counting == Counting.COUNTED or r.signal in ("incident", "override")]
    heading = Heading("The reports that matter most")
    if not telling:
        return [heading, Paragraph("There are none to list.")]
    shown = sorted(telling[:MOST_REPORTS], key=lambda report: report.date, reverse=True)
    total = common_total([findings.result.risk, *(report.risk_without for report in shown)])
    extras = {"Source": (cover.sources, 50), "Note": (cover.report_notes, 110)}
    extras = {name: extra for name, extra in extras.items() if any(extra[0].get(r.row) for r in shown)}
    rows = [
        [
            day(report.date).replace(" ", "\N{NO-BREAK SPACE}"),
            _words(report, findings),
            *(one_line(texts.get(report.row, ""), longest) for texts, longest in extras.values()),
            "no result" if report.risk_without is None else out_of(report.risk_without, total),
        ]
        for report in shown
    ]
    more = len(telling) - len(shown)
    caption = f"Not listed: {counted(more, 'report')} with less effect." if more else ""
    return [heading, Table(["Date", "Report", *extras, "Risk without it"], rows, (2 + len(extras),), caption)]


def _words(report: ReportEffect, findings: CaseFindings) -> str:
    if meaning := report_meaning(report, findings.model):
        return one_line(f"{wording.signal_label(report.signal, findings.model)}: {meaning}", 190)
    return wording.report_label(report, findings.model, 120)
