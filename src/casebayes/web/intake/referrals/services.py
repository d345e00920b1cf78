"""Putting items in the intake queue: referrals, and reports that match none of their sender's cases.

Reports that name a case hidden from their sender wait on that case, where only its holders see them.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl
from django.db.models import BigIntegerField, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from casebayes.errors import Fault, InputError, quote
from casebayes.tables import RowFaults
from casebayes.web.cases.models import REPORT_FIELDS, Alias, Batch, Case, reference_key
from casebayes.web.cases.services.duplicates import ALL_COLUMNS, mark_duplicates
from casebayes.web.cases.services.validation import apply_app_rules, parse_rows, with_case_ids, with_defaults
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import chunks, field_faults, writing
from casebayes.web.intake.referrals.access import own_team, visible_referrals
from casebayes.web.intake.referrals.matching import names_of_referrals
from casebayes.web.intake.referrals.models import HeldReport, Referral, contents_changed
from casebayes.web.intake.referrals.names import LIKELY

MOST_ALIASES = 20
MOST_HELD_AT_ONCE = 20_000
_LONGEST_REFERENCE = 60
_SAID = ("author_id", "name", "aliases", "date_of_birth", "route", "referrer", "summary", "at_risk", "urgent")


def receive(
    user: User,
    *,
    name: str,
    summary: str,
    aliases: Sequence[str] = (),
    date_of_birth: date | None = None,
    route: str = "",
    referrer: str = "",
    at_risk: str = "",
    urgent: bool = False,
    received_on: date | None = None,
    team: Team | None = None,
    key: str = "",
) -> Referral:
    """Queue a referral. The same one, sent again under its ``key``, gets the first one back.

    ``team`` may be left out by a user who is in just one.
    """
    today, aliases = timezone.localdate(), [" ".join(alias.split()) for alias in aliases if alias.strip()]
    referral = Referral(
        team=own_team(user, team),
        author=user,
        name=name.strip(),
        aliases="\n".join(aliases),
        date_of_birth=date_of_birth,
        route=route.strip(),
        referrer=referrer.strip(),
        summary=summary.strip(),
        at_risk=at_risk.strip(),
        urgent=urgent,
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
    earlier = likely_repeats(referral)
    with writing():
        if key and (known := Referral.objects.filter(team=referral.team, key=key).first()):
            said = (*_SAID, "received_on") if received_on else _SAID
            is_same = all(getattr(known, name) == getattr(referral, name) for name in said)
            if not (is_same and visible_referrals(user).filter(pk=known.pk).exists()):
                problem = "is in use for another referral; send this one under a new key"
                raise InputError("The referral was not saved:", [Fault("key", problem)])
            return known
        referral.save()
        referral.repeats.set(earlier)
        record(user, "referral.receive", referral=referral)
    return referral


def likely_repeats(referral: Referral) -> QuerySet[Referral]:
    """The stored referrals that seem to be about the same person. Call it outside ``writing()``."""
    alike = names_of_referrals(Referral.objects.all()).like(referral.names, referral.date_of_birth)
    return Referral.objects.filter(pk__in=[each.key for each in alike if each.score >= LIKELY][:100])


@dataclass(frozen=True)
class QueuedReports:
    """How many rows were queued, how many had been already, and the ids of the items that took them."""

    rows: int
    repeats: int
    referrals: list[int]


def split_unmatched(user: User, rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Report rows, typed and numbered: those for the user's cases, and those that match none of them."""
    rows = with_case_ids(user, parse_rows(rows))
    return rows.drop_nulls("case_id"), rows.filter(pl.col("case_id").is_null())


def check_unmatched(rows: pl.DataFrame) -> None:
    """Check rows that match none of their sender's cases, by the rules that need no model."""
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


def hold_reports(
    user: User,
    rows: pl.DataFrame,
    team: Team | None = None,
    columns: Collection[str] = ALL_COLUMNS,
    batch: Batch | None = None,
) -> QueuedReports:
    """Queue rows that match none of their sender's cases, with one waiting item for each reference.

    A row that the team has queued before is left out. ``columns`` are those that the sender supplied.
    """
    if rows.is_empty():
        return QueuedReports(0, 0, [])
    team = own_team(user, team)
    check_unmatched(rows)
    arrived = [
        {name: cell for name, cell in row.items() if cell is not None}
        for row in rows.select("case", *REPORT_FIELDS).cast({pl.Date: pl.String}).iter_rows(named=True)
    ]
    keys = [reference_key(cells["case"]) for cells in arrived]
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    offered = _comparable(arrived, numbers).with_columns(rows["line"])
    with writing():
        waiting, held, cases = dict[tuple[str, int | None], Referral](), list[Any](), dict[str, int]()
        for some in chunks(list(numbers)):
            earlier = Referral.objects.filter(team=team, reference_key__in=some)
            for item in earlier.filter(status=Referral.Status.WAITING):
                waiting[item.reference_key, item.case_id] = item
            held += HeldReport.objects.filter(referral__in=earlier).values_list("cells", flat=True)
            kept = Coalesce("merged_into", "pk", output_field=BigIntegerField())
            cases.update(Case.objects.filter(reference_key__in=some).values_list("reference_key", kept))
        known = _comparable(held, numbers)
        new_keys = mark_duplicates(offered, known, known.with_columns(listing=0), columns)["new_key"]
        items, reports = dict[str, Referral](), []
        for key, cells, new_key in zip(keys, arrived, new_keys, strict=True):
            if new_key is None:
                continue
            if key not in items:
                items[key] = waiting.get((key, cases.get(key))) or Referral(
                    team=team, author=user, reference=cells["case"], reference_key=key, case_id=cases.get(key)
                )
            reports.append(HeldReport(referral=items[key], cells=cells, batch=batch))
        Referral.objects.bulk_create([item for item in items.values() if item.pk is None])
        HeldReport.objects.bulk_create(reports, batch_size=2000)
        if ids := [item.pk for item in items.values()]:
            contents_changed.send(Referral, ids=ids)
            addressed = sorted({item.case_id for item in items.values() if item.case_id})
            record(user, "referral.hold_reports", addressed, referrals=ids, rows=len(reports))
    return QueuedReports(len(reports), len(rows) - len(reports), ids)


def address_waiting_reports(cases: Sequence[Case], **_: object) -> None:
    """Tie a team's waiting reports to the newly opened cases that they name, so the cases' access applies."""
    loose = Referral.objects.filter(status=Referral.Status.WAITING, case=None)
    for some in chunks(cases):
        opened = {(case.team_id, case.reference_key): case for case in some}
        for item in loose.filter(reference_key__in=[case.reference_key for case in some]):
            if case := opened.get((item.team_id, item.reference_key)):
                loose.filter(pk=item.pk).update(case=case)


def frame_of(cells: Sequence[dict[str, Any]]) -> pl.DataFrame:
    """Held reports' ``cells`` as a table of all the report fields, with dates as text."""
    return pl.DataFrame(cells, schema={name: field.stored_dtype for name, field in REPORT_FIELDS.items()})


def _comparable(cells: Sequence[dict[str, Any]], numbers: dict[str, int]) -> pl.DataFrame:
    """Rows as the rule for duplicates takes them. No model has spelt them, and references stand for cases."""
    case_ids = pl.Series("case_id", [numbers[reference_key(each["case"])] for each in cells], pl.Int64)
    spelt = pl.col("signal", "value").str.to_lowercase()
    return with_defaults(frame_of(cells)).with_columns(spelt, case_ids)
