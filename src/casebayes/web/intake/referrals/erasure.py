"""Referrals that are on a case go with it. This finds the person's other items."""

from django.db.models import QuerySet

from casebayes.web.cases.models import Subject
from casebayes.web.intake.referrals.matching import names_of_referrals
from casebayes.web.intake.referrals.models import Referral
from casebayes.web.intake.referrals.names import BirthDateMatch

_SURE = 1.11
"""With the same date of birth, this takes all but the same name: twins often have similar ones."""


def loose_items(subject: Subject) -> tuple[QuerySet[Referral], QuerySet[Referral]]:
    """Items on no case: those that are erased with the person, and those that only may be about them.

    A name alone does not erase a waiting referral, which could be a live warning about a namesake.
    """
    loose = Referral.objects.filter(case=None)
    names = [subject.name, *subject.aliases.values_list("name", flat=True)]
    alike = names_of_referrals(loose).like(names, subject.date_of_birth)
    certain = [each.key for each in alike if each.birth == BirthDateMatch.SAME and each.score >= _SURE]
    by_name = [each.key for each in alike if each.birth == BirthDateMatch.UNKNOWN and each.same_name]
    erased = (
        loose.filter(pk__in=certain)
        | loose.filter(pk__in=by_name, status=Referral.Status.DECLINED)
        | loose.filter(reference_key__in=subject.cases.values("reference_key"))
    )
    return erased, loose.filter(pk__in=[each.key for each in alike]).exclude(pk__in=erased)


def erase_loose_items(instance: Subject, **_: object) -> None:
    loose_items(instance)[0].delete()
