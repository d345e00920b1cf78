"""Plain forms over the keys of a policy file. The library checks the result, so no rule is repeated here."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.http import QueryDict

from casebayes.assessment.report.labels import signal_label
from casebayes.decision.policy import askable
from casebayes.errors import Fault, InputError
from casebayes.model import Model
from casebayes.model.editing import as_written, value_at
from casebayes.model.names import fold, name_from, spaced
from casebayes.model.schema import DEFAULT
from casebayes.model.tomlfile import key_text
from casebayes.reporting.text import sentence_case
from casebayes.web.core.site.forms import TomlFileField, errors_shown_on, retype
from casebayes.web.panel.services.policies import Key, PanelStoppedError, PolicyConflictError

_SCALE = "On the scale of the model’s harms, where {worst} is {harm:,g}."


class VersionForm(forms.Form):
    """Saves a new version. It carries the number of the version that the user began from."""

    seen = forms.IntegerField(widget=forms.HiddenInput, min_value=0, max_value=10**9)
    overruling = forms.IntegerField(widget=forms.HiddenInput, required=False, min_value=0, max_value=10**9)
    despite_stoppages = forms.BooleanField(widget=forms.HiddenInput, required=False)
    comment = forms.CharField(label="Why it is changing", max_length=300, required=False)

    @contextmanager
    def showing_errors(self) -> Iterator[None]:
        """After a conflict has been shown, sending the form again replaces the colleague's change."""
        with errors_shown_on(self):
            try:
                yield
            except InputError as error:
                if isinstance(error, PanelStoppedError):
                    retype(self, {"despite_stoppages": True})
                if isinstance(error, PolicyConflictError):
                    retype(self, {"overruling": error.latest})
                    if error.faults:
                        self.add_error(None, error.summary)
                raise InputError(error.summary, [self.place(fault) for fault in error.faults]) from error

    def place(self, fault: Fault) -> Fault:
        return fault


class PolicyFileForm(VersionForm):
    file = TomlFileField(
        label="Upload a policy file", required=False, help_text="It takes the place of the text below."
    )
    text = forms.CharField(
        label="Or edit the text", required=False, strip=False, widget=forms.Textarea({"class": "code"})
    )
    field_order = ("file", "text", "comment")

    def chosen_text(self) -> str:
        """An upload is put in the box, so that it is still there to correct if it is refused."""
        text = self.cleaned_data["file"] or self.cleaned_data["text"]
        retype(self, {"text": text})
        return str(text).replace("\r\n", "\n")


class KeyedForm(VersionForm):
    """Each field stands for one key below ``root``, and an empty field for its absence."""

    def __init__(self, data: QueryDict | None, tables: dict[str, Any], root: Key, seen: int) -> None:
        super().__init__(data, initial={"seen": seen})
        self.tables, self.root = tables, root
        self.keys: dict[str, Key] = {}
        self._groups: list[tuple[str, str, list[str]]] = []

    def group(self, title: str = "", hint: str = "") -> None:
        self._groups.append((title, hint, []))

    def add(self, key: Key, field: forms.Field, *, stored: bool = True) -> None:
        name = key_text(*key)
        self.fields[name] = field
        self._groups[-1][2].append(name)
        if stored:
            self.keys[name], self.initial[name] = key, value_at(self.tables, (*self.root, *key))

    def add_number(self, key: Key, label: str, hint: str = "", blank: str = "") -> None:
        widget = forms.NumberInput({"step": "any", "placeholder": blank})
        self.add(key, forms.FloatField(label=label, help_text=hint, required=False, widget=widget))

    def add_description(self) -> None:
        self.add(
            ("description",), forms.CharField(label="Description", required=False, widget=forms.Textarea)
        )

    @property
    def groups(self) -> list[tuple[str, str, list[forms.BoundField]]]:
        return [(title, hint, [self[name] for name in names]) for title, hint, names in self._groups if names]

    def changes(self) -> dict[Key, Any]:
        values = {name: _for_file(self.cleaned_data[name]) for name in self.keys}
        return {
            (*self.root, *self.keys[name]): value
            for name, value in values.items()
            if value != _for_file(self.initial[name])
        }

    def place(self, fault: Fault) -> Fault:
        names = {key_text(*self.root, *key): name for name, key in self.keys.items()}
        return Fault(names.get(fault.where, fault.where), fault.problem)


