"""Every form of casework that takes prose keeps a draft, and gives back just what was typed."""

import pytest

from casebayes.web.casework.drafts.models import FormDraft
from tests.web.casework.drafts.tabs import Tab
from tests.web.panel.helpers import give_policy
from tests.web.strain.walking import ANSWERS, own_forms, page_addresses, user_for
from tests.web.test_routes import EXPECTED

TEXT = '</textarea><script>"Zoë" & {{ 7 }}'
NOT_CASEWORK = (
    "accounts:",
    "accuracy:",
    "administration:",
    "imports:",
    "oversight:",
    "workshop:",
    "panel:edit-",
)
# The sender of the first has no account. The others are about no one case, whose access a draft could share.
NOT_DRAFTED = {"refer", "intake:set-prior", "supervision:caseload", "panel:proposal", "panel:adopt"}


@pytest.mark.slow
def test_every_form_with_prose_resumes_as_it_was_left(unit, client_for):
    unit.add_report(unit.case)
    give_policy(unit)
    drafted, left_out = set(), set()
    for name, url in page_addresses(unit).items():
        if EXPECTED[name].method != "get" or name.startswith(NOT_CASEWORK):
            continue
        client = client_for(user_for(name, unit))
        forms = [form for form in own_forms(url, client.get(url)) if form.method == "post"]
        if any("draft_ticket" in form.values for form in forms):
            tab = Tab(client, url)
            boxes = {field: TEXT for field, kind in tab.form.kinds.items() if kind == "textarea"}
            typed = tab.form.filled(TEXT) | boxes | ANSWERS.get(name, {})
            del typed["draft_step"], typed["draft_ticket"]
            typed |= {
                field: ""
                for field, kind in tab.form.kinds.items()
                if kind == "select" and typed.get(field) == TEXT
            }
            tab.type(**typed)
            again = Tab(client, url).values
            assert {field: again.get(field, "") for field in typed} == typed, name
            assert "<script>" not in client.get(FormDraft.objects.latest("pk").get_absolute_url()).text
            drafted.add(name)
        elif any("textarea" in form.kinds.values() for form in forms):
            left_out.add(name)
    assert left_out == NOT_DRAFTED
    assert len(drafted) > 30
