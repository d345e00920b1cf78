import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from casebayes.errors import InputError
from casebayes.model.instrument import example_text
from casebayes.web.cases.services.reports import withdraw_report
from casebayes.web.casework.questionnaires import changes
from casebayes.web.casework.questionnaires.instruments import (
    ItemAnswer,
    add_instrument,
    appraise,
    set_retired,
    withdraw_appraisal,
)
from casebayes.web.casework.questionnaires.models import Appraisal, InstrumentVersion, Rating
from tests.web.factories import days_ago


@pytest.fixture
def version(unit):
    return add_instrument(unit.modeller, example_text())


@pytest.fixture
def complete(unit, case, version):
    def save(ago, answers, using=version):
        return appraise(
            unit.analyst, case, using, answers, on=days_ago(ago), conclusion="routine", reasoning="So."
        )

    return save


def test_uploads_make_versions_and_faults_are_listed(unit, client_for):
    def upload(text):
        file = SimpleUploadedFile("ours.toml", text.encode())
        return client_for(unit.supervisor).post(reverse("questionnaires:instruments"), {"file": file})

    for text in (example_text(), example_text(), example_text() + "# Edited\n"):
        assert upload(text).status_code == 302
    assert "items.dwelling.scale" in upload(example_text().replace('"seen"', '"x"')).text
    assert list(InstrumentVersion.objects.order_by("pk").values_list("number", flat=True)) == [1, 2]


def test_changes_respect_direction_unknowns_and_versions(unit, complete):
    before = {
        "dwelling": "some",
        "pushing": "clear",
        "deadline": "absent",
        "confidant": "firm",
        "stake": "weak",
    }
    complete(30, {item: ItemAnswer(level) for item, level in before.items()})
    withdraw_appraisal(unit.analyst, complete(20, {}), "Wrong case.")
    edited = example_text().replace("items.agreements", "items.promises")
    edited = edited.replace('not want to lose"\nscale = "strength"', 'not want to lose"\nscale = "seen"')
    after = {
        "dwelling": "clear",
        "pushing": "some",
        "narrowing": "absent",
        "confidant": "weak",
        "stake": "some",
    }
    latest = complete(
        10, {item: ItemAnswer(level) for item, level in after.items()}, add_instrument(unit.modeller, edited)
    )
    previous = changes.previous_to(latest)
    assert {line.rating.item: line.change for line in changes.lines_of(latest, previous)} == {
        "dwelling": "More concern",
        "narrowing": "Now known",
        "giving_up": "",
        "pushing": "Less concern",
        "deadline": "No longer known",
        "confidant": "More concern",
        "stake": "Scale changed",
        "promises": "New item",
    }
    assert changes.dropped_items(latest, previous) == ["Keeps to what has been agreed"]


def test_a_linked_report_shows_its_withdrawal_and_all_goes_with_the_person(unit, case, complete, client_for):
    report = unit.add_report(case)
    done = complete(0, {"pushing": ItemAnswer("some", reports=[report.pk])})
    withdraw_report(unit.analyst, report, "Mistaken.")
    assert "Since withdrawn" in client_for(unit.auditor).get(done.get_absolute_url()).text
    elsewhere = reverse("questionnaires:appraisal", args=[unit.open_case().pk, done.pk])
    assert client_for(unit.analyst).get(elsewhere).status_code == 404
    case.subject.delete()
    assert Appraisal.objects.count() == Rating.objects.count() == Rating.reports.through.objects.count() == 0


def test_what_cannot_be_saved(unit, version, complete):
    other = unit.add_report(unit.open_case())
    for ago, answer, cause in [
        (0, ItemAnswer(reports=[other.pk]), "only this case"),
        (0, ItemAnswer("firm"), "no such"),
        (-1, ItemAnswer(), "future"),
    ]:
        with pytest.raises(InputError, match=cause):
            complete(ago, {"pushing": answer})
    set_retired(unit.supervisor, version.instrument, True)
    with pytest.raises(InputError, match="retired"):
        complete(0, {})
    assert not Appraisal.objects.exists()


def test_a_form_sent_twice_is_saved_once(unit, case, version, client_for):
    url = reverse("questionnaires:appraise", args=[case.pk, version.pk])
    sent = {"csrfmiddlewaretoken": "t", "date": days_ago(0), "conclusion": "routine", "reasoning": "Calm."}
    for data in (sent, sent, sent | {"level:dwelling": "some"}):
        assert client_for(unit.analyst).post(url, data).status_code == 302
    assert Appraisal.objects.count() == 2


def test_the_same_instrument_completed_twice_is_stored_once(complete, version):
    item, level = "dwelling", version.definition.scale_of("dwelling").levels[-1]
    first = complete(0, {item: ItemAnswer(level)})
    assert (
        complete(0, {item: ItemAnswer(level)}) == first != complete(0, {item: ItemAnswer(level, note="New.")})
    )


def test_a_completed_instrument_is_on_the_timeline_and_so_is_its_withdrawal(unit, case, complete, client_for):
    done, url = complete(3, {}), reverse("casework:timeline", args=[case.pk])
    client = client_for(unit.analyst)
    assert (
        f'{done.get_absolute_url()}">{done.version.instrument}</a>: {done.conclusion_words}'
        in client.get(url).text
    )
    assert done.get_absolute_url() not in client.get(url, {"on": days_ago(1)}).text
    withdraw_appraisal(unit.analyst, done, "The wrong case.")
    assert "The wrong case." in client.get(url).text
