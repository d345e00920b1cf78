"""Who attends a meeting, and what it records on a case."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.http import QueryDict

from casebayes.decision.policy import Policy
from casebayes.reporting.text import one_line
from casebayes.web.cases.attention import Reason
from casebayes.web.cases.models import Case
from casebayes.web.casework.casefile.services.records import assignable_users
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.site.forms import DateField, SeveralField, prose
from casebayes.web.panel.models import Meeting
from casebayes.web.panel.services.in_force import option_choices
from casebayes.web.panel.services.meetings import ItemOutcome, possible_attendees


class MeetingForm(forms.Form):
    """Carries the meeting that its page was drawn for, so that nothing lands in a later one."""

    meeting = forms.IntegerField(widget=forms.HiddenInput, required=False, min_value=1, max_value=10**15)


class AttendanceForm(MeetingForm):
    guests = forms.CharField(
        label="Anyone else",
        help_text="Partners and guests, with their organisations.",
        max_length=1000,
        required=False,
    )

    def __init__(self, data: QueryDict | None, team: Team, meeting: Meeting | None, chair: User) -> None:
        initial: dict[str, Any] = {}
        if meeting:
            initial = {"meeting": meeting.pk, "guests": meeting.guests, "attendees": meeting.attendees.all()}
        super().__init__(data, initial=initial)
        self.fields["attendees"] = SeveralField(
            possible_attendees(team).exclude(pk=chair.pk),
            label="Who else is here?",
            required=False,
            widget=forms.CheckboxSelectMultiple,
        )
        self.order_fields(["attendees"])


class ItemForm(MeetingForm):
    summary = forms.CharField(label="What was decided?", max_length=300, required=False)
    reason = prose(
        "Why?", "This goes on the case’s own file, so name nobody from another case.", required=False
    )
    action = forms.CharField(label="What needs doing?", max_length=500, required=False)
    partner = forms.CharField(
        label="Partner who will do it",
        help_text="If it falls to someone outside the unit.",
        max_length=200,
        required=False,
    )
    due_on = DateField(label="By when?", required=False)
    dissenter = forms.CharField(label="Who disagrees?", max_length=150, required=False)
    dissent = prose("Their view", required=False)

    def __init__(
        self,
        data: QueryDict | None,
        meeting: Meeting | None,
        case: Case,
        policy: Policy | None,
        reasons: Sequence[Reason],
    ) -> None:
        super().__init__(data, initial={"meeting": meeting and meeting.pk, "assignee": case.owner_id})
        colleagues = User.objects.filter(pk__in=[user.pk for user in assignable_users(case)]).order_by("name")
        self.fields["assignee"] = forms.ModelChoiceField(
            colleagues, label="Who will see to it?", required=False, empty_label=None
        )
        self.fields["option"] = forms.ChoiceField(
            label="Option to put in force",
            choices={"": "No change", **option_choices([policy] if policy else [])},
            required=False,
        )
        self.fields["deals_with"] = forms.MultipleChoiceField(
            label="This decision deals with",
            choices=[(r.key, one_line(f"{r.label}: {r.words}", 120)) for r in reasons if r.takes_an_answer],
            required=False,
            widget=forms.CheckboxSelectMultiple,
            error_messages={
                "invalid_choice": "Someone has just dealt with one of these. Look at what is left."
            },
        )

    @property
    def outcome(self) -> ItemOutcome:
        return ItemOutcome(**{name: value for name, value in self.cleaned_data.items() if name != "meeting"})
