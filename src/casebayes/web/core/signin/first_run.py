"""Creating the first administrator, which takes a code that only the server's terminal shows."""

from django.utils.crypto import salted_hmac

from casebayes.web.core.access import ADMINISTRATORS
from casebayes.web.core.accounts.models import User


def is_pending() -> bool:
    return not User.objects.filter(ADMINISTRATORS.held_by()).exists()


def code() -> str:
    return salted_hmac("first run", "", algorithm="sha256").hexdigest()[:32]
