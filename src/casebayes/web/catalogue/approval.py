"""The second person's verdict on a version, without which it cannot go live."""

from casebayes.errors import InputError
from casebayes.web.catalogue.models import ModelVersion, Verdict, Withdrawal
from casebayes.web.core.access import ABILITIES
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import require_reason, writing

APPROVERS = ABILITIES["approve_models"]


def had_a_hand(user: User, version: ModelVersion) -> bool:
    return version.editors.filter(pk=user.pk).exists()


def give_verdict(user: User, version: ModelVersion, reason: str, *, approved: bool) -> Verdict:
    """Approve a version, or send it back. Its own writers may withdraw it, and never approve it."""
    APPROVERS.require(user)
    reason = require_reason(reason)
    with writing():
        if approved and had_a_hand(user, version):
            raise InputError("You had a hand in this version, so someone else must approve it.")
        if version.author_id is None or Verdict.objects.filter(version=version).exists():
            raise InputError(f"{version} is no longer awaiting approval.")
        record(user, "model.approve" if approved else "model.send_back", version=version)
        return Verdict.objects.create(version_id=version.pk, approved=approved, reason=reason, user=user)


def withdraw(user: User, version: ModelVersion, reason: str) -> Withdrawal:
    """Give up a version that was cleared and has never been live, such as one that cannot go live."""
    APPROVERS.require(user)
    reason = require_reason(reason)
    with writing():
        version.require_cleared()
        if version.activations.exists():
            raise InputError(f"{version} has been live, so it cannot be withdrawn. Roll back instead.")
        record(user, "model.withdraw", version=version)
        return Withdrawal.objects.create(version_id=version.pk, reason=reason, user=user)
