"""A unit brings its own spreadsheets over, through the pages alone."""

import json

import pytest
from django.urls import reverse

import casebayes
from casebayes.reporting.quantities import day
from casebayes.web.cases.attention import reasons_of
from casebayes.web.cases.models import Case, Report, Review
from casebayes.web.cases.services.estimates import current_estimate
from casebayes.web.cases.services.lifecycle import edit_case, reopen_case
from casebayes.web.cases.services.reports import correct_report, withdraw_report
from casebayes.web.casework.people.merge import merge_cases
from casebayes.web.intake.imports.models import SavedMapping
from casebayes.web.intake.referrals.models import HeldReport, Referral
from tests.web.factories import days_ago, template_model
from tests.web.intake.imports import register as own
from tests.web.intake.imports.importer import Importer

TEMPLATE = "targeted-violence"
HEAD = "Ref,Name,Basis,Fact,Model,Opened,Closed"


@pytest.fixture
def importer(unit, client_for, run_jobs):
    return Importer(client_for(unit.supervisor), run_jobs)


def chosen(columns):
    return {f"column:{ours}": heading for ours, heading in columns.items()}


def send_cases(importer, unit, book):
    model = template_model(TEMPLATE)
    importer.send(book, "cases")
    importer.press(sheet="Register")
    importer.press(**chosen(own.CASE_COLUMNS), model=model.pk, missing="unknown")
    assert importer.asked() == ["DS Pell (retired)", "Live", "Filed"]
    importer.answer(**{"DS Pell (retired)": unit.supervisor.username}, Live="open", Filed="closed")
    return importer.press(confirm="").counts


def send_reports(importer, book):
    template_model(TEMPLATE)
    importer.send(book)
    importer.press(sheet="Log")
    importer.press(**chosen(own.REPORT_COLUMNS))
    assert set(importer.asked()) == {*own.KINDS, "Admin call", *own.GRADES}
    offered = [field.label for _, fields in importer.page.context["form"].word_groups() for field in fields]
    findings = {
        word: own.FINDINGS[word.capitalize()] for word in offered if word.capitalize() in own.FINDINGS
    }
    assert len(findings) == len(own.FINDINGS)
    assert importer.answer(**own.KINDS, **own.GRADES, **findings, **{"Admin call": "-"}).state == "ready"
    return importer.press(confirm="", save_as="Desk log").counts


def assert_right_figures(tidy, closings):
    for case in Case.objects.all():
        as_of = closings.get(case.reference, days_ago(0))
        expected = casebayes.assess(tidy, TEMPLATE, as_of=as_of)[case.reference]
        assert current_estimate(case).risk == pytest.approx(expected.risk, rel=1e-9), case.reference
        assert case.closed_on == closings.get(case.reference)
    assert (Case.objects.count(), Review.objects.count()) == (own.CASES, 0)


@pytest.mark.slow
def test_a_messy_register_moves_in_and_sending_it_again_changes_nothing(importer, unit, run, tmp_path):
    book, tidy, closings = own.register(unit.analyst)
    assert send_cases(importer, unit, book) == {"new": own.CASES, "closed": 4, "repeats": 0}
    for case in Case.objects.all():
        current_estimate(case)
    counts = send_reports(importer, book)
    assert (counts["new"], counts["history"], counts["left_out"]) == (72, 72, own.CASES)
    assert_right_figures(tidy, closings)
    first = Case.objects.get(reference="TD/001")
    assert (first.owner, first.subject.date_of_birth.year) == (unit.supervisor, 1965)
    assert Case.objects.get(reference="TD/002").owner == unit.analyst

    edit_case(unit.supervisor, first, first.edits, name="Patricia Fictive")
    stored = list(Report.objects.order_by("pk").values())
    assert importer.whole(book, "cases") == {"new": 0, "closed": 0, "repeats": own.CASES}
    assert importer.whole(book)["repeats"] == 72
    assert list(Report.objects.order_by("pk").values()) == stored
    assert sorted(SavedMapping.objects.values_list("name", flat=True)) == ["Desk log", "Our cases"]

    (path := tmp_path / "register.xlsx").write_bytes(book)
    link = reverse("imports:mapping", args=[SavedMapping.objects.get(name="Desk log").pk])
    (saved := tmp_path / "log.toml").write_bytes(b"".join(importer.client.get(link)))
    expected = casebayes.assess(tidy.filter(~tidy["signal"].is_in(["opened", "closed"])), TEMPLATE)
    for mapping in (saved, "desk log"):
        found = json.loads(
            run("assess", path, "--model", TEMPLATE, "--mapping", mapping, "--format", "json").out
        )
        assert [case["risk"] for case in found["cases"]] == pytest.approx([case.risk for case in expected])


