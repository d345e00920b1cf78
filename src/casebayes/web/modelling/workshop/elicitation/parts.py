"""Adding and removing the parts of a draft, and keeping what refers to them in step."""

import copy
from typing import Any

from django import forms
from django.http import QueryDict

from casebayes.model.names import MAX_NAME, fold, name_from
from casebayes.model.protected import protected_trait
from casebayes.web.modelling.workshop.elicitation.answers import split_names
from casebayes.web.modelling.workshop.elicitation.partial_model import PartialModel

_KINDS = {
    "binary": "Yes or no",
    "category": "One of several levels",
    "count": "A count",
    "measure": "A measurement",
}


class NewPartForm(forms.Form):
    label = forms.CharField(label="What is it called?", max_length=MAX_NAME)
    kind = forms.ChoiceField(label="What does a report of it say?", choices=_KINDS.items())
    levels = forms.CharField(
        label="If levels, which?", help_text="With commas between.", required=False, max_length=10_000
    )
    share = forms.FloatField(
        label="Of 100 such reports, how many reflect what happened?", min_value=0, max_value=100
    )

    def __init__(self, data: QueryDict | None, partial: PartialModel, section: str) -> None:
        super().__init__(data)
        self.partial, self.section, self.name = partial, section, ""
        tasks = partial.labels("tasks")
        self.fields["tasks"] = forms.MultipleChoiceField(
            label="Which tasks can set it off?",
            help_text="With none, it depends on the stage directly.",
            choices=tasks.items(),
            required=False,
            widget=forms.CheckboxSelectMultiple,
        )
        own = {"signals": ["kind", "levels", *["tasks"] * bool(tasks)], "grades": ["share"]}
        self.fields = {name: self.fields[name] for name in ["label", *own.get(section, [])]}

    def clean_label(self) -> str:
        label: str = self.cleaned_data["label"]
        self.name = label if self.section == "grades" else name_from(label)
        if not self.name:
            raise forms.ValidationError("Use at least one letter or digit.")
        if fold(self.name) in map(fold, self.partial.table(self.section)):
            raise forms.ValidationError("There is one with that name already.")
        if trait := protected_trait(label):
            raise forms.ValidationError(f"That names {trait}. A model may predict only from conduct.")
        return label

    def clean_levels(self) -> list[str]:
        levels = split_names(self.cleaned_data["levels"])
        if self.cleaned_data.get("kind") != "category":
            return []
        if len(levels) < 2:
            raise forms.ValidationError("Give two or more levels.")
        return levels

    def added(self) -> dict[str, Any]:
        """The draft with the new part. Its numbers are left to be asked for, never made up."""
        answers, parts = self.cleaned_data, self.partial.table(self.section)
        part: Any = {key: answers[key] for key in ("label", "kind", "tasks", "levels") if answers.get(key)}
        if self.section == "grades":
            part = float(f"{answers['share'] / 100:.12g}")
        elif self.section == "regimes":
            part["prior"] = 0.0 if parts else 1.0
        return self.partial.data | {self.section: parts | {self.name: part}}


def without_part(partial: PartialModel, section: str, name: str) -> dict[str, Any]:
    """The draft less a part and each mention of it. Shares that no longer add up are left as faults."""
    left = PartialModel(copy.deepcopy(partial.data))
    tables = [left.table(section)]
    if section == "states":
        tables += [left.table("weights", sort) for sort in ("stays", "next", "tasks", "signals")]
        tables += [left.table("states", state, "next") for state in left.table("states")]
        for where in ("tasks", "signals", "regimes"):
            for part in left.table(where):
                if where == "regimes":
                    active = left.table(where, part, "active")
                    tables += [left.table(where, part, "active", task) for task in active]
                elif not left.get(where, part, "tasks"):
                    tables.append(left.table(where, part, "active" if where == "tasks" else "given"))
                tables.append(left.table(where, part, "weight"))
    elif section == "tasks":
        tables += [left.table("regimes", regime, "active") for regime in left.table("regimes")]
        for signal in left.table("signals"):
            if name in (tasks := left.names("signals", signal, "tasks")):
                left.table("signals", signal)["tasks"] = [task for task in tasks if task != name]
    for table in tables:
        table.pop(name, None)
    return left.data


def follow_levels(before: PartialModel, after: PartialModel, signal: str) -> None:
    """Keep each share and wording with its level, when levels are added, removed, reordered or renamed."""
    key = ("signals", signal)
    old, new = before.names(*key, "levels"), after.names(*key, "levels")
    if old == new:
        return
    gone, come = [level for level in old if level not in new], [level for level in new if level not in old]
    was = dict(zip(come, gone, strict=True)) if len(gone) == len(come) else {}
    given, wording = after.table(*key, "given"), after.table(*key, "wording")
    for condition, shares in given.items():
        if isinstance(shares, list):
            by_level = dict(zip(old, shares, strict=False))
            given[condition] = [by_level.get(was.get(level, level), 0) for level in new]
    words = {level: wording.pop(level) for level in gone if level in wording}
    wording |= {level: words[earlier] for level, earlier in was.items() if earlier in words}
    renamed = {earlier: level for level, earlier in was.items()}
    for at, _ in enumerate(after.names(*key, "lookup", "table")):
        if isinstance(row := after.get(*key, "lookup", "table", at), list):
            row[:] = [renamed.get(str(cell), cell) for cell in row]
