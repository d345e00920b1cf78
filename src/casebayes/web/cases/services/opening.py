"""Opening cases, one or a whole caseload, each on a recorded lawful basis."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date

from django.dispatch import Signal
from django.utils import timezone

from casebayes.errors import Fault, InputError, quote
from casebayes.tables.faults import FAULTS_KEPT, row_fault
from casebayes.web.cases.models import Alias, Case, Label, Report, Subject, fold_name, reference_key
from casebayes.web.cases.services.estimates import refresh_after_write
from casebayes.web.cases.services.labels import label_faults
from casebayes.web.catalogue.models import CaseModel
from casebayes.web.catalogue.versions import usable_models
from casebayes.web.core.access import CASEWORKERS, visible_cases
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import chunks, field_faults, insert_objects, insert_rows, writing

cases_opened = Signal()
"""Sent with ``user``, ``news`` and ``cases``, inside the transaction that opens them."""


@dataclass(frozen=True, kw_only=True)
class CaseToOpen:
    """What it takes to open a case."""

    reference: str
    model: CaseModel
    team: Team
    owner: User
    lawful_basis: str
    basis_fact: str
    name: str = ""
    aliases: Sequence[str] = ()
    date_of_birth: date | None = None
    subject: Subject | None = None
    """The subject of another case, in place of the three fields above."""
    area: str = ""
    route: str = ""
    case_type: Label | None = None
    tags: Iterable[Label] = ()
    restricted: bool = False
    review_on: date | None = None
    opened_on: date = field(default_factory=timezone.localdate)
    recorded: date = field(default_factory=timezone.localdate)
    """When the opening became known; earlier only for a history brought over from elsewhere."""
    note: str = ""
    """Goes on the opening's row."""
    line: int | None = None
    """The row of a spreadsheet, for its faults."""


def open_case(user: User, new: CaseToOpen) -> Case:
    (case,) = open_cases(user, [new])
    refresh_after_write(case)
    return case


def open_cases(
    user: User, news: Sequence[CaseToOpen], alongside: Callable[[list[Case]], None] = lambda _: None
) -> list[Case]:
    """Open all the cases or none, calling ``alongside`` in that transaction.

    Their estimates are left to be refreshed.
    """
    cases, aliases = _prepared(user, news)
    names = [alias for some in aliases for alias in some]
    openings = [
        Report(date=new.opened_on, recorded=new.recorded, signal="opened", note=new.note, author=user)
        for new in news
    ]
    with writing():
        _refuse(_concurrent_faults(user, news, cases))
        insert_objects([case.subject for case in cases if case.subject.pk is None])
        for alias in names:
            alias.subject = alias.subject  # It has an id now.
        for case in cases:
            case.subject = case.subject
        insert_objects(names)
        insert_objects(cases)
        for opening, case in zip(openings, cases, strict=True):
            opening.case_id = case.pk
        insert_objects(openings)
        if tags := {(case.pk, tag.pk) for new, case in zip(news, cases, strict=True) for tag in new.tags}:
            insert_rows(Case.tags.through, ["case_id", "label_id"], sorted(tags))
        record(user, "case.open", cases[0] if len(cases) == 1 else [case.pk for case in cases])
        cases_opened.send(Case, user=user, news=news, cases=cases)
        alongside(cases)
    return cases


def check_cases(user: User, news: Sequence[CaseToOpen]) -> None:
    """Raise what ``open_cases`` would, and open nothing."""
    _prepared(user, news)


def _prepared(user: User, news: Sequence[CaseToOpen]) -> tuple[list[Case], list[list[Alias]]]:
    CASEWORKERS.require(user)
    cases = [_build(new) for new in news]
    aliases = [
        [Alias(subject=case.subject, name=name.strip(), folded_name=fold_name(name)) for name in new.aliases]
        for new, case in zip(news, cases, strict=True)
    ]
    _check(user, news, cases, aliases)
    return cases, aliases


def members_by_team() -> set[tuple[int, int]]:
    """Pairs of a team's id and that of a user who may own its cases."""
    members = User.teams.through.objects.filter(CASEWORKERS.held_by("user"), user__is_active=True)
    return set(members.values_list("team", "user"))


def placement_faults(user: User, case: Case, members: set[tuple[int, int]]) -> list[Fault]:
    """What is wrong with a user's putting a case in its team, under its owner."""
    if (case.team_id, user.pk) not in members:
        return [Fault("team", "you are not in that team")]
    if (case.team_id, case.owner_id) not in members:
        return [Fault("owner", "the owner must be an analyst or a supervisor in the case’s team")]
    return []


def _build(new: CaseToOpen) -> Case:
    name = new.name.strip()
    return Case(
        subject=new.subject
        or Subject(name=name, folded_name=fold_name(name), date_of_birth=new.date_of_birth),
        reference=new.reference.strip(),
        reference_key=reference_key(new.reference),
        lawful_basis=new.lawful_basis.strip(),
        basis_fact=new.basis_fact.strip(),
        case_type=new.case_type,
        **{
            name: getattr(new, name)
            for name in ("model", "team", "owner", "area", "route", "restricted", "review_on", "opened_on")
        },
    )


def _check(user: User, news: Sequence[CaseToOpen], cases: list[Case], aliases: list[list[Alias]]) -> None:
    models = set(usable_models().values_list("pk", flat=True))
    today, found = timezone.localdate(), []
    for new, case, names in zip(news, cases, aliases, strict=True):
        faults = [*field_faults(case), *field_faults(case.subject)]
        faults += [Fault("aliases", fault.problem) for alias in names for fault in field_faults(alias)]
        faults += [
            Fault(name, f"{day} is in the future")
            for name in ("opened_on", "recorded", "date_of_birth")
            if (day := getattr(new, name)) and day > today
        ]
        if case.model_id not in models:
            faults.append(Fault("model", "that model has no live version"))
        found += [(new, fault) for fault in faults]
    _refuse(sorted(found + _concurrent_faults(user, news, cases), key=lambda each: each[0].line or 0))


def _concurrent_faults(
    user: User, news: Sequence[CaseToOpen], cases: list[Case]
) -> list[tuple[CaseToOpen, Fault]]:
    """The faults that someone else's act can bring about, which are checked again inside the transaction."""
    members, labels, found = members_by_team(), set(Label.objects.filter(retired=False)), []
    for new, case in zip(news, cases, strict=True):
        found += [(new, fault) for fault in placement_faults(user, case, members)]
        found += [(new, fault) for fault in label_faults(new.case_type, new.tags, labels)]
        if new.subject and not visible_cases(user).filter(subject=new.subject).exists():
            found.append((new, Fault("subject", "you have no case about that person")))
    return found + _references_in_use(news, cases)


def _references_in_use(news: Sequence[CaseToOpen], cases: list[Case]) -> list[tuple[CaseToOpen, Fault]]:
    keys = Case.objects.values_list("reference_key", flat=True)
    taken = {
        key
        for some in chunks(cases)
        for key in keys.filter(reference_key__in=[case.reference_key.replace("\0", " ") for case in some])
    }
    found = []
    for new, case in zip(news, cases, strict=True):
        if case.reference_key in taken:
            found.append((new, Fault("reference", f"{quote(case.reference)} is in use; choose another")))
        taken.add(case.reference_key)
    return found


def _refuse(found: list[tuple[CaseToOpen, Fault]]) -> None:
    if found:
        faults = [
            row_fault(new.line, fault.problem, fault.field) if new.line else fault
            for new, fault in found[:FAULTS_KEPT]
        ]
        raise InputError("No case was opened:", faults, len(found))
