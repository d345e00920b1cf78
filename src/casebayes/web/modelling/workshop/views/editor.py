"""Editing a draft by answering questions."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlencode

from casebayes.errors import InputError
from casebayes.model.editing import edit_text
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.forms import errors_shown_on, number_in, posted
from casebayes.web.modelling.workshop import drafts
from casebayes.web.modelling.workshop.elicitation.answers import AnswersForm
from casebayes.web.modelling.workshop.elicitation.partial_model import PartialModel, fault_in_words
from casebayes.web.modelling.workshop.elicitation.parts import NewPartForm
from casebayes.web.modelling.workshop.elicitation.questions import SECTIONS, Section
from casebayes.web.modelling.workshop.elicitation.references import follow_levels, follow_tasks, without_part
from casebayes.web.modelling.workshop.models import Draft, Revision
from casebayes.web.modelling.workshop.toml_merge import changes_between

# Django refuses a form of 1,000 fields.
_MOST_QUESTIONS = 780


class DraftRequest:
    """A request about a draft. A form that is sent back is read against the revision that it showed."""

    def __init__(self, request: SignedInRequest, draft_id: int) -> None:
        self.request, self.draft = request, get_object_or_404(Draft, pk=draft_id)
        seen = number_in(request.POST, "revision")
        self.base = get_object_or_404(self.draft.revisions, number=seen) if seen else self.draft.latest()
        self.partial, self.overrule = PartialModel.of(self.base.text), number_in(request.POST, "overrule")

    def catch_up(self) -> None:
        """Show the draft as it now stands, whatever the form saw."""
        if (latest := self.draft.latest()) != self.base:
            self.base, self.partial = latest, PartialModel.of(latest.text)

    def save(self, form: forms.Form, new: str | dict[str, Any], summary: str) -> Revision | None:
        """Save a new text or new keys, or put on the form why not."""
        with errors_shown_on(form):
            text = (
                new
                if isinstance(new, str)
                else edit_text(self.base.text, changes_between(self.partial.data, new))
            )
            try:
                return drafts.save(self.request.user, self.base, text, summary, self.overrule)
            except drafts.ClashError as clash:
                self.overrule = clash.revision
                raise
        return None

    @property
    def show_dropout(self) -> bool:
        return bool(self.request.session.get("show_dropout"))

    def page(self, template: str, **context: Any) -> HttpResponse:
        tabs = [
            (key, section.title, len(self.partial.faults_under(key))) for key, section in SECTIONS.items()
        ]
        usual = {"editing": self, "draft": self.draft, "sections": tabs}
        return render(self.request, f"workshop/{template}.html", usual | context)


def questions_url(draft: Draft, section: str, part: str = "") -> str:
    # A name may hold a slash or be all dots, so it cannot go in the path.
    return reverse("workshop:questions", args=[draft.pk, section]) + (
        f"?{urlencode({'part': part})}" if part else ""
    )


def _section(key: str) -> Section:
    if key not in SECTIONS:
        raise Http404
    return SECTIONS[key]


def questions(request: SignedInRequest, draft_id: int, section: str) -> HttpResponse:
    editing, about, part = DraftRequest(request, draft_id), _section(section), request.GET.get("part", "")
    partial = editing.partial
    if part and (about.part is None or part not in partial.table(section)):
        raise Http404
    groups = list(about.part(partial, part) if about.part and part else about.whole(partial))
    too_many = sum(len(group.asks) for group in groups) > _MOST_QUESTIONS
    answers = AnswersForm(posted(request), partial, [] if too_many else groups)
    title = partial.label(section, part) if part else about.title
    valid = answers.is_valid()
    after = PartialModel(answers.answered()) if answers.is_bound else partial
    if section == "signals" and part and valid:
        follow_tasks(after, part)
        try:
            follow_levels(partial, after, part)
        except InputError as error:
            answers.add_error(answers.names[section, part, "levels"], error.summary)
            valid = False
    if answers.is_bound and "HX-Request" in request.headers:
        request.session["show_dropout"] = "show_dropout" in request.POST
        return render(request, "workshop/graph.html", {"graph": after.graph(editing.show_dropout)})
    if valid and (saved := editing.save(answers, after.data, f"Answered questions on ‘{title}’")):
        faulty = bool(part) and bool(PartialModel.of(saved.text).faults_under(section, part))
        stay = faulty or after.get(section, part, "levels") != partial.get(section, part, "levels")
        messages.success(request, "Saved. Some answers below still need work." if faulty else "Saved.")
        return redirect(questions_url(editing.draft, section, part if stay else ""))
    own = partial.faults_under(section, part) if part else partial.faults
    unplaced = [] if answers.is_bound else answers.place(own)
    return editing.page(
        "questions",
        answers=answers,
        section=section,
        about=about,
        part=part,
        title=title,
        too_many=too_many,
        parts=_parts(editing, section) if about.part and not part else None,
        faults=[fault_in_words(fault) for fault in unplaced if part or fault.key == (section,)],
        graph=after.graph(editing.show_dropout) if section == "states" else None,
    )


def _parts(editing: DraftRequest, section: str) -> list[dict[str, Any]]:
    partial = editing.partial
    return [
        {
            "label": label,
            "url": questions_url(editing.draft, section, name),
            "description": partial.get(section, name, "description") or "",
            "faults": len(partial.faults_under(section, name)),
        }
        for name, label in partial.labels(section).items()
    ]


def add_part(request: SignedInRequest, draft_id: int, section: str) -> HttpResponse:
    editing, about = DraftRequest(request, draft_id), _section(section)
    if not about.noun:
        raise Http404
    form = NewPartForm(posted(request), editing.partial, section)
    if form.is_valid() and editing.save(
        form, form.added(), f"Added the {about.noun} ‘{form.cleaned_data['label']}’"
    ):
        return redirect(questions_url(editing.draft, section, form.name if about.part else ""))
    return editing.page("add_part", form=form, section=section, about=about)


def remove_part(request: SignedInRequest, draft_id: int, section: str) -> HttpResponse:
    editing, about, part = DraftRequest(request, draft_id), _section(section), request.GET.get("part", "")
    if about.part is None or part not in editing.partial.table(section):
        raise Http404
    form, label = forms.Form(posted(request)), editing.partial.label(section, part)
    summary = f"Removed the {about.noun} ‘{label}’"
    if form.is_valid() and editing.save(form, without_part(editing.partial, section, part), summary):
        messages.success(request, f"{summary}.")
        return redirect(questions_url(editing.draft, section))
    back = questions_url(editing.draft, section, part)
    return editing.page("remove_part", form=form, section=section, about=about, label=label, back=back)
