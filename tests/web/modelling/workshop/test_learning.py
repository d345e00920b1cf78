"""Learning a model from a file or from the stored cases, through the pages."""

import polars as pl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

import casebayes
from casebayes.errors import InputError
from casebayes.learning.example import example_log
from casebayes.model import parse_model
from casebayes.model.editing import edit_text
from casebayes.reporting.cautions import provenance
from casebayes.web.catalogue.approval import give_verdict
from casebayes.web.catalogue.versions import add_version, live_version
from casebayes.web.core.jobs.models import Job, JobFile
from casebayes.web.governance.retention.erasure import Ground, delete_cases
from casebayes.web.modelling.workshop import drafts
from casebayes.web.modelling.workshop.models import Draft
from casebayes.web.modelling.workshop.uploads import HOW_TO_READ
from tests.web.factories import WORKED_MODEL, days_ago, template_model

SMALL_LOG = "case,date,signal\na,2025-01-06,Threat\na,2025-03-03,threat\na,2025-04-01,Assault\n"


def file_of(text):
    return SimpleUploadedFile("Quentin.csv", text.encode())


@pytest.fixture
def step(modeller, run_jobs):
    """Send a form, and follow its job to the next page."""

    def next_page(page=None, **answers):
        sent = modeller.post(page.request["PATH_INFO"] if page else reverse("workshop:learn"), answers)
        assert sent.status_code == 302, sent.context["form"].errors
        run_jobs()
        return modeller.get(sent.url, follow=True)

    return next_page


def offered(page):
    return {one["kind"]: (one["rows"], one["ticked"]) for one in page.context["found"]["kinds"]}


@pytest.fixture
def stored(unit):
    cases = [
        unit.open_case(opened_on=days_ago(400), recorded=days_ago(400), restricted=at == 3) for at in range(4)
    ]
    for at, case in enumerate(cases):
        for signal, value, ago in [
            ("venue_visit", "yes", 300),
            ("venue_visit", "no", 290),
            ("calls", "3", 280),
            ("calls", "0", 270),
            ("motivation", "m4", 260),
            ("override", "motivated", 250),
            ("incident", "failed_attack", 99 + at),
        ]:
            unit.add_report(case, signal, value, days_ago(ago), note="Quentin", origin="Quentin")
    return cases


@pytest.mark.slow
def test_a_file_gives_the_library_s_model_whose_learner_may_not_approve_it(unit, modeller, step):
    log = example_log()
    log = log.filter(pl.col("case").is_in(sorted(set(log["case"]))[:120]))
    choices = step(file=file_of(log.write_csv()))
    assert offered(choices) == {kind: (rows, False) for kind, rows in log["signal"].value_counts().rows()}
    assert list(modeller.post(choices.request["PATH_INFO"]).context["form"].errors) == ["incident"]
    groups = log.select("case").unique().sort("case").with_columns(group=pl.int_range(pl.len()) % 2)
    result = step(choices, incident=["Assault"], groups=file_of(groups.write_csv()))
    expected = casebayes.learn(log, "Assault", groups=groups)
    assert expected.audit
    assert list(map(type, result.context["content"].blocks)) == list(map(type, expected.to_document().blocks))

    modeller.post(result.request["PATH_INFO"], {"name": "Ours"})
    version = drafts.submit(unit.modeller, Draft.objects.get().latest(), "Learned")
    assert (version.definition.name, version.definition.learned) == ("Ours", expected.record)
    with pytest.raises(InputError, match="someone else"):
        give_verdict(unit.modeller, version, "Mine", approved=True)
    (record,) = provenance(version.definition)
    pages = [reverse(f"workshop:{name}", args=[version.pk]) for name in ("version", "card")]
    for url in [reverse("workshop:models"), *pages]:
        assert record.text in modeller.get(url).text


@pytest.mark.slow
def test_stored_cases_are_learned_as_a_log_of_what_happened(unit, modeller, step, stored):
    choices = step(cases_of="worked")
    assert offered(choices) == {"calls": (3, False), "failed attack": (3, True), "venue visit": (3, False)}
    assert "groups" not in choices.context["form"].fields
    result = step(choices, incident=["failed attack"])
    assert result.resolver_match.url_name == "result", Job.objects.last().error
    assert not any(secret in result.text for secret in ("Quentin", *(case.reference for case in stored)))
    modeller.post(result.request["PATH_INFO"], {"name": "Ours"})
    model = parse_model(Draft.objects.get().latest().text)
    assert (model.incident_events, model.learned.cases, model.learned.records) == (["failed_attack"], 3, 15)