@pytest.mark.slow
def test_the_reports_may_come_before_their_cases(importer, unit):
    book, tidy, closings = own.register(unit.analyst)
    assert send_reports(importer, book)["unmatched"] == 72
    assert send_cases(importer, unit, book)["waiting"] == own.CASES
    assert_right_figures(tidy, closings)
    assert not Referral.objects.filter(status="waiting").exists()
    assert importer.whole(book)["new"] == 0


def test_a_wide_table_in_its_own_words(importer, unit):
    case = unit.open_case(reference="A-1")
    importer.send(f"Case,Date,Seen there,Calls,Checked?,Officer\nA-1,{days_ago(3)},Confirmed,4,Yes,Pell\n")
    assert importer.asked() == ["Checked?"]
    importer.answer(**{"Seen there": "venue_visit", "Checked?": "-"})
    assert importer.asked() == ["Confirmed"]
    assert importer.answer(Confirmed="yes").counts["new"] == 2
    importer.press(confirm="")
    rows = case.reports.exclude(signal="opened").order_by("signal").values_list("signal", "value")
    assert list(rows) == [("calls", "4"), ("venue_visit", "yes")]


def test_a_log_is_not_taken_for_all_yes_until_the_user_says_so(importer, unit):
    unit.open_case(reference="A-1")
    assert importer.whole(f"case,date,signal\nA-1,{days_ago(3)},venue visit\n")["new"] == 1
    assert importer.send(f"case,date,signal,Arrest\nA-1,{days_ago(2)},venue visit,No\n").state == "faulty"
    assert importer.press().state == "faulty"
    assert importer.press(**{"column:value": "–none–"}).counts["new"] == 1


def test_unusual_values_can_be_vouched_for(importer, unit):
    unit.open_case(reference="2.02603E+11")
    assert importer.send(f"case,date,signal,value\n2.02603E+11,{days_ago(3)},calls,4\n").state == "faulty"
    assert importer.press(**{"trust:case": "yes"}).counts["new"] == 1


@pytest.mark.parametrize(
    ("closed", "dated", "later", "reviews"),
    [(300, 320, 0, 0), (300, 290, 0, 0), (30, 20, 0, 1), (300, 320, 40, 1)],
)
def test_only_news_on_a_closed_case_raises_a_review(
    importer, unit, travel, client_for, closed, dated, later, reviews
):
    reported = days_ago(dated)
    importer.whole(
        f"{HEAD}\nB-1,Bo Fictive,Law,Wrote,{unit.model.name},{days_ago(400)},{days_ago(closed)}\n", "cases"
    )
    travel(later)
    importer.client = client_for(unit.supervisor)
    importer.whole(f"case,date,signal,value\nB-1,{reported},venue_visit,yes\n")
    assert Review.objects.count() == reviews


def test_a_closure_that_was_signed_off_keeps_its_figure_and_gets_a_review(importer, unit):
    case = unit.close_case(unit.open_case(reference="A-1", opened_on=days_ago(300)), on=days_ago(200))
    risk = current_estimate(case).risk
    importer.send(f"case,date,signal,value\nA-1,{days_ago(210)},venue_visit,yes\n")
    importer.press(recorded="kept")
    importer.press(confirm="")
    assert (current_estimate(case).risk, Review.objects.count()) == (risk, 1)


def test_another_name_under_a_held_reference_is_asked_about(importer, unit):
    unit.open_case(reference="A-1")
    importer.send(f"{HEAD}\nA-1,Someone Else,Law,Wrote,{unit.model.name},,\n", "cases")
    assert importer.asked() == ["A-1, Someone Else"]
    assert importer.answer(**{"A-1, Someone Else": "yes"}).counts["repeats"] == 1
    importer.press(confirm="")
    assert "Someone" not in SavedMapping.objects.get().text


