"""Between a form's page and its draft: which draft it resumes, how that fills it, and what it sends back."""

import uuid
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from django import forms
from django.db.models import Q
from django.http import HttpRequest, QueryDict
from django.urls import Resolver404, resolve, reverse
from django.utils import timezone
from django.utils.encoding import escape_uri_path

from casebayes.web.casework.drafts.models import FormDraft
from casebayes.web.casework.drafts.services import Answers, drafts_of
from casebayes.web.casework.drafts.tickets import STEP_FIELD, TICKET_FIELD, Ticket, credentials_of
from casebayes.web.core.accounts.models import User
from casebayes.web.core.site.forms import number_in

CHOICE, BLANK = "draft", "new"
"""``?draft=7`` resumes that draft, and ``?draft=new`` none. Otherwise a form resumes its newest."""
_NOT_TYPED = {"csrfmiddlewaretoken", TICKET_FIELD, STEP_FIELD}
_MOST_STEPS = 10**9
# A route that takes any other argument is about one of its case's own records.
_ON_ANY_CASE = {"case_id", "name", "version_id"}


class Typed(NamedTuple):
    """A page counts its changes in ``step``. Sending the form comes after the autosave of the same step."""

    step: int | None
    answers: Answers

    @property
    def as_autosaved(self) -> int:
        return 2 * (self.step or 0)

    @property
    def as_sent(self) -> int:
        return self.as_autosaved + 1


def typed_in(request: HttpRequest) -> Typed:
    step = number_in(request.POST, STEP_FIELD)
    answers = {
        name: [value.replace("\0", "") for value in values]  # PostgreSQL stores no null character.
        for name, values in request.POST.lists()
        if name not in _NOT_TYPED and "\0" not in name
    }
    return Typed(step and min(step, _MOST_STEPS), answers)


def draft_for(request: HttpRequest) -> FormDraft | None:
    """The draft that a page which is being opened resumes."""
    if "draft" not in vars(request):
        vars(request)["draft"] = _find(request)
    found: FormDraft | None = vars(request)["draft"]
    return found


def resumed(request: HttpRequest) -> QueryDict:
    """That draft's answers, if there is one. For a view whose fields depend on what was typed."""
    answers, draft = QueryDict(mutable=True), draft_for(request)
    for name, values in draft.answers.items() if draft else ():
        answers.setlist(name, values)
    return answers


def fill(form: forms.BaseForm, answers: QueryDict) -> None:
    """Make a draft's answers a blank form's first values.

    Hidden fields are filled too. They say what the author had seen, so saving an old draft is refused
    wherever saving an old page would be. A form names any exceptions in ``not_drafted``.
    """
    for name, field in form.fields.items():
        sent_as = form.add_prefix(name)
        if sent_as in answers and name not in getattr(form, "not_drafted", ()):
            value = field.widget.value_from_datadict(answers, {}, sent_as)
            form[name].initial = field.bound_data(value, form[name].initial)


def issue_ticket(request: HttpRequest, author: User, form: forms.BaseForm, title: str) -> Ticket:
    if any(isinstance(field.widget, forms.PasswordInput) for field in form.fields.values()):
        raise TypeError("a form that asks for a password keeps no draft")
    arguments, draft = _arguments(request), draft_for(request)
    return Ticket(
        key=str(uuid.uuid4()),
        author_id=author.pk,
        credentials=credentials_of(author),
        issued=timezone.now().timestamp(),
        address=_address(request),
        title=title,
        case_id=arguments.get("case_id"),
        referral_id=arguments.get("referral_id"),
        labels=[
            (each.html_name, str(each.label)) for each in form if each.widget_type in ("text", "textarea")
        ],
        tick_boxes=[
            each.html_name
            for each in form
            if not each.field.widget.value_omitted_from_data({}, {}, each.html_name)
        ],
        continues=(str(draft.key), draft.revision) if draft else None,
    )


def form_address(draft: FormDraft) -> str:
    """Where a draft is carried on. After a merge, that is on the case which was kept."""
    if not (draft.case and draft.case.merged_into_id):
        return draft.address
    parts = urlsplit(draft.address)
    try:
        route = resolve(unquote(parts.path))
    except Resolver404:
        return draft.address
    if route.kwargs.keys() - _ON_ANY_CASE:
        return draft.address
    path = reverse(route.view_name, kwargs=route.kwargs | {"case_id": draft.case.merged_into_id})
    return parts._replace(path=path).geturl()


def with_choice(address: str, choice: object) -> str:
    return f"{address}{'&' if '?' in address else '?'}{CHOICE}={choice}"


def _find(request: HttpRequest) -> FormDraft | None:
    if request.method == "POST" or request.GET.get(CHOICE) == BLANK or not isinstance(request.user, User):
        return None
    address, case_id = _address(request), _arguments(request).get("case_id")
    likely = Q(address=address) | (Q(case__merged_into=case_id) if case_id else Q())
    found = [
        draft
        for draft in drafts_of(request.user).filter(likely).select_related("case")
        if address in (draft.address, form_address(draft))
    ]
    chosen = number_in(request.GET, CHOICE)
    return min(found, key=lambda draft: draft.pk != chosen, default=None)


def _arguments(request: HttpRequest) -> dict[str, int]:
    return request.resolver_match.kwargs if request.resolver_match else {}


def _address(request: HttpRequest) -> str:
    """A query can choose what a form is about, so it is a part of the form's address."""
    query = request.GET.copy()
    query.pop(CHOICE, None)
    return escape_uri_path(request.path) + (f"?{query.urlencode()}" if query else "")
