"""Changes to accounts and teams. Users are deactivated, never deleted."""

from collections.abc import Iterable

from axes.utils import reset as clear_lockouts
from django.utils.crypto import get_random_string

from casebayes.errors import Fault, InputError, quote, suggest
from casebayes.web.api import tokens
from casebayes.web.casework.drafts.models import FormDraft
from casebayes.web.core.access import ADMINISTRATORS
from casebayes.web.core.accounts.models import Role, Team, User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import in_any_case, save_checked, writing
from casebayes.web.core.signin import second_factor

_UNMISTAKABLE = "abcdefghjkmnpqrstuvwxyz23456789"
_ACCESS = {"roles", "teams", "is_active"}


def add_user(administrator: User, account: User, teams: Iterable[Team]) -> str | None:
    """Save a new account. Returns its temporary password, unless it signs on through the provider."""
    account.set_unusable_password()
    password = None if account.sign_on_id else _give_temporary_password(account)
    with writing():
        _require_administrator(administrator)
        _save(account)
        account.teams.set(teams := list(teams))
        record(administrator, "user.add", account=account, roles=_roles(account), teams=teams)
    return password


def change_user(administrator: User, account: User, **changes: object) -> None:
    """Apply just these changes, so that a colleague's changes to other fields stand."""
    with writing():
        _require_administrator(administrator)
        # Nobody gives themselves access. This also means that the last administrator can never be removed.
        if account == administrator and (own := changes.keys() & _ACCESS):
            faults = [Fault(name, "another administrator must change this for you") for name in own]
            raise InputError("Nothing was changed:", faults)
        account = User.objects.get(pk=account.pk)
        for name, value in changes.items():
            if name == "teams":
                account.teams.set(value)  # type: ignore[arg-type]
            else:
                setattr(account, name, value)
        if changes.get("sign_on_id") or not account.is_active:
            # A new password also ends every session, so that none comes back with the account.
            account.set_unusable_password()
            account.must_change_password = False
            tokens.revoke(administrator, account.tokens.all())
        if not account.is_active:
            FormDraft.objects.filter(author=account).delete()
        _save(account)
        if changes.keys() & _ACCESS:
            # An export made under the old access must not be collected under the new.
            account.jobs.filter(ended_at__isnull=False).delete()
        record(
            administrator,
            "user.change",
            account=account,
            roles=_roles(account),
            teams=list(account.teams.all()),
            active=account.is_active,
            renamed="username" in changes or "name" in changes,
            relinked="sign_on_id" in changes,
        )


def reset_password(administrator: User, account: User) -> str:
    """End an account's sessions, tokens and lock-outs, and return its temporary password."""
    ADMINISTRATORS.require(administrator)
    return _reset(administrator, account)


def reset_second_factor(administrator: User, account: User) -> None:
    """For a lost phone. It may hold a session, and a session can make a token, so both end too."""
    with writing():
        _require_administrator(administrator)
        if account == administrator:
            raise InputError("Change your own second factor on its own page, which asks for your password.")
        second_factor.remove(administrator, account)
        tokens.revoke(administrator, account.tokens.all())


def recover(username: str) -> str:
    """Let an administrator back in, for someone who holds the server's files."""
    accounts = {each.username: each for each in User.objects.filter(ADMINISTRATORS.held_by())}
    if (account := accounts.get(User.normalize_username(username))) is None:
        raise InputError(f"There is no administrator {quote(username)}; {suggest(username, accounts)}")
    User.objects.filter(pk=account.pk).update(is_active=True)
    if account.second_factor_since:
        second_factor.remove(None, account)
    return _reset(None, account)


def save_team(administrator: User, team: Team) -> None:
    with writing():
        _require_administrator(administrator)
        if Team.objects.filter(in_any_case("name", team.name)).exclude(pk=team.pk).exists():
            raise InputError("Nothing was changed:", [Fault("name", "a team has that name already")])
        action = "team.rename" if team.pk else "team.add"
        save_checked(team)
        record(administrator, action, team=team)


def _reset(by: User | None, account: User) -> str:
    password = _give_temporary_password(account)
    with writing():
        account.save(update_fields=["password", "must_change_password"])
        tokens.revoke(by, account.tokens.all())
        clear_lockouts(username=account.username)
        record(by, "user.reset_password", account=account)
    return password


def _give_temporary_password(account: User) -> str:
    password = "-".join(get_random_string(4, _UNMISTAKABLE) for _ in range(4))
    account.set_password(password)
    account.must_change_password = True
    return password


def _roles(account: User) -> list[Role]:
    return [Role(role) for role in account.roles]


def _require_administrator(user: User) -> None:
    # Read again inside the transaction, or two administrators could remove each other at once.
    ADMINISTRATORS.require(User.objects.get(pk=user.pk))


def _save(account: User) -> None:
    account.username = User.normalize_username(account.username)
    others = User.objects.exclude(pk=account.pk)
    if faults := [
        Fault(name, "another account has this already")
        for name in ("username", "sign_on_id")
        if (value := getattr(account, name)) and others.filter(**{name: value}).exists()
    ]:
        raise InputError("Nothing was changed:", faults)
    save_checked(account)
