"""The unit's types and tags, and the past referrals, ratings and actions for its management report."""

from datetime import timedelta
from random import Random

from casebayes.web.cases.models import Action, Case, Concern, ConcernRating, Label
from casebayes.web.cases.services.labels import add_label
from casebayes.web.demo.dates import age_of, days_ago, morning_of
from casebayes.web.demo.unit import Unit
from casebayes.web.intake.referrals.models import DECLINED_KEPT, DeletedReferral, Referral

_TYPE_OF_ROUTE = {"Employer": "Workplace", "College": "Education", "Health service": "Threats to staff"}
_OTHER_TYPES = ("Stalking", "Threats to staff", "Threats in public")
_TAGS = ("Court case pending", "Media interest", "Partner-led")
_ACTIONS = ("Speak to the referrer.", "Ask the police for their records.", "Give safety advice.")


def add_past_work(unit: Unit, cases: list[Case]) -> None:
    chance = Random(3)
    _label(unit, cases, chance)
    settled = [case for case in cases if age_of(case.opened_on) > 21]
    # Each open case has a later rating, which is stored after these.
    rated = [case for case in cases if not case.is_closed and age_of(case.opened_on) > 100]
    ConcernRating.objects.bulk_create(_first_rating(case, chance) for case in rated)
    Action.objects.bulk_create(_first_action(case, chance) for case in settled)
    Referral.objects.bulk_create(_referral(case, chance) for case in settled if chance.random() < 0.7)
    DeletedReferral.objects.bulk_create(_declined(case, chance) for case in cases[::4])


def _label(unit: Unit, cases: list[Case], chance: Random) -> None:
    supervisor = unit.staff["supervisor"]
    names = sorted({*_TYPE_OF_ROUTE.values(), *_OTHER_TYPES})
    types = {name: add_label(supervisor, Label.Kind.TYPE, name) for name in names}
    given = {case.pk: _TYPE_OF_ROUTE.get(case.route) or chance.choice(_OTHER_TYPES) for case in cases}
    for name, label in types.items():
        Case.objects.filter(pk__in=[pk for pk in given if given[pk] == name]).update(case_type=label)
    for name in _TAGS:
        add_label(supervisor, Label.Kind.TAG, name).tagged_cases.add(*chance.sample(cases, len(cases) // 12))


def _first_rating(case: Case, chance: Random) -> ConcernRating:
    level = chance.choice((Concern.LOW, Concern.MODERATE, Concern.MODERATE))
    at = morning_of(case.opened_on + timedelta(3))
    return ConcernRating(
        case=case, author=case.owner, created_at=at, level=level, reason="On the referral alone."
    )


def _first_action(case: Case, chance: Random) -> Action:
    opened = morning_of(case.opened_on)
    return Action(
        case=case,
        author=case.owner,
        created_at=opened,
        text=chance.choice(_ACTIONS),
        assignee=case.owner,
        due_on=case.opened_on + timedelta(7),
        done_at=opened + timedelta(chance.randrange(1, 10)),
        done_by=case.owner,
    )


def _referral(case: Case, chance: Random) -> Referral:
    decided = morning_of(case.opened_on)
    arrived = decided - timedelta(
        days=chance.choice((0, 0, 1, 1, 1, 2, 5)), minutes=chance.randrange(10, 180)
    )
    return Referral(
        team=case.team,
        author=case.owner,
        created_at=arrived,
        received_on=arrived.date(),
        name=case.subject.name,
        date_of_birth=case.subject.date_of_birth,
        route=case.route,
        summary=case.basis_fact,
        urgent=arrived.date() == case.opened_on and chance.random() < 0.5,
        status=Referral.Status.OPENED,
        case=case,
        decided_by=case.owner,
        decided_at=decided,
    )


def _declined(like: Case, chance: Random) -> DeletedReferral:
    day = days_ago(chance.randrange(DECLINED_KEPT.days + 7, 720))
    return DeletedReferral(
        team=like.team,
        route=like.route,
        received_on=day,
        created_at=morning_of(day),
        decided_at=morning_of(day) + timedelta(hours=chance.randrange(2, 100)),
    )
