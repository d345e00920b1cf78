"""Every route against every role."""

from importlib import import_module
from pkgutil import iter_modules

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from casebayes.web.routing import rule_of
from tests.web import routes
from tests.web.factories import bearer


def discover(patterns, namespace="", arguments=()):
    for entry in patterns:
        taken = (*arguments, *entry.pattern.regex.groupindex)
        if isinstance(entry, URLResolver):
            yield from discover(
                entry.url_patterns, namespace + (f"{entry.namespace}:" if entry.namespace else ""), taken
            )
        else:
            yield f"{namespace}{entry.name}", entry.callback, taken


FOUND = list(discover(get_resolver().url_patterns))
ARGUMENTS = {name: taken for name, _, taken in FOUND}
EXPECTED = {
    name: expect
    for module in iter_modules(routes.__path__)
    for name, expect in import_module(f"{routes.__name__}.{module.name}").EXPECTED.items()
}


def test_every_route_has_a_rule_and_a_name_of_its_own():
    assert [name for name, view, _ in FOUND if rule_of(view) is None] == []
    assert len(ARGUMENTS) == len(FOUND)


def test_every_route_has_expectations():
    assert sorted(ARGUMENTS) == sorted(EXPECTED)


@pytest.fixture
def ask(unit, client_for):
    def response_to(name, user, **overrides):
        expect = EXPECTED[name]
        # Made before the savepoint, so that undoing one role's request leaves it for the next.
        usual = {"case_id": unit.case.pk} if "case_id" in ARGUMENTS[name] else {}
        cached = dict(vars(unit))
        with transaction.atomic():
            url = reverse(name, kwargs=usual | expect.arguments(unit, user or unit.analyst) | overrides)
            client = (bearer if expect.token else client_for)(user) if user else Client()
            response = getattr(client, expect.method)(url)
            transaction.set_rollback(True)
        unit.__dict__ = cached
        return response

    return response_to


@pytest.mark.parametrize("name", EXPECTED)
def test_route_admits_just_its_roles(name, unit, ask):
    expect = EXPECTED[name]
    for role in routes.ANYONE.split():
        response = ask(name, getattr(unit, role, None))
        if role in expect.roles.split():
            assert response.status_code in ([expect.status] if expect.status else range(200, 400)), role
        elif role == "anonymous":
            assert response.status_code == 401 or response.url.startswith(reverse("accounts:sign-in"))
        else:
            assert response.status_code == 403, role
        assert "no-store" in response["Cache-Control"]
    if "case_id" in ARGUMENTS[name] and "supervisor" in expect.roles:
        assert ask(name, unit.outsider).status_code == 404
        assert ask(name, unit.supervisor, case_id=10**9).status_code == 404
