"""Authenticator (TOTP) codes and recovery codes. django-otp checks them, and slows guessing.

A user who has a second factor is not signed in until they give a code, and changing it ends their other
sessions. So no page has to ask whether a session has passed it.

Neither kind of secret can be read from the database or a backup: see ``factor_secrets``.
"""

import re
import time
from dataclasses import dataclass

from django.utils import timezone
from django.utils.timesince import timeuntil
from django_otp.oath import TOTP
from django_otp.plugins.otp_static.models import StaticDevice, StaticToken
from django_otp.plugins.otp_totp.models import TOTPDevice

from casebayes.errors import Fault, InputError
from casebayes.web.core.accounts.factor_secrets import digest, seal, unseal
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import Code, record
from casebayes.web.core.auditlog.refusals import record_refusal
from casebayes.web.core.database import writing

RECOVERY_CODES = 10
_AUTHENTICATOR_CODE = re.compile("[0-9]{6}")


@dataclass(frozen=True)
class FactorSecrets:
    """All that is stored of one user's second factor: its key is sealed, and its codes are digests."""

    key: str
    last_time_step: int
    recovery_codes: list[str]


def enrol(user: User, key: str, code: str) -> list[str]:
    """Replace the user's second factor, if ``code`` comes from ``key``. Returns the new recovery codes."""
    totp, code = TOTP(bytes.fromhex(key)), _as_typed(code)
    if not (_AUTHENTICATOR_CODE.fullmatch(code) and totp.verify(int(code), tolerance=1)):
        problem = "that is not the code that the app should show now; check that the phone’s clock is right"
        raise InputError("Nothing was changed:", [Fault("code", problem)])
    codes = [StaticToken.random_token() + StaticToken.random_token() for _ in range(RECOVERY_CODES)]
    with writing():
        # Another session may have set one up, or the password been reset, since this request began.
        if User.objects.get(pk=user.pk).get_session_auth_hash() != user.get_session_auth_hash():
            raise InputError("Your account has just been changed elsewhere. Sign in again.")
        store(user.pk, FactorSecrets(seal(key), totp.t(), [digest(code) for code in codes]))
        user.second_factor_since = timezone.now()
        user.save(update_fields=["second_factor_since"])
        record(user, "account.set_second_factor")
    return codes


def verify(user: User, code: str) -> None:
    """Use up an authenticator code or a recovery code, or raise ``InputError``."""
    code = _as_typed(code)
    kind = TOTPDevice if _AUTHENTICATOR_CODE.fullmatch(code) else StaticDevice
    problem = "that code is not right, or has been used"
    # The error is raised after the transaction, so that the failure stays counted.
    with writing():
        if device := kind.objects.filter(user=user).first():
            if until := (device.verify_is_allowed()[1] or {}).get("locked_until"):
                is_long = (until - timezone.now()).total_seconds() > 60
                problem = (
                    f"after a wrong code you must wait; try in {timeuntil(until) if is_long else 'a minute'}"
                )
            elif kind is TOTPDevice and unseal(device.key) is None:
                problem = (
                    "this server’s secret key has changed, so it cannot check your authenticator; "
                    "use a recovery code, and then set it up again"
                )
            elif _use_time_code(device, code) if kind is TOTPDevice else device.verify_token(digest(code)):
                if kind is StaticDevice:
                    record(user, "account.use_recovery_code", left=recovery_codes_left(user))
                return
    record_refusal(None, "account.sign_in_refused", account=user, reason=Code("second_factor"))
    raise InputError("You are not signed in:", [Fault("code", problem)])


def remove(by: User | None, account: User) -> None:
    with writing():
        store(account.pk, None)
        account.second_factor_since = None
        account.save(update_fields=["second_factor_since"])
        record(by, "account.remove_second_factor", account=account)


def recovery_codes_left(user: User) -> int:
    return int(StaticToken.objects.filter(device__user=user).count())


def stored(user_id: int) -> FactorSecrets | None:
    device = TOTPDevice.objects.filter(user=user_id).first()
    codes = StaticToken.objects.filter(device__user=user_id).values_list("token", flat=True)
    return FactorSecrets(device.key, device.last_t, list(codes)) if device else None


def store(user_id: int, secrets: FactorSecrets | None) -> None:
    """Replace a user's devices, inside ``writing()``. The caller sets ``User.second_factor_since``."""
    for kind in (TOTPDevice, StaticDevice):
        kind.objects.filter(user=user_id).delete()
    if secrets:
        TOTPDevice.objects.create(user_id=user_id, key=secrets.key, last_t=secrets.last_time_step)
        device = StaticDevice.objects.create(user_id=user_id)
        StaticToken.objects.bulk_create(
            StaticToken(device=device, token=code) for code in secrets.recovery_codes
        )


def _use_time_code(device: TOTPDevice, code: str) -> bool:
    """As ``TOTPDevice.verify_token``, which would need the key to be stored unsealed."""
    totp = TOTP(unseal(device.key), drift=device.drift)
    totp.time = time.time()
    if not totp.verify(int(code), device.tolerance, device.last_t + 1):
        device.throttle_increment()
        return False
    device.last_t, device.drift = totp.t(), totp.drift
    device.throttle_reset(commit=False)
    device.save()
    return True


def _as_typed(code: str) -> str:
    """Apps and printed lists group a code's characters, and phones capitalise them."""
    return re.sub(r"[\s-]", "", code).lower()
