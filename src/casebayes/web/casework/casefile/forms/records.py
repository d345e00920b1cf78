"""The forms for what people write and decide about a case."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils import timezone
from django.utils.text import Truncator

from casebayes.reporting.quantities import day
from casebayes.web.cases.models import Action, Case, Decision, Dissent, Report, Review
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


class WithdrawalForm(ReasonForm):
    """None is ticked at first: a report may be withdrawn just because another says the same."""

    field_order = not_drafted = ("retellings",)
    retellings = forms.TypedMultipleChoiceField(
        label="Withdraw its retellings too",
        help_text="These say the same, from the same origin. Any that you leave will still count.",
        coerce=int,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"invalid_choice": "One that you ticked has been corrected or withdrawn meanwhile."},
    )

    def __init__(self, data: QueryDict | None, retellings: Sequence[Report]) -> None:
        super().__init__(data)
        field = self.fields["retellings"]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [(each.pk, _telling(each)) for each in retellings]
        if not retellings:
            field.widget = forms.MultipleHiddenInput()


def _telling(report: Report) -> str:
    grade = f"grade {report.grade}" if report.grade else "not graded"
    told = f"{day(report.date)}, {grade}, entered on {day(report.recorded)}"
    return f"{told}: {Truncator(report.note).chars(80)}" if report.note else told


class StatusForm(ReasonForm):
    on = DateField(label="From when?", initial=timezone.localdate)


class DecisionForm(forms.ModelForm[Decision]):
    class Meta:
        model = Decision
        fields = ("summary", "reason")
        labels = {"summary": "What was decided?", "reason": "Why?"}
        help_texts = {"reason": "Say what weighed most, and who took part."}


class DecisionField(forms.ModelChoiceField[Decision]):
    def label_from_instance(self, obj: Decision) -> str:
        return f"Decision: {obj.summary}"


class DissentForm(forms.ModelForm[Dissent]):
    class Meta:
        model = Dissent
        fields = ("decision", "text")
        labels = {"text": "Why do you disagree?"}
        help_texts = {"text": "It stays on the file under your name, and changes no figure."}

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


class SummaryForm(forms.Form):
    text = prose("What has happened?", "A few sentences for someone who has never seen this case.")
    replaces = forms.IntegerField(widget=forms.HiddenInput, required=False)


def colleague_field(case: Case, label: str) -> "forms.ModelChoiceField[User]":
    users = User.objects.filter(pk__in=[user.pk for user in assignable_users(case)])
    return forms.ModelChoiceField(users, label=label, empty_label="Choose…")


class AssignmentForm(forms.Form):
    assignee = forms.Field()
    partner = forms.CharField(
        label="Partner outside the unit who will do it",
        help_text="A name and an organisation. They get no message and no access, so tell them yourself.",
        required=False,
        max_length=200,
    )

    def __init__(self, case: Case, data: Any, action: Action | None = None) -> None:
        initial = (
            {"assignee": action.assignee_id, "partner": action.partner}
            if action
            else {"assignee": case.owner_id}
        )
        super().__init__(data, initial=initial)
        self.fields["assignee"] = colleague_field(case, "Who will do it, or chase the partner?")


class ActionForm(AssignmentForm):
    text = forms.CharField(label="What needs doing?", max_length=500)
    due_on = DateField(label="By when?")
    field_order = ("text", "due_on")


class OutcomeForm(forms.ModelForm[Action]):
    class Meta:
        model = Action
        fields = ("outcome",)
        labels = {"outcome": "What came of it?"}
        help_texts = {"outcome": "If you learnt something, add it as a report too."}


class ReviewForm(forms.Form):
    outcome = prose("What did the review find?")
    review_on = DateField(label="Next review")
    not_drafted = ("owed",)  # A resumed form settles the reviews that its page names.

    def __init__(self, case: Case, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["review_on"].required = not case.is_closed
        reviews = case.reviews.exclude(cause=Review.Cause.RETENTION)
        self.fields["owed"] = SeveralField(
            reviews, initial=reviews.filter(done_at=None), required=False, widget=forms.MultipleHiddenInput
        )
