"""Handing due alerts to the mail server, with no lock held. One that fails is tried again."""

import smtplib
import ssl
from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from casebayes.web.casework.alerts.messages import message_for
from casebayes.web.casework.alerts.models import Alert, Failure
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import chunks, writing

LONGEST_PAUSE_MINUTES = 15
_CLAIM = timedelta(minutes=5)
"""Other servers leave an alert alone for this long. After a crash it is then sent, perhaps a second time."""


def send_due() -> None:
    due, is_down = Alert.objects.filter(due_at__lte=timezone.now()), False
    for user in User.objects.filter(pk__in=due.values("recipient")):
        with writing():
            alerts = list(due.filter(recipient=user).order_by("pk"))
            due.filter(recipient=user).update(due_at=timezone.now() + _CLAIM)
        if alerts:
            # A server that hangs is waited for once, and not once for each person.
            failure, code = (Failure.NO_ANSWER, None) if is_down else _send(user, alerts)
            is_down = failure == Failure.NO_ANSWER
            _settle(user, alerts, failure, code)


def _send(user: User, alerts: list[Alert]) -> tuple[Failure | None, int | None]:
    """The failure, if any, and the server's code for it. The server's own words are not kept."""
    try:
        is_sent = message_for(user, alerts).send()
    except smtplib.SMTPRecipientsRefused as error:
        return Failure.ADDRESS, next(iter(error.recipients.values()))[0]
    except smtplib.SMTPAuthenticationError as error:
        return Failure.SIGN_IN, error.smtp_code
    except smtplib.SMTPResponseException as error:
        return Failure.MESSAGE, error.smtp_code
    except (smtplib.SMTPNotSupportedError, ssl.SSLError):
        return Failure.INSECURE, None
    except OSError:
        return Failure.NO_ANSWER, None
    except ValueError:
        return Failure.ADDRESS, None
    return None if is_sent else Failure.ADDRESS, None


def _settle(user: User, alerts: list[Alert], failure: Failure | None, code: int | None) -> None:
    now, tries = timezone.now(), min(alert.failures for alert in alerts)
    outcome: dict[str, object] = {"due_at": None, "sent_at": now}
    if failure:
        pause = timedelta(minutes=min(2**tries, LONGEST_PAUSE_MINUTES))
        outcome = {"due_at": now + pause, "failed_at": now, "failure": failure, "smtp_code": code}
        outcome["failures"] = F("failures") + 1
    with writing():
        for some in chunks([alert.pk for alert in alerts]):
            Alert.objects.filter(pk__in=some, due_at__isnull=False).update(**outcome)
        if not failure:
            cases = sorted({alert.case_id for alert in alerts if alert.case_id})
            referrals = [alert.referral_id for alert in alerts if alert.referral_id]
            record(None, "alert.send", cases or None, account=user, referrals=referrals)
