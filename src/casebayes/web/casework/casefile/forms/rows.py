"""One form for every sort of row: reports, watches, incidents, judgements, overrides and adjustments."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from django import forms
from django.forms import BoundField
from django.utils import timezone

from casebayes.assessment.report.labels import signal_label
from casebayes.evidence.rows import Kind
from casebayes.evidence.vocabulary import Form, Topic, Vocabulary
from casebayes.model import Model
from casebayes.model.names import spaced
from casebayes.model.schema import Reportable
from casebayes.reporting.text import sentence_case
from casebayes.web.cases.models import CONTENT_FIELDS, Report
from casebayes.web.casework.casefile.forms.sources import grade_field, handling_field, nature_field
from casebayes.web.casework.casefile.forms.values import answers_for, spell_value, value_fields
from casebayes.web.core.site.forms import DateField, PastDateField, prose


@dataclass(frozen=True)
class RowKind:
    """A sort of row, and how its page reads. A ``reasoned`` one is the analyst's own, and needs a reason."""

    noun: str
    heading: str
    question: str
    intro: str
    takes: Callable[[Topic], bool]
    graded: bool = False
    reasoned: bool = False
    sourced: bool = False


REPORT = RowKind(
    "report",
    "Add a report",
    "What is it about?",
    "",
    lambda topic: topic.kind == Kind.REPORT and topic.form != Form.RATIO,
    graded=True,
    sourced=True,
)
WATCH = RowKind(
    "watch",
    "Start or stop a watch",
    "What is being watched for?",
    "While a watch runs, a period with no report counts as “it did not happen”. "
    "Start one only if someone really would have noticed.",
    lambda topic: topic.kind == Kind.WATCH_START,
    graded=True,
)
CIRCUMSTANCE = RowKind(
    "circumstance",
    "Record a circumstance",
    "Which circumstance?",
    "A known fact, such as custody, a weapon at hand or an order. "
    "If it is only alleged, add a report or a note.",
    lambda topic: topic.kind == Kind.CIRCUMSTANCE,
)
INCIDENT = RowKind(
    "incident",
    "Record an incident",
    "",
    "An incident is taken as certain. If it is only alleged, add a report or a note.",
    lambda topic: topic.form == Form.INCIDENT,
    sourced=True,
)
JUDGEMENT = RowKind(
    "judgement",
    "Add a judgement",
    "Which stage is it about?",
    "A judgement weighs something that you know and that fits no signal. It adds to the evidence.",
    lambda topic: topic.form == Form.RATIO,
    reasoned=True,
)
OVERRIDE = RowKind(
    "override",
    "Override the model",
    "",
    "Say where you believe the person stands, as percentages that add up to 100. Later reports still count, "
    "and the model’s own figure stays beside yours.",
    lambda topic: topic.kind == Kind.OVERRIDE,
    reasoned=True,
)
ADJUSTMENT = RowKind(
    "adjustment",
    "Adjust the model for this case",
    "What differs for this person?",
    "An adjustment holds for the whole history of this case alone. Base it on conduct and circumstances, "
    "such as a courier’s reasons to hire vans, and never on who the person is.",
    lambda topic: topic.kind == Kind.ADJUSTMENT,
    reasoned=True,
)
OPTION = RowKind("option", "", "", "", lambda topic: topic.kind == Kind.OPTION)
FACT = RowKind(
    "report",
    "",
    REPORT.question,
    "",
    lambda topic: REPORT.takes(topic) or CIRCUMSTANCE.takes(topic),
    graded=True,
)
_SORTS = (REPORT, WATCH, CIRCUMSTANCE, INCIDENT, JUDGEMENT, OVERRIDE, ADJUSTMENT, OPTION)


def sort_of(model: Model, signal: str) -> RowKind | None:
    """The kind of row that has this signal, or ``None`` for an opening or a closing."""
    topic = Vocabulary.of(model).topics.get(signal)
    return next((sort for sort in _SORTS if topic and sort.takes(topic)), None)


def topics_of(model: Model, sort: RowKind) -> dict[str, Topic]:
    return {name: topic for name, topic in Vocabulary.of(model).topics.items() if sort.takes(topic)}


def reportable_of(model: Model, topic: Topic) -> Reportable | None:
    """The signal or circumstance, which may be a red flag or carry a prompt."""
    kind, _, name = topic.name.rpartition(":")
    parts: dict[str, Mapping[str, Reportable]] = {"": model.signals, "circumstance": model.circumstances}
    return parts.get(kind, {}).get(name)


def description_of(model: Model, topic: Topic) -> str:
    """What the model says of a signal, circumstance or task."""
    kind, _, name = topic.name.rpartition(":")
    part = reportable_of(model, topic) or (model.tasks if kind == "task" else model.signals).get(name)
    return part.description if part and kind != "judgement" else ""


