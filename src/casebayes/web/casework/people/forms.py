from typing import Any

from django import forms

from casebayes.assessment.report.labels import signal_label
from casebayes.model import Model
from casebayes.reporting.quantities import day
from casebayes.web.cases.models import Case, Report
from casebayes.web.cases.services.validation import restraint_signals
from casebayes.web.casework.casefile.forms.records import colleague_field
from casebayes.web.casework.casefile.forms.rows import RowForm
from casebayes.web.casework.people.circumstances import LONGEST_UNCHECKED_DAYS
from casebayes.web.casework.people.merge_plan import MergePlan
from casebayes.web.casework.people.models import KeyDate, Link, Party, SafetyPlan
from casebayes.web.casework.people.safety_plans import CONTENT
from casebayes.web.core.site.forms import DateField, prose

MOST_PAIRS_SHOWN = 900
"""Each is a field of the form, and Django refuses a request with over 1,000."""


class PartyForm(forms.Form):
    kind = forms.ChoiceField(label="Who or what is it?", choices=Party.Kind.choices, widget=forms.RadioSelect)
    name = forms.CharField(max_length=200)
    details = prose("Details", "How they are connected with the case.", required=False)


class SafetyPlanForm(forms.Form):
    fears = prose("What do they fear?", "In their own words, if you can.", required=False)
    measures = prose("What is in place to keep them safe?")
    warned = forms.ChoiceField(
        label="Have they been warned?", choices=SafetyPlan.Warned.choices, widget=forms.RadioSelect
    )
    warned_on = DateField(label="When were they warned?", required=False)
    warning_note = prose("What were they told, or why not?", required=False)
    safe_contact = prose(
        "How can they be reached safely?",
        "Numbers, times and a code word. This is never searched, printed or put in a brief.",
        required=False,
    )
    replaces = forms.IntegerField(widget=forms.HiddenInput, required=False)

    def __init__(self, party: Party, data: Any) -> None:
        plan = party.safety_plan
        held = {name: getattr(plan, name) for name in CONTENT} if plan else {"owner": party.case.owner_id}
        super().__init__(data, initial=held | {"replaces": party.safety_plan_id})
        self.fields["owner"] = colleague_field(party.case, "Who owns this plan?")


class CircumstanceForm(RowForm):
    """The last two fields are asked only at the start of a restraint."""

    release_on = DateField(
        label="Release date", help_text="If it is known, whether past or to come.", required=False
    )
    check_on = DateField(
        label="When will you check that they are still held?",
        help_text=f"Within {LONGEST_UNCHECKED_DAYS} days. Leave it empty only if they are out already.",
        required=False,
    )

    def implied_rows(self) -> list[dict[str, Any]]:
        row, release_on = self.cells(), self.cleaned_data["release_on"]
        starts_restraint = row["signal"] in restraint_signals(self.model) and row["value"] == "start"
        return [row | {"date": release_on, "value": "stop"}] if starts_restraint and release_on else []


class MoveDateForm(forms.Form):
    date = DateField(label="When?")
    text = forms.CharField(label="What happens?", max_length=300)


class KeyDateForm(MoveDateForm):
    field_order = ("kind",)
    kind = forms.ChoiceField(
        label="What sort of date?",
        choices=[choice for choice in KeyDate.Kind.choices if choice[0] != KeyDate.Kind.CHECK],
        widget=forms.RadioSelect,
    )
    party = forms.ModelChoiceField(
        Party.objects.none(),
        label="Whom or where does it bear on?",
        required=False,
        empty_label="No one in particular",
    )

    def __init__(self, case: Case, data: Any) -> None:
        super().__init__(data)
        if parties := case.parties.filter(ended_on=None):
            self.fields["party"].queryset = parties  # type: ignore[attr-defined]
        else:
            del self.fields["party"]


class OtherCaseForm(forms.Form):
    other = forms.CharField(label="The other case’s reference", max_length=60)


class CaseLinkForm(OtherCaseForm):
    kind = forms.ChoiceField(
        label="How are they linked?", choices=Link.Kind.choices, widget=forms.RadioSelect
    )
    reason = prose("How do you know?", "Only those who can see both cases will see the link.")


class MergeForm(forms.Form):
    same = forms.TypedMultipleChoiceField(
        coerce=lambda token: tuple(map(int, token.split("-"))),
        required=False,
        error_messages={"invalid_choice": "Reports have changed. Look at the pairs again."},
    )
    reason = prose("How do you know that they are one person?")

    def __init__(self, plan: MergePlan, data: Any) -> None:
        pairs = {f"{pair.incoming.pk}-{pair.held.pk}": pair for pair in plan.pairs[:MOST_PAIRS_SHOWN]}
        super().__init__(data, initial={"same": [token for token in pairs if pairs[token].is_identical]})
        self.fields["same"].choices = [(token, token) for token in pairs]  # type: ignore[attr-defined]
        ticked = set(self["same"].value() or ())
        self.pairs = [(pair, token, token in ticked) for token, pair in pairs.items()]
        self.unlisted = plan.pairs[MOST_PAIRS_SHOWN:]

    def clean_same(self) -> list[tuple[int, int]]:
        return [*self.cleaned_data["same"], *(pair.ids for pair in self.unlisted if pair.is_identical)]


class UndoMergeForm(forms.Form):
    returned = forms.TypedMultipleChoiceField(
        label="Which of the reports added since are about the other person?",
        help_text="Those that you tick move to the other case. The rest stay here.",
        coerce=int,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    reason = prose("Why is the merge being undone?")

    def __init__(self, since: list[Report], model: Model, data: Any) -> None:
        super().__init__(data)
        if since:
            self.fields["returned"].choices = [  # type: ignore[attr-defined]
                (
                    each.pk,
                    f"{day(each.date)}: {signal_label(each.signal, model)}, {each.value}"
                    + (f" (from {each.origin})" if each.origin else ""),
                )
                for each in since
            ]
        else:
            del self.fields["returned"]
