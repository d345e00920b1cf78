"""Editing a case's details. Only what the user changed is saved, so a colleague's other changes stay."""

import json
from collections.abc import Mapping
from typing import Any

from django import forms
from django.db.models import Q, QuerySet

from casebayes.web.cases.models import Case, Label
from casebayes.web.cases.services.details import LABELS, details_of
from casebayes.web.casework.casefile.forms.labels import label_fields
from casebayes.web.core.access import CASEWORKERS, may_manage
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.conflicts import clashing
from casebayes.web.core.site.forms import DateField, PastDateField, SeveralField, prose, retype


class DetailsForm(forms.Form):
    name = forms.CharField(max_length=200)
    aliases = prose(LABELS["aliases"], "One name on each line.", required=False)
    date_of_birth = PastDateField(required=False)
    lawful_basis = forms.CharField(max_length=300)
    basis_fact = prose(LABELS["basis_fact"], "Something that the person did, and that can be checked.")
    area = forms.CharField(max_length=100, required=False)
    route = forms.CharField(label=LABELS["route"], max_length=100, required=False)
    review_on = DateField(label=LABELS["review_on"], required=False)
    seen = forms.JSONField(widget=forms.HiddenInput)
    """The details as they stood when the form was filled in."""

    def __init__(self, user: User, case: Case, data: Any = None) -> None:
        self.case, self.stored = case, _stored(case)
        aliases = "\n".join(self.stored["aliases"])
        super().__init__(data, initial=self.stored | {"aliases": aliases, "seen": self.stored})
        self.fields |= label_fields(case)
        if may_manage(user, case):
            self.fields |= _access_fields(user, case)

    def clean_aliases(self) -> list[str]:
        names = [line.strip() for line in self.cleaned_data["aliases"].splitlines() if line.strip()]
        if any(len(name) > 200 for name in names):
            raise forms.ValidationError("A name can have 200 characters at most.")
        return names

    def clean(self) -> dict[str, Any]:
        """Keep just the user's own changes, and refuse those that would overwrite a colleague's."""
        typed = dict(self.cleaned_data)
        seen = typed.pop("seen", None)
        if not isinstance(seen, dict) or seen.keys() != self.stored.keys():
            self._catch_up(self.stored)
            raise forms.ValidationError("This form was out of date. Check it, and save again.")
        if "team" not in self.data:  # The user was not offered these when the form was drawn.
            typed = {name: value for name, value in typed.items() if name not in ("restricted", "readers")}
        changes = {name: value for name, value in typed.items() if _plain(value) != seen[name]}
        clashes = clashing(
            {name: _plain(value) for name, value in changes.items()}, seen.get, self.stored.get
        )
        for name in clashes:
            theirs = details_of(self.case)[name] or "nothing"
            self.add_error(
                name,
                f"Someone else changed this to “{theirs}” meanwhile. Save again to put yours in its place.",
            )
        if clashes:
            self._catch_up(seen | {name: self.stored[name] for name in clashes})
        return changes

    def _catch_up(self, seen: Mapping[str, object]) -> None:
        retype(self, {"seen": json.dumps(seen)})


def _access_fields(user: User, case: Case) -> dict[str, forms.Field]:
    teams = Team.objects.filter(Q(members=user) | Q(pk=case.team_id)).distinct()
    workers = Q(pk__in=CASEWORKERS.users())
    owners = User.objects.filter(workers & Q(teams__in=teams) | Q(pk=case.owner_id)).distinct()
    return {
        "team": forms.ModelChoiceField(teams, empty_label=None),
        "owner": forms.ModelChoiceField(owners, empty_label=None),
        "restricted": forms.BooleanField(
            label="Restricted: hidden from the team’s other analysts", required=False
        ),
        "readers": SeveralField(
            User.objects.filter(workers | Q(named_cases=case)).distinct(),
            label=LABELS["readers"],
            help_text="People who may work on this case, whatever their team.",
            required=False,
            widget=forms.CheckboxSelectMultiple(attrs={"class": "long-choice"}),
        ),
    }


def _stored(case: Case) -> dict[str, Any]:
    subject = case.subject
    own = ("lawful_basis", "basis_fact", "area", "route", "review_on", "team", "owner", "restricted")
    values = {
        "name": subject.name,
        "aliases": list(subject.aliases.order_by("pk").values_list("name", flat=True)),
        "date_of_birth": subject.date_of_birth,
        "readers": case.readers.all(),
        "case_type": case.case_type,
        "tags": case.tags.all(),
        **{name: getattr(case, name) for name in own},
    }
    return {name: _plain(value) for name, value in values.items()}


def _plain(value: object) -> object:
    """A value as JSON holds it. Browsers send line breaks in their own spelling."""
    match value:
        case None | bool() | list():
            return value
        case Team() | User() | Label():
            return value.pk
        case QuerySet():
            return sorted(each.pk for each in value)
    return str(value).replace("\r\n", "\n")
