"""Taking a referral from someone with no account, within limits that a flood cannot turn against others."""

import hashlib
import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta
from ipaddress import IPv6Address, IPv6Network, ip_address
from typing import Any, NamedTuple

from django.db.models import F, Sum
from django.utils import timezone
from django.utils.crypto import salted_hmac

from casebayes.errors import InputError
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import save_checked, writing
from casebayes.web.intake.referrals.models import (
    Referral,
    ReferralFile,
    ReferralFileText,
    ReferralLink,
    SenderTally,
)
from casebayes.web.intake.referrals.services import likely_repeats

MOST_FILES, MOST_MEGABYTES = 5, 20
MOST_AN_HOUR, MOST_A_DAY = 20, 60
"""From one network address, which a whole office may share."""
BURST = 5
"""After this many in a day, a sender's referrals are listed after everyone else's."""
CROWDED, FULL = 200, 2000
"""With so many waiting from one link, it takes only a sender's first of the day; and then none."""
MOST_FILE_BYTES_HELD = 500 * 2**20
"""For each link, on referrals that are on no case."""
SENDERS_REMEMBERED = timedelta(days=1)
_RECEIPT_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"


class NotTakenError(InputError):
    """The referral is in order, but cannot be taken now."""


class Submitted(NamedTuple):
    referral: Referral
    files_kept: bool


def submit(
    link: ReferralLink, address: str, page_id: str, files: Sequence[tuple[str, bytes]], **said: Any
) -> Submitted:
    """Queue a referral. The same answers from the same page are one referral, however often they are sent."""
    contents = [(name, hashlib.sha256(data).hexdigest()) for name, data in files]
    key = _digest(link.pk, page_id, sorted(said.items()), contents)
    sender, same = _digest(link.pk, _network(address)), link.referrals.filter(key=key, team=link.team_id)
    referral = Referral(team=link.team, link=link, route=link.route, key=key, **said)
    if not same.exists():
        _admit(link, sender)  # Before matching names, so that a flood costs little.
    earlier = likely_repeats(referral)
    with writing():
        if known := same.first():
            return Submitted(known, known.files.count() == len(files))
        referral.in_burst, referral.receipt = _admit(link, sender) >= BURST, _new_receipt()
        save_checked(referral)
        referral.repeats.set(earlier)
        # The words matter most, so they are taken even when there is no room for files.
        if has_room := not files or _has_room(link, sum(len(data) for _, data in files)):
            for name, data in files:
                file = ReferralFile.objects.create(referral=referral, name=name, size=len(data), data=data)
                ReferralFileText.objects.create(file=file)
        tally, _ = SenderTally.objects.get_or_create(digest=sender, hour=_this_hour())
        SenderTally.objects.filter(pk=tally.pk).update(count=F("count") + 1)
        record(None, "referral.receive", referral=referral, link=link)
    return Submitted(referral, has_room)


def as_receipt(typed: str) -> str:
    """A receipt number as it is stored, whatever its letter case and spacing."""
    letters = "".join(filter(str.isalnum, typed.upper()))
    return f"{letters[:4]}-{letters[4:]}"


def _new_receipt() -> str:
    """Random, since numbers in sequence would tell how many referrals there are."""
    return as_receipt("".join(secrets.choice(_RECEIPT_LETTERS) for _ in range(8)))


def _admit(link: ReferralLink, sender: str) -> int:
    """Raise ``NotTakenError`` past a limit. Returns how many the sender has sent in the last day."""
    if not ReferralLink.objects.filter(pk=link.pk, revoked_at=None).exists():
        raise NotTakenError("This form has just been closed.")
    tallies = SenderTally.objects.filter(digest=sender, hour__gt=timezone.now() - SENDERS_REMEMBERED)
    by_hour = dict(tallies.values_list("hour", "count"))
    sent, waiting = sum(by_hour.values()), link.referrals.filter(status=Referral.Status.WAITING).count()
    if by_hour.get(_this_hour(), 0) >= MOST_AN_HOUR or sent >= MOST_A_DAY:
        raise NotTakenError("Too many referrals have come from your network for now.")
    if waiting >= (CROWDED if sent else FULL):
        raise NotTakenError("This form cannot take more referrals for now.")
    return sent


def _has_room(link: ReferralLink, size: int) -> bool:
    held = ReferralFile.objects.filter(referral__link=link, referral__case=None)
    return bool(held.aggregate(total=Sum("size", default=0))["total"] + size <= MOST_FILE_BYTES_HELD)


def _this_hour() -> datetime:
    return timezone.now().replace(minute=0, second=0, microsecond=0)


def _network(address: str) -> str:
    """One IPv6 connection has a whole /64 to choose addresses from."""
    parsed = ip_address(address)
    if isinstance(parsed, IPv6Address):
        return str(parsed.ipv4_mapped or IPv6Network((int(parsed), 64), strict=False))
    return address


def _digest(*parts: object) -> str:
    return salted_hmac(__name__, ascii(parts), algorithm="sha256").hexdigest()
