"""The figures over HTTP, one line each. Every answer is checked, so that an error cannot pass for speed."""

import io
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import date
from functools import partial
from threading import Event

import numpy as np
import polars as pl

from served import fiction, upkeep
from served.site import ANALYSTS, CASES_A_PLACE, PANEL_SHARE, REPORTS_A_CASE, apart

_REPEATS = 30
PAGE_MS, CROWD_RATE = 150, 40
draw = random.Random(3)


def seconds_for(job):
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def spread(seconds):
    median, slow, worst = np.percentile(seconds, [50, 95, 100]) * 1000
    return f"p95 {slow:,.0f} ms, median {median:,.0f} ms, worst {worst:,.0f} ms"


def against(target, taken, unit):
    return f" (target {target} {unit}{' MISSED' if taken > target else ''})" if target else ""


def measure(site, what, job, target=PAGE_MS, repeats=_REPEATS, prepare=tuple):
    """``prepare`` gives the job its arguments, and is not timed."""
    seconds, cpu = [], 0
    for _ in range(repeats):
        arguments, before = prepare(), site.cpu()
        seconds.append(seconds_for(lambda arguments=arguments: job(*arguments)))
        cpu += site.cpu() - before
    aim = against(target, np.percentile(seconds, 95) * 1000, "ms")
    print(f"{what}: {spread(seconds)}; server CPU {cpu / repeats * 1000:,.0f} ms{aim}")


def any_case(site):
    return f"/cases/{site.ids['case_id'] + draw.randrange(site.size - 1)}/"  # The last may be erased.


def case_page(site, user):
    user.get(any_case(site), "<h1")


def report_form(site, user):
    path = any_case(site) + "reports/new/"
    answers = {"signal": "weapon_sought", "value": "yes", "date": date.today(), "note": "To time it."}
    return path, user.form(path, signal=answers["signal"]) | answers


def save_report(user, path, fields):
    fields["csrfmiddlewaretoken"] = user.session.cookies["casebayes_csrf"]
    response = user.session.post(user.url + path, fields, allow_redirects=False)
    assert response.status_code == 302, "the report was refused"
    return response.headers["Location"]


def start(site):
    user = site.sign_in("analyst")
    print(f"Server ready after {site.started_in:.1f} s")
    print(f"First case page after a start: {seconds_for(lambda: case_page(site, user)) * 1000:,.0f} ms")


def pages(site):
    for name in ("analyst", "supervisor"):
        user = site.sign_in(name)
        measure(site, f"Today, {name}", lambda user=user: user.get("/", "Today"))
    user = site.sign_in("analyst")
    lists = {
        "own": f"owner={site.ids['analyst_id']}",
        "by urgency": "",
        "by urgency, page 20": "page=20",
        "by risk": "sort=-risk&page=2",
        "by name": "sort=name",
        "needing attention": "show=attention",
        "part of a name": "q=kel",
    }
    for what, query in lists.items():
        measure(site, f"Caseload, {what}", partial(user.get, f"/cases/?{query}", "C-"))
    measure(site, "Case page", lambda: case_page(site, user), repeats=60)
    measure(
        site, "Add a report", lambda *form: save_report(user, *form), prepare=lambda: report_form(site, user)
    )
    measure(
        site,
        "Add a report, and the case page that follows",
        lambda *form: user.get(save_report(user, *form), "was saved"),
        prepare=lambda: report_form(site, user),
    )


def tabs(site):
    user = site.sign_in("analyst")
    for label, rest in site.ids["tabs"].items():
        measure(site, f"A case's {label}", lambda rest=rest: user.get(any_case(site) + rest, "<h1"))
    measure(site, "The form for a report", partial(report_form, site, user))


def desks(site):
    user, team = site.sign_in("supervisor"), f"/panel/teams/{site.ids['team_id']}/"
    paths = {
        "Supervision": "/supervision/",
        "Intake": "/intake/",
        "A referral": f"/intake/{site.ids['referral_id']}/",
        "The options in force": "/panel/in-force/",
        "A case before the panel": f"/cases/{site.ids['case_id']}/panel/",
        "The panel's meeting": team + "meeting/",
    }
    for what, path in paths.items():
        measure(site, what, partial(user.get, path, "<h1"))
    measure(site, "The management report", partial(user.get, "/supervision/report/", "<h1"), None, 5)


def crowded(site):
    user, count = site.sign_in("analyst"), 20_000
    path = f"/cases/{apart(site.settings, 'served.scene', 'crowd_a_week', count)}/"
    job = partial(user.get, path, "Main reasons")
    measure(site, f"A case page with {count:,} reports in one week", job, 2000, 5)


