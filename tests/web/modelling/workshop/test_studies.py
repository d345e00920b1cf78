import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

import casebayes
from casebayes.model import parse_model
from casebayes.reporting.document import Heading
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.core.jobs.models import Job
from casebayes.web.governance.retention.erasure import Ground, delete_cases
from casebayes.web.modelling.workshop import drafts
from casebayes.web.modelling.workshop.models import Draft
from casebayes.web.modelling.workshop.study_forms import StudyForm
from casebayes.web.panel.services.policies import FIRST_POLICY, replace_policy
from tests.web.factories import WORKED_MODEL, days_ago

HISTORIES = "case;date;state\n" + "".join(
    f"{at};01/01/2020;Calm\n{at};{13 + at}/03/2020;Angry\n"
    f"{at};20/0{4 + at % 5}/2020;{['Calm', 'Harm'][at % 2]}\n"
    for at in range(12)
)


@pytest.fixture
def run_study(unit, modeller, run_jobs):
    def result(kind, file=None, **answers):
        usual = {field.name: field.value() for field in StudyForm(kind) if field.value()}
        usual["model"] = f"version:{live_version(unit.model).pk}"
        if file:
            usual["file"] = SimpleUploadedFile("Quentin.csv", file.encode())
        started = modeller.post(reverse("workshop:study", args=[kind]), usual | answers)
        assert started.status_code == 302, started.context["form"].errors
        assert "Quentin" not in str(Job.objects.values_list("title", "arguments").last())
        run_jobs()
        return modeller.get(started.url, follow=True)

    return result


@pytest.fixture
def stored(unit):
    cases = [
        unit.open_case(opened_on=days_ago(400), recorded=days_ago(400), restricted=at == 3) for at in range(4)
    ]
    for at, case in enumerate(cases):
        unit.add_report(case, "venue_visit", "yes", days_ago(300), note="Seen by Quentin", origin="Quentin")
        unit.add_report(case, "override", "motivated", days_ago(250), note="Quentin says so")
        unit.add_report(
            case, *(("incident", "attack") if at else ("override", "preparing")), days_ago(99 + at), note="Q"
        )
    return cases


@pytest.mark.parametrize("kind", ["doubt", "fit", "compare", "backtest", "structure"])
def test_a_study_of_stored_cases_names_nobody_and_is_logged(run_study, stored, draft, kind):
    page = run_study(kind, rivals=[f"revision:{draft.latest().pk}"])
    assert page.resolver_match.url_name == "result", Job.objects.get().error
    assert "3 cases" in page.text or "3 open cases" in page.text or kind == "structure"
    assert not any(secret in page.text for secret in ("Quentin", "Zoë", *(case.reference for case in stored)))
    assert sorted(Entry.objects.get(action="model.study").details["cases"]) == [
        case.pk for case in stored[:3]
    ]


def test_a_fit_of_a_file_becomes_a_draft_with_the_library_s_numbers(unit, modeller, run_study):
    model = parse_model(WORKED_MODEL)
    reports = casebayes.simulate(model, 30, 200, 1, "2026-01-01").reports
    page = run_study("fit", reports.write_csv(), hold="signals, tasks")
    modeller.post(page.request["PATH_INFO"])
    draft, expected = Draft.objects.get(), casebayes.fit(reports, model, hold="signals, tasks")
    assert draft.latest().text == expected.to_toml(WORKED_MODEL) != WORKED_MODEL
    assert draft.based_on == live_version(unit.model)
    assert modeller.get(page.request["PATH_INFO"] + "?pdf").getvalue().startswith(b"%PDF")


def test_histories_become_the_draft_of_a_new_model(modeller, run_study):
    url = run_study("structure", HISTORIES, incidents="harm").request["PATH_INFO"]
    assert "has that name already" in modeller.post(url, {"name": "Worked"}).text
    modeller.post(url, {"name": "Learned"})
    assert parse_model(Draft.objects.get(name="Learned").latest().text).incident_states == ["Harm"]


def test_stages_and_stress_need_no_stored_case(run_study):
    assert "<svg" in run_study("stages", "a,b,people\nx,y,30\nx,z,9\nw,y,31\nw,z,10\n", weight="people").text
    assert run_study("stress", cases=200, days=28).context["content"].title.startswith("Stress")


