"""The form that adds a part to a draft: a stage, task, signal, circumstance, regime or grade."""

from typing import Any

from django import forms
from django.http import QueryDict

from casebayes.model.checks import RESERVED_SIGNALS
from casebayes.model.editing import value_at
from casebayes.model.names import MAX_NAME, fold, name_from
from casebayes.model.protected import protected_trait
from casebayes.model.schema import DEFAULT
from casebayes.web.modelling.workshop.elicitation.answers import as_share, split_names
from casebayes.web.modelling.workshop.elicitation.partial_model import PartialModel

RECURRING_INCIDENT = {"kind": "event", "incident": True, "complete": True, "red_flag": True}

_KINDS = {
    "event": "That something happened, as in a log: a message, a breach",
    "incident": "That harm was done: an incident that can happen again",
    "binary": "Yes or no, after someone has checked",
    "category": "One of several levels",
    "count": "How many were seen, even if none",
    "measure": "A measurement",
}
_SHARE_QUESTIONS = {
    "grades": ("Of 100 such reports, how many reflect what happened?", ""),
    "regimes": ("Of 100 cases, how many are of this kind?", "They are taken from the typical ones."),
}
_RESERVED = {"signals": RESERVED_SIGNALS, "states": (DEFAULT,)}
_TYPICAL = "typical"


class NewPartForm(forms.Form):
    label = forms.CharField(label="What is it called?", max_length=MAX_NAME)

    def __init__(self, data: QueryDict | None, partial: PartialModel, section: str) -> None:
        super().__init__(data)
        self.partial, self.section, self.name = partial, section, ""
        if section in _SHARE_QUESTIONS:
            label, hint = _SHARE_QUESTIONS[section]
            self.fields["share"] = forms.FloatField(label=label, help_text=hint, min_value=0, max_value=100)
        if section != "signals":
            return
        self.fields["kind"] = forms.ChoiceField(
            label="What does a report of it say?",
            choices=_KINDS.items(),
            initial="event",
            widget=forms.RadioSelect,
        )
        self.fields["levels"] = forms.CharField(
            label="If levels, which?", help_text="With commas between.", required=False, max_length=10_000
        )
        if tasks := partial.labels("tasks"):
            self.fields["tasks"] = forms.MultipleChoiceField(
                label="Which tasks can set it off?",
                help_text="With none, it depends on the stage directly. Events and incidents always do.",
                choices=tasks.items(),
                required=False,
                widget=forms.CheckboxSelectMultiple,
            )

    def clean_label(self) -> str:
        label: str = self.cleaned_data["label"]
        self.name = label if self.section == "grades" else name_from(label)
        if not self.name:
            raise forms.ValidationError("Use at least one letter or digit.")
        if fold(self.name) in map(fold, self.partial.table(self.section)):
            raise forms.ValidationError("There is one with that name already.")
        if fold(self.name) in _RESERVED.get(self.section, ()):
            raise forms.ValidationError("That word has its own meaning in reports. Choose another.")
        if trait := protected_trait(label):
            raise forms.ValidationError(f"That names {trait}. A model may predict only from conduct.")
        return label

    def clean_levels(self) -> list[str]:
        levels = split_names(self.cleaned_data["levels"])
        if self.cleaned_data.get("kind") != "category":
            if levels:
                raise forms.ValidationError("Choose ‘One of several levels’ above, or clear this.")
        elif len(levels) < 2:
            raise forms.ValidationError("Give two or more levels.")
        return levels

    def clean_tasks(self) -> list[str]:
        tasks: list[str] = self.cleaned_data["tasks"]
        if tasks and self.cleaned_data.get("kind") in ("event", "incident"):
            raise forms.ValidationError("An event or an incident depends on the stage. Untick the tasks.")
        return tasks

    def added(self) -> dict[str, Any]:
        """The draft with the new part. Its numbers are left to be asked for, never made up."""
        answers, parts = self.cleaned_data, self.partial.table(self.section)
        part: Any = {key: answers[key] for key in ("label", "kind", "tasks", "levels") if answers.get(key)}
        if self.section == "grades":
            part = as_share(answers["share"])
        elif self.section == "regimes":
            part["prior"] = as_share(answers["share"])
            parts = self._regimes_less(answers["share"])
        elif part.get("kind") == "incident":
            part |= RECURRING_INCIDENT
        data = self.partial.data | {self.section: parts | {self.name: part}}
        if self.section == "circumstances" or answers.get("kind") in ("event", "incident"):
            data["format"] = 2
        return data

    def _regimes_less(self, people: float) -> dict[str, Any]:
        """A draft with no regimes has everyone typical, and a new regime must not change the others."""
        regimes = self.partial.table("regimes") or {_TYPICAL: {"label": "Typical", "prior": 1.0}}
        share = value_at(regimes, (_TYPICAL, "prior"))
        if not isinstance(share, int | float) or 100 * share < people:
            return regimes
        return regimes | {_TYPICAL: regimes[_TYPICAL] | {"prior": as_share(100 * share - people)}}
