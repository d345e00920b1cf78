"""Each model's policy, through its versions."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from django.db.models import Max

from casebayes.decision.policy import misfits, parse_policy
from casebayes.errors import Fault, InputError
from casebayes.model import template_names
from casebayes.model.editing import edit_text, value_at
from casebayes.model.templates import policy_template_text
from casebayes.model.tomlfile import key_fault, parse_toml
from casebayes.web.catalogue.models import CaseModel, ModelVersion
from casebayes.web.catalogue.versions import live_version, usable_models
from casebayes.web.core.access import SUPERVISORS
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.conflicts import EditConflictError, clashing
from casebayes.web.core.database import save_checked, writing
from casebayes.web.panel.models import PolicyVersion
from casebayes.web.panel.services.stoppages import stoppages

Key = tuple[str, ...]

FIRST_POLICY = """\
format = 1
horizon_days = 365

[options.routine_review]
label = "Routine review"
"""
_SOURCE = "The policy"


class PolicyConflictError(EditConflictError):
    """A colleague saved first. Send the same again with ``overruling=latest`` to replace their change."""

    def __init__(self, latest: PolicyVersion, faults: list[Fault]) -> None:
        super().__init__(
            f"{latest.author or 'Someone'} saved version {latest.number} while you were editing, so yours "
            "has not been saved. Save again to put yours in place of theirs.",
            faults,
        )
        self.latest = latest.number


class PanelStoppedError(InputError):
    """The change would leave a team with no plan. Send the same again with ``despite_stoppages`` to go on."""

    def __init__(self, stopped: Mapping[Team, str]) -> None:
        teams = " ".join(f"{team} would have no plan to propose: {why}." for team, why in stopped.items())
        super().__init__(f"Nothing was saved. {teams} Agree it with them, then save again to go ahead.")


def live_policy(model: CaseModel | int) -> PolicyVersion | None:
    return PolicyVersion.objects.filter(model=model).order_by("number").last()


def live_policies() -> dict[int, PolicyVersion]:
    """Each model's policy in force, by the id of the model."""
    newest = PolicyVersion.objects.values("model").annotate(newest=Max("pk")).values("newest")
    return {each.model_id: each for each in PolicyVersion.objects.filter(pk__in=newest).order_by("model")}


def policy_faults(version: ModelVersion) -> list[Fault]:
    """What in the live policy would stop making sense if this version of its model went live."""
    policy = live_policy(version.model_id)
    return misfits(policy.definition, version.definition) if policy else []


def require_policy_fits(version: ModelVersion) -> None:
    if faults := policy_faults(version):
        raise InputError(
            f"{version} would break the live policy. A supervisor must first take these out of it:",
            [Fault("the policy", str(fault)) for fault in faults],
        )


def install_policies() -> None:
    """Give each template's model its policy, unless it has one or has been changed too much for it."""
    with writing():
        for model in usable_models().filter(name__in=template_names(), policies=None):
            text, comment = policy_template_text(model.name), "The template as supplied."
            if not misfits(parse_policy(text), live_version(model).definition):
                PolicyVersion.objects.create(model=model, number=1, text=text, comment=comment)


def text_of(model: CaseModel, number: int) -> str:
    """A version's file. Version 0 is what a model with no policy starts from."""
    version = model.policies.filter(number=number).first()
    return version.text if version else FIRST_POLICY


def replace_policy(
    user: User, model: CaseModel, text: str, seen: int, comment: str = "", *, despite_stoppages: bool = False
) -> PolicyVersion:
    """Make a whole file the live policy, unless a version later than ``seen`` has been saved."""
    SUPERVISORS.require(user)
    with writing():
        latest = live_policy(model)
        if latest and latest.number != seen:
            raise PolicyConflictError(latest, [])
        return _add(user, model, latest, text, comment, despite_stoppages)


def edit_policy(
    user: User,
    model: CaseModel,
    changes: Mapping[Key, Any],
    seen: int,
    comment: str = "",
    overruling: int | None = None,
    *,
    despite_stoppages: bool = False,
) -> PolicyVersion:
    """Set keys of the live policy, or remove them with ``None``.

    What colleagues have changed since version ``seen`` is kept. If they changed the same key, or removed
    its option, this raises ``PolicyConflictError``.
    """
    SUPERVISORS.require(user)
    with writing():
        latest, began_with = live_policy(model), text_of(model, seen)
        text = latest.text if latest else FIRST_POLICY
        then, now = parse_toml(began_with, _SOURCE), parse_toml(text, _SOURCE)
        gone = {key[:2] for key in changes if key[2:] and value_at(now, key[:2]) is None}
        clashes = [key_fault(key, "has been removed") for key in gone] or [
            key_fault(key, f"a colleague has {_changed_to(value_at(now, key))}")
            for key in clashing(changes, partial(value_at, then), partial(value_at, now))
        ]
        if latest and clashes and latest.number != overruling:
            raise PolicyConflictError(latest, clashes)
        restored = {key: value_at(then, key) for key in gone}
        return _add(
            user, model, latest, edit_text(text, {**restored, **changes}, _SOURCE), comment, despite_stoppages
        )


def _changed_to(value: Any) -> str:
    if value is None:
        return "cleared this"
    return "changed this" if isinstance(value, Mapping) else f"changed this to {value}"


def _add(
    user: User,
    model: CaseModel,
    latest: PolicyVersion | None,
    text: str,
    comment: str,
    despite_stoppages: bool,
) -> PolicyVersion:
    policy = parse_policy(text, live_version(model).definition, _SOURCE)
    if latest and latest.text == text:
        return latest
    live = {pk: each.definition for pk, each in live_policies().items()}
    if not despite_stoppages and (stopped := stoppages(model.pk, policy, live)):
        raise PanelStoppedError(stopped)
    number = latest.number + 1 if latest else 1
    version = PolicyVersion(model=model, number=number, text=text, comment=comment, author=user)
    save_checked(version)
    record(user, "policy.add_version", model=model, policy=version)
    return version
