"""What a restore must not undo: erasures, redactions, limits on access, and the audit log.

They wait in a file while the database is replaced, so that the next start finishes a restore that was killed.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.contrib.sessions.models import Session
from django.db.models import CharField, Model, Value
from django.db.models.functions import Cast, Concat
from pydantic import BaseModel, ValidationError

from casebayes.errors import InputError
from casebayes.files import replacing
from casebayes.web.api import tokens
from casebayes.web.api.models import Token
from casebayes.web.cases.models import Case
from casebayes.web.core import environment
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.auditlog.models import Entry, Head
from casebayes.web.core.database import chunks, writing
from casebayes.web.core.signin import second_factor
from casebayes.web.governance.backup.engines import engine
from casebayes.web.governance.retention import erasure, redaction
from casebayes.web.governance.retention.models import Erasure
from casebayes.web.intake.referrals.models import ReferralLink

Row = dict[str, Any]
LogPosition = tuple[int, str]
"""An entry's number and digest."""

_CASE_ACCESS = ("team_id", "owner_id", "restricted")


class Present(BaseModel):
    """The database about to be replaced. Accounts and cases are matched by id and time of creation."""

    log_end: LogPosition
    backup_log_end: LogPosition
    later_entries: list[Row] | None
    """``None`` unless its log runs on from the backup's, which proves it a later state of the same unit."""
    last_ids: dict[str, int]
    erased: list[tuple[int, datetime]]
    redactions: list[Row]
    live_tokens: set[str]
    revoked_links: dict[str, datetime]
    teams: list[Row]
    users: list[Row]
    second_factors: dict[int, second_factor.FactorSecrets | None]
    memberships: set[tuple[int, int]]
    cases: list[tuple[int, datetime, int, int, bool]]
    readers: set[tuple[int, int]]


@dataclass(frozen=True)
class CarriedForward:
    """What was done to the restored database. ``log_entries`` is ``None`` if nothing later was on record."""

    log_entries: int | None
    erased_again: int
    cases_with_changed_access: int
    tokens_revoked: int


def set_aside(backup_log_end: LogPosition) -> None:
    """Note the present state, just before a backup is loaded."""
    later = Entry.objects.filter(number__gt=backup_log_end[0]).order_by("number")
    redactions = Entry.objects.filter(action=redaction.REDACT_ACTION).order_by("number")
    with writing():
        start = record(None, "backup.start_restore", entries_in_backup=backup_log_end[0])
    is_later = _is_in_log(backup_log_end)
    present = Present(
        log_end=(start.number, start.digest),
        backup_log_end=backup_log_end,
        later_entries=[dict(row) for row in later.values()] if is_later else None,
        last_ids=engine().last_ids(),
        erased=list(Erasure.objects.values_list("case_id", "case_created_at")),
        redactions=list(redactions.values_list("details", flat=True)),
        live_tokens=set(Token.objects.filter(revoked_at=None).values_list("digest", flat=True)),
        revoked_links=dict(ReferralLink.objects.exclude(revoked_at=None).values_list("token", "revoked_at")),
        teams=[dict(row) for row in Team.objects.values()],
        users=[dict(row) for row in User.objects.values()],
        second_factors={pk: second_factor.stored(pk) for pk in User.objects.values_list("pk", flat=True)},
        memberships=set(User.teams.through.objects.values_list("user", "team")),
        cases=list(Case.objects.values_list("pk", "created_at", *_CASE_ACCESS)),
        readers=set(Case.readers.through.objects.values_list("case", "user")),
    )
    with replacing(environment.restore_file()) as file:
        file.write(present.model_dump_json().encode())


def awaiting() -> Present | None:
    """What was set aside, if the backup was loaded. If it never was, that is out of date and is deleted."""
    if not (file := environment.restore_file()).exists():
        return None
    try:
        present = Present.model_validate_json(file.read_bytes())
    except ValidationError:
        raise InputError(
            f"{file} is another release's. Start that release once, to finish its restore."
        ) from None
    if not _is_in_log(present.log_end):
        return present
    file.unlink(missing_ok=True)
    return None


