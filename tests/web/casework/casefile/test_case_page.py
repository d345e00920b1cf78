"""The case page today, on past days, with no result and once closed."""

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from casebayes.reporting.quantities import out_of
from casebayes.web.cases.models import Case, LastLook
from casebayes.web.cases.services.activation import activate
from casebayes.web.cases.services.assessment import assess_case
from casebayes.web.cases.services.lifecycle import edit_case
from casebayes.web.cases.services.reports import correct_report, withdraw_report
from casebayes.web.casework.casefile.services import records
from casebayes.web.casework.casefile.services.snapshot import CaseSnapshot
from casebayes.web.casework.people.key_dates import add_key_date, cancel_key_date
from casebayes.web.casework.people.parties import add_party
from casebayes.web.casework.people.safety_plans import write_safety_plan
from casebayes.web.casework.supervision.closure import sign_off, waiting_closure
from casebayes.web.catalogue.models import Activation
from casebayes.web.catalogue.versions import add_version
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.panel.services.policies import install_policies
from tests.web.casework.casefile.pages import address, text_of
from tests.web.factories import WORKED_MODEL, days_ago, template_model


def test_the_figures_page_leads_with_the_figure_then_explains_it(unit, analyst):
    case = unit.open_case(model=template_model("lone-actor"))
    unit.add_report(case, "reconnaissance")
    said = text_of(analyst.get(address("figure", case)))
    parts = [
        out_of(assess_case(case).result.risk),
        "90% credible interval",
        "Too little credible evidence",
        "How the case has moved",
        "Forecast",
        "Where the case stands",
        "Tasks in this period",
        "What each report does",
    ]
    places = [said.index(part) for part in parts]
    assert places == sorted(places)
    assert Entry.objects.filter(action="case.read", case_id=case.pk, user=unit.analyst).count() == 1

    install_policies()
    said = text_of(analyst.get(address("assumptions", case)))
    assert "What the risk hangs on" in said
    assert "What the advice hangs on" in said


def test_an_override_shows_its_reason_and_the_models_own_figure(unit, case, analyst):
    own = case.risk
    unit.add_report(case, "override", "preparing", note="<b>Saw the letters.</b>")
    page = analyst.get(address("case", case))
    assert f"without the analyst's override it would be about {out_of(own)}" in text_of(page)
    assert "&lt;b&gt;Saw the letters." in page.text


def test_a_look_is_marked_and_what_came_since_is_pointed_out(unit, case, supervisor):
    supervisor.get(address("case", case), {"on": days_ago(1)})
    assert not LastLook.objects.exists()
    assert "last looked" not in text_of(supervisor.get(address("case", case)))
    seen = case.risk
    unit.add_report(case, "vehicle_hired")
    said = text_of(supervisor.get(address("case", case)))
    assert f"the figure was about {out_of(seen)}." in said
    assert "Others have added 1 row since" in said
    assert "last looked" not in text_of(supervisor.get(address("case", case)))


def test_a_case_with_no_result_lists_the_row_to_put_right(unit, analyst):
    text = WORKED_MODEL.replace("{ on = 0.7, off = 0.005 }", "{ on = 0.0, off = 0.0 }")
    version = add_version(None, "strict", text)
    Activation.objects.create(version=version)
    case = unit.open_case(model=version.model)
    row = unit.add_report(case, "vehicle_hired", credibility=1.0)
    assert "This case has no result" in text_of(analyst.get(address("case", case)))
    page = analyst.get(address("figure", case))
    number = next(number for number, each in page.context["rows"] if each == row)
    assert f"row {number}" in page.context["summary"]
    assert address("withdraw", case, row.pk) in page.text
    for name in ("assumptions", "what-if", "override", "decide"):
        assert analyst.get(address(name, case)).status_code == 200
    analyst.post(address("withdraw", case, row.pk), {"reason": "Mistake."})
    assert "The model expects" in text_of(analyst.get(address("case", case)))


