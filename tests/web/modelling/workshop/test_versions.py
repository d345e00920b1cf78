import pytest
from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from casebayes import assess, simulate
from casebayes.errors import InputError
from casebayes.model.editing import edit_text
from casebayes.reporting.document import Table
from casebayes.web.cases.services.activation import activate
from casebayes.web.cases.services.estimates import current_estimate
from casebayes.web.cases.services.frames import rows_frame
from casebayes.web.catalogue.approval import give_verdict
from casebayes.web.catalogue.models import Activation, ModelVersion
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.jobs.models import Job
from casebayes.web.modelling.workshop import drafts
from casebayes.web.panel.services.policies import FIRST_POLICY, replace_policy
from tests.web.factories import WORKED_MODEL


def decide(client, version, action, **more):
    answers = {"action": action, "reason": "Sound", **more}
    return client.post(reverse("workshop:version", args=[version.pk]), answers)


def test_no_path_puts_a_version_live_without_a_second_person(
    unit, colleague, modeller, draft, submit, client_for
):
    drafts.save(colleague, draft.latest(), "# A hand in it\n" + draft.latest().text, "")
    version = submit()
    for go_live in (
        lambda: activate(unit.supervisor, version),
        lambda: Activation.objects.create(version=version),
    ):
        with pytest.raises(InputError, match="second person"):
            go_live()
    assert "second person has approved" in decide(modeller, version, "go-live").text
    for writer in (modeller, client_for(colleague)):
        assert "someone else must approve" in decide(writer, version, "approve").text
    assert decide(client_for(unit.analyst), version, "approve").status_code == 403
    with pytest.raises(PermissionDenied):
        give_verdict(unit.administrator, version, "Fine", approved=True)
    decide(client_for(unit.supervisor), version, "send-back")
    assert "no longer awaiting" in decide(client_for(unit.outsider), version, "approve").text
    assert (version.is_cleared, Job.objects.count()) == (False, 0)


def test_unapproved_work_cannot_be_approved_by_its_writer_through_a_colleague(unit, colleague, submit):
    first = submit()
    again = drafts.submit(
        colleague, drafts.start(colleague, "worked", first.text, "", first).latest(), "Same"
    )
    with pytest.raises(InputError, match="someone else"):
        give_verdict(unit.modeller, again, "Mine", approved=True)


def test_only_what_was_seen_is_submitted_and_only_once(unit, colleague, draft, submit):
    seen = draft.latest()
    submit()
    with pytest.raises(InputError, match="just been changed"):
        drafts.submit(colleague, seen, "Stale")
    with pytest.raises(InputError, match="has not changed"):
        drafts.submit(colleague, draft.latest(), "Again")


def test_approval_moves_the_figures_and_a_rollback_restores_them(
    unit, case, modeller, submit, client_for, run_jobs
):
    unit.add_report(case)
    old, before, version = live_version(unit.model), case.risk, submit()
    assert "from 60 to 20" in modeller.get(reverse("workshop:version", args=[version.pk])).text
    decide(client_for(unit.supervisor), version, "approve")
    assert live_version(unit.model) == old
    run_jobs()
    case.refresh_from_db()
    assert case.risk == pytest.approx(assess(rows_frame(case), version.definition)[case.reference].risk)
    assert case.risk != before
    job = Job.objects.get()
    decide(modeller, old, "go-live")
    run_jobs()
    # The first job is run again, as after a crash.
    Job.objects.filter(pk=job.pk).update(state="waiting", arguments={"version_id": version.pk, "reason": ""})
    run_jobs()
    assert (current_estimate(case).version, case.risk) == (old, before)


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [("hours_away", "time_away", "hours_away"), ('"m4"', '"top"', "motivation"), ('"3D"', '"3E"', "3D")],
)
def test_a_version_that_cannot_read_stored_reports_is_stopped(
    unit, submit, client_for, run_jobs, old, new, named
):
    case = unit.open_case(restricted=True)
    unit.add_report(case, "hours_away", "12.345", note="Seen by Quentin", origin="Quentin")
    unit.add_report(case, "motivation", "m4", grade="3D")
    version, client = submit(old, new), client_for(unit.outsider)
    client.post(reverse("workshop:preview", args=[version.pk]))
    decide(client, version, "approve")
    run_jobs()
    assert live_version(unit.model) != version
    assert Job.objects.count() == 2
    for job in Job.objects.all():
        assert (job.state, named in job.error) == ("failed", True)
        assert not any(secret in job.error for secret in ("12.345", "m4", "Quentin", "Zoë", case.reference))


