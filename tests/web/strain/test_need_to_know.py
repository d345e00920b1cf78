"""Every page, as each role: who is shown a person, and whether the log says so."""

from django.db.models import Max
from django.urls import reverse

from casebayes.web.cases.services.lifecycle import edit_case
from casebayes.web.core.auditlog.models import Entry
from tests.web.factories import bearer, days_ago, make_user
from tests.web.strain.walking import arguments_for, page_addresses, undone, user_for
from tests.web.test_routes import ARGUMENTS, EXPECTED

SECRET = "Quillfeather"
# These name things that belong to no case.
SHARED = {"version_id", "name"}


def test_a_case_is_shown_only_to_its_readers_and_never_unlogged(unit, client_for):
    case = unit.case = unit.open_case(reference=f"{SECRET}-1", name=SECRET, review_on=days_ago(1))
    unit.add_report(case, "override", "preparing", note=SECRET)
    addresses = page_addresses(unit)
    addresses |= {name: reverse(name) for name in EXPECTED if name not in addresses and not ARGUMENTS[name]}
    case.refresh_from_db()
    edit_case(unit.supervisor, case, case.edits, restricted=True)

    def showing_it(user):
        client, found = client_for(user), {}
        for name, url in addresses.items():
            if EXPECTED[name].method == "get" and user.roles[0] in EXPECTED[name].roles:
                last = Entry.objects.aggregate(last=Max("pk"))["last"]
                if SECRET.encode() in client.get(url, {"q": SECRET[:5], "whose": "all"}).getvalue():
                    logged = Entry.objects.filter(pk__gt=last, user=user)
                    found[name] = any(case.pk in entry.case_ids for entry in logged)
        return found

    shown = showing_it(unit.supervisor)
    assert len(shown) > 40
    assert [name for name, is_logged in shown.items() if not is_logged] == []
    for user in (unit.modeller, unit.administrator, unit.outsider, make_user("analyst", unit.team)):
        assert showing_it(user) == {}, user.roles


def test_a_record_cannot_be_reached_through_another_case(unit, client_for):
    other, _, reached = unit.open_case(), unit.case, {}
    for name, expect in EXPECTED.items():
        if "case_id" in ARGUMENTS[name] and set(ARGUMENTS[name]) - SHARED - {"case_id"}:
            with undone():
                url = reverse(name, kwargs=arguments_for(name, unit) | {"case_id": other.pk})
                client = (bearer if expect.token else client_for)(user_for(name, unit))
                reached[name] = getattr(client, expect.method)(url).status_code
    assert len(reached) > 20
    # An operation that takes a body refuses the empty one first, and lifting no ruling changes nothing.
    assert {name for name, status in reached.items() if status not in (404, 422)} == {"panel:lift"}
