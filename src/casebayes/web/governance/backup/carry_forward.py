"""What a restore must not undo: erasures, and access that was taken away.

They wait in a file while the database is replaced, so that the next start finishes a restore that was killed.
"""

import os
from datetime import datetime

from django.contrib.sessions.models import Session
from pydantic import BaseModel

from casebayes.web.api import tokens
from casebayes.web.api.models import Token
from casebayes.web.cases.models import Case
from casebayes.web.core import environment
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import chunks, writing
from casebayes.web.governance.retention import erasure
from casebayes.web.governance.retention.models import Erasure

_ACCOUNT = ("password", "must_change_password", "sign_on_id", "is_active", "role")


class Standing(BaseModel):
    """Accounts and cases are known by when they were made, since ids repeat from one database to another."""

    erased: list[tuple[int, datetime]] = []
    revoked: list[str] = []
    accounts: list[tuple[int, datetime, str, bool, str, bool, str]] = []
    memberships: set[tuple[int, int]] = set()


def current() -> Standing:
    teams = User.teams.through.objects.values_list("user", "team")
    return Standing(
        memberships=set(teams),
        erased=list(Erasure.objects.values_list("case_id", "case_created_at")),
        revoked=list(Token.objects.exclude(revoked_at=None).values_list("digest", flat=True)),
        accounts=list(User.objects.values_list("pk", "created_at", *_ACCOUNT)),
    )


def set_aside(standing: Standing) -> None:
    draft = environment.restore_file().with_suffix(".part")
    draft.touch(0o600)
    with draft.open("w") as file:
        file.write(standing.model_dump_json())
        file.flush()
        os.fsync(file.fileno())
    draft.replace(environment.restore_file())


def reapply() -> int:
    """Apply what was set aside, and sign everyone out. Returns how many cases were erased again."""
    if not (file := environment.restore_file()).exists():
        return 0
    standing = Standing.model_validate_json(file.read_bytes())
    with writing():
        erased = set(standing.erased)
        candidates = (Case.objects.filter(pk__in=[pk for pk, _ in some]) for some in chunks(standing.erased))
        returned = [case for cases in candidates for case in cases if (case.pk, case.created_at) in erased]
        for some in chunks(returned, 500):
            erasure.delete_cases(None, some, erasure.Ground.RESTORED)
        # Kept on file, in case an older backup is restored next.
        Erasure.objects.bulk_create(
            (Erasure(case_id=pk, case_created_at=at, scrubbed=True) for pk, at in erased),
            ignore_conflicts=True,
        )
        for digests in chunks(standing.revoked):
            tokens.revoke(None, Token.objects.filter(digest__in=digests))
        for pk, created_at, *values in standing.accounts:
            if User.objects.filter(pk=pk, created_at=created_at).update(
                **dict(zip(_ACCOUNT, values, strict=True))
            ):
                teams = [team for user, team in standing.memberships if user == pk]
                User.teams.through.objects.filter(user=pk).exclude(team__in=teams).delete()
        Session.objects.all().delete()
    file.unlink(missing_ok=True)
    erasure.scrub()
    return len(returned)
