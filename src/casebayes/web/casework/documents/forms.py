"""The page's form. A fact has fields only once it is ticked, since a model may have a thousand signals."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django import forms
from django.forms import BoundField
from django.http import QueryDict
from django.utils import timezone

from casebayes.assessment.red_flags import alarms_on_no
from casebayes.errors import Fault, InputError
from casebayes.evidence.vocabulary import Topic
from casebayes.model import Model
from casebayes.model.schema import Reportable, Signal
from casebayes.web.cases.models import LONGEST_DOCUMENT
from casebayes.web.cases.services.validation import restraint_signals
from casebayes.web.casework.casefile.forms.rows import (
    FACT,
    description_of,
    reportable_of,
    topic_groups,
    topics_of,
)
from casebayes.web.casework.casefile.forms.sources import grade_field, handling_field, nature_field
from casebayes.web.casework.casefile.forms.values import spell_value, value_fields
from casebayes.web.casework.documents.facts import LONGEST_WHAT, MOST_FACTS, Fact
from casebayes.web.casework.people.circumstances import key_date_kinds
from casebayes.web.casework.people.forms import CircumstanceForm
from casebayes.web.core.site.forms import DateField, PastDateField, prose

SOURCE_FIELDS = ("date", "origin", "grade", "handling", "nature")
_RESTRAINT_FIELDS = ("release_on", "check_on")


@dataclass(frozen=True)
class FactLine:
    """A line of the list. A ``slot`` is a tag, a colon and a signal; the tag tells apart repeats of one."""

    slot: str
    signal: str
    label: str
    description: str
    part: Reportable | None
    fields: Mapping[str, BoundField]
    """Empty unless it is ticked."""

    @property
    def is_red_on_no(self) -> bool:
        return isinstance(self.part, Signal) and alarms_on_no(self.part)


class Ticks(forms.Field):
    widget = forms.CheckboxSelectMultiple


class FactsForm(forms.Form):
    facts = Ticks(label="What does it say?", required=False)

    def __init__(
        self,
        model: Model,
        data: QueryDict | None,
        slots: Sequence[str],
        initial: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(None if data is None else data.copy(), initial=dict(initial or {}))
        self.model, self._topics = model, topics_of(model, FACT)
        self._groups = topic_groups(model, self._topics)
        self._labels = {signal: label for _, members in self._groups for signal, label in members}
        self._ticked = list(dict.fromkeys(slots))
        known = [slot for slot in self._ticked if _signal(slot) in self._topics and slot.isprintable()]
        self._asked = {slot: self._add_fields(slot) for slot in known[:MOST_FACTS]}

    def groups(self) -> list[tuple[str, list[FactLine]]]:
        """Every signal and circumstance, each followed by its repeats."""
        return [
            (heading, [self.entry(slot) for signal, _ in members for slot in self._slots_of(signal)])
            for heading, members in self._groups
        ]

    def entry(self, slot: str) -> FactLine:
        topic = self._topics[_signal(slot)]
        return FactLine(
            slot,
            topic.name,
            self._labels[topic.name],
            description_of(self.model, topic),
            reportable_of(self.model, topic),
            {name: self[f"{slot}:{name}"] for name in self._asked.get(slot, ())},
        )

    @property
    def slots(self) -> list[str]:
        """Those that are ticked, in the order of the cleaned facts."""
        return list(self._asked)

    def clean(self) -> None:
        if len(self._ticked) > MOST_FACTS:
            self.add_error(
                "facts", f"{len(self._ticked):,} are ticked. Save up to {MOST_FACTS}, then add the rest."
            )
        elif len(self._ticked) > len(self._asked):
            self.add_error(
                "facts", "The model no longer has one that you ticked. Check the list, and save again."
            )
        self.cleaned_data["facts"] = [fact for slot in self._asked if (fact := self._fact(slot))]
        self._name_faulty_facts()

    @contextmanager
    def faults_by_fact(self) -> Iterator[None]:
        """Turn a service's faults, which number the facts, into faults of this form's fields."""
        try:
            yield
        except InputError as error:
            raise InputError(error.summary, list(map(self._placed, error.faults))) from error

    def _placed(self, fault: Fault) -> Fault:
        if fault.row is None:
            return fault
        slot = self.slots[fault.row - 1]
        name = f"{slot}:{fault.field if fault.field in self._asked[slot] else 'value'}"
        self._name_fact_in(slot, name)
        return Fault(name, fault.problem)

    def _name_faulty_facts(self) -> None:
        for slot, names in self._asked.items():
            for name in self.errors.keys() & {f"{slot}:{each}" for each in names}:
                self._name_fact_in(slot, name)

    def _name_fact_in(self, slot: str, name: str) -> None:
        """The summary of errors lists fields by label, and every fact has a "When?"."""
        self[name].label = f"{self._labels[_signal(slot)]}: {self.fields[name].label}"

    def _slots_of(self, signal: str) -> list[str]:
        return list(dict.fromkeys([f":{signal}", *(slot for slot in self._asked if _signal(slot) == signal)]))

    def _add_fields(self, slot: str) -> list[str]:
        fields = _fields_for(self.model, self._topics[_signal(slot)])
        data: Any = self.data
        for name, field in fields.items():
            self.fields[f"{slot}:{name}"] = field
            # The form may be sent before the fields of a fact that was just ticked have reached the page.
            if self.is_bound and field.initial is not None:
                data.setdefault(f"{slot}:{name}", str(field.initial))
        return list(fields)

    def _fact(self, slot: str) -> Fact | None:
        if any(f"{slot}:{name}" not in self.cleaned_data for name in self._asked[slot]):
            return None
        answers = {name: self.cleaned_data[f"{slot}:{name}"] for name in self._asked[slot]}
        try:
            value = spell_value(self._topics[_signal(slot)], answers)
        except forms.ValidationError as error:
            self.add_error(f"{slot}:value", error.messages[0])
            return None
        held = {name: answers.get(name) for name in _RESTRAINT_FIELDS} if value == "start" else {}
        return Fact(
            _signal(slot), value, answers["date"], answers["origin"], **held, what=answers.get("what")
        )


class DocumentForm(FactsForm):
    """For a document whose original is a note that is on the case already."""

    origin = forms.CharField(
        label="Source",
        help_text="Such as “Police log 4471”. It is the origin of every fact.",
        max_length=200,
        error_messages={"required": "Say where it came from."},
        widget=forms.TextInput(attrs={"list": "origins", "autocomplete": "off"}),
    )
    date = PastDateField(label="Date of the document", initial=timezone.localdate)
    handling = handling_field()
    nature = nature_field()

    def __init__(
        self,
        model: Model,
        data: QueryDict | None,
        slots: Sequence[str],
        initial: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(model, data, slots, initial)
        self.fields["grade"] = grade_field(model, held=self.initial.get("grade", ""))


class NewDocumentForm(DocumentForm):
    """Its files are held as they arrive, so ``file`` only draws the box and carries its errors."""

    text = prose("Or paste its text", required=False, longest=LONGEST_DOCUMENT)
    file = forms.Field(label="Drop its files here", required=False, widget=forms.FileInput)


def _signal(slot: str) -> str:
    return slot.partition(":")[2]


def _fields_for(model: Model, topic: Topic) -> dict[str, forms.Field]:
    fields = value_fields(model, topic)
    fields.pop("coverage", None)
    if isinstance(value := fields["value"], forms.ChoiceField):
        value.widget = forms.Select(choices=value.widget.choices)
    value.help_text = ""
    fields["date"] = DateField(label="When, if another day?", required=False)
    fields["origin"] = forms.CharField(label="Where it first came from", required=False, max_length=200)
    if topic.name in restraint_signals(model):
        fields |= {name: copy.deepcopy(CircumstanceForm.base_fields[name]) for name in _RESTRAINT_FIELDS}
    if key_date_kinds(topic.name, "start", model):
        fields["what"] = forms.CharField(label="What is it?", required=False, max_length=LONGEST_WHAT)
    return fields