def test_a_study_that_cannot_run_says_why(run_study):
    assert "Upload a file instead" in run_study("fit").text
    assert "row 2" in run_study("backtest", "case,date,signal,value\na,2020-01-01,nonsense,yes\n").text


def test_studies_under_way_are_limited_and_can_be_stopped(unit, modeller):
    def start():
        return modeller.post(
            reverse("workshop:study", args=["doubt"]), {"model": f"version:{live_version(unit.model).pk}"}
        )

    assert [start().status_code for _ in range(4)] == [302, 302, 302, 200]
    modeller.post(reverse("workshop:stop", args=[Job.objects.first().pk]))
    assert start().status_code == 302


def test_assumptions_are_ranked_for_the_advice_once_there_is_a_policy(unit, run_study, stored):
    def headings():
        return [
            block.text for block in run_study("doubt").context["content"].blocks if isinstance(block, Heading)
        ]

    before = headings()
    policy = FIRST_POLICY + "[options.act]\ncost = 1\nrates.preparing = { attack = 0.1 }\n"
    replace_policy(unit.supervisor, unit.model, policy, seen=0)
    assert ["advice" in heading for heading in headings() if heading not in before] == [True]


def test_an_erasure_empties_the_studies_of_stored_cases_and_no_other(unit, modeller, run_study, stored):
    urls = [run_study(*asked).request["PATH_INFO"] for asked in [("backtest",), ("structure", HISTORIES)]]
    delete_cases(unit.supervisor, stored[:1], Ground.REQUEST)
    assert ["a case was erased" in modeller.get(url, follow=True).text for url in urls] == [True, False]


def test_a_study_is_of_the_save_that_was_shown_and_says_so(unit, modeller, run_study, stored, draft):
    shown = draft.latest()
    drafts.save(unit.modeller, shown, shown.text.replace("stay_days = 60", "stay_days = 20"), "")
    choice, title = f"revision:{shown.pk}", f"worked, draft {draft.pk}, save {shown.number}"
    url = reverse("workshop:study", args=["fit"])
    assert f'value="{choice}" selected' in modeller.get(url, {"model": choice}).text
    page = run_study("fit", model=choice, hold="stays")
    assert title in page.context["content"].subtitle
    assert title in Job.objects.get().title
    modeller.post(page.request["PATH_INFO"])
    assert "stay_days = 60" in Draft.objects.latest("pk").latest().text


@pytest.mark.parametrize("choice", ["revision:999999", "revision:x", "version:" + "9" * 30])
def test_a_study_of_no_such_model_does_not_fall_back_on_the_live_one(modeller, choice):
    url = reverse("workshop:study", args=["stress"])
    assert modeller.get(url, {"model": choice}).context["form"].fields["model"].choices[0][0] == ""
    assert "model" in modeller.post(url, {"model": choice}).context["form"].errors


def test_a_study_queued_by_an_earlier_release_runs(unit, modeller, stored, run_jobs):
    blank = dict.fromkeys(["encoding", "sheet", "decimal", "date_order", "routine"], "")
    answers = blank | {"model": f"version:{live_version(unit.model).pk}", "as_of": None, "every": 28}
    answers |= {"keep_interventions": False, "without_overrides": False, "horizon": 90}
    arguments = {"kind": "backtest", "answers": answers, "upload": None, "of_cases": True}
    job = Job.objects.create(kind="model.study", title="Backtest", user=unit.modeller, arguments=arguments)
    run_jobs()
    assert modeller.get(job.get_absolute_url(), follow=True).resolver_match.url_name == "result"


def test_a_fit_of_a_new_model_can_be_kept_after_its_draft_is_submitted(unit, modeller, run_study):
    saved = drafts.start(unit.modeller, "Ours", WORKED_MODEL, "").latest()
    reports = casebayes.simulate(parse_model(WORKED_MODEL), 30, 200, 1, "2026-01-01").reports
    page = run_study("fit", reports.write_csv(), model=f"revision:{saved.pk}", hold="signals, tasks")
    first = drafts.submit(unit.modeller, saved, "First")
    assert modeller.post(page.request["PATH_INFO"]).status_code == 302
    second = drafts.submit(unit.modeller, Draft.objects.latest("pk").latest(), "Fitted")
    assert (second.model, second.number) == (first.model, 2)
