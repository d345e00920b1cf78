from django.http import HttpResponse
from django.shortcuts import render

from casebayes.web.auditlog.chain import record
from casebayes.web.cases.models import Case
from casebayes.web.cases.services.estimates import current_estimate
from casebayes.web.routing import SignedInRequest


def case_page(request: SignedInRequest, case: Case) -> HttpResponse:
    record(request.user, "case.read", case)
    return render(
        request, "casework/case.html", {"case": case, "result": current_estimate(case).as_result(case)}
    )
