"""Nobody approves their own numbers, by whatever way those reached a version."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

import casebayes
from casebayes.errors import InputError
from casebayes.model import parse_model, template_names, template_text
from casebayes.web.catalogue.approval import give_verdict
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.jobs.models import Job
from casebayes.web.modelling.workshop import drafts
from casebayes.web.modelling.workshop.models import Draft
from tests.web.factories import make_user
from tests.web.strain.walking import own_forms


@pytest.fixture
def numbers(unit, draft):
    """A save in which the unit's modeller changed a number."""
    base = draft.latest()
    return drafts.save(unit.modeller, base, base.text.replace("stay_days = 60", "stay_days = 20"), "")


def editors(user, draft):
    return set(drafts.submit(user, draft.latest(), "Why").editors.all())


def test_authorship_passes_through_a_fit(unit, colleague, numbers, client_for, run_jobs):
    client, url = client_for(colleague), reverse("workshop:study", args=["fit"])
    reports = casebayes.simulate(parse_model(numbers.text), 30, 200, 1, "2026-01-01").reports
    answers = own_forms(url, client.get(url))[0].values | {
        "model": f"revision:{numbers.pk}",
        "hold": "signals, tasks",
        "file": SimpleUploadedFile("rows.csv", reports.write_csv().encode()),
    }
    assert client.post(url, answers).status_code == 302
    run_jobs()
    client.post(Job.objects.get().result["url"])
    Job.objects.all().delete()
    fitted = Draft.objects.latest("pk").latest()
    assert (fitted.user, fitted.text == numbers.text) == (colleague, False)
    version = drafts.submit(colleague, fitted, "Fitted")
    with pytest.raises(InputError):
        give_verdict(unit.modeller, version, "Mine", approved=True)
    assert give_verdict(unit.supervisor, version, "Sound", approved=True).approved


def test_authorship_passes_through_an_edited_copy_of_a_copy(unit, colleague, numbers):
    copy = drafts.start(colleague, "Copy", numbers.text.replace("\n", "\r\n"), "")
    edited = drafts.save(colleague, copy.latest(), numbers.text + "# Checked\n", "")
    third = make_user("modeller")
    assert editors(third, drafts.start(third, "Again", edited.text, "")) == {unit.modeller, colleague, third}


def test_authorship_passes_through_pasting(unit, colleague, numbers):
    live = live_version(unit.model)
    own = drafts.start(colleague, "worked", live.text, "", live)
    drafts.save(colleague, own.latest(), numbers.text.rstrip(), "")
    assert editors(colleague, own) == {unit.modeller, colleague}


def test_approved_work_and_templates_are_nobody_s(unit, colleague, numbers):
    give_verdict(unit.supervisor, drafts.submit(unit.modeller, numbers, "Why"), "Sound", approved=True)
    template = template_text(template_names()[0])
    drafts.start(unit.modeller, "Theirs", template, "")
    for name, text in (("From approved", numbers.text), ("From a template", template)):
        assert editors(colleague, drafts.start(colleague, name, text, "")) == {colleague}
