"""Finding the case or the colleague that a request names."""

from casebayes.errors import Fault, InputError, quote
from casebayes.web.cases.models import Case
from casebayes.web.core.access import visible_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.routing import SignedInRequest


def user_named(field: str, username: str, outcome: str) -> User:
    """The user whom a request's ``field`` names. ``outcome`` opens the refusal if there is none."""
    if user := User.objects.filter(username=User.normalize_username(username)).first():
        return user
    raise InputError(outcome, [Fault(field, f"there is no user {quote(username)}")])


def logged_case(request: SignedInRequest, case_id: int) -> Case:
    """A case that the caller may see, with the reading of it entered in the audit log."""
    record(request.user, "case.read", case := visible_case(request.user, case_id))
    return case
