"""Asking for a code at sign-in, and the page on which users set up their authenticator."""

from base64 import b32encode
from datetime import timedelta
from textwrap import wrap

import segno
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac
from django_otp.plugins.otp_totp.models import TOTPDevice

from casebayes.web.core.accounts.models import User
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.signin import second_factor
from casebayes.web.core.signin.forms import AuthenticatorForm, CodeForm, OwnPasswordForm
from casebayes.web.core.site.forms import errors_shown_on, posted
from casebayes.web.core.site.resubmission import shown_once

TIME_FOR_CODE = timedelta(minutes=10)
_AWAITING_CODE = "awaiting_code"
_FEW_RECOVERY_CODES = 3


def ask_for_code(request: HttpRequest, user: User, destination: str) -> HttpResponse:
    """Remember that the password was right, without signing the user in."""
    request.session.cycle_key()
    deadline = (timezone.now() + TIME_FOR_CODE).timestamp()
    request.session[_AWAITING_CODE] = [user.pk, user.get_session_auth_hash(), deadline, destination]
    return redirect("accounts:code")


def give_code(request: HttpRequest) -> HttpResponse:
    if request.user.is_authenticated:
        return redirect("home")
    pk, credentials, deadline, destination = request.session.get(_AWAITING_CODE, [None, "", 0, ""])
    user = User.objects.filter(pk=pk, is_active=True).first()
    is_current = user and constant_time_compare(credentials, user.get_session_auth_hash())
    if not (user and is_current and timezone.now().timestamp() < deadline):
        if pk:
            messages.info(request, "That took too long, or your account has changed. Sign in again.")
        request.session.pop(_AWAITING_CODE, None)
        return redirect("accounts:sign-in")
    form = CodeForm(posted(request))
    if form.is_valid():
        with errors_shown_on(form):
            second_factor.verify(user, form.cleaned_data["code"])
            del request.session[_AWAITING_CODE]
            login(request, user, backend="django.contrib.auth.backends.ModelBackend")
            if (left := second_factor.recovery_codes_left(user)) <= _FEW_RECOVERY_CODES:
                text = f"Recovery codes left: {left}. To get new ones, set up your authenticator again."
                messages.warning(request, text)
            return redirect(destination)
    return render(request, "accounts/code.html", {"form": form})


def set_up(request: SignedInRequest) -> HttpResponse:
    user = _password_user(request)
    # One key for as long as this session lasts, so a reload does not spoil what was scanned. No other
    # session, such as that of someone who has stolen the password, is ever shown it.
    key = salted_hmac(__name__, f"{request.session.session_key}", algorithm="sha256").hexdigest()[:40]
    form = AuthenticatorForm(user, posted(request))
    if form.is_valid():
        with errors_shown_on(form):
            codes = second_factor.enrol(user, key, form.cleaned_data["code"])
            update_session_auth_hash(request, user)
            context = {"codes": ["-".join(wrap(code, 4)) for code in codes]}
            return shown_once(render(request, "accounts/recovery_codes.html", context))
    device = TOTPDevice(user=user, key=key)
    page = {
        "form": form,
        "qr_code": segno.make(device.config_url).svg_data_uri(scale=4, light="#fff"),
        "key": " ".join(wrap(b32encode(device.bin_key).decode(), 4)),
        "codes_left": second_factor.recovery_codes_left(user),
        "is_required": settings.SECOND_FACTOR_REQUIRED,
    }
    return render(request, "accounts/second_factor.html", page)


def turn_off(request: SignedInRequest) -> HttpResponse:
    user = _password_user(request)
    if settings.SECOND_FACTOR_REQUIRED or not user.second_factor_since:
        return redirect("accounts:second-factor")
    form = OwnPasswordForm(user, posted(request))
    if not form.is_valid():
        return render(request, "accounts/second_factor_off.html", {"form": form})
    second_factor.remove(user, user)
    update_session_auth_hash(request, user)
    messages.success(request, "You now sign in with your password alone.")
    return redirect("home")


def _password_user(request: SignedInRequest) -> User:
    """The demo's accounts are shared, and a sign-on provider has its own second factor."""
    if settings.FICTIONAL or not request.user.has_usable_password():
        raise Http404
    return request.user