class SignalForm(forms.Form):
    """A signal, with the fields that its value needs, a date and a grade."""

    signal = forms.ChoiceField()
    date = PastDateField(label="When did it happen?", initial=timezone.localdate)
    grade = forms.ChoiceField(required=False)

    def __init__(
        self, model: Model, sort: RowKind, data: Mapping[str, Any] | None, initial: Mapping[str, Any]
    ) -> None:
        super().__init__(data, initial=dict(initial))
        self.model, self.sort = model, sort
        topics = topics_of(model, sort)
        groups = topic_groups(model, topics)
        choices: list[Any] = groups if len(groups) > 1 else _by_label(model, topics)
        self.fields["signal"] = forms.ChoiceField(
            label=sort.question,
            choices=[("", "Choose…"), *choices],
            error_messages={"required": "Choose one from the list."},
            widget=forms.Select({"autofocus": not self.is_bound}),
        )
        if not sort.question:
            self.fields["signal"].widget, self.initial["signal"] = forms.HiddenInput(), next(iter(topics))
        if sort.graded:
            self.fields["grade"] = grade_field(model, held=self.initial.get("grade", ""))
        else:
            del self.fields["grade"]
        if sort not in (REPORT, INCIDENT, FACT):
            self.fields["date"].label = "From when?"
        self.topic = topics.get(self["signal"].value())
        if sort is CIRCUMSTANCE or (self.topic and CIRCUMSTANCE.takes(self.topic)):
            hint = "It can be a day to come." if sort is CIRCUMSTANCE else ""
            self.fields["date"] = DateField(label="From when?", help_text=hint, initial=timezone.localdate)
        self._value_fields = value_fields(model, self.topic) if self.topic else {}
        self.fields |= self._value_fields

    @property
    def value_fields(self) -> list[BoundField]:
        return [self[name] for name in self._value_fields]

    @property
    def description(self) -> str:
        return description_of(self.model, self.topic) if self.topic else ""

    @property
    def reportable(self) -> Reportable | None:
        return reportable_of(self.model, self.topic) if self.topic else None

    def clean(self) -> dict[str, Any]:
        answers = self.cleaned_data
        if self.topic and answers.keys() >= self._value_fields.keys():
            answers["value"] = spell_value(self.topic, answers)
            if self.topic.form == Form.INCIDENT and answers["value"] in self.model.incident_events:
                answers |= {"signal": answers["value"], "value": "yes", "credibility": 1.0}
        return answers

    def implied_rows(self) -> list[dict[str, Any]]:
        """Any further rows that saving would add."""
        return []

    def cells(self) -> dict[str, Any]:
        """The row, by column. Blank is ``None``."""
        return {
            name: None if (cell := self.cleaned_data[name]) == "" else cell
            for name in CONTENT_FIELDS
            if name in self.cleaned_data
        }


class RowForm(SignalForm):
    origin = forms.CharField(
        label="Where did it first come from?",
        help_text="Such as an interview or a log. Reports of one event from one origin count once.",
        required=False,
        max_length=200,
        widget=forms.TextInput(attrs={"list": "origins", "autocomplete": "off"}),
    )
    nature = nature_field()
    handling = handling_field()
    note = prose("Note", required=False)

    def __init__(
        self, model: Model, sort: RowKind, data: Mapping[str, Any] | None, initial: Mapping[str, Any]
    ) -> None:
        super().__init__(model, sort, data, initial)
        if not sort.sourced:
            del self.fields["origin"], self.fields["nature"]
        if sort.reasoned:
            note = self.fields["note"]
            note.label, note.required, note.error_messages["required"] = "Reason", True, "Give a reason."


class CorrectionForm(RowForm):
    reason = prose("Why does it need correcting?")

    def __init__(
        self,
        model: Model,
        sort: RowKind,
        data: Mapping[str, Any] | None,
        report: Report,
        signal: str | None = None,
    ) -> None:
        """``signal`` is the one to show in place of the report's, as when a draft is resumed."""
        held = {name: getattr(report, name) for name in CONTENT_FIELDS if name != "value"}
        super().__init__(model, sort, data, held | {"signal": signal or report.signal})
        self.report = report
        if self.topic and data is None and self.initial["signal"] == report.signal:
            self.initial.update(answers_for(self.topic, self._value_fields, report.value))
        if report.credibility is not None and sort.graded:
            hint = f"Its own credibility, {report.credibility:.0%}, stays unless you change the grade."
            self.fields["grade"].help_text = hint

    def offer_options(self, labels: Mapping[str, str]) -> None:
        """Ask for the option by its label. The row's own is offered even if the policy has dropped it."""
        rulings = list(self.report.case.rulings.filter(lifted_at=None))
        allowed = {name: label for name, label in labels.items() if all(r.allows(name) for r in rulings)}
        labels = {self.report.value: spaced(self.report.value), **allowed}
        choices = [(name, sentence_case(label)) for name, label in labels.items()]
        self.fields["value"] = forms.ChoiceField(label="Option", choices=choices, widget=forms.RadioSelect)

    def cells(self) -> dict[str, Any]:
        old, cells = self.report, super().cells()
        regraded = (cells.get("grade", old.grade) or "") != old.grade
        unasked = {"grade": old.grade or None, "origin": old.origin or None, "coverage": None}
        return (
            unasked | cells | {"credibility": cells.get("credibility", None if regraded else old.credibility)}
        )


def topic_groups(model: Model, topics: Mapping[str, Topic]) -> list[tuple[str, list[tuple[str, str]]]]:
    """Choices by label, with circumstances and direct word on tasks set apart from the signals."""
    headings = {"circumstance": "Circumstances", "task": "Direct word that a task is under way"}
    groups: dict[str, list[tuple[str, str]]] = {"Signals": [], **{each: [] for each in headings.values()}}
    for name, label in _by_label(model, topics):
        kind, _, part = name.rpartition(":")
        shown = model.tasks[part].label if kind == "task" else label
        groups[headings.get(kind, "Signals")].append((name, shown))
    return [(heading, members) for heading, members in groups.items() if members]


def _by_label(model: Model, topics: Mapping[str, Topic]) -> list[tuple[str, str]]:
    return sorted(((name, signal_label(name, model)) for name in topics), key=lambda pair: pair[1].casefold())
