"""The signed slip in a drafted form, which says whose draft it is even after their session has ended.

It lets its holder write that one draft, and read nothing. No other site can know it, so it also does the
work of a CSRF token.
"""

from dataclasses import astuple, dataclass
from datetime import timedelta

from django.core import signing
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from casebayes.web.core.accounts.models import User

TICKET_FIELD, STEP_FIELD = "draft_ticket", "draft_step"
GOOD_WHEN_SIGNED_OUT = timedelta(days=7)


@dataclass(frozen=True)
class Ticket:
    """Each drawing of a form has its own ``key``, so two tabs never write over each other."""

    key: str
    author_id: int
    credentials: str
    issued: float
    address: str
    title: str
    case_id: int | None
    referral_id: int | None
    labels: list[tuple[str, str]]
    tick_boxes: list[str]
    """The fields for which a browser sends nothing when they are cleared."""
    continues: tuple[str, int] | None
    """The key and revision of the draft that the form was filled from."""

    def signed(self) -> str:
        return signing.dumps(astuple(self), salt=__name__, compress=True)


def credentials_of(user: User) -> str:
    """Changes with whatever ends the user's sessions, such as a new password."""
    return salted_hmac(__name__, user.get_session_auth_hash(), algorithm="sha256").hexdigest()[:20]


def ticket_in(request: HttpRequest) -> Ticket | None:
    """The ticket that was posted, if it is genuine and still good."""
    try:
        ticket = Ticket(*signing.loads(request.POST.get(TICKET_FIELD, ""), salt=__name__))
    except signing.BadSignature:
        return None
    if request.user.pk == ticket.author_id:
        return ticket
    author = User.objects.filter(pk=ticket.author_id, is_active=True).first()
    is_recent = timezone.now().timestamp() - ticket.issued < GOOD_WHEN_SIGNED_OUT.total_seconds()
    is_good = author and is_recent and constant_time_compare(ticket.credentials, credentials_of(author))
    return ticket if is_good else None