def test_a_preview_covers_just_the_cases_that_its_reader_may_see(unit, submit, client_for, run_jobs):
    cases = [
        unit.open_case(),
        unit.open_case(restricted=True),
        unit.open_case(team=unit.other_team, owner=unit.outsider),
    ]
    unit.add_report(cases[0], note="Seen by Quentin")
    version = submit()
    for user, covered, named in [(unit.modeller, [0, 2], []), (unit.supervisor, [0, 1], [0, 1])]:
        client = client_for(user)
        job = client.post(reverse("workshop:preview", args=[version.pk])).url
        run_jobs()
        page = client.get(job, follow=True)
        expected = [
            assess(rows_frame(cases[at]), version.definition)[cases[at].reference].risk for at in covered
        ]
        assert sorted(mover["risk_new"] for mover in page.context["movers"]) == pytest.approx(
            sorted(expected)
        )
        assert [at for at, case in enumerate(cases) if case.reference in page.text] == named
        assert not any(secret in page.text for secret in ("Quentin", "Zoë"))
        assert ("/cases/" in page.text) == bool(named)
        assert client_for(unit.outsider).get(page.request["PATH_INFO"]).status_code == 404
    assert {current_estimate(case).version.number for case in cases} == {1}


def test_a_preview_is_withheld_once_a_case_in_its_totals_is_hidden(unit, case, submit, modeller, run_jobs):
    job = modeller.post(reverse("workshop:preview", args=[submit().pk])).url
    run_jobs()
    shown = modeller.get(job, follow=True)
    assert "Mean risk" in shown.text
    case.restricted = True
    case.save()
    page = modeller.get(shown.request["PATH_INFO"], follow=True).text
    assert ("may no longer see" in page, "Mean risk" in page) == (True, False)


def test_a_card_keeps_its_checks_and_shows_who_approved(unit, modeller, draft, client_for, run_jobs):
    modeller.post(draft.get_absolute_url(), {"comment": "A first review"})
    draft.refresh_from_db()
    url, analyst = reverse("workshop:card", args=[draft.submitted.pk]), client_for(unit.analyst)
    assert "drawn from the model itself" not in analyst.get(url).text
    run_jobs()
    give_verdict(unit.supervisor, draft.submitted, "Sound", approved=True)
    page = analyst.get(url).text
    assert "drawn from the model itself" in page
    assert f"Approved by: {unit.supervisor.name}" in page
    assert analyst.get(url + "?pdf").getvalue().startswith(b"%PDF")


def test_a_version_that_would_break_the_live_policy_is_stopped(unit, submit):
    policy = FIRST_POLICY + "rates.preparing = { failed_attack = 0.5 }\n"
    replace_policy(unit.supervisor, unit.model, policy, seen=0)
    version = submit("failed_attack", "attempt")
    give_verdict(unit.supervisor, version, "Sound", approved=True)
    with pytest.raises(InputError, match="failed_attack"):
        activate(unit.supervisor, version)
    assert live_version(unit.model).number == 1


def test_today_tells_those_who_could_approve(unit, colleague, submit, client_for):
    link = reverse("workshop:version", args=[submit().pk])
    users = [colleague, unit.supervisor, unit.modeller, unit.analyst]
    assert [link in client_for(user).get("/").text for user in users] == [True, True, False, False]


