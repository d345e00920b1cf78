"""Pages in a real browser. Any request off the host, policy violation or script error fails the test."""

import threading
from contextlib import contextmanager

import pytest
from django.conf import settings
from django.core.signals import request_finished, request_started
from django.db import connections

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
ACTIONS = [
    "check",
    "click",
    "fill",
    "press",
    "press_sequentially",
    "select_option",
    "set_input_files",
    "uncheck",
]


def once_loaded(action):
    """Playwright acts as soon as a field is drawn, which can be before the page's scripts listen to it."""

    def act(locator, *arguments, **options):
        locator.wait_for(state="attached")  # It may be on a page that is still to come.
        locator.page.wait_for_load_state()
        locator.page.locator(".htmx-settling, .htmx-added").first.wait_for(state="detached")
        return action(locator, *arguments, **options)

    return act


@pytest.fixture(scope="module")
def browser(chromium):
    from playwright.sync_api import Locator, expect, sync_playwright

    expect.set_options(timeout=30_000)  # A first preview may have to compile the engine.
    # Playwright keeps an event loop in this thread, which Django would take for asynchronous code.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        for name in ACTIONS:
            patch.setattr(Locator, name, once_loaded(getattr(Locator, name)))
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)
        connections.close_all()


@contextmanager
def requests_seen_out():
    """Ends when the server is idle, so that no autosave is writing while the test's tables are emptied."""
    busy, changed = set(), threading.Condition()

    def note(signal, **_):
        with changed:
            (busy.add if signal is request_started else busy.discard)(threading.get_ident())
            changed.notify_all()

    for each in (request_started, request_finished):
        each.connect(note)
    yield
    with changed:
        changed.wait_for(lambda: busy <= {threading.get_ident()}, timeout=30)
    for each in (request_started, request_finished):
        each.disconnect(note)


@pytest.fixture
def visit(browser, live_server, transactional_db, client_for):
    """``visit(user, path)`` is a Playwright page, signed in as the user or, given ``None``, not at all."""
    contexts, problems = [], []

    def check_request(route):
        if route.request.url.startswith(f"{live_server.url}/"):
            route.continue_()
        else:
            problems.append(f"request off the host: {route.request.url}")
            route.abort()

    def check_message(message):
        # A page may rightly answer 403, 404 or 429; a missing asset is caught by its response.
        if message.type == "error" and "the server responded with a status of 4" not in message.text:
            problems.append(f"console: {message.text}")

    def check_response(response):
        if response.status >= 500 or (response.status >= 400 and settings.STATIC_URL in response.url):
            problems.append(f"{response.status}: {response.url}")

    def open_page(user, path="/", width=1280):
        context = browser.new_context(base_url=live_server.url, viewport={"width": width, "height": 800})
        contexts.append(context)
        context.set_default_timeout(30_000)
        context.route("**/*", check_request)
        context.on("console", check_message)
        context.on("response", check_response)
        context.on("weberror", lambda error: problems.append(f"script: {error.error}"))
        if user:
            session = client_for(user).cookies[settings.SESSION_COOKIE_NAME]
            context.add_cookies([{"name": session.key, "value": session.value, "url": live_server.url}])
        page = context.new_page()
        page.goto(path)
        return page

    open_page.problems = problems
    with requests_seen_out():
        yield open_page
        for context in contexts:
            context.unroute_all(behavior="ignoreErrors")
            context.close()
    assert not problems


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    page.wait_for_load_state()


def follow(page, name, menu=False):
    if menu:
        page.get_by_text("More", exact=True).click()
    page.get_by_role("link", name=name, exact=True).first.click()
    page.wait_for_load_state()


def wait_for_charts(page):
    page.wait_for_load_state()
    page.locator("[data-chart]:not([data-drawn])").first.wait_for(state="detached")


def assert_accessible(page):
    """Fail on any serious or critical finding of axe."""
    from axe_playwright_python.sync_playwright import Axe

    wait_for_charts(page)
    # To preload stylesheets axe would fetch them, which shows as a policy violation.
    found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
    serious = {
        v["id"]: [n["html"][:200] for n in v["nodes"]]
        for v in found
        if v["impact"] in ("serious", "critical")
    }
    assert not serious, serious
