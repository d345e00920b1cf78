"""What each study asks before it starts, taken from the parameters of its function."""

from collections.abc import Iterable
from contextlib import suppress
from inspect import signature
from pathlib import Path
from typing import Any

from django import forms
from django.core.exceptions import ObjectDoesNotExist
from django.db.models import Max

from casebayes.frontends.params import declared
from casebayes.web.core.site.question_form import Ask, Fieldset, QuestionForm, field_for
from casebayes.web.core.site.reading import reading_fields
from casebayes.web.modelling.workshop.models import Revision
from casebayes.web.modelling.workshop.studies import StudiedModel, function_of
from casebayes.web.modelling.workshop.version_status import LIVE, status_of, versions

_RECENT = 50
_SKETCH = (
    "Their stages are taken from incidents, and overrides that name one stage. Those are opinions, on the "
    "few cases that drew one, so read the result as a sketch."
)


def subjects(shown: Iterable[str] = ()) -> dict[str, str]:
    """The live versions, the open drafts as they stand, and other recent versions.

    Those that a page has ``shown`` stay on offer, even if the draft has since been saved or put away.
    """
    listed = versions().defer("text")
    live = [one for one in listed.filter(activations__isnull=False).distinct() if status_of(one) == LIVE]
    latest = (
        Revision.objects.filter(draft__is_open=True)
        .values("draft", "draft__name")
        .annotate(last=Max("pk"), saves=Max("number"))
    )
    current = (
        {f"version:{one.pk}": f"{one} (live)" for one in sorted(live, key=str)}
        | {
            f"revision:{one['last']}": f"{one['draft__name']}, draft {one['draft']}, save {one['saves']}"
            for one in latest.order_by("-last")[:_RECENT]
        }
        | {f"version:{one.pk}": f"{one} ({status_of(one).label.lower()})" for one in listed[:_RECENT]}
    )
    for choice in set(shown) - current.keys():
        with suppress(ObjectDoesNotExist, ValueError):
            current[choice] = f"{StudiedModel.of(choice).title} (not the latest)"
    return current


class StudyForm(QuestionForm):
    """The ``file`` and the ``model`` to study, then a field for each parameter that has a label."""

    def __init__(self, kind: str, data: Any = None, files: Any = None, **more: Any) -> None:
        function = function_of(kind)
        accepted, main, rest = signature(function).parameters, list[Ask](), list[Ask]()
        asked = more.get("initial", {}).get("model")
        posted = [data.get("model"), *data.getlist("rivals")] if data else []
        choices = subjects(filter(None, [asked, *posted][:_RECENT]))
        if asked and asked not in choices:
            choices = {"": "Choose a model"} | choices
        if "model" in accepted or "models" in accepted:
            main.append(Ask("model", forms.ChoiceField(label="Model", choices=choices)))
        if "models" in accepted:
            ticks = forms.CheckboxSelectMultiple
            main.append(
                Ask("rivals", forms.MultipleChoiceField(label="Against", choices=choices, widget=ticks))
            )
        for name, (parameter, param) in declared(function).items():
            if param.typed_as is Path and param.label:
                required = not main and kind != "structure"
                main.append(
                    Ask("file", forms.FileField(label=param.label, help_text=param.hint, required=required))
                )
                if kind == "structure":
                    label = "Or, with no file, the stored cases of"
                    main.append(
                        Ask("model", forms.ChoiceField(label=label, help_text=_SKETCH, choices=choices))
                    )
            elif param.label:
                (main if param.main else rest).append(Ask(name, field_for(parameter, param)))
        if "options" in accepted:
            rest += [
                Ask(*one) for one in reading_fields().items() if (kind, one[0]) != ("stages", "date_order")
            ]
        super().__init__(
            [Fieldset("", main), Fieldset("More settings", rest, folded=True)], data, files, **more
        )

    def clean_rivals(self) -> list[str]:
        if rivals := [one for one in self.cleaned_data["rivals"] if one != self.cleaned_data.get("model")]:
            return rivals
        raise forms.ValidationError("Choose a different model to compare it with.")
