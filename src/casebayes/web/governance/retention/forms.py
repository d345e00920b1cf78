from typing import Any

from django import forms

from casebayes.web.cases.models import Case, reference_key
from casebayes.web.core.site.forms import prose
from casebayes.web.governance.retention.erasure import Ground
from casebayes.web.governance.retention.mentions import Mention
from casebayes.web.governance.retention.redaction import why_fixed

GROUNDS = [
    (Ground.NO_LONGER_NEEDED, "It is no longer needed"),
    (Ground.REQUEST, "The person asked, and the request was upheld"),
    (Ground.MISTAKE, "It was opened by mistake, or without a lawful basis"),
    (Ground.ORDER, "A court or a regulator ordered it"),
]


class EraseForm(forms.Form):
    redact = forms.MultipleChoiceField(
        label="Mentions to redact",
        required=False,
        error_messages={"invalid_choice": "A text that you ticked has changed. Check the list again."},
    )
    leave = forms.BooleanField(
        label="Leave the full names and references that I have not ticked", required=False
    )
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

    def __init__(self, data: Any, case: Case, others: list[Case], mentions: list[Mention]) -> None:
        super().__init__(data)
        self.case, self.mentions = case, mentions
        self.fields["redact"].choices = [  # type: ignore[attr-defined]
            (each.key, "") for each in mentions if not why_fixed(each.place)
        ]
        if not any(each.match.is_full for each in mentions):
            del self.fields["leave"]
        self.fields["others"].choices = [  # type: ignore[attr-defined]
            (other.pk, f"{other.reference} ({other.status})") for other in others
        ]
        if not others:
            del self.fields["others"]

    def clean_redact(self) -> list[Mention]:
        ticked = set(self.cleaned_data["redact"])
        return [each for each in self.mentions if each.key in ticked]

    def clean_leave(self) -> None:
        left = set(self.mentions) - set(self.cleaned_data.get("redact", ()))
        if any(each.match.is_full for each in left) and not self.cleaned_data["leave"]:
            raise forms.ValidationError("Tick each mention of this person, or confirm that it may stay.")

    def clean_confirmation(self) -> None:
        if reference_key(self.cleaned_data["confirmation"]) != self.case.reference_key:
            raise forms.ValidationError(f"Type {self.case.reference} to erase this case.")


class KeepForm(forms.Form):
    reason = prose("Why is it still needed?", "Say what shows that the lawful basis still holds.")
