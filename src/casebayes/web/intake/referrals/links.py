"""Turning the referral form on and off. A team has no form until a supervisor makes a link to one."""

import secrets

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from casebayes.web.core.access import SUPERVISORS
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import save_checked, writing
from casebayes.web.intake.referrals.access import own_team
from casebayes.web.intake.referrals.models import ReferralLink


def links_of(user: User) -> QuerySet[ReferralLink]:
    SUPERVISORS.require(user)
    return ReferralLink.objects.filter(team__in=user.teams.all()).select_related("team")


def make_link(user: User, team: Team | None, route: str, emergency: str) -> ReferralLink:
    SUPERVISORS.require(user)
    link = ReferralLink(
        token=secrets.token_hex(16), route=route.strip(), emergency=emergency.strip(), author=user
    )
    with writing():
        link.team = own_team(user, team)
        save_checked(link)
        record(user, "referral.make_link", link=link, team=link.team)
    return link


def revoke_link(user: User, link_id: int) -> ReferralLink:
    with writing():
        link = get_object_or_404(links_of(user), pk=link_id)
        if not link.revoked_at:
            link.revoked_at = timezone.now()
            link.save()
            record(user, "referral.revoke_link", link=link)
    return link
