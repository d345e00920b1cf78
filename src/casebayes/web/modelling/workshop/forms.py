"""The forms for starting, saving, submitting and judging a model."""

from typing import Any

from django import forms
from django.http import QueryDict

from casebayes.errors import InputError
from casebayes.model import template_names, template_text
from casebayes.model.tomlfile import parse_toml
from casebayes.web.catalogue.models import CaseModel
from casebayes.web.core.site.forms import TomlFileField, prose
from casebayes.web.core.site.question_form import Ask, Fieldset, QuestionForm
from casebayes.web.core.site.reading import reading_fields
from casebayes.web.modelling.workshop.drafts import blank_text
from casebayes.web.modelling.workshop.uploads import HOW_TO_READ

_READ_BY_ALL = "Every role can read this, so name no case or person."


def checked_toml(text: str) -> str:
    try:
        parse_toml(text, "The file")
    except InputError as error:
        raise forms.ValidationError(str(error)) from None
    return text


class ModelFile(TomlFileField):
    def clean(self, data: Any, initial: Any = None) -> str:
        return checked_toml(super().clean(data, initial))


class ModelNameForm(forms.Form):
    name = forms.CharField(
        label="Name of the new model", help_text="Analysts see it when they open a case.", max_length=100
    )


class NewModelForm(ModelNameForm):
    start = forms.ChoiceField(
        label="Start from",
        widget=forms.RadioSelect,
        choices=lambda: [
            *((name, f"The {name} template") for name in template_names()),
            ("file", "A model file"),
            ("nothing", "Nothing: I will add the stages and signals"),
        ],
    )
    file = ModelFile(label="Model file", required=False, help_text="A .toml file. Its comments are kept.")

    def clean(self) -> None:
        start, file = self.cleaned_data.get("start"), self.cleaned_data.get("file")
        if start == "file" and file == "":
            self.add_error("file", "Choose the file.")
        elif start and start != "file" and file:
            self.add_error("file", "To use this file, choose it again and start from ‘A model file’.")

    def origin(self) -> tuple[str, str]:
        """The text, and a line for the draft's history."""
        match self.cleaned_data["start"]:
            case "file":
                return self.cleaned_data["file"], "Started from a file"
            case "nothing":
                return blank_text(self.cleaned_data["name"]), "Started from nothing"
            case template:
                return template_text(template), f"Started from the {template} template"


class FileForm(forms.Form):
    text = forms.CharField(
        label="The model file",
        strip=False,
        required=False,
        widget=forms.Textarea(attrs={"class": "code", "spellcheck": "false"}),
    )
    file = ModelFile(label="Or replace it all with a file", required=False)

    def clean(self) -> None:
        if not self.errors and not self.cleaned_data["file"]:
            try:
                checked_toml(self.cleaned_data["text"])
            except forms.ValidationError as error:
                self.add_error("text", error)


class SubmitForm(forms.Form):
    """Submits a draft for approval. It asks for a name if another model has ``taken`` the draft's."""

    comment = prose("What has changed, and why?", _READ_BY_ALL, longest=2000)

    def __init__(self, data: QueryDict | None, taken: CaseModel | None) -> None:
        super().__init__(data)
        if taken:
            hint = f"Another model has been submitted as ‘{taken}’ since this draft was started."
            self.fields["name"] = forms.CharField(
                label="A new name", help_text=hint, max_length=100, required=False
            )
            label = f"Or make this the next version of ‘{taken}’"
            self.fields["as_next_version"] = forms.BooleanField(label=label, required=False)

    def clean(self) -> None:
        if self.cleaned_data.get("name") and self.cleaned_data.get("as_next_version"):
            self.add_error("name", "Give a new name or tick the box, but not both.")


class VerdictForm(forms.Form):
    """A model with warnings goes live only once someone has said that they have read them."""

    reason = prose("Your reason", _READ_BY_ALL, longest=2000)

    def __init__(self, data: QueryDict | None, warned: bool) -> None:
        super().__init__(data)
        if warned:
            self.fields["warned"] = forms.BooleanField(
                label="I have read the warning, and want it live all the same",
                required=data is None or data.get("action") in ("approve", "go-live"),
                error_messages={"required": "Read the warning at the top of the page, then tick this."},
            )


class ChecksForm(QuestionForm):
    """Which past cases, if any, to backtest a version on for its model card."""

    def __init__(self, data: QueryDict | None, files: Any) -> None:
        sources = [
            Ask("backtest", forms.BooleanField(label="Backtest on the stored cases", required=False)),
            Ask("file", forms.FileField(label="Or on a file of reports", required=False)),
        ]
        reading = [Ask(*one) for one in reading_fields().items()]
        super().__init__([Fieldset("", sources), Fieldset(HOW_TO_READ, reading, folded=True)], data, files)

    def clean(self) -> None:
        if self.cleaned_data.get("backtest") and self.cleaned_data.get("file"):
            self.add_error("file", "Choose the stored cases or a file, but not both.")
