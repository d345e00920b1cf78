"""Email alerts that failed."""

import datetime

from pydantic import Field

from casebayes.web.api.operations import operation
from casebayes.web.api.shapes import ResponseBody
from casebayes.web.casework.alerts.outbox import recent_failures
from casebayes.web.core.access import ADMINISTRATORS
from casebayes.web.core.routing import SignedInRequest


class AlertFailure(ResponseBody):
    to: str
    kind: str
    failure: str
    smtp_code: int | None
    alerts: int
    waiting: int = Field(description="How many of them are still being tried.")
    sent: int = Field(description="How many went through later.")
    last_failed_at: datetime.datetime


@operation("GET", "/alert-failures", ADMINISTRATORS, list[AlertFailure])
def list_alert_failures(request: SignedInRequest) -> list[AlertFailure]:
    """The last week's failed alerts, by recipient, kind and cause."""
    found = recent_failures(request.user)
    return [AlertFailure.model_validate(each | {"to": each["recipient__name"]}) for each in found]
