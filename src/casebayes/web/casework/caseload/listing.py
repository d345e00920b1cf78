"""Finding cases, and putting a page of them into rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from django import forms
from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce
from django.http import HttpRequest, QueryDict
from django.utils import timezone

from casebayes.assessment.findings import CaseResult, FlagKind
from casebayes.assessment.report.labels import flag_label
from casebayes.assessment.report.wording import WEAKNESSES
from casebayes.reporting.cautions import provenance
from casebayes.reporting.document import Notice
from casebayes.reporting.quantities import listed
from casebayes.web.cases.attention import (
    ReasonKind,
    UrgencyPages,
    by_urgency,
    kinds_shown_to,
    needing_attention,
)
from casebayes.web.cases.models import Alias, Case, Concern, Label, Status, fold_name, reference_key
from casebayes.web.catalogue.versions import live_version, usable_models
from casebayes.web.core.access import AUDITORS, CASEWORKERS, figures_hidden, visible_cases
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.database import in_any_case
from casebayes.web.core.site.paging import sorted_by
from casebayes.web.intake.referrals.matching import similar_cases

Ids = Sequence[int] | QuerySet[Case, int]

USUAL_SORT = "attention"
_SORTS = {
    "name": "subject__folded_name",
    "reference": "reference_key",
    "concern": "concern",
    "review": "review_on",
    "changed": "changed_at",
    "owner": "owner__name",
}
# Most cases have no flag, and are spared the search.
WEAK = ~Q(flag_kinds="") & (Q(flag_kinds__contains=FlagKind.THIN) | Q(flag_kinds__contains=FlagKind.STALE))
_FACTS = {
    "held": ("Held", Q(risk_at_large__isnull=False)),
    "weak": ("Thin or stale evidence", WEAK),
}
_SHOWN_AS_REASONS = {
    FlagKind.RED_FLAG,
    FlagKind.RESTRAINT_IN_DOUBT,
    FlagKind.OVERTAKEN_OVERRIDE,
    FlagKind.CONTRADICTED_OVERRIDE,
    FlagKind.LAPSED_WATCH,
}
_OTHER_FLAGS = [kind for kind in FlagKind if kind not in _SHOWN_AS_REASONS and kind not in WEAKNESSES]
_ABOUT_THE_FIGURE = {
    "overridden": ("Overridden", Q(estimate__risk_without_override__isnull=False)),
    **{kind.value: (flag_label(kind), Q(flag_kinds__contains=kind)) for kind in _OTHER_FLAGS},
}
_ANY_REASON, _UNRATED = "attention", "none"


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
    show = forms.ChoiceField()
    concern = forms.ChoiceField(
        choices=[
            ("", "Any"),
            *((level.name.lower(), level.label) for level in reversed(Concern)),
            (_UNRATED, "Not set"),
        ]
    )
    team = forms.ModelChoiceField(Team.objects.none(), empty_label="Any")
    model = forms.ModelChoiceField(usable_models(), empty_label="Any")
    area = forms.CharField(max_length=100)
    route = forms.CharField(label="Referral route", max_length=100)

    def __init__(self, user: User, data: QueryDict) -> None:
        super().__init__(data)
        self.user, self.by_spelling = user, False
        self.figures_hidden = figures_hidden(user)
        self.fields |= _label_filters()
        show = self.fields["show"]
        assert isinstance(show, forms.ChoiceField)
        show.choices = self._things_to_show()
        teams = Team.objects.all() if AUDITORS.admits(user) else user.teams.all()
        owners = User.objects.filter(CASEWORKERS.held_by(), teams__in=teams).distinct()
        choices: dict[str, QuerySet[Any]] = {"owner": owners, "team": teams}
        for name, field in self.fields.items():
            field.required = False
            if isinstance(field, forms.ModelChoiceField) and name in choices:
                field.queryset = choices[name]

    def _things_to_show(self) -> list[tuple[str, Any]]:
        reasons = [(kind.value, kind.label) for kind in kinds_shown_to(self.user)]
        others = _FACTS | ({} if self.figures_hidden else _ABOUT_THE_FIGURE)
        return [
            ("", "All cases"),
            ("Needing attention", [(_ANY_REASON, "For any reason"), *reasons]),
            ("Other", [(key, label) for key, (label, _) in others.items()]),
        ]

    @property
    def uses_more(self) -> bool:
        return any(self.data.get(name) for name in ("status", "team", "model", "area", "route", *Label.Kind))

    def cases(self) -> QuerySet[Case]:
        """The cases asked for. A search that finds nothing as spelt falls back on similar names."""
        if not self.is_valid():
            return Case.objects.none()
        data, cases = self.cleaned_data, visible_cases(self.user)
        show, by_reason = data["show"], data["show"] in (_ANY_REASON, *ReasonKind)
        # A closed case can need attention, so asking for a reason finds it too.
        if data["status"] == "closed":
            cases = cases.filter(status=Status.CLOSED)
        elif not data["status"] and not by_reason:
            cases = only_open(cases)
        cases = cases.filter(
            *(in_any_case(name, data[name], whole=False) for name in ("area", "route") if data[name]),
            **{name: data[name] for name in ("team", "model") if data[name]},
        )
        if data.get("case_type"):
            cases = cases.filter(case_type=data["case_type"])
        if data.get("tag"):
            cases = cases.filter(tags=data["tag"])
        if data["concern"]:
            cases = cases.filter(concern=Concern.__members__.get(data["concern"].upper()))
        if by_reason:
            kinds = None if show == _ANY_REASON else [ReasonKind(show)]
            cases = needing_attention(self.user, cases, kinds, holder=data["owner"])
        else:
            cases = cases.filter(owner=data["owner"]) if data["owner"] else cases
            cases = cases.filter((_FACTS | _ABOUT_THE_FIGURE)[show][1]) if show else cases
        if not data["q"]:
            return cases
        if (found := cases.filter(_containing(data["q"]))).exists():
            return found
        similar = [case.pk for case, _ in similar_cases(cases, [data["q"]], None, 50)]
        self.by_spelling = bool(similar)
        return cases.filter(pk__in=similar)

    def ordered(self, request: HttpRequest, *, whole: bool = False) -> tuple[Ids, str]:
        """The cases' ids in the order asked for, and its key. A held person ranks by their risk at large.

        Unless it is wanted ``whole``, a list may be read a page at a time.
        """
        sorts = _SORTS | ({} if self.figures_hidden else {"risk": "ranking_risk"})
        cases, asked = self.cases(), request.GET.get("sort", "")
        # A search of names or reasons is made once: not for the count and again for the page.
        is_search = bool(request.GET.get("q") or request.GET.get("show"))
        if asked == f"-{USUAL_SORT}":
            return by_urgency(self.user, cases)[::-1], asked
        if asked.removeprefix("-") not in sorts:
            if whole:
                return by_urgency(self.user, cases), USUAL_SORT
            found = set(cases.values_list("pk", flat=True)) if is_search else cases
            return UrgencyPages(self.user, found), USUAL_SORT
        ranked = cases.alias(ranking_risk=Coalesce("risk_at_large", "risk"))
        in_order, sort = sorted_by(request, ranked, sorts, USUAL_SORT)
        ids = in_order.values_list("pk", flat=True)
        return list(ids) if whole or is_search else ids, sort

    def closed_matches(self) -> int:
        """How many closed cases a search of the open ones has passed over."""
        if not self.is_valid() or self.cleaned_data["status"] or not self.cleaned_data["q"]:
            return 0
        return (
            visible_cases(self.user).filter(_containing(self.cleaned_data["q"]), status=Status.CLOSED).count()
        )


def _label_filters() -> dict[str, forms.Field]:
    """A filter for each of the unit's lists that has anything on it."""
    labels = list(Label.objects.all())
    return {
        kind.value: forms.ChoiceField(choices=[("", "Any"), *choices])
        for kind in Label.Kind
        if (choices := [(label.pk, label.name) for label in labels if label.kind == kind])
    }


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

    @property
    def other_flags(self) -> list[str]:
        """Those that are neither beside the figure already nor a reason for attention."""
        kinds = {flag.kind for flag in self.result.flags} if self.result else set()
        return [flag_label(kind) for kind in _OTHER_FLAGS if kind in kinds]


def rows_for(case_ids: Sequence[int]) -> list[CaseRow]:
    """Rows in the order given, for cases that the caller has found to be visible."""
    cases = Case.objects.select_related("subject", "owner", "estimate", "model").in_bulk(case_ids)
    return [CaseRow(cases[pk], _result(cases[pk])) for pk in case_ids if pk in cases]


def provenance_of(rows: Sequence[CaseRow]) -> list[Notice]:
    """Where the numbers of the rows' models came from, each statement once. Among several, it names them."""
    models = sorted({row.case.model for row in rows}, key=str)
    named: dict[Notice, list[str]] = {}
    for model in models:
        for notice in provenance(live_version(model.pk).definition):
            named.setdefault(notice, []).append(model.name)
    return [
        notice
        if len(models) == 1
        else replace(notice, title=listed(names) + (f": {notice.title}" if notice.title else ""))
        for notice, names in named.items()
    ]


def _result(case: Case) -> CaseResult | None:
    current = case.estimated_on and (case.is_closed or case.estimated_on >= timezone.localdate())
    return case.estimate.as_result(case) if current and case.estimate else None
