"""Plain forms over the keys of a policy file. The library checks the result, so no rule is repeated here."""

from collections.abc import Iterator, Sequence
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
from casebayes.web.core.site.question_form import Ask, Fieldset, QuestionForm
from casebayes.web.panel.services.policies import Key, PanelStoppedError, PolicyConflictError

_SCALE = "On the scale of the model’s harms, where {worst} is {harm:,g}."


class PolicyForm(QuestionForm):
    """Saves a new version. It carries the number of the version that the user began from.

    A question with a ``key`` stands for that key below ``root`` in the policy's ``tables``, and an empty
    answer for its absence.
    """

    root: Key = ()

    seen = forms.IntegerField(widget=forms.HiddenInput, min_value=0, max_value=10**9)
    overruling = forms.IntegerField(widget=forms.HiddenInput, required=False, min_value=0, max_value=10**9)
    despite_stoppages = forms.BooleanField(widget=forms.HiddenInput, required=False)
    comment = forms.CharField(label="Why it is changing", max_length=300, required=False)

    def __init__(
        self,
        fieldsets: Sequence[Fieldset[Ask]],
        data: QueryDict | None,
        tables: dict[str, Any],
        seen: int,
        files: Any = None,
    ) -> None:
        self.tables, self.keyed = tables, [ask for each in fieldsets for ask in each.asks if ask.key]
        for ask in self.keyed:
            if (held := value_at(tables, (*self.root, *ask.key))) not in (None, ""):
                ask.box.initial = held
        super().__init__(fieldsets, data, files, initial={"seen": seen})

    def changes(self) -> dict[Key, Any]:
        return {
            (*self.root, *ask.key): value
            for ask in self.keyed
            if (value := _for_file(self.cleaned_data[ask.name])) != _for_file(ask.box.initial)
        }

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
                names = {(*self.root, *ask.key): ask.name for ask in self.keyed}
                placed = [Fault(names.get(fault.key, fault.where), fault.problem) for fault in error.faults]
                raise InputError(error.summary, placed) from error


class PolicyFileForm(PolicyForm):
    def __init__(self, data: QueryDict | None, files: Any, text: str, seen: int) -> None:
        hint, code = "It takes the place of the text below.", forms.Textarea({"class": "code"})
        file = TomlFileField(label="Upload a policy file", required=False, help_text=hint)
        box = forms.CharField(
            label="Or edit the text", required=False, strip=False, widget=code, initial=text
        )
        super().__init__([Fieldset("", [Ask("file", file), Ask("text", box)])], data, {}, seen, files)

    def chosen_text(self) -> str:
        """An upload is put in the box, so that it is still there to correct if it is refused."""
        text = self.cleaned_data["file"] or self.cleaned_data["text"]
        retype(self, {"text": text})
        return str(text).replace("\r\n", "\n")


class SettingsForm(PolicyForm):
    def __init__(self, data: QueryDict | None, tables: dict[str, Any], seen: int) -> None:
        label = "The numbers are illustrative, so every report carries a warning"
        about = [
            _ask(("name",), forms.CharField(label="Name", required=False)),
            _description(),
            _ask(("illustrative",), forms.BooleanField(label=label, required=False)),
        ]
        new = [
            Ask("new_resource", forms.CharField(label="New resource", required=False)),
            Ask("new_budget", forms.FloatField(label="Its budget", required=False)),
        ]
        time = [
            _number(("horizon_days",), "Days that an option is judged over"),
            _number(("review_days",), "Most days between looks at a case", blank="90"),
            _number(("review_risk",), "Chance of an incident that brings a look sooner", blank="0.01"),
        ]
        hint = "For any team that has not set its own. Empty a box to drop that resource."
        fieldsets = [
            Fieldset("", about),
            Fieldset("Budgets", _by_resource("resources", tables), hint),
            Fieldset("Add a resource", new, "Give its name and how much of it there is."),
            Fieldset("Time", time, "Policies that one team uses must all look equally far ahead."),
        ]
        super().__init__(fieldsets, data, tables, seen)

    def changes(self) -> dict[Key, Any]:
        name, budget = name_from(self.cleaned_data["new_resource"]), self.cleaned_data["new_budget"]
        if name and budget is None:
            raise InputError("", [Fault("new_budget", "give the new resource a budget")])
        if (budget is not None and not name) or fold(name) in map(fold, self.tables.get("resources", {})):
            raise InputError("", [Fault("new_resource", "give a name that no other resource has")])
        return super().changes() | ({("resources", name): _for_file(budget)} if name else {})


