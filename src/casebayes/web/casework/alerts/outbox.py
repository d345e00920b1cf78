"""Deciding who is told what, and when. No save waits on this: it catches up with whatever is stored."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta
from typing import Any

from django.conf import settings
from django.db.models import Count, Max, Q
from django.utils import timezone

from casebayes.errors import InputError
from casebayes.web.casework.alerts.matters import Audience, Matter, waiting_matters
from casebayes.web.casework.alerts.models import Alert, AlertKind
from casebayes.web.core.access import ADMINISTRATORS, CASEWORKERS
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import chunks, writing

REPEAT_AFTER = timedelta(minutes=30)
DIGEST_AT = time(7)
FAILURES_KEPT = timedelta(days=7)


def mail_is_on() -> bool:
    return bool(settings.EMAIL_HOST) and not settings.FICTIONAL


def update_outbox() -> None:
    """Add the alerts that are owed, and drop those whose matter is answered or hidden from the recipient."""
    # Read first, so that an alert which another server adds meanwhile is not taken to be out of date.
    held, now = list(Alert.objects.exclude(kind=AlertKind.TEST, sent_at=None)), timezone.now()
    matters = waiting_matters() | _digest()
    told, lapsed = defaultdict[Matter, list[Alert]](list), []
    for alert in held:
        matter = Matter(AlertKind(alert.kind), alert.identity or "", alert.case_id, alert.referral_id)
        audience = matters.get(matter, Audience())
        if alert.recipient_id in (*audience.at_once, *audience.in_turn):
            told[matter].append(alert)
        elif not alert.failed_at or alert.failed_at < now - FAILURES_KEPT or alert.identity:
            lapsed.append(alert)
    new = [
        Alert(recipient_id=pk, is_repeat=is_repeat, **matter._asdict())
        for matter, audience in matters.items()
        for pk, is_repeat in _owed(matter, audience, told[matter], now)
    ]
    if new or lapsed:
        with writing():
            _drop(lapsed, now)
            Alert.objects.bulk_create(new, ignore_conflicts=True, batch_size=1000)


def queue_test(user: User) -> None:
    ADMINISTRATORS.require(user)
    if not mail_is_on() or not user.email:
        raise InputError("A test needs a mail server, and an email address on your own account.")
    with writing():
        Alert.objects.filter(recipient=user, kind=AlertKind.TEST).delete()
        Alert.objects.create(recipient=user, kind=AlertKind.TEST, identity="test")


def recent_failures(user: User) -> list[dict[str, Any]]:
    """What failed, by recipient, kind and cause. It leads to no case, since administrators see none."""
    ADMINISTRATORS.require(user)
    found = (
        Alert.objects.filter(failed_at__gte=timezone.now() - FAILURES_KEPT)
        .values("recipient__name", "kind", "failure", "smtp_code")
        .annotate(
            alerts=Count("pk"),
            tries=Max("failures"),
            last_failed_at=Max("failed_at"),
            waiting=Count("pk", filter=Q(due_at__isnull=False)),
            sent=Count("sent_at"),
        )
        .order_by("-waiting", "-last_failed_at")
    )
    return [dict(each) for each in found]


def _owed(matter: Matter, audience: Audience, told: list[Alert], now: datetime) -> Iterator[tuple[int, bool]]:
    """Who is to be told now, and whether it is because others have not answered."""
    known = {alert.recipient_id for alert in told}
    yield from ((pk, False) for pk in audience.at_once if pk not in known)
    if not (left := [pk for pk in audience.in_turn if pk not in known]):
        return
    if told:
        # Nobody waits for the answer of someone whom the message has not reached.
        if all(now - each.sent_at >= REPEAT_AFTER if each.sent_at else each.failures for each in told):
            yield left[0], any(each.sent_at for each in told)
    elif not audience.at_once or matter.kind == AlertKind.URGENT_REFERRAL:
        yield left[0], False


def _digest() -> dict[Matter, Audience]:
    now = timezone.localtime()
    readers = CASEWORKERS.users().filter(daily_digest=True).exclude(email="").values_list("pk", flat=True)
    today = Matter(AlertKind.DIGEST, now.date().isoformat())
    return {today: Audience(list(readers))} if now.time() >= DIGEST_AT else {}


def _drop(alerts: Sequence[Alert], now: datetime) -> None:
    """One that failed lately stays for the administrator, but frees its matter, which may come back."""
    for some in chunks([alert.pk for alert in alerts]):
        Alert.objects.filter(pk__in=some).exclude(failed_at__gte=now - FAILURES_KEPT).delete()
        Alert.objects.filter(pk__in=some).update(due_at=None, identity=None)