def test_a_closed_status_needs_a_date(importer, unit):
    basis = f"Law,Wrote,{unit.model.name}"
    rows = f"B-1,Bo,{basis},{days_ago(9)},,closed\nB-2,Cy,{basis},,{days_ago(5)},open"
    assert importer.send(f"{HEAD},Status\n{rows}\n", "cases").state == "faulty"
    importer.press(close_today="today")
    importer.press(confirm="")
    assert dict(Case.objects.values_list("reference", "closed_on")) == {"B-1": days_ago(0), "B-2": None}


def test_an_import_is_undone_as_a_whole_and_can_be_sent_again(importer, unit):
    case = unit.open_case(reference="A-1")
    before = current_estimate(case).risk
    rows = [f"A-1,{days_ago(3)},{signal}" for signal in ("venue_visit,yes", "calls,9", "map_searches,4")]
    file = "\n".join(["case,date,signal,value", *rows, f"Z-9,{days_ago(3)},calls,1"])
    importer.whole(file)
    withdraw_report(unit.analyst, Report.objects.get(signal="calls"), "Wrong person.")
    undo = reverse("imports:undo", args=[importer.outcome().pk])
    assert [importer.client.get(undo).context[name] for name in ("reports", "waiting")] == [2, 1]
    for _ in range(2):
        importer.client.post(undo, {"reason": "Last month's file."})
    assert importer.outcome().state == "undone"
    assert current_estimate(case).risk == pytest.approx(before)
    assert (Report.objects.exclude(withdrawn=None).count(), HeldReport.objects.count()) == (3, 0)
    assert not Referral.objects.exists()
    counts = importer.whole(file)
    assert (counts["new"], counts["repeats"], counts["unmatched"]) == (2, 1, 1)


def test_undoing_spares_a_correction_and_needs_every_case(importer, unit):
    cases = [unit.open_case(reference=reference) for reference in ("A-1", "A-2")]
    importer.whole(f"case,date,signal,value\nA-1,{days_ago(3)},calls,9\nA-2,{days_ago(3)},calls,2\n")
    correct_report(unit.analyst, Report.objects.get(value="9"), "Miscounted.", value="8")
    undo, standing = (
        reverse("imports:undo", args=[importer.outcome().pk]),
        Report.objects.filter(signal="calls", withdrawn=None),
    )
    moved = Case.objects.filter(pk=cases[1].pk)
    moved.update(team=unit.other_team, owner=unit.outsider)
    assert importer.client.post(undo, {"reason": "Wrong."}).context["form"].errors
    assert (importer.outcome().state, standing.count()) == ("done", 2)
    moved.update(team=unit.team, owner=unit.analyst)
    importer.client.post(undo, {"reason": "Wrong."})
    assert [report.value for report in standing.all()] == ["8"]


def test_old_red_flags_need_no_attention_but_recent_ones_do(importer, unit):
    basis = f"Law,Wrote,{template_model(TEMPLATE).name},{days_ago(400)},"
    importer.whole(f"{HEAD}\nOld,Bo Fictive,{basis}\nNew,Cy Fictive,{basis}\n", "cases")
    rows = f"Old,{days_ago(300)},threat_made\nOld,{days_ago(290)},circumstance:key_date"
    rows += f"\nNew,{days_ago(9)},threat_made"
    importer.whole(f"case,date,signal\n{rows}\n")
    flagged = {
        case.reference: "red_flag" in [flag[0] for flag in current_estimate(case).flags]
        for case in Case.objects.all()
    }
    assert flagged == {"Old": False, "New": True}
    assert reasons_of(unit.supervisor, Case.objects.get(reference="Old")) == []


def test_undoing_follows_a_report_through_a_merge(importer, unit):
    kept, absorbed = (unit.open_case(reference=reference) for reference in ("A-1", "A-2"))
    importer.whole(f"case,date,signal,value\nA-2,{days_ago(3)},calls,9\n")
    merge_cases(unit.supervisor, kept, absorbed, "One person.")
    assert kept.reports.filter(signal="calls", withdrawn=None).count() == 1
    importer.client.post(reverse("imports:undo", args=[importer.outcome().pk]), {"reason": "Wrong."})
    assert not Report.objects.filter(signal="calls", withdrawn=None).exists()