def finish_restore() -> CarriedForward | None:
    """Apply what was set aside, if anything was, and sign everyone out."""
    with writing():
        if (present := awaiting()) is None:
            return None
        head = Head.objects.first() or Head()
        later = present.later_entries if (head.number, head.digest) == present.backup_log_end else None
        if later is not None:
            _replace_staff(present)
            engine().skip_ids(present.last_ids)  # Or the log would seem to speak of new cases.
            Entry.objects.bulk_create((Entry(**row) for row in later), batch_size=1000)
            Head(pk=1, number=present.log_end[0], digest=present.log_end[1]).save()
        else:
            _limit_staff(present)
        record(None, "backup.restore", entries_in_backup=head.number, log_carried=later is not None)
        changed = _limit_cases(present, is_later=later is not None)
        redaction.redact_again(present.redactions)
        erased = _erase_again(present)
        live = Token.objects.filter(revoked_at=None).values_list("pk", "digest")
        dead = [pk for pk, digest in live if later is None or digest not in present.live_tokens]
        for some in chunks(dead):
            tokens.revoke(None, Token.objects.filter(pk__in=some))
        for token, revoked_at in present.revoked_links.items():
            ReferralLink.objects.filter(token=token).update(revoked_at=revoked_at)
        Session.objects.all().delete()
    environment.restore_file().unlink(missing_ok=True)
    erasure.scrub()
    return CarriedForward(None if later is None else len(later), erased, changed, len(dead))


def _is_in_log(position: LogPosition) -> bool:
    return Entry.objects.filter(number=position[0], digest=position[1]).exists()


def _replace_staff(present: Present) -> None:
    """Accounts and teams stay as they are now, with those added since, whom later log entries name."""
    _overwrite(Team, "name", present.teams)
    _overwrite(User, "username", present.users)
    for pk, secrets in present.second_factors.items():
        second_factor.store(pk, secrets)
    membership = User.teams.through
    membership.objects.all().delete()
    membership.objects.bulk_create(
        membership(user_id=user, team_id=team) for user, team in present.memberships
    )


def _overwrite(model: type[Model], unique_name: str, rows: Iterable[Row]) -> None:
    # A name may have passed from one row to another since the backup.
    model._base_manager.update(**{unique_name: Concat(Value(" "), Cast("pk", CharField()))})
    for row in rows:
        model(**row).save()


def _limit_staff(present: Present) -> None:
    """Where it is not known which state is the later, an account gets what both allow."""
    for row in present.users:
        if (account := User.objects.filter(pk=row["id"], created_at=row["created_at"])).exists():
            teams = [team for user, team in present.memberships if user == row["id"]]
            User.teams.through.objects.filter(user=row["id"]).exclude(team__in=teams).delete()
            if roles := [role for role in account.get().roles if role in row["roles"]]:
                account.update(roles=roles)
            if not (roles and row["is_active"]):
                account.update(is_active=False)


def _limit_cases(present: Present, *, is_later: bool) -> int:
    """Let nobody see a case who cannot now. Returns how many cases that changes."""
    now = {(pk, created_at): access for pk, created_at, *access in present.cases}
    changed, known = set(), set()
    for pk, created_at, team, owner, restricted in Case.objects.values_list(
        "pk", "created_at", *_CASE_ACCESS
    ):
        if access := now.get((pk, created_at)):
            known.add(pk)
            wanted = [*(access[:2] if is_later else (team, owner)), restricted or access[2]]
            if wanted != [team, owner, restricted]:
                Case.objects.filter(pk=pk).update(**dict(zip(_CASE_ACCESS, wanted, strict=True)))
                changed.add(pk)
    reader = Case.readers.through
    for case, user in set(reader.objects.values_list("case", "user")) - present.readers:
        if case in known:
            reader.objects.filter(case=case, user=user).delete()
            changed.add(case)
    return len(changed)


def _erase_again(present: Present) -> int:
    erased = set(present.erased)
    candidates = (Case.objects.filter(pk__in=[pk for pk, _ in some]) for some in chunks(present.erased))
    returned = [case for cases in candidates for case in cases if (case.pk, case.created_at) in erased]
    for some in chunks(returned, 500):
        erasure.delete_cases(None, some, erasure.Ground.RESTORED)
    # Kept on file, in case an older backup is restored next.
    Erasure.objects.bulk_create(
        (Erasure(case_id=pk, case_created_at=at, scrubbed=True) for pk, at in erased), ignore_conflicts=True
    )
    return len(returned)