def test_a_past_day_reads_the_same_whatever_came_after(unit, client_for, travel):
    user = unit.analyst
    travel(-20)
    case, then = unit.open_case(), days_ago(0)
    visit, hire = unit.add_report(case), unit.add_report(case, "vehicle_hired")
    records.add_note(user, case, then, "Early note.", "C")
    plan = records.set_plan(user, case, "Early plan.", days_ago(-30), None)
    action = records.add_action(user, case, "Early action.", user, days_ago(-5))
    records.record_decision(user, case, "Early decision.", "Because.")
    summary = records.set_summary(user, case, "Early summary.", None)
    party = add_party(user, case, "person", "Early person.")
    hearing = add_key_date(user, case, "hearing", days_ago(-3), "Early date.")
    override = unit.add_report(case, "override", "preparing", note="Early reason.")

    def pages():
        client, names = client_for(user), ("case", "timeline", "plan", "details", "figure")
        return [text_of(client.get(address(name, case), {"on": then})) for name in names]

    as_it_stood = pages()
    assert out_of(assess_case(case).result.risk) in as_it_stood[0]
    words = ("note", "plan", "action", "decision", "summary", "person")
    assert all(f"Early {word}." in " ".join(as_it_stood) for word in words)

    travel(0)
    withdraw_report(user, visit, "Later.")
    records.set_summary(user, case, "Later.", summary.pk)
    write_safety_plan(user, party, owner=user, measures="Later.", warned="not_yet")
    cancel_key_date(user, hearing)
    correct_report(user, override, "Later.", note="Later.")
    correct_report(user, hire, "Later.", value="no")
    unit.add_report(case, "override", "preparing", days_ago(25), note="Later.")
    records.add_note(user, case, days_ago(25), "Later.", "C")
    records.set_plan(user, case, "Later.", days_ago(-60), plan.pk)
    records.complete_action(user, action, "Later.")
    records.complete_review(user, case, "Later.", days_ago(-90))
    records.record_dissent(user, case, "Later.")
    edit_case(user, case, Case.objects.get(pk=case.pk).edits, name="Later Name", aliases=["Later"])
    activate(unit.supervisor, add_version(None, "worked", WORKED_MODEL.replace("= 240", "= 24")))
    unit.close_case(case)
    assert pages() == as_it_stood


def test_a_day_with_no_page_is_explained(case, analyst):
    for on, message in (
        (days_ago(-1), "has not come yet"),
        ("1901-01-01", "Nothing was known"),
        ("0001-01-01", "from 1900"),
        ("x", "valid"),
    ):
        assert message in text_of(analyst.get(address("case", case), {"on": on}))


def test_a_closed_case_keeps_its_figure_at_closure_until_reopened(unit, client_for, travel):
    travel(-30)
    case = unit.open_case()
    unit.add_report(case)
    at_closure, closed_on = case.risk, days_ago(0)
    unit.close_case(case)
    travel(0)
    unit.add_report(case, "vehicle_hired")
    analyst = client_for(unit.analyst)
    page = analyst.get(address("case", case))
    assert page.context["at_closure"].risk == at_closure != page.context["result"].risk
    assert "Report on a closed case" in text_of(page)

    assert "required" in text_of(analyst.post(address("reopen", case), {"on": days_ago(0)}))
    analyst.post(address("reopen", case), {"reason": "Hired a van.", "on": days_ago(0)})
    assert analyst.get(address("case", case)).context["at_closure"] is None
    assert analyst.get(address("case", case), {"on": closed_on}).context["at_closure"].risk == at_closure


def test_the_watches_shown_are_those_that_the_engine_follows(unit, case):
    def watch(value, ago):
        return unit.add_report(case, "watch:venue_visit", value, days_ago(ago))

    watch("start", 9)
    renewed = watch("start", 5)
    assert CaseSnapshot(case).watches == [renewed]
    watch("stop", 2)
    watch("start", 2)  # A stop wins over a start on the same day.
    assert CaseSnapshot(case).watches == []


def test_no_page_makes_a_query_for_each_row(unit, case, analyst):
    def queries_after_more_rows():
        for days in range(4):
            withdraw_report(unit.analyst, unit.add_report(case, date=days_ago(days)), "Mistake.")
            unit.add_report(case, date=days_ago(days))
            records.record_decision(unit.analyst, case, f"Decision {case.reports.count()}", "Because.")
        analyst.get(address("case", case))
        with CaptureQueriesContext(connection) as queries:
            for name in ("case", "timeline", "what-if", "plan"):
                analyst.get(address(name, case))
        return sum(
            "django_session" not in query["sql"] and query["sql"].startswith("SELECT") for query in queries
        )

    assert queries_after_more_rows() == queries_after_more_rows()


def test_closing_warns_of_open_actions_and_waits_for_a_second_person(unit, case, analyst):
    records.add_action(unit.analyst, case, "Call", unit.analyst, days_ago(0))
    assert "1 action is not done yet" in text_of(analyst.get(reverse("supervision:close", args=[case.pk])))
    assert (
        analyst.post(
            reverse("supervision:close", args=[case.pk]), {"reason": "Quiet.", "on": days_ago(0)}
        ).status_code
        == 302
    )
    assert not Case.objects.get(pk=case.pk).is_closed
    assert sign_off(unit.supervisor, waiting_closure(case)).is_closed
