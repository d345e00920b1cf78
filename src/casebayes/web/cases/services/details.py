"""A case's details in words, now and on past days."""

from datetime import date

from django.utils import timezone

from casebayes.reporting.quantities import day
from casebayes.web.cases.models import Case, Edit
from casebayes.web.core.accounts.models import User

LABELS = {
    "name": "Name",
    "aliases": "Also known as",
    "date_of_birth": "Date of birth",
    "lawful_basis": "Lawful basis",
    "basis_fact": "The fact behind it",
    "area": "Area",
    "route": "Referral route",
    "case_type": "Case type",
    "tags": "Tags",
    "team": "Team",
    "owner": "Owner",
    "restricted": "Restricted",
    "readers": "Also open to",
    "review_on": "Next review",
}
RESTRICTED = {True: "Yes", False: "No"}
"""How an ``Edit`` stores whether the case was restricted. Stored edits rely on these two values."""
_OF_THE_SUBJECT = ("name", "aliases", "date_of_birth")


def details_of(case: Case, on: date | None = None) -> dict[str, str]:
    """Each of ``LABELS`` as it reads now, or as it read at the end of a past day."""
    born = case.subject.date_of_birth
    details = {
        "name": case.subject.name,
        "aliases": "; ".join(case.subject.aliases.order_by("pk").values_list("name", flat=True)),
        "date_of_birth": day(born) if born else "",
        **{
            name: str(getattr(case, name))
            for name in ("lawful_basis", "basis_fact", "area", "route", "team", "owner")
        },
        "case_type": str(case.case_type or ""),
        "tags": "; ".join(map(str, case.tags.all())),
        "restricted": RESTRICTED[case.restricted],
        "readers": "; ".join(map(str, case.readers.all())),
        "review_on": day(case.review_on) if case.review_on else "",
    }
    if on:
        for edit in case.edit_history.filter(created_at__date__gt=on).order_by("-pk"):
            details |= edit.before
    return details


def record_former_details(user: User, case: Case, former: dict[str, str]) -> None:
    """Keep the details that have just been replaced. The subject's go on each of their cases."""
    changed = {name: former[name] for name, now in details_of(case).items() if now != former[name]}
    shared = {name: changed[name] for name in _OF_THE_SUBJECT if name in changed}
    for each in case.subject.cases.all():
        if before := changed if each == case else shared:
            Edit.objects.create(case=each, author=user, before=before, created_at=timezone.now())
