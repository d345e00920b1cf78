"""Reading, posting and withdrawing reports."""

import datetime
from typing import Any, Literal

import polars as pl
from django.shortcuts import get_object_or_404
from ninja import Query
from pydantic import Field, StrictBool

from casebayes.web.api.operations import operation
from casebayes.web.api.shapes import Day, Given, Page, Paging, Sent, Text, named, page
from casebayes.web.cases.services import estimates, reports, storage
from casebayes.web.cases.services.validation import check_rows
from casebayes.web.core.access import CASE_READERS, CASEWORKERS, visible_case
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import writing
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.intake.referrals import services as intake

_TYPES = {"date": pl.Date, "credibility": pl.Float64, "coverage": pl.Float64}


class ReportOut(Given):
    id: int
    date: datetime.date
    signal: str
    value: str
    grade: str
    credibility: float | None
    origin: str
    coverage: float | None
    handling: str
    nature: str
    note: str
    key: str
    recorded: datetime.date
    corrects_id: int | None = Field(description="The report that this one replaced.")
    withdrawn: datetime.date | None
    withdrawal_reason: str


class NewReport(Sent):
    key: Text = Field(min_length=1, description="Your own id for the report. A case takes each key once.")
    case: Text = Field(min_length=1, description="The case's reference.")
    date: Day = Field(description="When it happened.")
    signal: Text = Field(min_length=1, description="Its name or label in the case's model.")
    value: StrictBool | float | Text | None = None
    grade: Text | None = None
    credibility: float | None = None
    origin: Text | None = Field(None, description="The same for all tellings of one story.")
    coverage: float | None = None
    handling: Literal["P", "C"] = Field("C", description="P may be shared; C only on conditions.")
    nature: Literal["fact", "opinion"] | None = None
    note: Text | None = None

    def cells(self) -> dict[str, Any]:
        return vars(self) | {"value": _as_text(self.value)}


class ReportBatch(Sent):
    items: list[NewReport] = Field(min_length=1, max_length=reports.MOST_ROWS_AT_ONCE)
    team: Text | None = Field(None, description="Whose intake queue to use, if you are in several teams.")


class ReceiptOut(Given):
    added: int = Field(description="Reports stored on cases.")
    queued: int = Field(description="Reports that match none of your cases, and wait in intake unscored.")
    repeats: int = Field(description="Reports left out because their keys had been sent before.")
    referrals: list[int] = Field(description="The intake items that took the queued reports.")


class Withdrawal(Sent):
    reason: Text


@operation("GET", "/cases/{int:case_id}/reports", CASE_READERS, Page[ReportOut])
def list_reports(request: SignedInRequest, case_id: int, query: Query[Paging]) -> dict[str, Any]:
    """A case's rows in order of entry, withdrawn ones too."""
    case = visible_case(request.user, case_id)
    record(request.user, "case.read", case)
    return page(request, case.reports.all(), query, lambda some: list(map(ReportOut.model_validate, some)))


@operation("POST", "/reports", CASEWORKERS, ReceiptOut)
def post_reports(request: SignedInRequest, body: ReportBatch) -> ReceiptOut:
    """Store all the reports or none. Sending a batch again changes nothing, so retry until answered."""
    user = request.user
    schema = {name: _TYPES.get(name, pl.String) for name in NewReport.model_fields}
    rows = pl.DataFrame([item.cells() for item in body.items], schema=schema).with_row_index("line", 1)
    matched, unmatched = intake.split_unmatched(user, rows)
    team = named("team", body.team, user.teams.all()) if body.team else None
    checked = check_rows(user, matched) if len(matched) else None
    with writing():
        if checked:
            storage.require_true_repeats(checked.frame)
        held = intake.hold_reports(user, unmatched, team)
        added = reports.store_rows(user, checked) if checked else reports.Added(0, 0)
    if checked:
        estimates.refresh_some(checked.cases)
    return ReceiptOut(
        added=added.rows, queued=held.rows, repeats=added.repeats + held.repeats, referrals=held.referrals
    )


@operation("POST", "/cases/{int:case_id}/reports/{int:report_id}/withdrawal", CASEWORKERS, ReportOut)
def withdraw_report(request: SignedInRequest, case_id: int, report_id: int, body: Withdrawal) -> ReportOut:
    """End a report's effect and keep its history. To correct one, withdraw it and post a new key."""
    report = get_object_or_404(visible_case(request.user, case_id).reports, pk=report_id)
    if not report.withdrawn:
        reports.withdraw_report(request.user, report, body.reason)
        report.refresh_from_db()
    record(request.user, "case.read", case_id)
    return ReportOut.model_validate(report)


def _as_text(value: bool | float | str | None) -> str | None:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return repr(value).removesuffix(".0") if isinstance(value, float) else value
