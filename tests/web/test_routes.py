"""Every route against every role."""

from copy import deepcopy
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from casebayes.web.core.routing import rule_of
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
BY_APP = {
    module.name: import_module(f"{routes.__name__}.{module.name}").EXPECTED
    for module in iter_modules(routes.__path__)
}
EXPECTED = {name: expect for expected in BY_APP.values() for name, expect in expected.items()}


def test_every_route_has_a_rule_and_a_name_of_its_own():
    assert [name for name, view, _ in FOUND if rule_of(view) is None] == []
    assert len(ARGUMENTS) == len(FOUND)


def test_every_route_has_expectations():
    assert sorted(ARGUMENTS) == sorted(EXPECTED)


@pytest.fixture
def ask(unit, client_for):
    @cache
    def visitor(user, token):
        client = (bearer if token else client_for)(user) if user else Client()
        return client, deepcopy(client.cookies)

    def response_to(name, user, **overrides):
        expect = EXPECTED[name]
        # Made before the savepoint, so that undoing one request leaves them for the next.
        usual = {"case_id": unit.case.pk} if "case_id" in ARGUMENTS[name] else {}
        client, cookies = visitor(user, expect.token)
        client.cookies, cached = deepcopy(cookies), dict(vars(unit))
        with transaction.atomic():
            url = reverse(name, kwargs=usual | expect.arguments(unit, user or unit.analyst) | overrides)
            response = getattr(client, expect.method)(url)
            transaction.set_rollback(True)
        unit.__dict__ = cached
        return response

    return response_to


@pytest.mark.parametrize("app", BY_APP)
def test_each_route_admits_just_its_roles(app, unit, ask):
    # The case stays once it is opened, so the routes that need none come first.
    for name in sorted(BY_APP[app], key=lambda name: "case_id" in ARGUMENTS[name]):
        expect = EXPECTED[name]
        for role in routes.ANYONE.split():
            response = ask(name, getattr(unit, role, None))
            status, asked = response.status_code, f"{name} as {role}"
            if role in expect.roles.split():
                assert status in ([expect.status] if expect.status else range(200, 400)), asked
                assert (
                    role == "anonymous" or name == "accounts:sign-out" or not is_sent_to_sign_in(response)
                ), asked
            elif role == "anonymous":
                assert status == 401 or is_sent_to_sign_in(response), asked
            else:
                assert status == 403, asked
            assert "no-store" in response["Cache-Control"], asked
        if "case_id" in ARGUMENTS[name] and "supervisor" in expect.roles:
            assert ask(name, unit.outsider).status_code == 404, name
            assert ask(name, unit.supervisor, case_id=10**9).status_code == 404, name


def is_sent_to_sign_in(response):
    return response.get("Location", "").startswith(reverse("accounts:sign-in"))