class SettingsForm(KeyedForm):
    def __init__(self, data: QueryDict | None, tables: dict[str, Any], seen: int) -> None:
        super().__init__(data, tables, (), seen)
        self.group()
        self.add(("name",), forms.CharField(label="Name", required=False))
        self.add_description()
        label = "The numbers are illustrative, so every report carries a warning"
        self.add(("illustrative",), forms.BooleanField(label=label, required=False))
        self.group("Budgets", "For any team that has not set its own. Empty a box to drop that resource.")
        for resource in tables.get("resources", {}):
            self.add_number(("resources", resource), sentence_case(spaced(resource)))
        self.group("Add a resource", "Give its name and how much of it there is.")
        self.add(("new_resource",), forms.CharField(label="New resource", required=False), stored=False)
        self.add(("new_budget",), forms.FloatField(label="Its budget", required=False), stored=False)
        self.group("Time", "Policies that one team uses must all look equally far ahead.")
        self.add_number(("horizon_days",), "Days that an option is judged over")
        self.add_number(("review_days",), "Most days between looks at a case", blank="90")
        self.add_number(("review_risk",), "Chance of an incident that brings a look sooner", blank="0.01")

    def changes(self) -> dict[Key, Any]:
        name, budget = name_from(self.cleaned_data["new_resource"]), self.cleaned_data["new_budget"]
        if name and budget is None:
            raise InputError("", [Fault("new_budget", "give the new resource a budget")])
        if (budget is not None and not name) or fold(name) in map(fold, self.tables.get("resources", {})):
            raise InputError("", [Fault("new_resource", "give a name that no other resource has")])
        return super().changes() | ({("resources", name): _for_file(budget)} if name else {})


class PolicyActionForm(KeyedForm):
    """An option or an enquiry. With no ``name`` it is a new one, named after its label."""

    def __init__(
        self, data: QueryDict | None, tables: dict[str, Any], model: Model, kind: str, name: str, seen: int
    ) -> None:
        super().__init__(data, tables, (kind, name), seen)
        worst = max(model.states.values(), key=lambda state: state.harm)
        scale = _SCALE.format(worst=f"“{worst.label}”", harm=worst.harm)
        self.group()
        self.add(("label",), forms.CharField(label="Name"))
        self.initial["label"] = self.initial["label"] or spaced(name)
        self.add_description()
        self.add_number(("cost",), "Cost to the team", scale, "0")
        if kind == "options":
            self.group("What one case takes from each budget")
            for resource in tables.get("resources", {}):
                self.add_number(("uses", resource), sentence_case(spaced(resource)), blank="0")
        else:
            self._add_question(model)
        hint = "The harm that this does to the person, by the stage that they are really at."
        self.group("Intrusion", f"{hint} Set it highest for someone who was never dangerous.")
        self.add_number(("intrusion", DEFAULT), "Any stage left empty", blank="0")
        for state_name, state in model.states.items():
            self.add_number(("intrusion", state_name), sentence_case(state.label))
        if kind == "options":
            self._add_effects(model)

    def _add_question(self, model: Model) -> None:
        choices = [
            ("", "Choose one"),
            *((name, sentence_case(signal_label(name, model))) for name in askable(model)),
        ]
        self.add(("signal",), forms.ChoiceField(label="What it finds out", choices=choices))
        basic = forms.BooleanField(label="A basic check: always advised, whatever it costs", required=False)
        self.add(("basic",), basic)
        usual = f"{model.default_credibility:g}"
        self.add_number(("credibility",), "Credibility of the answer", "From 0 to 1.", usual)
        self.add_number(("coverage",), "Share of a period that it covers", "For counts only; up to 1.", "1")

    def _add_effects(self, model: Model) -> None:
        self.group("Effects", "2 doubles how fast a move happens, 0.5 halves it, and 1 leaves it alone.")
        self.add_number(("incidents",), "Incidents of every kind", blank="1")
        for source, state in model.states.items():
            for target in state.next:
                label = f"{sentence_case(state.label)} → {model.states[target].label.lower()}"
                self.add_number(("rates", source, target), label, blank="1")

    def changes(self) -> dict[Key, Any]:
        kind, name = self.root
        if name:
            return super().changes()
        name = name_from(self.cleaned_data["label"])
        if not name or fold(name) in map(fold, self.tables.get(kind, {})):
            raise InputError("", [Fault("label", "give a name, with letters in it, that is not in use")])
        section: dict[str, Any] = {}
        for key, value in super().changes().items():
            table = section
            for part in key[2:-1]:
                table = table.setdefault(part, {})
            table[key[-1]] = value
        self.root = (kind, name)
        return {self.root: section}


def _for_file(value: object) -> object:
    """A field's value as the file holds it. ``None`` leaves the key out."""
    if isinstance(value, str):
        return value.replace("\r\n", "\n").strip() or None
    if isinstance(value, float):
        return as_written(value)
    return None if value is False else value
