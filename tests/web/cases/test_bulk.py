"""Bulk reads and writes give what the ORM would, and long refreshes are shared."""

import random
from datetime import date

import polars as pl
import pytest

from casebayes.web.cases.models import Case, Report
from casebayes.web.cases.services import estimates
from casebayes.web.cases.services.validation import resolve_references
from casebayes.web.core.database import insert_frame, insert_objects, read_frame, writing

FIELDS = ["date", "note", "credibility", "withdrawn", "created_at"]


@pytest.mark.parametrize("count", [0, 1, 40, 81])
def test_rows_written_and_read_in_bulk_come_back_exactly(unit, case, count):
    draw = random.Random(count)
    notes = ["", "NULL", "null", '["a"]', 'He said "no"\\\n\t%s', "Zoë 李 😀", "007"]
    reports = [
        Report(
            case=case,
            author=unit.analyst,
            signal="bulk",
            date=date(2020, 1, draw.randint(1, 31)),
            note=draw.choice(notes),
            credibility=draw.choice([None, 1.0, 0.1 + 0.2, draw.random(), draw.random() * 1e-12]),
        )
        for _ in range(count)
    ]
    with writing():
        insert_objects(reports)
    stored = Report.objects.filter(signal="bulk").order_by("pk")
    assert list(stored.values_list("pk", *FIELDS)) == [
        (each.pk, *(getattr(each, name) for name in FIELDS)) for each in reports
    ]
    schema = {"pk": pl.Int64, "date": pl.String, "note": pl.String, "credibility": pl.Float64}
    schema |= {"withdrawn": pl.String, "batch": pl.Int64}
    frame = read_frame(stored.values_list(*schema), schema)
    assert frame.schema == read_frame(stored.none(), schema).schema == schema
    assert frame.sort("pk").rows() == [
        (each.pk, str(each.date), each.note, each.credibility, None, None) for each in reports
    ]


@pytest.mark.parametrize("count", [0, 1, 81])
def test_a_frame_is_stored_exactly(unit, case, count):
    draw = random.Random(count)
    notes = ["", "NULL", "\\.", 'He said "no",\\\r\n\t%s', "Zoë 李 😀", "007"]
    varied = {
        "note": pl.Series([draw.choice(notes) for _ in range(count)], dtype=pl.String),
        "credibility": pl.Series(
            [draw.choice([None, draw.random() * 1e-12]) for _ in range(count)], dtype=float
        ),
        "withdrawn": pl.Series([draw.choice([None, date(2020, 1, 2)]) for _ in range(count)], dtype=pl.Date),
    }
    same = {"case_id": case.pk, "author_id": unit.analyst.pk, "signal": "bulk", "batch_id": None}
    same |= dict.fromkeys(["date", "recorded"], date(2020, 1, 1))
    same |= dict.fromkeys(["value", "grade", "origin", "handling", "nature", "key", "withdrawal_reason"], "")
    rows = pl.DataFrame(varied).with_columns(**{name: pl.lit(value) for name, value in same.items()})
    with writing():
        insert_frame(Report, rows.with_columns(created_at=pl.lit("2020-01-01 12:00:00")))
    assert list(Report.objects.filter(signal="bulk").order_by("pk").values_list(*rows.columns)) == rows.rows()


def test_a_long_refresh_skips_the_cases_that_another_has_done_meanwhile(unit, monkeypatch):
    for number in range(6):
        unit.open_case(reference=f"R-{number}")
    cases, assessed, assess_rows = Case.objects.all(), [], estimates.assess_rows

    def counted(frame, *arguments):
        assessed.extend(frame["case"].unique())
        return assess_rows(frame, *arguments)

    monkeypatch.setattr(estimates, "assess_rows", counted)
    monkeypatch.setattr(estimates, "_CASES_AT_ONCE", 2)
    monkeypatch.setattr(estimates, "WHILE_WAITING", 1)
    estimates.invalidate(cases)
    estimates.refresh(cases, lambda done: done and estimates.refresh(cases))
    assert sorted(map(int, assessed)) == sorted(case.pk for case in cases)
    assert not estimates.out_of_date(cases).exists()


@pytest.mark.parametrize("others", [0, 2000])
def test_references_find_only_the_users_own_cases_however_many_are_asked(unit, case, others):
    hidden = unit.open_case(team=unit.other_team, owner=unit.outsider)
    asked = [case.reference.lower(), hidden.reference, *(f"none-{number}" for number in range(others))]
    found = resolve_references(unit.analyst, pl.Series(asked))
    assert found.select("case", "case_id").rows() == [(case.reference.lower(), case.pk)]
