"""The API's pages: its reference, and a user's own tokens."""

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.defaults import page_not_found

from casebayes.web.api import tokens
from casebayes.web.api.operations import api, refuse
from casebayes.web.api.reference import reference
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.forms import errors_shown_on, posted
from casebayes.web.core.site.resubmission import shown_once


class TokenForm(forms.Form):
    label = forms.CharField(
        label="What will use it?", max_length=100, help_text="Such as “Control room feed”."
    )
    days = forms.TypedChoiceField(
        label="How long should it work?",
        choices=[(7, "A week"), (tokens.USUAL_DAYS, f"{tokens.USUAL_DAYS} days"), (365, "A year")],
        coerce=int,
        initial=tokens.USUAL_DAYS,
        required=False,
        empty_value=tokens.USUAL_DAYS,  # type: ignore[arg-type]
    )


def docs(request: SignedInRequest) -> HttpResponse:
    return render(request, "api/docs.html", {"reference": reference(api.get_openapi_schema())})


def own_tokens(request: SignedInRequest) -> HttpResponse:
    form, secret = TokenForm(posted(request)), None
    if form.is_valid():
        with errors_shown_on(form):
            # Shown in this answer alone: a redirect would have to store it.
            secret, form = tokens.issue(request.user, **form.cleaned_data), TokenForm()
    context = {"form": form, "secret": secret, "tokens": tokens.unrevoked_tokens(request.user)}
    response = render(request, "api/tokens.html", context | {"today": timezone.localdate()})
    return shown_once(response) if secret else response


def revoke_token(request: SignedInRequest, token_id: int) -> HttpResponse:
    token = get_object_or_404(request.user.tokens, pk=token_id)
    tokens.revoke(request.user, request.user.tokens.filter(pk=token.pk))
    messages.success(request, "The token is revoked.")
    return redirect("api:tokens")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    """A program that asks for no known address under the API is still answered in JSON."""
    if request.resolver_match is None and request.path.startswith(reverse("api:api-root")):
        return refuse(request, Http404())
    return page_not_found(request, exception)
