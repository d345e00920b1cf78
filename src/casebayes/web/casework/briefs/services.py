"""Drafting a brief, and issuing it.

What is left out is left out before the case is assessed. So no sentence, flag, figure or bend in a chart
can betray it: the brief is the one that the unit would have written had it never had those reports.
Briefs have no figure unless their writer asks for one, so the lack of one gives nothing away either.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from datetime import date

import polars as pl
from django.db.models import Q
from django.utils import timezone

from casebayes.assessment.explanation import Explanation
from casebayes.assessment.findings import CaseResult
from casebayes.assessment.report.brief import MOST_NOTES, Cover, brief
from casebayes.reporting.document import Document, to_pdf
from casebayes.reporting.quantities import day
from casebayes.web.cases.models import Case, Disclosure, Handling
from casebayes.web.cases.services.assessment import assess_rows
from casebayes.web.cases.services.estimates import current_estimate
from casebayes.web.cases.services.frames import FIRST_ROW, rows_frame
from casebayes.web.cases.services.validation import SPELL_SIGNALS
from casebayes.web.casework.people.at_risk import dates_to_come, standing_parties
from casebayes.web.casework.people.models import Party
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.access import figures_hidden, workable_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import insert_rows, save_checked, writing

_MISLEADING_MULTIPLE = 2


@dataclass(frozen=True)
class Contents:
    """What a brief holds beyond the default."""

    with_sources: bool = False
    with_notes: bool = False
    with_conditions: bool = False
    with_people: bool = False
    """Who is at risk, and the next date."""
    with_figure: bool = False


@dataclass(frozen=True)
class Message:
    """What the writer says, and to whom."""

    recipient: str
    purpose: str = ""
    summary: str = ""
    request: str = ""


@dataclass(frozen=True)
class BriefDraft:
    """A brief before it is issued. ``document`` is for the recipient, and the rest for its writer."""

    case: Case
    contents: Contents
    """As issued: without the figure, if that would mislead."""
    message: Message
    document: Document
    report_ids: list[int]
    withheld: int
    withheld_red_flags: int
    figure_refused: bool
    """The writer asked for the figure, and it would mislead."""


def would_mislead(shared: Explanation, full: CaseResult) -> bool:
    """Whether the figure from the shareable reports tells another story than that from them all."""
    part, blank = shared.result, shared.no_evidence_risk
    if full.risk is None or part.risk is None:
        return True
    pairs = [(part.risk, full.risk), (part.ranking_risk, full.ranking_risk)]
    return (
        any(max(pair) > _MISLEADING_MULTIPLE * min(pair) for pair in pairs)
        or part.ranking_risk <= blank < full.ranking_risk
        or (part.is_held, part.release_date) != (full.is_held, full.release_date)
        or bool(set(full.red_flags) - set(part.red_flags))
    )


def draft_brief(user: User, case: Case, contents: Contents, message: Message) -> BriefDraft:
    case, today = workable_case(user, case.pk), timezone.localdate()
    shareable = Q(handling__in=Handling.values if contents.with_conditions else [Handling.SHAREABLE])
    usable = case.reports.filter(shareable | Q(signal__in=SPELL_SIGNALS), withdrawn=None)
    notes = dict(usable.values_list("pk", "note"))
    everything = rows_frame(case).filter(pl.col("withdrawn").is_null() & (pl.col("signal") != "option"))
    rows = everything.filter(pl.col("sequence").is_in(list(notes)))
    version = live_version(case.model_id)
    findings = assess_rows(rows, version, today).explain(case.reference)
    withheld = len(everything) - len(rows)
    full = assess_rows(everything, version, today)[case.reference] if withheld else findings.result
    contents = replace(contents, with_figure=contents.with_figure and not figures_hidden(user))
    refused = contents.with_figure and would_mislead(findings, full)
    contents = replace(contents, with_figure=contents.with_figure and not refused)

    by_row = dict(enumerate(rows.iter_rows(named=True), FIRST_ROW))
    sources = {at: ", ".join(filter(None, (row["origin"], row["grade"]))) for at, row in by_row.items()}
    case_notes = case.notes.filter(shareable).order_by("-date", "-pk").values_list("date", "text")
    cover = Cover(
        subject=case.subject.name + (f", born {day(born)}" if (born := case.subject.date_of_birth) else ""),
        status=f"Closed on {day(case.closed_on)}" if case.closed_on else f"Opened on {day(case.opened_on)}",
        lawful_basis=case.lawful_basis,
        contact=f"{user.name}, {case.team}",
        **asdict(message),
        at_risk=[
            each.name
            for each in standing_parties(case)
            if each.kind in Party.AT_RISK and contents.with_people
        ],
        next_date=_next_date(case) if contents.with_people else None,
        with_figure=contents.with_figure,
        with_conditions=contents.with_conditions,
        sources=sources if contents.with_sources else {},
        report_notes={at: notes[row["sequence"]] for at, row in by_row.items() if contents.with_notes},
        notes=list(case_notes[:MOST_NOTES]) if contents.with_notes else [],
    )
    return BriefDraft(
        case,
        contents,
        message,
        brief(findings, cover),
        rows["sequence"].to_list(),
        withheld,
        len(set(full.red_flags) - set(findings.result.red_flags)),
        refused,
    )


def _next_date(case: Case) -> tuple[date, str] | None:
    """A key date, but never a planned row: that is a report, and has its own handling."""
    coming = (each for each in dates_to_come(case) if each.key_date and not each.is_check)
    return next(((each.date, f"{each.label}: {each.text}") for each in coming), None)


def issue(
    user: User, draft: BriefDraft, check: Callable[[], None] = lambda: None
) -> tuple[Disclosure, bytes]:
    """The PDF, once its recipient is on record beside the unit's own estimate. It is not kept.

    ``check`` runs in the transaction that records the disclosure, and may raise to stop it.
    """
    pdf, estimate = to_pdf(draft.document), current_estimate(draft.case)
    with writing():
        check()
        disclosure = Disclosure(
            case=workable_case(user, draft.case.pk),
            author=user,
            **asdict(draft.message),
            estimate=estimate,
            **asdict(draft.contents),
        )
        save_checked(disclosure)
        links = [(disclosure.pk, report) for report in draft.report_ids]
        insert_rows(Disclosure.reports.through, ["disclosure_id", "report_id"], links)
        record(user, "brief.disclose", draft.case, disclosure=disclosure, **asdict(draft.contents))
    return disclosure, pdf
