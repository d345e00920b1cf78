import random

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from casebayes.web.cases.attention import ReasonKind, reasons_of
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.intake.referrals import submission, triage
from casebayes.web.intake.referrals.access import urgent_referrals
from casebayes.web.intake.referrals.links import make_link
from casebayes.web.intake.referrals.models import Referral, ReferralFile, SenderTally
from casebayes.web.intake.referrals.tasks import forget_senders
from tests.web.factories import bearer

KNIFE = "Says he is coming to the ward with a knife tonight"


@pytest.fixture
def link(unit):
    return make_link(unit.supervisor, unit.team, "Ward staff", "Ring 999, then 2222.")


def send(link, address="192.0.2.1", client=None, **answers):
    client = client or Client(enforce_csrf_checks=True)
    answers = {"summary": KNIFE, "urgency": "yes"} | answers
    return client.post(link.get_absolute_url(), answers, REMOTE_ADDR=address)


def test_an_anonymous_referral_gets_a_receipt_and_heads_the_teams_pages(unit, link, client_for):
    page = Client().get(link.get_absolute_url())
    assert page.text.index("Ring 999") < page.text.index("<form")
    response = send(link, at_risk="Night nurses")
    item = Referral.objects.get()
    assert item.receipt in response.text
    assert not response.cookies | page.cookies
    assert (item.author, item.route, item.urgent, item.at_risk) == (None, "Ward staff", True, "Night nurses")
    for user, url in (unit.analyst, "/"), (unit.supervisor, "/supervision/"):
        assert KNIFE in client_for(user).get(url).text
    assert KNIFE not in client_for(unit.outsider).get("/").text
    typed = {"receipt": item.receipt.lower().replace("-", " ")}
    assert client_for(unit.analyst).get("/intake/", typed).url == item.get_absolute_url()
    assert client_for(unit.outsider).get("/intake/", typed).status_code == 200


@pytest.mark.parametrize(("answer", "urgent"), [("yes", True), ("unsure", True), ("no", False)])
def test_doubt_counts_as_urgent(link, answer, urgent):
    send(link, urgency=answer)
    assert Referral.objects.get().urgent is urgent


def test_the_answer_tells_nothing_of_what_is_held_or_who_sent_it(unit, link, case, client_for):
    known = send(link, name=case.subject.name, client=client_for(unit.analyst)).text
    unknown = send(link, name="Nobody Atall").text
    first, second = Referral.objects.order_by("pk")
    assert known.replace(first.receipt, "") == unknown.replace(second.receipt, "")
    assert set(Entry.objects.filter(action="referral.receive").values_list("user", flat=True)) == {None}


def test_sent_twice_it_is_one_referral_but_changed_it_is_another(link):
    assert send(link, page_id="a").text == send(link, page_id="a").text
    send(link, page_id="a", summary="And a hammer.")
    send(link, page_id="b")
    assert Referral.objects.count() == 3


def test_a_revoked_link_is_like_one_that_never_was(unit, link):
    url = f"/api/referral-links/{link.pk}/revoke"
    assert bearer(unit.outsider).post(url).status_code == 404
    assert bearer(unit.supervisor).post(url).json()["revoked_at"]
    response = send(link)
    assert (response.status_code, response.text) == (404, Client().get("/refer/abc/").text)
    with pytest.raises(submission.NotTakenError):
        submission.submit(link, "192.0.2.1", "", [], summary="Sent as it was revoked.")
    assert not Referral.objects.exists()


def test_a_flood_neither_shuts_out_nor_buries_another_sender(unit, link, monkeypatch, travel):
    hour = submission._this_hour()
    monkeypatch.setattr(submission, "_this_hour", lambda: hour)
    flood = [send(link, f"2001:db8::{n:x}", summary=f"Noise {n}") for n in range(submission.MOST_AN_HOUR + 1)]
    assert [each.status_code for each in flood[-2:]] == [200, 429]
    assert f"Noise {submission.MOST_AN_HOUR}" in flood[-1].text
    monkeypatch.setattr(submission, "CROWDED", submission.MOST_AN_HOUR)
    assert [send(link, page_id=each).status_code for each in "ab"] == [200, 429]
    assert urgent_referrals(unit.analyst)[submission.BURST].summary == KNIFE
    monkeypatch.setattr(submission, "FULL", submission.MOST_AN_HOUR)
    assert send(link, "192.0.2.2", page_id="c").status_code == 429
    travel(2)
    forget_senders()
    assert not SenderTally.objects.exists()


