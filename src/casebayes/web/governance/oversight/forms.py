from typing import Any

from django import forms

from casebayes.web.cases.models import Case, reference_key
from casebayes.web.core.accounts.models import User
from casebayes.web.core.site.forms import DateField
from casebayes.web.governance.oversight.log_rows import action_choices


class PeriodForm(forms.Form):
    since = DateField(label="From", required=False)
    until = DateField(label="To", required=False)

    def clean(self) -> dict[str, Any]:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and since > until:
            self.add_error("until", "This is before the first date.")
        return self.cleaned_data


class LogForm(PeriodForm):
    user = forms.ModelChoiceField(
        User.objects.all(), required=False, empty_label="Anyone", to_field_name="username"
    )
    case = forms.CharField(
        label="Case reference or #number", required=False, max_length=60, widget=forms.TextInput({"size": 18})
    )
    action = forms.CharField(required=False, max_length=60, widget=forms.Select)

    field_order = ["user", "case", "action"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["action"].widget.choices = [("", "Any"), *action_choices()]

    def clean_case(self) -> int | None:
        if not (text := self.cleaned_data["case"]):
            return None
        if case := Case.objects.filter(reference_key=reference_key(text)).first():
            return case.pk
        if text.startswith("#") and text[1:].isdecimal() and int(text[1:]) < 2**63:
            return int(text[1:])
        raise forms.ValidationError("No case has that reference. Find an erased case by number, such as #12.")


class PersonSearchForm(forms.Form):
    name = forms.CharField(label="Name, alias or case reference", min_length=2, max_length=200)
