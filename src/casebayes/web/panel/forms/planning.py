"""Rulings, budgets, adoption, a decision on one case, and the scope of the landscape."""

from collections.abc import Iterable, Mapping
from typing import Any

from django import forms
from django.http import QueryDict

from casebayes.decision.landscape import MAX_INFLOW
from casebayes.decision.policy import Policy
from casebayes.decision.report.wording import plain_number
from casebayes.decision.rulings import MAX_REASON
from casebayes.model.names import spaced
from casebayes.reporting.quantities import counted, day
from casebayes.reporting.text import sentence_case
from casebayes.web.catalogue.versions import usable_models
from casebayes.web.core.access import AUDITORS, visible_cases
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.site.forms import prose, retype
from casebayes.web.panel.services.advice import CaseAdvice
from casebayes.web.panel.services.in_force import option_choices
from casebayes.web.panel.services.landscapes import Scope


class RulingForm(forms.Form):
    case = forms.CharField(label="Case reference", max_length=60)
    kind = forms.ChoiceField(
        label="Ruling",
        choices=[("pin", "Pin: it must get"), ("forbid", "Forbid: it must not get")],
        initial="pin",
        widget=forms.RadioSelect,
    )
    reason = prose("Reason", longest=MAX_REASON)

    def __init__(self, data: QueryDict | None, policies: Iterable[Policy], case: str = "") -> None:
        super().__init__(data, initial={"case": case})
        self.fields["option"] = forms.ChoiceField(choices={"": "Choose one", **option_choices(policies)})
        self.order_fields(["case", "kind", "option"])


class BudgetsForm(forms.Form):
    """Each amount is sent back with the one that was shown, so only what the user changed is saved."""

    def __init__(
        self, data: QueryDict | None, stated: Mapping[str, list[float]], own: Mapping[str, float]
    ) -> None:
        super().__init__(data)
        self.resources = list(stated)
        for name, amounts in stated.items():
            figures = " and ".join(map(plain_number, amounts))
            hint = f"The policies give {figures}" + (": say which holds." if amounts[1:] else ".")
            shown = f"{own[name]:.15g}" if name in own else None
            self.fields[name] = forms.FloatField(
                label=sentence_case(spaced(name)), help_text=hint, required=False, initial=shown
            )
            self.fields[f"seen:{name}"] = forms.FloatField(
                required=False, initial=shown, widget=forms.HiddenInput
            )

    def amounts(self, prefix: str = "") -> dict[str, float | None]:
        return {name: self.cleaned_data[prefix + name] for name in self.resources}

    def note_seen(self, own: Mapping[str, float]) -> None:
        """The user has now been told of colleagues' changes to the amounts that they were changing."""
        typed, seen = self.amounts(), self.amounts("seen:")
        retype(self, {f"seen:{name}": own.get(name, "") for name in typed if typed[name] != seen[name]})


class AdoptionForm(forms.Form):
    seal = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, data: QueryDict | None, referred: int) -> None:
        super().__init__(data)
        if referred:
            self.fields["considered"] = forms.BooleanField(
                label=f"The panel has considered the {counted(referred, 'case')} referred to it by name",
                error_messages={"required": "People must decide these cases, so confirm that they have."},
            )


class PlanDissentForm(forms.Form):
    by = forms.CharField(label="Who disagrees", max_length=150)
    case = forms.CharField(
        label="Case reference", max_length=60, required=False, help_text="Give it if this is about a person."
    )
    text = prose("Their view")


class ChoiceForm(forms.Form):
    reason = prose("Reason")
    seal = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, data: QueryDict | None, shown: CaseAdvice) -> None:
        super().__init__(data, initial={"seal": shown.seal})
        advice, review_on = shown.advice, shown.case.review_on
        choices = option_choices([shown.allowed])
        if shown.advised:
            choices[shown.advised] += " (advised)"
        self.fields["option"] = forms.ChoiceField(
            choices=choices,
            widget=forms.RadioSelect,
            error_messages={"invalid_choice": "A ruling or the policy no longer allows that. Choose again."},
        )
        if advice and not (review_on and review_on <= advice.look_again.by):
            label = f"Set the next review for {day(advice.look_again.by)}"
            self.fields["set_review"] = forms.BooleanField(label=label, required=False, initial=True)
        self.order_fields(["option"])


class ScopeForm(forms.Form):
    horizon = forms.TypedChoiceField(
        label="Look ahead",
        choices=[(days, f"{days} days") for days in (30, 90, 180, 365)],
        coerce=int,
    )
    inflow = forms.FloatField(label="New referrals a week", required=False, min_value=0, max_value=MAX_INFLOW)

    def __init__(self, data: Mapping[str, Any], user: User) -> None:
        super().__init__({"horizon": Scope().horizon, **dict(data.items())})
        teams = Team.objects.all() if AUDITORS.admits(user) else user.teams.all()
        self.fields["team"] = forms.ModelChoiceField(teams, required=False, empty_label="All")
        self.fields["model"] = forms.ModelChoiceField(usable_models(), required=False, empty_label="All")
        areas = visible_cases(user).order_by("area").values_list("area", flat=True).distinct()
        choices = {"": "All"} | {
            area: area for area in {each.lower(): each for each in areas}.values() if area
        }
        self.fields["area"] = forms.ChoiceField(choices=choices, required=False)
        self.order_fields(["team", "area", "model"])

    @property
    def scope(self) -> Scope:
        team, model = self.cleaned_data["team"], self.cleaned_data["model"]
        return Scope(
            self.cleaned_data["horizon"], team and team.pk, model and model.pk, self.cleaned_data["area"]
        )