@pytest.mark.slow
def test_learning_from_a_draft_gives_its_next_version_and_keeps_its_authors(
    unit, colleague, modeller, step, stored
):
    live = live_version(unit.model)
    theirs = drafts.start(
        colleague, "worked", live.text.replace("stay_days = 60", "stay_days = 20"), "", live
    )
    choices = step(cases_of="worked", model=f"revision:{theirs.latest().pk}")
    assert {kind for kind, (_, ticked) in offered(choices).items() if ticked} == {"attack", "failed attack"}
    result = step(choices, incident=["attack", "failed attack"])
    assert result.resolver_match.url_name == "result", Job.objects.last().error
    modeller.post(result.request["PATH_INFO"])
    version = drafts.submit(unit.modeller, Draft.objects.latest("pk").latest(), "Learned")
    assert (version.model, set(version.editors.all())) == (unit.model, {unit.modeller, colleague})
    assert list(version.definition.states) == list(live.definition.states)


def test_red_flags_outlive_learning_from_nothing(unit, modeller, step):
    model = template_model("stalking")
    stored = live_version(model).definition
    flagged = next(
        name for name, one in stored.signals.items() if one.red_flag and one.prompt and one.kind == "binary"
    )
    case = unit.open_case(model=model, opened_on=days_ago(400), recorded=days_ago(400))
    for signal, value in [(flagged, "yes"), ("assault", "yes"), ("circumstance:weapon_access", "start")]:
        unit.add_report(case, signal, value, days_ago(200))
    result = step(step(cases_of="stalking"), incident=[stored.signals["assault"].label])
    modeller.post(result.request["PATH_INFO"], {"name": "Ours"})
    learned = parse_model(Draft.objects.get().latest().text)
    (kept,) = (one for one in learned.signals.values() if not one.incident)
    assert (kept.red_flag, kept.prompt) == (True, stored.signals[flagged].prompt)
    assert learned.circumstances["weapon_access"].label == stored.circumstances["weapon_access"].label
    assert learned.learned.fingerprint == learned.fingerprint()


def test_a_kept_file_is_its_owner_s_alone_and_goes_with_an_erasure(
    unit, case, colleague, modeller, client_for, step
):
    choices = step(file=file_of(SMALL_LOG))
    url = choices.request["PATH_INFO"]
    assert offered(choices) == {"Assault": (1, False), "Threat": (2, False)}
    assert client_for(colleague).get(url).status_code == 404
    delete_cases(unit.supervisor, [case], Ground.REQUEST)
    assert not JobFile.objects.exists()
    assert modeller.post(url, {"incident": "Assault"}).url == Job.objects.get().get_absolute_url()


def test_a_model_learned_from_a_file_raises_the_red_flags_that_were_ticked(unit, modeller, step):
    choices = step(file=file_of(SMALL_LOG.replace("hreat", "hreat to staff") + "a,2025-02-03,Visit\n"))
    (threat,) = [kind for kind in offered(choices) if "hreat" in kind]
    result = step(choices, incident=["Assault"], red_flags=[threat])
    modeller.post(result.request["PATH_INFO"], {"name": "Ours"})
    model = drafts.submit(unit.modeller, Draft.objects.get().latest(), "Learned").definition
    assert [name for name, each in model.signals.items() if each.red_flag] == ["threat_to_staff"]
    assert model.learned.fingerprint == model.fingerprint()
    assert "“Assault”" in model.description


def test_a_log_can_keep_its_own_headings(step):
    log = SMALL_LOG.replace("case,date,signal", "Person,date,What happened")
    assert HOW_TO_READ in step(file=file_of(log)).context["job"].error
    choices = step(file=file_of(log), case_heading="Person", signal_heading="What happened")
    result = step(choices, incident=["Assault"])
    assert result.resolver_match.url_name == "result", Job.objects.last().error


def test_records_that_cannot_be_learned_from_are_refused_at_the_first_step(unit, modeller, step):
    for answers in ({}, {"cases_of": unit.model.name, "file": file_of(SMALL_LOG)}):
        assert list(modeller.post(reverse("workshop:learn"), answers).context["form"].errors) == ["file"]
    assert (
        "protected trait" in step(file=file_of(SMALL_LOG.replace("Threat", "Is Muslim"))).context["job"].error
    )


@pytest.mark.parametrize(
    ("verdict", "changed", "warned"),
    [("better", False, False), ("better", True, True), ("failed", False, True), ("too_few", False, True)],
)
def test_a_model_without_a_passed_check_says_so_before_it_goes_live(
    unit, client_for, verdict, changed, warned
):
    record = {"cases": 90, "records": 900, "incidents": 40, "until": "2026-01-01", "horizon_days": 90}
    record |= {"verdict": verdict, "checked_from": "2025-01-01", "auc": 0.7, "count_auc": 0.6}
    record["fingerprint"] = "other" if changed else parse_model(WORKED_MODEL).fingerprint()
    version = add_version(unit.modeller, "Ours", edit_text(WORKED_MODEL, {("learned",): record}))
    url = reverse("workshop:version", args=[version.pk])
    client_for(unit.supervisor).post(url, {"action": "approve", "reason": "Sound"})
    assert version.is_cleared != warned
