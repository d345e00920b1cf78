from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from casebayes.web.core.accounts.models import Role, User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import writing
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.signin import first_run
from casebayes.web.core.signin.forms import PasswordForm, SetUpForm, SignInForm
from casebayes.web.core.signin.second_factor_views import ask_for_code
from casebayes.web.core.signin.sign_in import password_changed
from casebayes.web.core.site.forms import posted


class SignInView(LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm
    redirect_authenticated_user = True

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        if (user := form.get_user()).second_factor_since:
            return ask_for_code(self.request, user, self.get_success_url())
        return super().form_valid(form)


_sign_in = SignInView.as_view()


def sign_in(request: HttpRequest) -> HttpResponseBase:
    return _sign_in(request) if User.objects.exists() else redirect("accounts:set-up")


def set_up(request: HttpRequest) -> HttpResponse:
    if not first_run.is_pending():
        raise Http404
    form = SetUpForm(
        posted(request), instance=User(roles=[Role.ADMINISTRATOR]), initial={"code": request.GET.get("code")}
    )
    if not form.is_valid():
        return render(request, "accounts/set_up.html", {"form": form})
    with writing():
        if not first_run.is_pending():
            raise Http404
        user = form.save()
        record(user, "account.set_up")
    login(request, user, backend="django.contrib.auth.backends.ModelBackend")
    messages.success(request, "You are the administrator. Add a team and its members next.")
    return redirect("home")


def change_password(request: SignedInRequest) -> HttpResponse:
    form = PasswordForm(request.user, posted(request))
    if not form.is_valid():
        return render(request, "accounts/password.html", {"form": form})
    user = form.save(commit=False)
    user.must_change_password = False
    with writing():
        user.save(update_fields=["password", "must_change_password"])
        record(user, "account.change_password")
        password_changed.send(User, user=user)
    update_session_auth_hash(request, user)
    messages.success(
        request,
        "Your password is changed. You are signed out everywhere else, and any API tokens are revoked.",
    )
    return redirect("home")
