from typing import Any

from django import forms

from casebayes.web.cases.models import Case, reference_key
from casebayes.web.core.site.forms import prose
from casebayes.web.governance.retention.erasure import Ground

GROUNDS = [
    (Ground.NO_LONGER_NEEDED, "It is no longer needed"),
    (Ground.REQUEST, "The person asked, and the request was upheld"),
    (Ground.MISTAKE, "It was opened by mistake, or without a lawful basis"),
    (Ground.ORDER, "A court or a regulator ordered it"),
]


class EraseForm(forms.Form):
    others = forms.TypedMultipleChoiceField(
        label="Also erase these cases about the same person",
        help_text="The person’s name and date of birth stay for as long as any of their cases does.",
        coerce=int,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    ground = forms.TypedChoiceField(
        label="Why is it being erased?", choices=GROUNDS, coerce=Ground, widget=forms.RadioSelect
    )
    confirmation = forms.CharField(
        label="Type the case’s reference to confirm", widget=forms.TextInput({"autocomplete": "off"})
    )

    def __init__(self, data: Any, case: Case, others: list[Case]) -> None:
        super().__init__(data)
        self.case = case
        self.fields["others"].choices = [  # type: ignore[attr-defined]
            (other.pk, f"{other.reference} ({other.status})") for other in others
        ]
        if not others:
            del self.fields["others"]

    def clean_confirmation(self) -> None:
        if reference_key(self.cleaned_data["confirmation"]) != self.case.reference_key:
            raise forms.ValidationError(f"Type {self.case.reference} to erase this case.")


class KeepForm(forms.Form):
    reason = prose("Why is it still needed?", "Say what shows that the lawful basis still holds.")
