"""The few columns that the report counts, for all that a user may see. It reads no name and no note."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl
from django.db.models import BigIntegerField, IntegerField, QuerySet, Value
from django.db.models.functions import Cast, Coalesce
from django.utils import timezone

from casebayes.web.cases.models import Action, ConcernRating, Report
from casebayes.web.casework.people.models import Merge
from casebayes.web.core.access import visible_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import read_frame
from casebayes.web.intake.referrals.access import visible_referrals
from casebayes.web.intake.referrals.models import DeletedReferral, Referral

_Kind = type[pl.DataType]


@dataclass(frozen=True)
class Stored:
    """Each frame of records has only those of ``cases``, with the ``kept`` case that stands for their own."""

    cases: pl.DataFrame
    """The cases that are merged into no other, each as ``kept``."""
    changes: pl.DataFrame
    """Standing openings and closings."""
    undone_imports: pl.DataFrame
    undone_merges: pl.DataFrame
    incidents: pl.DataFrame
    ratings: pl.DataFrame
    actions: pl.DataFrame
    referrals: pl.DataFrame


def read_stored(user: User) -> Stored:
    kept = Coalesce("merged_into", "pk", output_field=BigIntegerField())
    cases = _read(
        visible_cases(user).annotate(kept=kept),
        {"pk": pl.Int64, "kept": pl.Int64, "team": pl.Int64, "case_type": pl.Int64, "route": pl.String},
    ).rename({"pk": "case"})
    standing = cases.filter(pl.col("case") == pl.col("kept")).drop("case")
    # Seen without the case that it went into, a merged case would seem to have been closed.
    seen = cases.select("case", "kept").join(standing, on="kept", how="semi")

    def on_cases(rows: QuerySet[Any], **columns: _Kind) -> pl.DataFrame:
        return _read(rows, {"case": pl.Int64, **columns}).join(seen, on="case")

    rows = Report.objects.filter(withdrawn=None)
    changes = [
        on_cases(rows.filter(signal=signal), date=pl.Date, batch__published_at=pl.Datetime).select(
            "case", "kept", day="date", imported_on=pl.col("batch__published_at").dt.date(), step=step
        )
        for signal, step in (("opened", pl.lit(1)), ("closed", pl.lit(-1)))
    ]
    undone = Report.objects.filter(signal="opened", batch__undoes__isnull=False)
    merges = Merge.objects.filter(was_open=True, undone_at__isnull=False)
    return Stored(
        cases=standing,
        changes=pl.concat(changes),
        undone_imports=on_cases(undone, withdrawn=pl.Date),
        undone_merges=_read(
            merges, {"absorbed": pl.Int64, "created_at": pl.Datetime, "undone_at": pl.Datetime}
        )
        .rename({"absorbed": "case"})
        .join(seen, on="case"),
        incidents=on_cases(rows.filter(signal="incident"), date=pl.Date),
        ratings=on_cases(ConcernRating.objects.all(), pk=pl.Int64, level=pl.Int64, created_at=pl.Datetime),
        actions=on_cases(Action.objects.all(), due_on=pl.Date, done_at=pl.Datetime),
        referrals=_referrals(user),
    )


def _referrals(user: User) -> pl.DataFrame:
    held = visible_referrals(user).filter(reference="")
    deleted = DeletedReferral.objects.filter(team__in=user.teams.all())
    columns: dict[str, _Kind] = {
        "team": pl.Int64,
        "route": pl.String,
        "status": pl.String,
        "is_urgent": pl.Int64,
        "received_on": pl.Date,
        "created_at": pl.Datetime,
        "decided_at": pl.Datetime,
    }
    return pl.concat(
        _read(rows.annotate(is_urgent=Cast("urgent", IntegerField())), columns)
        for rows in (held, deleted.annotate(status=Value(Referral.Status.DECLINED.value)))
    )


def _read(rows: QuerySet[Any], columns: Mapping[str, _Kind]) -> pl.DataFrame:
    """Times come to the second, in the unit's zone."""
    as_sent = {name: pl.Int64 if kind == pl.Int64 else pl.String for name, kind in columns.items()}
    days, times = ([name for name in columns if columns[name] == kind] for kind in (pl.Date, pl.Datetime))
    # Both databases send times in UTC, with a space or a T after the date.
    in_utc = pl.col(times).str.head(19).str.replace("T", " ", literal=True)
    return read_frame(rows.order_by().values_list(*columns), as_sent).with_columns(
        pl.col(days).str.to_date("%Y-%m-%d"),
        in_utc.str.to_datetime("%Y-%m-%d %H:%M:%S", time_zone="UTC").dt.convert_time_zone(
            timezone.get_current_timezone_name()
        ),
    )
