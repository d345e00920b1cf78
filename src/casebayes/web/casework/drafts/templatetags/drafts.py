import html
from typing import Any

from django import forms, template
from django.db.models import Q
from django.urls import reverse
from django.utils.html import format_html

from casebayes.web.cases.models import Case
from casebayes.web.casework.drafts import pages
from casebayes.web.casework.drafts.models import FormDraft
from casebayes.web.casework.drafts.services import drafts_of
from casebayes.web.casework.drafts.tickets import ticket_in
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record

register = template.Library()

_MOST_NAMED = 5


@register.inclusion_tag("drafts/form.html", takes_context=True)
def draft(context: template.RequestContext, form: object, title: str = "") -> dict[str, Any]:
    """Give a form a draft. Put it inside the ``<form>``, before any field. The title is the page's own."""
    request, user = context.request, context.request.user
    if not (isinstance(form, forms.BaseForm) and isinstance(user, User) and form.visible_fields()):
        return {}
    # A form that comes back with errors carries on with the draft that it had.
    ticket = ticket_in(request) if form.is_bound else None
    step = pages.typed_in(request).step if ticket else None
    ticket = ticket or pages.issue_ticket(request, user, form, title or html.unescape(context["page_title"]))
    if found := pages.draft_for(request):
        pages.fill(form, pages.resumed(request))
    return {
        "ticket": ticket.signed(),
        "key": ticket.key,
        "step": str(step or ""),
        "form": form,
        "draft": found,
        "is_carried_over": found and found.case_id != ticket.case_id,
        "blank_address": pages.with_choice(ticket.address, pages.BLANK),
    }


@register.simple_tag
def finish_later() -> str:
    """A button for a drafted form. Put it after the one that saves, which Enter should press."""
    return format_html(
        '<button class="secondary" formaction="{}">Finish later</button>', reverse("drafts:later")
    )


@register.inclusion_tag("drafts/unfinished.html", takes_context=True)
def unfinished_work(context: template.RequestContext, case: Case | None = None) -> dict[str, Any]:
    """A line that names the user's drafts, on one case or on all."""
    user = context.request.user
    assert isinstance(user, User)
    found = drafts_of(user).filter(Q(case=case) | Q(case__merged_into=case) if case else Q())
    drafts = sorted(found.select_related("case").defer("answers", "labels"), key=lambda d: not d.was_sent)
    named = drafts[:_MOST_NAMED]
    if not case and (case_ids := {each.case_id for each in named if each.case_id}):
        record(user, "draft.read", sorted(case_ids))
    return {"drafts": named, "more": len(drafts) - len(named), "with_cases": not case}


@register.filter
def resume_url(draft: FormDraft) -> str:
    return pages.with_choice(pages.form_address(draft), draft.pk)