def finding(site):
    user, words = site.sign_in("supervisor"), fiction.vocabulary()
    blank = user.form("/cases/open/") | {"lawful_basis": "Duty", "basis_fact": "A threat."}

    def match():
        number = draw.randrange(site.size)
        misspelt = " ".join(reversed(fiction.name(number)[:-1].split()))
        user.post("/cases/open/", blank | {"name": misspelt, "model": site.ids["model_id"]}, 'name="same_as"')

    measure(site, "Match a misspelt name", match)
    queries = {
        "the commonest word": words[0],
        "a middling word": words[1000],
        "a rare word": words[min(site.size, 40_000)],
        "three common words": " ".join(words[:3]),
        "a phrase": f'"{words[3]} {words[20]}"',
        "the start of a word": words[5][:4],
        "a reference": fiction.reference(site.size // 2),
    }
    for what, query in queries.items():
        measure(site, f"Search, {what}", lambda q=query: user.get("/search/", "<mark>", q=q), repeats=10)


def panel(site):
    user, size = site.sign_in("supervisor"), round(site.size * PANEL_SHARE)
    path, numbers = f"/panel/teams/{site.ids['team_id']}/", iter(draw.sample(range(size), min(size, 20)))
    measure(site, f"The panel's proposal for {size:,} cases", lambda: user.get(path), 300, 10)

    places = size // CASES_A_PLACE + 1  # Pins beyond the budget would be refused.

    def pin():
        ruling = {"case": fiction.reference(next(numbers)), "kind": "pin", "option": "voluntary_support"}
        user.post(path, ruling | {"reason": "To time it."}, "to the expected loss")

    measure(site, f"A pin on {size:,} cases, to the page with its cost", pin, 300, min(places, 20))


def crowd(site, rounds=3):
    """Each analyst goes from page to page with no pause, which no real one does."""
    users = [site.sign_in(f"analyst{number or ''}") for number in range(ANALYSTS)]

    def work(user):
        steps = [
            lambda: user.get("/", "Today"),
            lambda: user.get("/cases/", "C-"),
            lambda: case_page(site, user),
            lambda: save_report(user, *report_form(site, user)),
        ]
        return [seconds_for(step) for step in steps * rounds]

    started, before = time.perf_counter(), site.cpu()
    with ThreadPoolExecutor(ANALYSTS) as pool:
        seconds = np.concatenate(list(pool.map(work, users)))
    rate, cpu = len(seconds) / (time.perf_counter() - started), (site.cpu() - before) / len(seconds)
    print(
        f"{ANALYSTS} analysts at once, with no pauses: no error; {rate:.0f} steps a second "
        f"(target {CROWD_RATE}{' MISSED' * (rate < CROWD_RATE)}); "
        f"{spread(seconds)}; server CPU {cpu * 1000:,.0f} ms a step"
    )


def erasure(site):
    """The longest that one analyst's reading, and another's saving, take while a case is erased."""
    reader, writer, done = site.sign_in("analyst"), site.sign_in("analyst1"), Event()
    steps = {
        "reading a case": lambda: case_page(site, reader),
        "saving a report": lambda: save_report(writer, *report_form(site, writer)),
    }

    def repeat(step):
        seconds = []
        while not seconds or not done.wait(0.1):
            seconds.append(seconds_for(step))
        return seconds

    for step in steps.values():
        step()  # The first of each loads the engine.
    with ThreadPoolExecutor(len(steps)) as pool:
        meanwhile = pool.map(repeat, steps.values())
        try:
            print(f"Erasing a case: {apart(site.settings, upkeep.__name__, 'erase_one'):.1f} s")
        finally:
            done.set()
        for what, seconds in zip(steps, meanwhile, strict=True):
            print(f"  meanwhile, {what}: {spread(seconds)}{against(2, max(seconds), 's')}")


@contextmanager
def long_work(site, what, target=None):
    """Time some work, and an analyst's pages while it runs."""
    user, done = site.sign_in("analyst"), Event()
    steps = {
        "case page": lambda: case_page(site, user),
        "caseload": lambda: user.get("/cases/", "C-"),
        "Today": lambda: user.get("/", "Today"),
    }

    def browse():
        rounds = []
        while not rounds or not done.wait(0.5):
            rounds.append([seconds_for(step) for step in steps.values()])
        return zip(*rounds, strict=True)

    with ThreadPoolExecutor(1) as pool:
        browsing, started, cpu = pool.submit(browse), time.perf_counter(), site.cpu()
        try:
            yield
        finally:
            done.set()
        taken = time.perf_counter() - started
    aim = against(target, taken, "s")
    print(f"{what}: {taken:.1f} s; server CPU {site.cpu() - cpu:.1f} s{aim}")
    for page, seconds in zip(steps, browsing.result(), strict=True):
        aim = against(2 * PAGE_MS, np.percentile(seconds, 95) * 1000, "ms")
        print(f"  meanwhile, {page}: {spread(seconds)}{aim}")


def exports(site):
    user = site.sign_in("supervisor")
    measure(site, "The threat landscape", lambda: user.get("/panel/landscape/", "<table"), None, 3)
    measure(site, "Export of every report, by the API", lambda: user.get("/api/export"), None, 1)


def version(site):
    user, path = site.sign_in("supervisor"), f"/models/versions/{site.ids['version_id']}/"
    with long_work(site, f"A new model version over {site.size:,} stored cases", 30):
        ended = user.wait_on(user.post(path, {"action": "approve", "reason": "To time it."}))
        assert user.path_of(ended) == path, "the version did not go live"


def upload(site, what, kind, frame, target=None):
    user, file = site.sign_in("supervisor"), io.BytesIO()
    frame.write_csv(file)
    with long_work(site, what, target):
        sent = user.post("/cases/import/", {"kind": kind}, files={"file": ("rows.csv", file.getvalue())})
        path = user.path_of(user.wait_on(sent))
        assert "Imported" in user.wait_on(user.submit(path, confirm="")).text, "the file was refused"


def imports(site):
    rows = fiction.reports(site.size, site.size * REPORTS_A_CASE // 2, seed=2)
    upload(site, f"Import of {len(rows):,} reports, from upload to done", "reports", rows, 30)


def sheet(site):
    numbers = range(site.size, 2 * site.size)
    rows = pl.DataFrame({"reference": map(fiction.reference, numbers), "name": map(fiction.name, numbers)})
    rows = rows.with_columns(
        model=pl.lit(fiction.MODEL), lawful_basis=pl.lit("A duty"), basis_fact=pl.lit("A simulated threat.")
    )
    upload(site, f"Opening {site.size:,} more cases from a spreadsheet", "cases", rows)
