"""The form of one of the unit's instruments."""

from collections.abc import Iterator, Mapping
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils import timezone
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from casebayes.model.instrument import InstrumentDefinition, Scale
from casebayes.web.casework.questionnaires.changes import NOT_KNOWN
from casebayes.web.casework.questionnaires.instruments import ItemAnswer
from casebayes.web.core.site.forms import DateField, prose

_PARTS = ("level", "critical", "note", "reports")


class _ReportBoxes(forms.CheckboxSelectMultiple):
    """Every item lists every report, and a template for each box would take seconds."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        return format_html_join(
            "",
            '<label><input type="checkbox" name="{}" value="{}"{}> {}</label>',
            ((name, pk, " checked" * (str(pk) in (value or ())), words) for pk, words in self.choices),
        )


def _choices(scale: Scale) -> list[tuple[str, str]]:
    return [(level, scale.words(level)) for level in scale.levels]


class AppraisalForm(forms.Form):
    conclusion = forms.ChoiceField(
        label="Your conclusion",
        widget=forms.RadioSelect,
        help_text="Your own judgement of the whole. Nothing is added up.",
    )
    reasoning = prose("Your reasoning")
    date = DateField(initial=timezone.localdate)

    def __init__(
        self,
        data: QueryDict | None,
        instrument: InstrumentDefinition,
        reports: Mapping[int, str],
        last_time: Mapping[str, str],
    ) -> None:
        super().__init__(data)
        self.instrument, self.last_time = instrument, last_time
        if instrument.conclusion:
            self.fields["conclusion"].choices = _choices(instrument.scales[instrument.conclusion])  # type: ignore[attr-defined]
        else:
            del self.fields["conclusion"]
        self._own = [field.name for field in self.visible_fields()]
        for name, item in instrument.items.items():
            self.fields[f"level:{name}"] = forms.ChoiceField(
                label=item.label,
                required=False,
                initial="",
                choices=[("", NOT_KNOWN), *_choices(instrument.scale_of(name))],
                widget=forms.RadioSelect,
            )
            self.fields[f"critical:{name}"] = forms.BooleanField(
                label="Critical in this case", required=False
            )
            self.fields[f"note:{name}"] = prose("Note", required=False)
            self.fields[f"reports:{name}"] = forms.TypedMultipleChoiceField(
                label="Reports that this rests on",
                required=False,
                coerce=int,
                choices=list(reports.items()),
                widget=_ReportBoxes,
            )

    def rows(self) -> Iterator[dict[str, Any]]:
        for name, item in self.instrument.items.items():
            parts = {part: self[f"{part}:{name}"] for part in _PARTS}
            yield {"item": item, "last_time": self.last_time.get(name), **parts}

    def closing_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self._own]

    def answers(self) -> dict[str, ItemAnswer]:
        return {
            name: ItemAnswer(**{part: self.cleaned_data[f"{part}:{name}"] for part in _PARTS})
            for name in self.instrument.items
        }
