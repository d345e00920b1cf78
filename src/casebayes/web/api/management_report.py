"""The management report's figures."""

import datetime
from typing import Any

from ninja import Query
from pydantic import BaseModel, Field, create_model

from casebayes.web.api.labels import type_named
from casebayes.web.api.operations import operation
from casebayes.web.api.shapes import Day, ResponseBody, Text, named
from casebayes.web.casework.supervision.management_report.figures import management_report
from casebayes.web.casework.supervision.management_report.measures import MEASURES, MeasureUnit
from casebayes.web.casework.supervision.management_report.periods import Period
from casebayes.web.core.access import SUPERVISORS
from casebayes.web.core.routing import SignedInRequest

_UNITS = {
    MeasureUnit.COUNT: "",
    MeasureUnit.SHARE: " From 0 to 1.",
    MeasureUnit.HOURS: " In hours.",
    MeasureUnit.DAYS: " In days.",
}
_FIELDS: dict[str, Any] = {
    name: (
        int | None if each.unit is MeasureUnit.COUNT else float | None,
        Field(None, description=each.definition + _UNITS[each.unit]),
    )
    for name, each in MEASURES.items()
}
ManagementFigures: Any = create_model("ManagementFigures", __base__=ResponseBody, **_FIELDS)


class ReportFilter(BaseModel):
    since: Day | None = Field(None, description="By default, the report takes in twelve calendar months.")
    until: Day | None = Field(None, description="The last day. By default, today.")
    team: Text | None = None
    case_type: Text | None = Field(None, description="Referrals have none, so their figures are then null.")


class PeriodFigures(ResponseBody):
    since: datetime.date
    until: datetime.date
    figures: ManagementFigures


class GroupFigures(ResponseBody):
    name: str
    figures: ManagementFigures


class ManagementReportOut(ResponseBody):
    period: PeriodFigures
    before: PeriodFigures = Field(description="As many days again, or whole months, just before.")
    trend: list[PeriodFigures] = Field(description="By day, week, month, quarter or year, to suit the dates.")
    by_route: list[GroupFigures] = Field(description="With the figures of referrals, and cases opened.")
    by_team: list[GroupFigures]
    by_case_type: list[GroupFigures] = Field(description="Without the figures of referrals.")


@operation("GET", "/management-report", SUPERVISORS, ManagementReportOut)
def read_management_report(request: SignedInRequest, query: Query[ReportFilter]) -> dict[str, Any]:
    """The unit's work over any dates. It names nobody, and counts only what you may see."""
    period = Period.asked_for(query.since, query.until)
    team = named("team", query.team, request.user.teams.all()) if query.team else None
    report = management_report(request.user, period, team, type_named(query.case_type))
    groups = {"by_route": report.by_route, "by_team": report.by_team, "by_case_type": report.by_case_type}
    return {
        "period": vars(period) | {"figures": report.total},
        "before": vars(period.before()) | {"figures": report.before},
        "trend": [vars(step) | {"figures": values} for step, values in report.trend],
        **{key: [{"name": name, "figures": values} for name, values in rows] for key, rows in groups.items()},
    }
