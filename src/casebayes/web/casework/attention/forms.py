from typing import Any

from django import forms
from django.urls import reverse
from django.utils.html import format_html

from casebayes.reporting.quantities import day
from casebayes.web.cases.attention import Reason, ReasonKind
from casebayes.web.cases.attention.records import NEWS
from casebayes.web.cases.models import Concern
from casebayes.web.cases.services.concern import LONGEST_GAP_DAYS
from casebayes.web.core.site.forms import prose

_MEANINGS = {
    Concern.LOW: "little suggests harm",
    Concern.MODERATE: "harm is possible, and the case needs managing",
    Concern.HIGH: "serious harm could come at any time",
    Concern.IMMINENT: "serious harm is expected soon",
}


class ConcernForm(forms.Form):
    level = forms.TypedChoiceField(
        label="How concerned is the team?",
        coerce=int,
        widget=forms.RadioSelect,
        choices=[
            (level.value, f"{level.label}: {meaning}. Review within {LONGEST_GAP_DAYS[level]} days.")
            for level, meaning in _MEANINGS.items()
        ],
    )
    reason = prose("Why?", "In your own words: what you fear, for whom, and on what grounds.")
    replaces = forms.IntegerField(widget=forms.HiddenInput, required=False)


class _KeysField(forms.MultipleChoiceField):
    def valid_value(self, value: str) -> bool:
        """Accept any key. A reason that has just gone is refused by ``deal_with``, which can say why."""
        return True


class DealForm(forms.Form):
    reasons = _KeysField(
        label="What have you dealt with?",
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose what you have dealt with."},
    )
    outcome = prose("What did you do?", "Or say why nothing is needed. It is kept on the case, in your name.")

    def __init__(self, reasons: list[Reason], data: Any) -> None:
        super().__init__(
            data, initial={"reasons": [each.key for each in reasons if each.kind == reasons[0].kind]}
        )
        field = self.fields["reasons"]
        assert isinstance(field, _KeysField)
        field.choices = [(each.key, _label(each)) for each in reasons]
        chosen = self["reasons"].value() if self.is_bound else None
        answered = [each for each in reasons if chosen is None or each.key in chosen]
        self.fields["outcome"].required = any(each.kind not in NEWS for each in answered)


def _label(reason: Reason) -> str:
    link = ""
    if reason.report and reason.kind != ReasonKind.SHARP_RISE:
        link = format_html('<a href="{}">Read the report</a>', reverse("casework:report", args=reason.report))
    return format_html(
        '<span><span class="tag tag-{}">{}</span> {} <span class="hint nowrap">{}</span> {}</span>',
        reason.tone,
        reason.label,
        reason.words,
        day(reason.since) if reason.since else "",
        link,
    )
