"""Finding cases, and putting a page of them into rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from django import forms
from django.db.models import Q, QuerySet
from django.http import QueryDict
from django.utils import timezone

from casebayes.assessment.findings import CaseResult, FlagKind
from casebayes.assessment.report.labels import flag_label
from casebayes.assessment.report.wording import WEAKNESSES
from casebayes.web.cases.models import Alias, Case, Status, fold_name, reference_key
from casebayes.web.catalogue.versions import live_version, usable_models
from casebayes.web.core.access import AUDITORS, CASEWORKERS, visible_cases
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.database import in_any_case
from casebayes.web.intake.referrals.matching import similar_cases

SORTS = {
    "name": "subject__folded_name",
    "reference": "reference_key",
    "risk": "risk",
    "review": "review_on",
    "changed": "changed_at",
    "owner": "owner__name",
}
# Most cases have no flag, and are spared the search.
WEAK = ~Q(flag_kinds="") & (Q(flag_kinds__contains=FlagKind.THIN) | Q(flag_kinds__contains=FlagKind.STALE))
_SHOWS = {
    "flagged": ("Any flag", ~Q(flag_kinds="")),
    "weak": ("Thin or stale evidence", WEAK),
    **{kind.value: (flag_label(kind), Q(flag_kinds__contains=kind)) for kind in FlagKind},
    "overridden": ("Overridden", Q(estimate__risk_without_override__isnull=False)),
    "no_result": ("No result", Q(risk=None, estimate__isnull=False)),
}


def only_open(cases: QuerySet[Case]) -> QuerySet[Case]:
    # Asked for "open", SQLite walks the status index, which visits the table's pages out of order.
    return cases.exclude(status=Status.CLOSED)


class FilterForm(forms.Form):
    q = forms.CharField(
        label="Name, alias or reference",
        max_length=200,
        widget=forms.TextInput(attrs={"type": "search", "autocomplete": "off"}),
    )
    status = forms.ChoiceField(choices=[("", "Open"), ("closed", "Closed"), ("all", "Open and closed")])
    owner = forms.ModelChoiceField(User.objects.none(), empty_label="Anyone")
    show = forms.ChoiceField(
        label="Needing attention",
        choices=[("", "All cases"), ("due", "Review due"), *((key, show[0]) for key, show in _SHOWS.items())],
    )
    team = forms.ModelChoiceField(Team.objects.none(), empty_label="Any")
    model = forms.ModelChoiceField(usable_models(), empty_label="Any")
    area = forms.CharField(max_length=100)
    route = forms.CharField(label="Referral route", max_length=100)

    def __init__(self, user: User, data: QueryDict) -> None:
        super().__init__(data)
        self.user, self.by_spelling = user, False
        teams = Team.objects.all() if AUDITORS.admits(user) else user.teams.all()
        owners = User.objects.filter(CASEWORKERS.held_by(), teams__in=teams).distinct()
        choices: dict[str, QuerySet[Any]] = {"owner": owners, "team": teams}
        for name, field in self.fields.items():
            field.required = False
            if isinstance(field, forms.ModelChoiceField) and name in choices:
                field.queryset = choices[name]

    @property
    def uses_more(self) -> bool:
        return any(self.data.get(name) for name in ("team", "model", "area", "route"))

    def cases(self) -> QuerySet[Case]:
        """The cases asked for. A search that finds nothing as spelt falls back on similar names."""
        if not self.is_valid():
            return Case.objects.none()
        data, cases = self.cleaned_data, visible_cases(self.user)
        if data["status"] != "all":
            cases = cases.filter(status=Status.CLOSED) if data["status"] else only_open(cases)
        cases = cases.filter(
            *(in_any_case(name, data[name], whole=False) for name in ("area", "route") if data[name]),
            **{name: data[name] for name in ("owner", "team", "model") if data[name]},
        )
        if data["show"] == "due":
            cases = cases.filter(review_on__lte=timezone.localdate())
        elif data["show"]:
            cases = cases.filter(_SHOWS[data["show"]][1])
        if not data["q"]:
            return cases
        if (found := cases.filter(_containing(data["q"]))).exists():
            return found
        similar = [case.pk for case, _ in similar_cases(cases, [data["q"]], None, 50)]
        self.by_spelling = bool(similar)
        return cases.filter(pk__in=similar)

    def closed_matches(self) -> int:
        """How many closed cases a search of the open ones has passed over."""
        if not self.is_valid() or self.cleaned_data["status"] or not self.cleaned_data["q"]:
            return 0
        return (
            visible_cases(self.user).filter(_containing(self.cleaned_data["q"]), status=Status.CLOSED).count()
        )


def _containing(text: str) -> Q:
    words = fold_name(text).replace(",", " ").split()
    by_reference = Q(reference_key__contains=reference_key(text))
    if not words:
        return by_reference
    aliased = Alias.objects.filter(*(Q(folded_name__contains=word) for word in words)).values("subject")
    named = Q(*(Q(subject__folded_name__contains=word) for word in words))
    return by_reference | named | Q(subject__in=aliased)


@dataclass(frozen=True)
class CaseRow:
    """A case in a list. ``result`` is ``None`` while its figure is out of date."""

    case: Case
    result: CaseResult | None
    illustrative: bool

    @property
    def other_flags(self) -> list[str]:
        """Those that are not already beside the figure."""
        kinds = dict.fromkeys(flag.kind for flag in self.result.flags) if self.result else {}
        return [flag_label(kind) for kind in kinds if kind not in WEAKNESSES]

    @property
    def review_overdue(self) -> bool:
        return not self.case.is_closed and (self.case.review_on or date.max) < timezone.localdate()


def rows_for(case_ids: Sequence[int]) -> list[CaseRow]:
    """Rows in the order given, for cases that the caller has found to be visible."""
    cases = Case.objects.select_related("subject", "owner", "estimate", "model").in_bulk(case_ids)
    illustrative = {
        pk: live_version(pk).definition.illustrative for pk in {c.model_id for c in cases.values()}
    }
    return [
        CaseRow(cases[pk], _result(cases[pk]), illustrative[cases[pk].model_id])
        for pk in case_ids
        if pk in cases
    ]


def _result(case: Case) -> CaseResult | None:
    current = case.estimated_on and (case.is_closed or case.estimated_on >= timezone.localdate())
    return case.estimate.as_result(case) if current and case.estimate else None
