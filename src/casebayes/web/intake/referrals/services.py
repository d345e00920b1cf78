"""Putting items in the queue. Pages, imports and the API all come here."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl
from django.utils import timezone

from casebayes.errors import Fault, InputError, quote
from casebayes.tables import RowFaults
from casebayes.web.cases.models import Alias, reference_key
from casebayes.web.cases.services.validation import apply_app_rules, cases_named, typed_rows, with_defaults
from casebayes.web.core.access import CASEWORKERS
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import chunks, field_faults, writing
from casebayes.web.intake.referrals.access import visible_referral, visible_referrals, with_repeats
from casebayes.web.intake.referrals.matching import names_of_referrals
from casebayes.web.intake.referrals.models import HeldReport, Referral
from casebayes.web.intake.referrals.names import LIKELY

__all__ = [
    "Held",
    "check_unmatched",
    "hold_reports",
    "receive",
    "split_unmatched",
    "visible_referral",
    "visible_referrals",
    "with_repeats",
]

MOST_ALIASES = 20
MOST_HELD_AT_ONCE = 20_000
_LONGEST_REFERENCE = 60
_IDENTIFYING = ("date", "signal", "value", "grade", "credibility", "origin", "coverage", "note")


def receive(
    user: User,
    *,
    name: str,
    summary: str,
    aliases: Sequence[str] = (),
    date_of_birth: date | None = None,
    route: str = "",
    referrer: str = "",
    received_on: date | None = None,
    team: Team | None = None,
    key: str = "",
) -> Referral:
    """Queue a referral. If the team already has the ``key``, that referral is returned instead.

    ``team`` may be left out by a user who is in just one.
    """
    today, aliases = timezone.localdate(), [" ".join(alias.split()) for alias in aliases if alias.strip()]
    referral = Referral(
        team=_own_team(user, team),
        author=user,
        name=name.strip(),
        aliases="\n".join(aliases),
        date_of_birth=date_of_birth,
        route=route.strip(),
        referrer=referrer.strip(),
        summary=summary.strip(),
        received_on=received_on or today,
        key=key,
    )
    faults = field_faults(referral)
    faults += [Fault(field, "is blank") for field in ("name", "summary") if not getattr(referral, field)]
    faults += [
        Fault(field, f"{day} is in the future")
        for field in ("date_of_birth", "received_on")
        if (day := getattr(referral, field)) and day > today
    ]
    faults += [Fault("aliases", f.problem) for alias in aliases for f in field_faults(Alias(name=alias))]
    if len(aliases) > MOST_ALIASES:
        faults.append(Fault("aliases", f"there are {len(aliases):,}; the most is {MOST_ALIASES}"))
    if faults:
        raise InputError("The referral was not saved:", faults)
    alike = names_of_referrals(Referral.objects.all()).like(referral.names, date_of_birth)
    with writing():
        if key and (known := Referral.objects.filter(team=referral.team, key=key).first()):
            if not visible_referrals(user).filter(pk=known.pk).exists():
                raise InputError("The referral was not saved:", [Fault("key", "is in use")])
            return known
        referral.save()
        repeated = [each.key for each in alike if each.score >= LIKELY][:100]
        referral.repeats.set(Referral.objects.filter(pk__in=repeated))
        record(user, "referral.receive", referral=referral)
    return referral


def split_unmatched(user: User, rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Report rows, typed and numbered: those for the user's cases, and those that match none of them."""
    rows = typed_rows(rows)
    matched = pl.col("case").is_in(cases_named(user, rows["case"])["case"].to_list())
    return rows.filter(matched), rows.filter(~matched)


def check_unmatched(rows: pl.DataFrame) -> None:
    """Apply the rules that need no model to the second frame from ``split_unmatched``."""
    if len(rows) > MOST_HELD_AT_ONCE:
        raise InputError(
            f"{len(rows):,} rows match none of your cases, and intake takes {MOST_HELD_AT_ONCE:,} at once. "
            "Check the column of references, or open the cases first."
        )
    faults, case = RowFaults(), pl.col("case")
    apply_app_rules(with_defaults(rows).with_columns(rows["recorded"]), faults)
    faults.add(
        rows.filter((case.str.len_chars() > _LONGEST_REFERENCE) | case.str.contains("\0", literal=True)),
        lambda row: f"{quote(row['case'])} is not a reference of up to {_LONGEST_REFERENCE} characters",
        "case",
    )
    faults.raise_any("Nothing was saved:")


@dataclass(frozen=True)
class Held:
    """How many rows were queued, how many had been already, and the ids of the items that took them."""

    rows: int
    repeats: int
    referrals: list[int]


def hold_reports(
    user: User, rows: pl.DataFrame, team: Team | None = None, *, by_content: bool = False
) -> Held:
    """Queue the second frame from ``split_unmatched``, with one waiting item for each reference.

    A row whose ``key`` was queued before is left out; with ``by_content``, so is one that reads the same.
    """
    if rows.is_empty():
        return Held(0, 0, [])
    team = _own_team(user, team)
    check_unmatched(rows)
    arrived: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for row in rows.drop("line").cast({pl.Date: pl.String}).iter_rows(named=True):
        arrived[reference_key(row["case"])].append({k: cell for k, cell in row.items() if cell is not None})
    with writing():
        waiting, known = dict[str, Referral](), set[tuple[str, str]]()
        for keys in chunks(list(arrived)):
            earlier = Referral.objects.filter(team=team, reference_key__in=keys)
            waiting |= {item.reference_key: item for item in earlier.filter(status=Referral.Status.WAITING)}
            held = HeldReport.objects.filter(referral__in=earlier).exclude(identity="")
            known.update(held.values_list("referral__reference_key", "identity"))
        items, reports = {}, []
        for key, own in arrived.items():
            item = waiting.get(key) or Referral(
                team=team, author=user, reference=own[0]["case"], reference_key=key
            )
            for cells, identity in zip(own, _identities(own, by_content), strict=True):
                if not identity or (key, identity) not in known:
                    known.add((key, identity))
                    items[key] = item
                    reports.append(HeldReport(referral=item, cells=cells, identity=identity))
        Referral.objects.bulk_create([item for item in items.values() if item.pk is None])
        HeldReport.objects.bulk_create(reports, batch_size=2000)
        ids = [item.pk for item in items.values()]
        if ids:
            record(user, "referral.hold_reports", referrals=ids, rows=len(reports))
    return Held(len(reports), len(rows) - len(reports), ids)


def _identities(rows: list[dict[str, Any]], by_content: bool) -> list[str]:
    seen, identities = Counter[str](), []
    for cells in rows:
        content = json.dumps([" ".join(str(cells.get(name, "")).casefold().split()) for name in _IDENTIFYING])
        seen[content] += 1
        text = cells.get("key") or (f"{content}{seen[content]}" if by_content else "")
        identities.append(text and hashlib.sha256(text.encode()).hexdigest())
    return identities


def _own_team(user: User, team: Team | None) -> Team:
    CASEWORKERS.require(user)
    teams = list(user.teams.all())
    if team is None and len(teams) == 1:
        return teams[0]
    if team is None or team not in teams:
        problem = "choose one of your teams" if teams else "you are in no team; ask an administrator"
        raise InputError("Nothing was saved:", [Fault("team", problem)])
    return team