def test_a_mapping_is_its_teams_alone(importer, unit, client_for):
    mapping = SavedMapping.objects.create(team=unit.other_team, kind="reports", name="Theirs")
    assert importer.client.get(reverse("imports:mapping", args=[mapping.pk])).status_code == 404
    assert importer.client.post(reverse("imports:delete_mapping", args=[mapping.pk])).status_code == 404


def test_old_review_dates_are_spread_over_the_coming_weeks(importer, unit):
    overdue = {"B-1": 100, "B-2": 400, "B-3": 8, "B-4": 300, "Lately": 7, "Ahead": -40}
    rows = [
        f"{reference},Bo,Law,Wrote,{unit.model.name},{days_ago(500)},,{days_ago(days)}"
        for reference, days in overdue.items()
    ]
    assert importer.whole("\n".join([f"{HEAD},Review", *rows]), "cases")["rescheduled"] == 4
    ahead = {case.reference: (case.review_on - days_ago(0)).days for case in Case.objects.all()}
    assert ahead == {"B-2": 1, "B-4": 8, "B-1": 15, "B-3": 22, "Lately": -7, "Ahead": 40}
    timeline = reverse("casework:timeline", args=[Case.objects.get(reference="B-2").pk])
    assert day(days_ago(400)) in importer.client.get(timeline).text


def import_two_cases(importer, unit):
    basis = f"Law,Wrote,{unit.model.name},{days_ago(400)}"
    file = f"{HEAD}\nB-1,Bo Fictive,{basis},\nB-2,Cy Fictive,{basis},{days_ago(300)}\n"
    assert importer.whole(file, "cases")["new"] == 2
    undo = reverse("imports:undo", args=[importer.outcome().pk])
    assert undo in importer.page.text
    return undo


def test_an_import_of_cases_is_undone_after_its_reports_and_can_be_sent_again(importer, unit):
    other, undo = unit.open_case(), import_two_cases(importer, unit)
    imported = list(Case.objects.exclude(pk=other.pk))
    importer.whole(f"case,date,signal,value\nB-1,{days_ago(3)},calls,9\nB-2,{days_ago(3)},calls,9\n")
    for case in imported:
        current_estimate(case)
    assert "B-1" in str(importer.client.post(undo, {"reason": "Wrong."}).context["form"].errors)
    importer.client.post(reverse("imports:undo", args=[importer.outcome().pk]), {"reason": "Wrong."})
    assert importer.client.get(undo).context["cases"] == 2
    for _ in range(2):
        assert importer.client.post(undo, {"reason": "Wrong."}).status_code == 302
    assert list(Case.objects.filter(status="open")) == [other]
    for case in imported:
        assert importer.client.get(reverse("casework:case", args=[case.pk])).status_code == 200
        assert current_estimate(Case.objects.get(pk=case.pk)).risk is not None
        assert reasons_of(unit.supervisor, case) == []
    import_two_cases(importer, unit)
    assert not reopen_case(unit.supervisor, imported[0], "It was right after all.").is_closed


@pytest.mark.parametrize("work", ["note", "edit", "merge", "reopening"])
def test_an_import_of_cases_is_not_undone_over_later_work(importer, unit, work):
    undo, user = import_two_cases(importer, unit), unit.supervisor
    case = Case.objects.get(reference="B-2")
    {
        "note": lambda: case.notes.create(author=user, date=days_ago(0), text="Rang."),
        "edit": lambda: edit_case(user, case, case.edits, restricted=True),
        "merge": lambda: merge_cases(user, unit.open_case(), case, "One person."),
        "reopening": lambda: reopen_case(user, case, "Back."),
    }[work]()
    refusal = str(importer.client.post(undo, {"reason": "Wrong."}).context["form"].errors)
    assert ("B-1" in refusal, "B-2" in refusal) == (False, True)
    assert (importer.outcome().state, Case.objects.get(reference="B-1").is_closed) == ("done", False)
