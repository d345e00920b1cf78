"""Drafting a brief, and issuing it.

What is left out is left out before the case is assessed. So no sentence, flag, figure or bend in a chart
can betray it: the brief is the one that the unit would have written had it never had those reports.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass

import polars as pl
from django.db.models import Q
from django.utils import timezone

from casebayes.assessment.report.brief import MOST_NOTES, Cover, brief
from casebayes.reporting.document import Document, to_pdf
from casebayes.reporting.quantities import day
from casebayes.web.cases.models import Case, Disclosure, Handling
from casebayes.web.cases.services.assessment import assess_rows
from casebayes.web.cases.services.estimates import current_estimate
from casebayes.web.cases.services.frames import FIRST_ROW, rows_frame
from casebayes.web.cases.services.validation import SPELL_SIGNALS
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.access import workable_case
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


@dataclass(frozen=True)
class BriefDraft:
    """A brief before it is issued. ``document`` is for the recipient, and the rest for its writer."""

    case: Case
    contents: Contents
    recipient: str
    purpose: str
    document: Document
    report_ids: list[int]
    withheld: int
    risk: float
    full_risk: float | None
    """The risk from all the case's reports, including those left out of the brief."""

    @property
    def may_mislead(self) -> bool:
        """Whether leaving reports out has moved the figure a long way."""
        if self.full_risk is None:
            return True
        return max(self.risk, self.full_risk) > _MISLEADING_MULTIPLE * min(self.risk, self.full_risk)


def draft_brief(user: User, case: Case, contents: Contents, recipient: str, purpose: str = "") -> BriefDraft:
    case, today = workable_case(user, case.pk), timezone.localdate()
    shareable = Q(handling__in=Handling.values if contents.with_conditions else [Handling.SHAREABLE])
    usable = case.reports.filter(shareable | Q(signal__in=SPELL_SIGNALS), withdrawn=None)
    notes = dict(usable.values_list("pk", "note"))
    everything = rows_frame(case).filter(pl.col("withdrawn").is_null() & (pl.col("signal") != "option"))
    rows = everything.filter(pl.col("sequence").is_in(list(notes)))
    version = live_version(case.model_id)
    findings = assess_rows(rows, version, today).explain(case.reference)

    by_row = dict(enumerate(rows.iter_rows(named=True), FIRST_ROW))
    sources = {at: ", ".join(filter(None, (row["origin"], row["grade"]))) for at, row in by_row.items()}
    case_notes = case.notes.filter(shareable).order_by("-date", "-pk").values_list("date", "text")
    cover = Cover(
        subject=case.subject.name + (f", born {day(born)}" if (born := case.subject.date_of_birth) else ""),
        status=f"Closed on {day(case.closed_on)}" if case.closed_on else f"Opened on {day(case.opened_on)}",
        lawful_basis=case.lawful_basis,
        contact=f"{user.name}, {case.team}",
        recipient=recipient,
        purpose=purpose,
        with_conditions=contents.with_conditions,
        sources=sources if contents.with_sources else {},
        report_notes={at: notes[row["sequence"]] for at, row in by_row.items() if contents.with_notes},
        notes=list(case_notes[:MOST_NOTES]) if contents.with_notes else [],
    )
    withheld = len(everything) - len(rows)
    full = assess_rows(everything, version, today)[case.reference] if withheld else findings.result
    return BriefDraft(
        case,
        contents,
        recipient,
        purpose,
        brief(findings, cover),
        rows["sequence"].to_list(),
        withheld,
        findings.result.risk or 0.0,
        full.risk,
    )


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
            recipient=draft.recipient,
            purpose=draft.purpose,
            estimate=estimate,
            **asdict(draft.contents),
        )
        save_checked(disclosure)
        links = [(disclosure.pk, report) for report in draft.report_ids]
        insert_rows(Disclosure.reports.through, ["disclosure_id", "report_id"], links)
        record(user, "brief.disclose", draft.case, disclosure=disclosure, **asdict(draft.contents))
    return disclosure, pdf
