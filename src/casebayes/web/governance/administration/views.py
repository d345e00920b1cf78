from django.contrib import messages
from django.db.models import Count, Q
from django.forms.models import model_to_dict
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from casebayes.web.cases import grades, shadow
from casebayes.web.core.access import ANALYSTS, SUPERVISORS
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.forms import errors_shown_on, posted
from casebayes.web.core.site.paging import page_of
from casebayes.web.core.site.resubmission import shown_once
from casebayes.web.governance.administration import services
from casebayes.web.governance.administration.forms import NewUserForm, SchemeForm, TeamForm, UserForm


def users(request: SignedInRequest) -> HttpResponse:
    accounts = User.objects.prefetch_related("teams").order_by("-is_active", "name", "pk")
    context = {"page": page_of(request, accounts, 100), "has_teams": Team.objects.exists()}
    return render(request, "administration/users.html", context)


def add_user(request: SignedInRequest) -> HttpResponse:
    form = NewUserForm(posted(request))
    if form.is_valid():
        with errors_shown_on(form):
            details = dict(form.cleaned_data)
            teams, account = details.pop("teams"), User(**details)
            if password := services.add_user(request.user, account, teams):
                return _show_password(request, account, password)
            messages.success(request, "The account is ready for single sign-on.")
            return redirect("administration:users")
    return render(request, "administration/add_user.html", {"form": form})


def edit_user(request: SignedInRequest, user_id: int) -> HttpResponse:
    account = get_object_or_404(User, pk=user_id)
    form = UserForm(posted(request), initial=model_to_dict(account))
    if form.is_valid():
        with errors_shown_on(form):
            changes = {name: form.cleaned_data[name] for name in form.changed_data}
            services.change_user(request.user, account, **changes)
            messages.success(request, "The account is saved.")
            return redirect("administration:users")
    return render(request, "administration/edit_user.html", {"form": form, "account": account})


def reset_password(request: SignedInRequest, user_id: int) -> HttpResponse:
    account = get_object_or_404(User, pk=user_id)
    if account == request.user:
        return redirect("accounts:password")
    if request.method == "POST":
        return _show_password(request, account, services.reset_password(request.user, account))
    return render(request, "administration/reset_password.html", {"account": account})


def reset_second_factor(request: SignedInRequest, user_id: int) -> HttpResponse:
    account = get_object_or_404(User, pk=user_id)
    if account == request.user:
        return redirect("accounts:second-factor")
    if not account.second_factor_since:
        return redirect("administration:edit-user", account.pk)
    if request.method == "POST":
        services.reset_second_factor(request.user, account)
        messages.success(request, "The second factor is removed. They can sign in and set up a new one.")
        return redirect("administration:users")
    return render(request, "administration/reset_second_factor.html", {"account": account})


def teams(request: SignedInRequest) -> HttpResponse:
    form = TeamForm(posted(request))
    if form.is_valid():
        with errors_shown_on(form):
            services.save_team(request.user, Team(**form.cleaned_data))
            messages.success(request, "The team is added. Put users in it from their own pages.")
            return redirect("administration:teams")
    counted = Team.objects.annotate(
        **{
            name: Count("members", filter=rule.held_by("members") & Q(members__is_active=True))
            for name, rule in {"analysts": ANALYSTS, "supervisors": SUPERVISORS}.items()
        }
    )
    return render(request, "administration/teams.html", {"form": form, "teams": counted.order_by("name")})


def rename_team(request: SignedInRequest, team_id: int) -> HttpResponse:
    team = get_object_or_404(Team, pk=team_id)
    form = TeamForm(posted(request), initial={"name": team.name})
    if form.is_valid():
        with errors_shown_on(form):
            services.save_team(request.user, Team(pk=team.pk, **form.cleaned_data))
            messages.success(request, "The team is renamed.")
            return redirect("administration:teams")
    return render(request, "administration/rename_team.html", {"form": form})


def shadow_mode(request: SignedInRequest) -> HttpResponse:
    if (mode := request.POST.get("mode")) in ("on", "off"):
        shadow.set_shadow_mode(request.user, mode == "on")
        messages.success(request, f"Shadow mode is {mode}.")
        return redirect("administration:shadow")
    return render(request, "administration/shadow.html", {"period": shadow.current_period()})


def grade_scheme(request: SignedInRequest) -> HttpResponse:
    form = SchemeForm(posted(request), initial={"scheme": grades.unit_scheme()})
    if form.is_valid():
        grades.set_unit_scheme(request.user, form.cleaned_data["scheme"])
        messages.success(request, "The scheme is saved.")
        return redirect("administration:grades")
    return render(request, "administration/grades.html", {"form": form})


def _show_password(request: SignedInRequest, account: User, password: str) -> HttpResponse:
    # Shown in this answer alone: a redirect would have to store it.
    context = {"account": account, "password": password}
    return shown_once(render(request, "administration/password.html", context))
