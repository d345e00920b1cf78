from django.http import HttpResponse
from django.shortcuts import redirect

from casebayes.web.cases.models import Case
from casebayes.web.core.access import visible_cases
from casebayes.web.core.accounts.models import User


def redirect_to_case(user: User, case: Case, route: str = "casework:case") -> HttpResponse:
    """Go to a page of the case, or home if a change such as a handover has hidden it from the user."""
    return redirect(route, case.pk) if visible_cases(user).filter(pk=case.pk).exists() else redirect("home")
