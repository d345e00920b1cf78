"""Every form is safe to send twice: the second sending changes nothing, and gets the first one's answer."""

import re
from base64 import urlsafe_b64decode
from copy import deepcopy
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.apps import apps
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from casebayes.web.cases.models import Case
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.core.site import resubmission
from casebayes.web.core.site.models import Submission
from tests.web.factories import PASSWORD, days_ago
from tests.web.strain.test_bad_values import furnished  # noqa: F401
from tests.web.strain.walking import ANSWERS, address, own_forms, user_for
from tests.web.test_routes import EXPECTED

TOKEN = {"csrfmiddlewaretoken": "from one page"}
NEW_PASSWORD = "five other unrelated words"
MORE_ANSWERS = {
    "accounts:password": {
        "old_password": PASSWORD,
        "new_password1": NEW_PASSWORD,
        "new_password2": NEW_PASSWORD,
    },
    "administration:add-user": {"username": "newcomer"},
    "casework:dissent": {"decision": ""},
}


def stored():
    """Every row, but for the log and drafts, to which a form that is refused adds too."""
    return {
        model._meta.label: list(model._base_manager.order_by("pk").values_list())
        for model in apps.get_models(include_auto_created=True)
        if model._meta.app_label not in ("auditlog", "drafts", "sessions", "axes")
    }


def later():
    return patch.object(resubmission, "SECONDS_HELD", -1)


def answer_of(response):
    return response.status_code, response.get("Location"), response.getvalue()


def send(client, url, data, files=()):
    client.cookies["casebayes_csrf"] = "a" * 32
    uploads = {name: SimpleUploadedFile("a.txt", b"a,b\n1,2\n") for name in files}
    return client.post(url, data | uploads | TOKEN)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, expect in EXPECTED.items() if not expect.token])
def test_a_form_sent_twice_acts_once(name, furnished, client_for):  # noqa: F811
    unit = deepcopy(furnished)
    client, url = client_for(user_for(name, unit)), address(name, unit)
    if EXPECTED[name].method == "post":
        sendings = [({}, [])]
    else:
        answers = ANSWERS.get(name, {}) | MORE_ANSWERS.get(name, {})
        answers |= {"confirmation": unit.case.reference}
        sendings = [
            (form.filled("Fine") | answers, [each for each in form.required if form.kinds[each] == "file"])
            for form in own_forms(url, client.get(url))
            if (form.method, form.url) == ("post", url)
        ]
    for data, files in sendings:
        before, cookies = stored(), deepcopy(client.cookies)
        first = answer_of(send(client, url, data, files))
        after, entries = stored(), Entry.objects.count()
        client.cookies = cookies  # A browser drops the first answer to a double click.
        second = answer_of(send(client, url, data, files))
        assert stored() == after
        if after != before:
            assert (second, Entry.objects.count()) == (first, entries)
        # A reload, long after.
        with later():
            assert send(client, url, data, files).status_code in (first[0], 409)
        assert stored() == after


def test_a_reload_issues_no_other_password_and_the_receipt_holds_none(unit, client_for):
    client = client_for(unit.administrator)
    url = reverse("administration:reset-password", args=[unit.analyst.pk])
    password = send(client, url, {}).context["password"]
    assert password in send(client, url, {}).text
    with later():
        late = send(client, url, {})
    assert (late.status_code, password in late.text) == (409, False)
    unit.analyst.refresh_from_db()
    assert unit.analyst.check_password(password)
    ((digest, status, location),) = Submission.objects.values_list("digest", "status", "location")
    assert (bool(re.fullmatch("[0-9a-f]{64}", digest)), status, location) == (True, 200, "")


def test_a_held_answer_is_unreadable_for_its_own_session_and_soon_dropped(unit, client_for):
    client, url = client_for(unit.administrator), reverse("api:tokens")
    secret = send(client, url, {"label": "Feed"}).context["secret"]
    assert secret.encode() not in urlsafe_b64decode(bytes(Submission.objects.get().sealed_response))
    assert secret not in send(client_for(unit.administrator), url, {"label": "Feed"}).text
    assert secret in send(client, url, {"label": "Feed"}).text
    with later():
        assert secret not in send(client, url, {"label": "Feed"}).text
    assert unit.administrator.tokens.count() == 1
    Submission.objects.update(created_at=timezone.now() - timedelta(hours=1))
    send(client, url, {})
    assert Submission.objects.get().sealed_response is None


def test_a_double_click_on_sign_in_gets_the_session(unit, client):
    url, data = reverse("accounts:sign-in"), {"username": unit.analyst.username, "password": PASSWORD}
    first = send(client, url, data).cookies[settings.SESSION_COOKIE_NAME]
    client.cookies.clear()
    second = send(client, url, data).cookies[settings.SESSION_COOKIE_NAME]
    assert second.OutputString() == first.OutputString()
    assert client.get(reverse("home")).status_code == 200


def test_erasing_twice_ends_where_erasing_once_does(unit, case, client_for):
    client, url = client_for(unit.supervisor), reverse("retention:erase", args=[case.pk])
    data = own_forms(url, client.get(url))[0].filled("Fine") | {"confirmation": case.reference}
    first = send(client, url, data)
    with later():
        assert (send(client, url, data).url, Case.objects.filter(pk=case.pk).exists()) == (first.url, False)


def test_a_new_page_or_other_answers_are_a_new_sending(unit, case, client_for):
    client, url = client_for(unit.analyst), reverse("casework:add-note", args=[case.pk])
    note = {"text": "Rang again.", "date": days_ago(0), "handling": "C"} | TOKEN
    for data in (note, note, note | {"text": "Wrote."}, note | {"csrfmiddlewaretoken": "another page"}):
        client.post(url, data)
    assert case.notes.count() == 3


def test_a_form_that_was_refused_or_broke_off(unit, case, client_for, monkeypatch):
    client, url = client_for(unit.analyst), reverse("casework:add-note", args=[case.pk])
    assert [send(client, url, {}).status_code for _ in range(2)] == [200, 200]
    note = {"text": "Rang.", "date": days_ago(0), "handling": "C"}
    client.raise_request_exception = False
    monkeypatch.setattr("casebayes.web.casework.casefile.views.records.done", lambda *_: 1 / 0)
    assert [send(client, url, note).status_code for _ in range(2)] == [500, 409]
    assert case.notes.count() == 1
