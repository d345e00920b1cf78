"""The two steps of learning a model: which records, and then what to predict."""

from typing import Any

from django import forms

from casebayes.frontends.params import declared
from casebayes.learning.learn import learn
from casebayes.model.names import spaced
from casebayes.reporting.quantities import counted
from casebayes.reporting.text import sentence_case
from casebayes.web.catalogue.versions import usable_models
from casebayes.web.core.site.question_form import Ask, Fieldset, QuestionForm, field_for, text_box
from casebayes.web.core.site.reading import reading_fields
from casebayes.web.modelling.workshop.learning import HEADINGS
from casebayes.web.modelling.workshop.study_forms import subjects
from casebayes.web.modelling.workshop.uploads import HOW_TO_READ

_LOG_HINT = (
    "A row for each record, under the headings case, date and signal: the kind of record, in your own "
    f"words. Give other headings under “{HOW_TO_READ}”."
)


class RecordsForm(QuestionForm):
    def __init__(self, data: Any, files: Any, model: str | None) -> None:
        stored = {"": "None: use the file"} | {one.name: one.name for one in usable_models()}
        starts = {"": "Nothing: find the stages from the records"}
        starts |= subjects(filter(None, [model, data and data.get("model")]))
        asks = {
            "file": forms.FileField(label="A file of records", help_text=_LOG_HINT, required=False),
            "cases_of": forms.ChoiceField(
                label="Or the cases stored under a model",
                help_text="They are used without names. Restricted cases are left out.",
                choices=stored,
                required=False,
            ),
            "model": forms.ChoiceField(
                label="Start from",
                help_text="A model keeps its stages, and the records adjust its numbers.",
                choices=starts,
                initial=model,
                required=False,
            ),
        }
        reading = [
            Ask(f"{name}_heading", text_box(label, f"If it is not “{name}”."))
            for name, label in HEADINGS.items()
        ]
        reading += [Ask(*one) for one in reading_fields().items()]
        main = [Ask(*one) for one in asks.items()]
        super().__init__([Fieldset("", main), Fieldset(HOW_TO_READ, reading, folded=True)], data, files)

    def clean(self) -> None:
        if not self.errors and bool(self.cleaned_data["file"]) == bool(self.cleaned_data["cases_of"]):
            self.add_error("file", "Choose either a file or the stored cases.")


class PredictionForm(QuestionForm):
    """``found`` is the result of the job that surveyed the records."""

    def __init__(self, data: Any, files: Any, found: dict[str, Any]) -> None:
        parameters = declared(learn)
        hint = "Tick each kind that means that harm was done. The model will give the chance of any of them."
        main = [Ask("incident", _ticks(found["kinds"], "Which records are the incident to predict?", hint))]
        main[0].box.error_messages["required"] = "Tick at least one kind of record."
        # Stored cases and a model to start from bring their own red flags.
        if found["upload"] and not found["answers"]["model"]:
            label, hint = parameters["red_flags"][1].label, parameters["red_flags"][1].hint
            main.append(Ask("red_flags", _ticks(found["kinds"], label, hint, required=False)))
        if found["circumstances"]:
            label, hint = "In which circumstances is a person held?", parameters["restraint"][1].hint
            main.append(Ask("restraint", _ticks(found["circumstances"], label, hint, required=False)))
        main.append(Ask("horizon", field_for(*parameters["horizon"])))
        # A modeller may not tell the stored cases apart, so an auditor audits those by group.
        if found["upload"]:
            _, groups = parameters["groups"]
            box = forms.FileField(label=groups.label, help_text=groups.hint, required=False)
            main.append(Ask("groups", box))
        rest = [
            Ask(name, field_for(*parameters[name])) for name in ("as_of", "routine", "keep_interventions")
        ]
        super().__init__([Fieldset("", main), Fieldset("More settings", rest, folded=True)], data, files)


def _ticks(kinds: list[dict[str, Any]], label: str, hint: str, required: bool = True) -> forms.Field:
    def words(one: dict[str, Any]) -> str:
        return sentence_case(spaced(one["kind"])) + (
            f" ({counted(one['rows'], 'row')})" if one.get("rows") else ""
        )

    return forms.MultipleChoiceField(
        label=label,
        help_text=hint,
        required=required,
        choices=[(one["kind"], words(one)) for one in kinds],
        initial=[one["kind"] for one in kinds if one["ticked"]],
        widget=forms.CheckboxSelectMultiple,
    )