class PolicyActionForm(PolicyForm):
    """An option or an enquiry. With no ``name`` it is a new one, named after its label."""

    def __init__(
        self, data: QueryDict | None, tables: dict[str, Any], model: Model, kind: str, name: str, seen: int
    ) -> None:
        self.root = (kind, name)
        worst = max(model.states.values(), key=lambda state: state.harm)
        scale = _SCALE.format(worst=f"“{worst.label}”", harm=worst.harm)
        about = [
            _ask(("label",), forms.CharField(label="Name", initial=spaced(name))),
            _description(),
            _number(("cost",), "Cost to the team", scale, "0"),
        ]
        if kind == "options":
            uses = Fieldset("What one case takes from each budget", _by_resource("uses", tables, blank="0"))
            fieldsets = [Fieldset("", about), uses, _intrusion(model), _effects(model)]
        else:
            fieldsets = [Fieldset("", about + _enquiry(model)), _intrusion(model)]
        super().__init__(fieldsets, data, tables, seen)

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


def _ask(key: Key, box: forms.Field) -> Ask:
    return Ask(key_text(*key), box, key=key)


def _number(key: Key, label: str, hint: str = "", blank: str = "") -> Ask:
    widget = forms.NumberInput({"step": "any", "placeholder": blank})
    return _ask(key, forms.FloatField(label=label, help_text=hint, required=False, widget=widget))


def _description() -> Ask:
    return _ask(("description",), forms.CharField(label="Description", required=False, widget=forms.Textarea))


def _by_resource(table: str, tables: dict[str, Any], blank: str = "") -> list[Ask]:
    resources = tables.get("resources", {})
    return [_number((table, name), sentence_case(spaced(name)), blank=blank) for name in resources]


def _enquiry(model: Model) -> list[Ask]:
    signals = {name: sentence_case(signal_label(name, model)) for name in askable(model)}
    basic = forms.BooleanField(label="A basic check: always advised, whatever it costs", required=False)
    return [
        _ask(("signal",), forms.ChoiceField(label="What it finds out", choices={"": "Choose one"} | signals)),
        _ask(("basic",), basic),
        _number(
            ("credibility",), "Credibility of the answer", "From 0 to 1.", f"{model.default_credibility:g}"
        ),
        _number(("coverage",), "Share of a period that it covers", "For counts only; up to 1.", "1"),
    ]


def _intrusion(model: Model) -> Fieldset[Ask]:
    stages = [_number(("intrusion", name), sentence_case(one.label)) for name, one in model.states.items()]
    return Fieldset(
        "Intrusion",
        [_number(("intrusion", DEFAULT), "Any stage left empty", blank="0"), *stages],
        "The harm that this does to the person, by the stage that they are really at. "
        "Set it highest for someone who was never dangerous.",
    )


def _effects(model: Model) -> Fieldset[Ask]:
    asks = [_number(("incidents",), "Incidents of every kind", blank="1")]
    for source, state in model.states.items():
        for target in state.next:
            label = f"{sentence_case(state.label)} → {model.states[target].label.lower()}"
            asks.append(_number(("rates", source, target), label, blank="1"))
    return Fieldset(
        "Effects", asks, "2 doubles how fast a move happens, 0.5 halves it, and 1 leaves it alone."
    )


def _for_file(value: object) -> object:
    """A field's value as the file holds it. ``None`` leaves the key out."""
    if isinstance(value, str):
        return value.replace("\r\n", "\n").strip() or None
    if isinstance(value, float):
        return as_written(value)
    return None if value is False else value
