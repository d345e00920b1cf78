"""Filling an empty database with the fictional unit."""

from django.db.models import OuterRef, Subquery

from casebayes.web.cases.models import ConcernRating, Decision, Estimate, LastLook
from casebayes.web.catalogue.models import Activation, ModelVersion
from casebayes.web.core.access import visible_cases
from casebayes.web.core.database import writing
from casebayes.web.demo.dates import days_ago, morning_of
from casebayes.web.demo.past_work import add_past_work
from casebayes.web.demo.red_flags import deal_with_all_but_the_latest
from casebayes.web.demo.simulated_cases import add_crowd
from casebayes.web.demo.stories import STORIES
from casebayes.web.demo.unit import Unit

_FOUNDED, _LAST_LOOK = 750, 7


def build() -> Unit:
    with writing():
        Activation.objects.update(date=days_ago(_FOUNDED))
        ModelVersion.objects.update(created_at=morning_of(days_ago(_FOUNDED)))
        unit = Unit()
        add_past_work(unit, add_crowd(unit))
        for tell in STORIES:
            tell(unit)
        unit.settle()
        deal_with_all_but_the_latest()
        _link_to_estimates()
        _note_last_looks(unit)
    return unit


def _link_to_estimates() -> None:
    earlier = Estimate.objects.filter(case=OuterRef("case"), created_at__lte=OuterRef("created_at"))
    on_show = earlier.order_by("-as_of").values("pk")[:1]
    for model in (Decision, ConcernRating):
        model.objects.filter(estimate=None).update(estimate=Subquery(on_show))


def _note_last_looks(unit: Unit) -> None:
    """Everyone last went through their cases a week ago."""
    seen = Estimate.objects.filter(as_of=days_ago(_LAST_LOOK))
    LastLook.objects.bulk_create(
        (
            LastLook(user=user, case_id=case_id, at=at, risk=risk)
            for user in unit.staff.values()
            if user.teams.exists()
            for case_id, at, risk in seen.filter(case__in=visible_cases(user)).values_list(
                "case", "created_at", "risk"
            )
        ),
        ignore_conflicts=True,
    )
