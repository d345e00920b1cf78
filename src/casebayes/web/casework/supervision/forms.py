from typing import Any

from django import forms
from django.db.models import QuerySet

from casebayes.web.casework.supervision.handover import possible_takers
from casebayes.web.casework.supervision.models import Escalation
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.site.forms import prose


class EscalationForm(forms.ModelForm[Escalation]):
    class Meta:
        model = Escalation
        fields = ("reason",)
        labels = {"reason": "What is urgent?"}
        help_texts = {"reason": "Say what has happened, and what you need decided."}


class AcknowledgeForm(forms.Form):
    reason = prose("What will be done?")


class SignOffForm(forms.Form):
    reason = prose("Your comment", "Needed if the case is to stay open.", required=False)


class HandoverForm(forms.Form):
    team = forms.ModelChoiceField(
        Team.objects.none(), label="Which cases?", required=False, empty_label="Those in every team"
    )
    to = forms.ModelChoiceField(User.objects.none(), label="Who takes over?", empty_label="Choose…")
    note = prose("Note for them", "What is pressing, and what you would do next.")

    def __init__(self, giver: User, teams: QuerySet[Team], data: Any) -> None:
        super().__init__(data)
        self.fields["to"].queryset = possible_takers(teams, giver)  # type: ignore[attr-defined]
        if len(teams) > 1:
            self.fields["team"].queryset = teams  # type: ignore[attr-defined]
        else:
            del self.fields["team"]
