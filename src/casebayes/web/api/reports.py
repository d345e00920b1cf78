"""Reading, posting and withdrawing reports."""

import datetime
from typing import Any, Literal

import polars as pl
from django.shortcuts import get_object_or_404
from ninja import Query
from pydantic import Field, StrictBool, create_model

from casebayes.web.api.lookups import logged_case
from casebayes.web.api.operations import operation
from casebayes.web.api.shapes import Day, Id, Page, Paging, RequestBody, ResponseBody, Text, named, page
from casebayes.web.cases.models.report import CONTENT_FIELDS, REPORT_FIELDS, ReportField
from casebayes.web.cases.services import estimates, reports
from casebayes.web.cases.services.retellings import MOST_RETELLINGS, retellings_of, withdraw_with_retellings
from casebayes.web.cases.services.validation import check_matched_rows, retry_if_stale
from casebayes.web.core.access import CASE_READERS, CASEWORKERS, visible_case
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import writing
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.intake.referrals.services import hold_reports, split_unmatched

_REQUEST_TYPES: dict[object, Any] = {pl.String: Text, pl.Float64: float, pl.Date: Day}
_RESPONSE_TYPES: dict[object, Any] = {pl.String: str, pl.Float64: float, pl.Date: datetime.date}


def _response_field(field: ReportField) -> tuple[Any, Any]:
    kind = _RESPONSE_TYPES[field.dtype]
    return kind | None if field.model_field.null else kind, ...


def _request_field(field: ReportField) -> tuple[Any, Any]:
    """A field's type and default in a posted report."""
    stored, kind = field.model_field, _REQUEST_TYPES[field.dtype]
    if stored.choices:
        kind = Literal[tuple(value for value, _ in stored.flatchoices)]
    if field.name == "value":
        kind = StrictBool | float | Text
    if stored.has_default():
        return kind, Field(str(stored.get_default()), description=field.description)
    if stored.blank and field.name != "key":
        return kind | None, Field(None, description=field.description)
    return kind, Field(min_length=1 if kind is Text else None, description=field.description)


_RESPONSE: dict[str, Any] = {
    "id": (int, ...),
    **{name: _response_field(field) for name, field in REPORT_FIELDS.items()},
    "corrects_id": (int | None, Field(description="The report that this one replaced.")),
    "withdrawal_reason": (str, ...),
}
_REQUEST: dict[str, Any] = {
    "key": _request_field(REPORT_FIELDS["key"]),
    "case": (Text, Field(min_length=1, description="The case's reference.")),
    **{name: _request_field(REPORT_FIELDS[name]) for name in CONTENT_FIELDS},
}
ReportOut: Any = create_model("ReportOut", __base__=ResponseBody, **_RESPONSE)
NewReport: Any = create_model("NewReport", __base__=RequestBody, **_REQUEST)


class ReportBatch(RequestBody):
    items: list[NewReport] = Field(min_length=1, max_length=reports.MOST_ROWS_AT_ONCE)
    team: Text | None = Field(None, description="Whose intake queue to use, if you are in several teams.")


class ReceiptOut(ResponseBody):
    added: int = Field(description="Reports stored on cases.")
    queued: int = Field(description="Reports that match none of your cases, and wait in intake unscored.")
    repeats: int = Field(description="Reports left out because they had been sent before.")
    referrals: list[int] = Field(description="The intake items that took the queued reports.")


class Withdrawal(RequestBody):
    reason: Text


class ReportWithdrawal(Withdrawal):
    retellings: list[Id] = Field(
        [], max_length=MOST_RETELLINGS, description="The ids of any retellings to withdraw with it."
    )


@operation("GET", "/cases/{int:case_id}/reports", CASE_READERS, Page[ReportOut])
def list_reports(request: SignedInRequest, case_id: int, query: Query[Paging]) -> dict[str, Any]:
    """A case's rows in order of entry, withdrawn ones too."""
    case = logged_case(request, case_id)
    return page(request, case.reports.all(), query, lambda some: list(map(ReportOut.model_validate, some)))


@operation("POST", "/reports", CASEWORKERS, ReceiptOut)
def post_reports(request: SignedInRequest, body: ReportBatch) -> ReceiptOut:
    """Store all the reports or none. Sending a batch again changes nothing, so retry until answered."""
    schema = {name: REPORT_FIELDS[name].dtype if name in REPORT_FIELDS else pl.String for name in _REQUEST}
    cells = [vars(item) | {"value": as_text(vars(item)["value"])} for item in body.items]
    team = named("team", body.team, request.user.teams.all()) if body.team else None
    return _store_or_queue(request.user, pl.DataFrame(cells, schema=schema).with_row_index("line", 1), team)


@retry_if_stale
def _store_or_queue(user: User, rows: pl.DataFrame, team: Team | None) -> ReceiptOut:
    matched, unmatched = split_unmatched(user, rows)
    checked = check_matched_rows(matched) if len(matched) else None
    with writing():
        added = reports.store_rows(user, checked) if checked else reports.Added(0, 0)
        held = hold_reports(user, unmatched, team)
    if checked:
        estimates.refresh_after_write(checked.cases)
    return ReceiptOut(
        added=added.rows, queued=held.rows, repeats=added.repeats + held.repeats, referrals=held.referrals
    )


@operation("GET", "/cases/{int:case_id}/reports/{int:report_id}/retellings", CASE_READERS, Page[ReportOut])
def list_retellings(
    request: SignedInRequest, case_id: int, report_id: int, query: Query[Paging]
) -> dict[str, Any]:
    """The other standing reports with this one's signal, value and origin: the 100 nearest in date."""
    case = visible_case(request.user, case_id)
    found = [each.pk for each in retellings_of(get_object_or_404(case.reports, pk=report_id))]
    record(request.user, "case.read", case)
    rows = case.reports.filter(pk__in=found)
    return page(request, rows, query, lambda some: list(map(ReportOut.model_validate, some)))


@operation("POST", "/cases/{int:case_id}/reports/{int:report_id}/withdrawal", CASEWORKERS, ReportOut)
def withdraw_report(
    request: SignedInRequest, case_id: int, report_id: int, body: ReportWithdrawal
) -> ReportOut:
    """End a report's effect and keep its history. To correct one, withdraw it and post a new key."""
    report = get_object_or_404(visible_case(request.user, case_id).reports, pk=report_id)
    if not report.withdrawn:
        withdraw_with_retellings(request.user, report, body.reason, body.retellings)
        report.refresh_from_db()
    record(request.user, "case.read", case_id)
    return ReportOut.model_validate(report)


def as_text(value: bool | float | str | None) -> str | None:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return repr(value).removesuffix(".0") if isinstance(value, float) else value
