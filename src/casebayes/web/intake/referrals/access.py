"""Who may see an intake item, and whose queue a user sends to."""

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.shortcuts import get_object_or_404

from casebayes.errors import Fault, InputError
from casebayes.web.core.access import CASEWORKERS, among, visible_cases
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.intake.referrals.models import Referral


def visible_referrals(user: User) -> QuerySet[Referral]:
    """The items of a caseworker's teams. One that is on a case is seen by just those who see the case."""
    if not CASEWORKERS.admits(user):
        return Referral.objects.none()
    on_a_case = among(visible_cases(user))
    return Referral.objects.filter(Q(case=None, team__in=user.teams.all()) | on_a_case)


def urgent_referrals(user: User) -> QuerySet[Referral]:
    """The urgent referrals that wait, longest first. One sender's burst cannot push another's down."""
    waiting = visible_referrals(user).filter(status=Referral.Status.WAITING, urgent=True)
    return waiting.order_by("in_burst", "created_at", "pk")


def visible_referral(user: User, referral_id: int) -> Referral:
    """One item, freshly read. A hidden one and a missing one raise the same ``Http404``."""
    CASEWORKERS.require(user)
    return get_object_or_404(visible_referrals(user), pk=referral_id)


def with_repeats(user: User, referrals: QuerySet[Referral]) -> QuerySet[Referral]:
    """Add ``is_repeat``: whether the user can see an earlier referral of the same person."""
    return referrals.annotate(is_repeat=Exists(visible_referrals(user).filter(repeated_by=OuterRef("pk"))))


def own_team(user: User, team: Team | None) -> Team:
    """The team whose queue a user sends to: the one given, or else their only one."""
    CASEWORKERS.require(user)
    teams = list(user.teams.all())
    if team is None and len(teams) == 1:
        return teams[0]
    if team is None or team not in teams:
        problem = "choose one of your teams" if teams else "you are in no team; ask an administrator"
        raise InputError("Nothing was saved:", [Fault("team", problem)])
    return team
