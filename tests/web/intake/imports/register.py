"""A fictional unit's register as it keeps it, and the same facts as tidy rows."""

import io
import random
from datetime import timedelta

import openpyxl
import polars as pl

from tests.web.factories import days_ago

CASE_COLUMNS = {
    "reference": "Our no.",
    "name": "Nominal",
    "lawful_basis": "Power used",
    "basis_fact": "Why opened",
    "owner": "OIC",
    "status": "State",
    "opened_on": "Taken on",
    "closed_on": "Filed on",
}
REPORT_COLUMNS = {
    "case": "Our no.",
    "date": "When",
    "signal": "What was reported",
    "value": "Finding",
    "grade": "Confidence",
    "note": "Remarks",
}
KINDS = {
    "Threat (verbal)": "threat_made",
    "Looked for a weapon": "weapon_sought",
    "Seen near target": "target_approached",
    "Engaged with support": "help_accepted",
}
FINDINGS = {"Confirmed": "yes", "Not found": "no"}
GRADES = {"High": "1A", "Low": "3C"}
CASES = 12


def register(officer):
    """A workbook with a sheet of cases and a sheet of reports; tidy rows; and each closed case's last day."""
    luck, book = random.Random(4), openpyxl.Workbook()
    cases, reports = book.active, book.create_sheet("Log")
    cases.title = "Register"
    cases.append(["Exampleton threat desk: register of nominals"])
    cases.append([])
    cases.append([*CASE_COLUMNS.values(), "DOB"])
    reports.append(list(REPORT_COLUMNS.values()))
    tidy, closings = [], {}
    for number in range(1, CASES + 1):
        reference, is_closed = f"TD/{number:03}", number % 3 == 0
        opened = days_ago(luck.randrange(400, 700) if is_closed else luck.randrange(70, 90))
        days = 0 if number == CASES else 60
        tidy.append((reference, opened, "opened", None, None))
        if is_closed:
            closings[reference] = opened + timedelta(days)
            tidy.append((reference, closings[reference], "closed", None, None))
        owner = "DS Pell (retired)" if number % 2 else officer.name.upper()
        state = "Filed" if is_closed else "Live"
        closed = closings.get(reference, "n/a")
        born = "23/03/65" if number == 1 else "unknown"
        cases.append(
            [
                reference,
                f"Pat Fictive{number}",
                "Policing",
                "Wrote to staff",
                owner,
                state,
                opened,
                closed,
                born,
            ]
        )
        for _ in range(6):
            day = opened + timedelta(luck.randint(0, days))
            kind, finding, grade = (luck.choice(list(words)) for words in (KINDS, FINDINGS, GRADES))
            tidy.append((reference, day, KINDS[kind], FINDINGS[finding], GRADES[grade]))
            when = luck.choice([day, f"{day:%d %b %Y} 14:30", (day - days_ago(0)).days + _serial_of_today()])
            spelt = luck.choice([finding, finding.lower(), f"{finding} "])
            reports.append([reference, when, kind, spelt, grade, f"Log entry {len(tidy)}"])
        reports.append([reference, opened, "Admin call", "Done", None, None])
    reports.append(["Total", None, None, None, None, reports.max_row - 1])
    book.save(file := io.BytesIO())
    rows = pl.DataFrame(tidy, ["case", "date", "signal", "value", "grade"], orient="row")
    return file.getvalue(), rows, closings


def _serial_of_today():
    return days_ago(0).toordinal() - 693_594
