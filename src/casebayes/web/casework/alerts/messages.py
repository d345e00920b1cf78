"""The words of a message: kinds of matter, counts and links, and nothing that anyone typed."""

from collections.abc import Sequence

from django.conf import settings
from django.core.mail import EmailMessage
from django.urls import reverse

from casebayes.web.cases.attention import cases_concerning, kinds_shown_to, needing_attention
from casebayes.web.casework.alerts.models import Alert, AlertKind
from casebayes.web.core.access import SUPERVISORS, visible_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.intake.referrals.access import visible_referrals
from casebayes.web.intake.referrals.models import Referral

_MOST_LINKS = 10
_ON_THIS_MACHINE = "http://127.0.0.1:8000"


def message_for(user: User, alerts: Sequence[Alert]) -> EmailMessage:
    """One message for all that is due to a person, so that a handed-over caseload is not a hundred."""
    kinds = [kind for kind in AlertKind if any(alert.kind == kind for alert in alerts)]
    parts = [_part(user, kind, [alert for alert in alerts if alert.kind == kind]) for kind in kinds]
    parts.append("Sign in to see more. Replies to this message are not read.")
    subject = f"casebayes: {kinds[0].label}{', and more' if len(kinds) > 1 else ''}"
    headers = {"Auto-Submitted": "auto-generated"}
    return EmailMessage(subject, "\n\n".join(parts) + "\n", to=[user.email], headers=headers)


def _part(user: User, kind: AlertKind, alerts: Sequence[Alert]) -> str:
    lines = [f"{kind.label}."]
    if any(alert.is_repeat for alert in alerts):
        lines.append("A colleague was told earlier, and nobody has dealt with it.")
    if kind == AlertKind.DIGEST:
        lines += _digest(user) or ["Nothing is waiting."]
    links = list(dict.fromkeys(map(_link, alerts)))
    lines += links[:_MOST_LINKS]
    if more := len(links[_MOST_LINKS:]):
        lines.append(f"And {more:,} more: {_address('home')}")
    return "\n".join(lines)


def _digest(user: User) -> list[str]:
    """As on Today, a supervisor's covers their teams, and an analyst's their own work."""
    cases = visible_cases(user) if SUPERVISORS.admits(user) else cases_concerning(user)
    waiting = visible_referrals(user).filter(status=Referral.Status.WAITING)
    counts = {
        "Urgent referrals": waiting.filter(urgent=True).count(),
        **{str(kind.label): needing_attention(user, cases, [kind]).count() for kind in kinds_shown_to(user)},
        "Waiting in intake": waiting.count(),
    }
    return [f"{label}: {count:,}" for label, count in counts.items() if count]


def _link(alert: Alert) -> str:
    if alert.referral_id:
        return _address("intake:item", alert.referral_id)
    return _address("casework:case", alert.case_id) if alert.case_id else _address("home")


def _address(route: str, *arguments: int) -> str:
    site = f"https://{settings.PUBLIC_URL.netloc}" if settings.PUBLIC_URL else _ON_THIS_MACHINE
    return site + reverse(route, args=arguments)