def test_files_are_limited_and_the_words_are_never_lost(link, monkeypatch):
    def files(count, size):
        return [SimpleUploadedFile(f"{n}.jpg", b"x" * size) for n in range(count)]

    for too_much in files(6, 1), files(2, 10 * 2**20 + 1), files(1, 0):
        assert KNIFE in send(link, uploads=too_much).text
    assert Client().post(link.get_absolute_url(), CONTENT_LENGTH=str(2**27)).status_code == 413
    assert not Referral.objects.exists()
    monkeypatch.setattr(submission, "MOST_FILE_BYTES_HELD", 25)
    assert "not kept" not in send(link, uploads=files(2, 10)).text
    assert "not kept" in send(link, uploads=files(1, 10)).text
    assert (Referral.objects.count(), ReferralFile.objects.count()) == (2, 2)


def test_files_and_urgency_follow_it_to_the_case_and_back(unit, link, case, client_for):
    send(link, uploads=[SimpleUploadedFile("note.html", b"<b>hello</b>")])
    item = Referral.objects.get()
    url = f"/intake/{item.pk}/files/{item.files.get().pk}/"
    assert client_for(unit.analyst).get(url)["Content-Type"] == "application/octet-stream"
    assert client_for(unit.outsider).get(url).status_code == 404

    def red_flags():
        return [each for each in reasons_of(unit.analyst, case) if each.kind == ReasonKind.RED_FLAG]

    triage.attach(unit.supervisor, item, case)
    assert bytes(case.attachments.get().content.data) == b"<b>hello</b>"
    assert (len(red_flags()), urgent_referrals(unit.analyst).count()) == (1, 0)
    triage.undo(unit.analyst, item, "Wrong person.")
    assert (case.attachments.count(), red_flags(), urgent_referrals(unit.analyst).count()) == (0, [], 1)


@pytest.mark.slow
def test_whatever_is_sent_the_form_answers_and_the_team_can_read_it(unit, link, case, client_for):
    draw, analyst = random.Random(18), client_for(unit.analyst)
    pieces = [
        "",
        " ",
        "\0",
        "\r\n",
        "<script>",
        "\u202e",
        "王伟",
        "😀",
        "'",
        "{{ 1 }}",
        "../",
        "x" * 201,
        "Ann",
    ]

    def text():
        return "".join(draw.choices(pieces, k=draw.randrange(3)))

    for n in range(120):
        answers = {name: text() for name in ("summary", "at_risk", "name", "referrer", "page_id")}
        answers = {name: value for name, value in answers.items() if draw.random() < 0.6}
        answers["date_of_birth"] = draw.choice(["", "", "", "1990-03-04", "0001-01-01", "9999-01-01", text()])
        answers["uploads"] = [SimpleUploadedFile(f"{text()}a", draw.randbytes(9))][: draw.randrange(2)]
        assert send(link, f"192.0.2.{n}", **answers).status_code == 200
        kind = draw.choice(["multipart/form-data; boundary=x", "application/x-www-form-urlencoded", "a/b"])
        noise = Client().generic("POST", link.get_absolute_url(), draw.randbytes(200), kind)
        assert noise.status_code in (200, 400)
    assert Referral.objects.count() > 20
    for item in Referral.objects.all():
        assert "<script>" not in analyst.get(item.get_absolute_url()).text
        for file in item.files.all():
            assert analyst.get(f"/intake/{item.pk}/files/{file.pk}/").status_code == 200
        triage.attach(unit.analyst, item, case)