def test_a_version_that_cannot_go_live_can_be_withdrawn(unit, case, submit, modeller, client_for, run_jobs):
    unit.add_report(case, "hours_away", "12")
    version = submit("hours_away", "time_away")
    assert decide(modeller, version, "withdraw").context["form"].errors
    decide(client_for(unit.supervisor), version, "approve")
    run_jobs()

    def waiting():
        return [one for one, _ in modeller.get(reverse("workshop:models")).context["waiting"]]

    assert waiting() == [version]
    assert decide(modeller, version, "withdraw").status_code == 302
    assert waiting() == []
    for refused, action in [
        (version, "go-live"),
        (version, "withdraw"),
        (live_version(unit.model), "withdraw"),
    ]:
        assert decide(modeller, refused, action).context["form"].errors
    with pytest.raises(InputError, match="withdrawn"):
        Activation.objects.create(version=version)


@pytest.mark.parametrize(
    ("changes", "key"),
    [
        ({"attack": {"incident": None}, "failed_attack": {"incident": None}}, "no_incident"),
        ({"attack": {"next": None}, "failed_attack": {"next": None}}, "no_second_incident"),
    ],
)
def test_a_model_that_must_say_0_goes_live_only_past_a_warning(
    unit, modeller, draft, client_for, changes, key
):
    edits = {("states", state, name): value for state, own in changes.items() for name, value in own.items()}
    assert modeller.get(draft.get_absolute_url()).context["warnings"] == []
    saved = drafts.save(unit.modeller, draft.latest(), edit_text(draft.latest().text, edits), "")
    (warning,) = modeller.get(draft.get_absolute_url()).context["warnings"]
    assert warning.key == key
    version, supervisor = drafts.submit(unit.modeller, saved, "Why"), client_for(unit.supervisor)
    refused = decide(supervisor, version, "approve")
    assert (list(refused.context["form"].errors), warning.title in refused.text) == (["warned"], True)
    assert checks_on_card(modeller, version)["Incident"] == "Attention"
    decide(supervisor, version, "approve", warned="on")
    assert version.is_cleared


def test_two_new_models_of_one_name_stay_apart(unit, modeller):
    first, second, third = (drafts.start(unit.modeller, name, WORKED_MODEL, "") for name in ("A", "a", "A"))
    drafts.submit(unit.modeller, first.latest(), "First")
    for answers in ({}, {"name": unit.model.name.upper()}):
        refused = modeller.post(second.get_absolute_url(), {"comment": "Second", **answers})
        assert list(refused.context["form"].errors) == ["name"]
    modeller.post(second.get_absolute_url(), {"comment": "Second", "name": "B"})
    modeller.post(third.get_absolute_url(), {"comment": "Third", "as_next_version": "on"})
    made = ModelVersion.objects.exclude(author=None).order_by("pk").values_list("model__name", "number")
    assert list(made) == [("A", 1), ("B", 1), ("A", 2)]


def checks_on_card(client, version):
    blocks = client.get(reverse("workshop:card", args=[version.pk])).context["content"].blocks
    return {row[0]: row[1] for row in next(one for one in blocks if isinstance(one, Table)).rows}


@pytest.mark.slow
def test_a_backtest_on_a_file_reaches_the_card_and_stays(unit, modeller, run_jobs):
    version = live_version(unit.model)
    url = reverse("workshop:run-checks", args=[version.pk])
    past = simulate(version.definition, 60, 300, 1, "2026-01-01").reports.write_csv().encode()
    modeller.post(url)
    checks = checks_on_card(modeller, version)
    assert (checks["Stress test"], checks["Backtest"]) == ("Running", "Not run")
    Job.objects.all().delete()
    modeller.post(url, {"file": SimpleUploadedFile("past.csv", past)})
    assert checks_on_card(modeller, version)["Backtest"] == "Running"
    run_jobs()
    assert checks_on_card(modeller, version)["Backtest"] == "Attention"
    modeller.post(url)
    run_jobs()
    assert (version.check_runs.count(), checks_on_card(modeller, version)["Backtest"]) == (2, "Attention")
