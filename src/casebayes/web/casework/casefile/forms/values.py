"""The fields that ask for a row's value, which suit the form that the value takes."""

from collections.abc import Iterable, Mapping
from typing import Any

from django import forms

from casebayes.assessment.report.labels import incident_labels, shares_in
from casebayes.evidence.rows import Kind
from casebayes.evidence.vocabulary import Form, Topic
from casebayes.model import Model
from casebayes.model.names import spaced
from casebayes.reporting.quantities import counted
from casebayes.reporting.text import sentence_case
from casebayes.web.core.site.forms import percentages_fault

_NUMBERS = {
    Form.MEASURE: ("Value", ""),
    Form.RATIO: (
        "How many times likelier is what you know, if the person is at this stage?",
        "2 means twice as likely as otherwise, and 0.5 half as likely. Leave out what is already reported.",
    ),
    Form.CHANCE: ("Chance in {period}, when it means nothing", "From 0 to 1."),
    Form.RATE: ("Usual number in {period}, when it means nothing", ""),
    Form.PACE: ("Pace", "2 means that this person moves between stages twice as fast, and 0.5 half as fast."),
}
_STATE = "share-"


def value_fields(model: Model, topic: Topic) -> dict[str, forms.Field]:
    match topic.form:
        case Form.BINARY:
            choices = [("yes", "Yes"), ("no", "No: someone looked, and it did not happen")]
            return {"value": _radios("Did it happen?", choices, "yes")}
        case Form.EVENT:
            hint = "On this day. Report each day on its own."
            return {
                "value": forms.IntegerField(label="How many times?", help_text=hint, min_value=0, initial=1)
            }
        case Form.START_OR_STOP if topic.kind == Kind.CIRCUMSTANCE:
            choices = [("start", "It begins, or still applies"), ("stop", "It ends")]
            return {"value": _radios("What changes?", choices, "start")}
        case Form.START_OR_STOP:
            choices = [("start", f"Start or renew, for {model.watch_days} days"), ("stop", "Stop")]
            return {"value": _radios("Start or stop?", choices, "start"), "coverage": _coverage()}
        case Form.INCIDENT:
            choices = [(name, sentence_case(label)) for name, label in incident_labels(model).items()]
            return {"value": _radios("What happened?", choices)}
        case Form.COUNT:
            return {"value": forms.IntegerField(label="How many?", min_value=0), "coverage": _coverage()}
        case Form.CATEGORY:
            return _category_fields(model, topic)
        case Form.STATE_SHARES:
            return {
                _STATE + name: forms.FloatField(
                    label=f"{sentence_case(state.label)}, %", required=False, min_value=0, max_value=100
                )
                for name, state in model.states.items()
            }
    if topic.form in _NUMBERS:
        label, hint = _NUMBERS[topic.form]
        return {
            "value": forms.FloatField(
                label=label.format(period=counted(model.period_days, "day")), help_text=hint
            )
        }
    return {"value": forms.CharField(max_length=1000)}


def spell_value(topic: Topic, answers: Mapping[str, Any]) -> str:
    """The answers as the text of a ``value`` cell. The library checks what it means."""
    if topic.form == Form.STATE_SHARES:
        shares = {name: share for name, share in answers.items() if name.startswith(_STATE) and share}
        if fault := percentages_fault(shares.values()):
            raise forms.ValidationError(fault)
        return " ".join(f"{name.removeprefix(_STATE)}={share:.15g}%" for name, share in shares.items())
    if topic.form == Form.CATEGORY:
        chosen = " ".join(filter(None, (answers.get("value"), answers.get("second"))))
        if bool(chosen) == bool(answers["split"]):
            raise forms.ValidationError({"value": "Either choose an answer or type shares."})
        return chosen or str(answers["split"])
    return str(answers["value"])


def answers_for(topic: Topic, fields: Mapping[str, forms.Field], value: str) -> dict[str, object]:
    """The form's initial values for a stored report's value."""
    if topic.form == Form.STATE_SHARES:
        return {_STATE + name: f"{100 * share:.12g}" for name, share in shares_in(value).items()}
    if topic.form == Form.EVENT:
        return {"value": {"yes": 1, "no": 0}.get(value, value)}
    if topic.form != Form.CATEGORY:
        return {"value": value}
    offered = {
        choice: name for name in ("value", "second") for choice, _ in getattr(fields.get(name), "choices", ())
    }
    words = value.split()
    return {offered[word]: word for word in words} if offered.keys() >= set(words) else {"split": value}


def _category_fields(model: Model, topic: Topic) -> dict[str, forms.Field]:
    signal = model.signals[topic.name]

    def choice(label: str, answers: list[str]) -> forms.Field:
        worded = [
            (a, f"{a}: {signal.wording[a]}" if a in signal.wording else sentence_case(spaced(a)))
            for a in answers
        ]
        return forms.ChoiceField(label=label, choices=[("", "Not known"), *worded], required=False)

    lookup = signal.lookup
    first = lookup.rows if lookup else signal.levels
    fields = {"value": choice(lookup.rows_label if lookup else "Level", first)}
    if lookup:
        fields["second"] = choice(lookup.columns_label, lookup.columns)
    example = f"{first[0]}=60% {first[-1]}=40%" + (f" {lookup.columns[0]}" if lookup else "")
    fields["split"] = forms.CharField(
        label="Or, if you are unsure, shares", help_text=f"Such as {example}", required=False, max_length=1000
    )
    return fields


def _radios(label: str, choices: Iterable[tuple[str, str]], initial: str | None = None) -> forms.Field:
    return forms.ChoiceField(label=label, choices=choices, initial=initial, widget=forms.RadioSelect)


def _coverage() -> forms.Field:
    return forms.FloatField(
        label="Share of the period watched",
        help_text="From 0 to 1. Leave it empty for the whole period.",
        required=False,
        min_value=0,
        max_value=1,
    )
