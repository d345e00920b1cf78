"""The forms for what people write and decide about a case."""

from typing import Any

from django import forms
from django.utils import timezone

from casebayes.web.cases.models import Case, Decision, Review
from casebayes.web.casework.casefile.forms.sources import handling_field, nature_field
from casebayes.web.casework.casefile.services.records import assignable_users
from casebayes.web.core.accounts.models import User
from casebayes.web.core.site.forms import DateField, SeveralField, prose


class PastDayForm(forms.Form):
    on = DateField(label="As known on", required=False)


class NoteForm(forms.Form):
    text = prose("Note", "For what fits no signal. A note never moves the figure.")
    date = DateField(label="When did it happen?", initial=timezone.localdate)
    nature = nature_field()
    handling = handling_field()


class ReasonForm(forms.Form):
    reason = prose("Reason")


class StatusForm(ReasonForm):
    on = DateField(label="From when?", initial=timezone.localdate)


class DecisionForm(forms.Form):
    summary = forms.CharField(label="What was decided?", max_length=300)
    reason = prose("Why?", "Say what weighed most, and who took part.")


class DecisionField(forms.ModelChoiceField[Decision]):
    def label_from_instance(self, obj: Decision) -> str:
        return f"Decision: {obj.summary}"


class DissentForm(forms.Form):
    decision = forms.ChoiceField()
    text = prose("Why do you disagree?", "It stays on the file under your name, and changes no figure.")

    def __init__(self, case: Case, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["decision"] = DecisionField(
            case.decisions.order_by("-pk"),
            label="What do you disagree with?",
            empty_label="The assessment",
            required=False,
        )


class PlanForm(forms.Form):
    text = prose("The plan", "What is being done, by whom, and what would call for a change.")
    review_on = DateField(label="Review it on")
    replaces = forms.IntegerField(widget=forms.HiddenInput, required=False)


class ActionForm(forms.Form):
    text = forms.CharField(label="What needs doing?", max_length=500)
    assignee = forms.ChoiceField()
    due_on = DateField(label="By when?")

    def __init__(self, case: Case, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        users = User.objects.filter(pk__in=[user.pk for user in assignable_users(case)])
        self.fields["assignee"] = forms.ModelChoiceField(
            users, label="Who will do it?", initial=case.owner_id
        )


class OutcomeForm(forms.Form):
    outcome = prose("What came of it?", "If you learnt something, add it as a report too.", required=False)


class ReviewForm(forms.Form):
    outcome = prose("What did the review find?")
    review_on = DateField(label="Next review")

    def __init__(self, case: Case, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["review_on"].required = not case.is_closed
        reviews = case.reviews.exclude(cause=Review.Cause.RETENTION)
        self.fields["owed"] = SeveralField(
            reviews, initial=reviews.filter(done_at=None), required=False, widget=forms.MultipleHiddenInput
        )
