"""Searching text, and the supervisor's page, among 40,000 fictional cases with 2 million reports.

Every second report has a note of twelve words, drawn by Zipf's law from 50,000.
Run it as it is for SQLite, or through ``.ci/with-postgres``. The argument is the reports per case.
"""

import os
import random
import sys
from datetime import date
from itertools import accumulate
from tempfile import TemporaryDirectory

import polars as pl
from caseload import measure, open_caseload, word
from common import timed


def store_reports(user, draw, words, each):
    from casebayes.web.cases.models import Case
    from casebayes.web.cases.services import storing
    from casebayes.web.database import chunks, writing

    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    usual = {"signal": "weapon_sought", "value": "no", "date": date.today(), "recorded": date.today()}
    for ids in chunks(list(Case.objects.values_list("pk", flat=True)), 1000):
        rows = [
            (pk, "" if number % 2 else " ".join(draw.choices(words, cum_weights=weights, k=12)))
            for pk in ids
            for number in range(each)
        ]
        frame = pl.DataFrame(rows, schema=["case_id", "note"], orient="row").with_columns(
            **{name: pl.lit(usual.get(name, "")) for name in storing.TEXT_FIELDS if name != "note"},
            **{name: pl.lit(usual.get(name)) for name in storing.OTHER_FIELDS if name != "case_id"},
        )
        with writing():
            storing.insert(user, frame)


def vocabulary():
    draw = random.Random(2)
    return list(dict.fromkeys(word(draw).lower() for _ in range(200_000)))[:50_000]


def build(each):
    from django.db import connection

    from casebayes.web.cases.models import Case
    from casebayes.web.cases.services.estimates import refresh
    from casebayes.web.search.indexing import catch_up

    draw = random.Random(1)
    user, _ = open_caseload(draw)
    refresh(Case.objects.all())
    store_reports(user, draw, vocabulary(), each)
    _, taken = timed(lambda: catch_up(Case.objects.all()))
    print(f"indexed in the background in {taken.wall:.0f} s (own CPU {taken.cpu:.0f} s)", flush=True)
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE")


def ask():
    from django.test import Client

    from casebayes.web.accounts.models import User

    client, words = Client(SERVER_NAME="localhost"), vocabulary()
    client.force_login(User.objects.get(), backend="django.contrib.auth.backends.ModelBackend")
    queries = {
        "the commonest word": words[0],
        "a middling word": words[1000],
        "a rare word": words[40_000],
        "three common words": " ".join(words[:3]),
        "a phrase": f'"{words[3]} {words[20]}"',
        "the start of a word": words[5][:4],
        "a reference": "C-31415",
    }

    def find(query):
        assert "<mark>" in client.get("/search/", {"q": query}).text

    for label, query in queries.items():
        measure(label, lambda query=query: find(query))
    measure("the supervisor's page", lambda: client.get("/supervision/").text.index("Workload"))


if __name__ == "__main__":
    with TemporaryDirectory() as home:
        os.environ["CASEBAYES_HOME"] = home
        from casebayes.web import startup

        startup.prepare()
        build(int(sys.argv[1]) if sys.argv[1:] else 50)
        ask()
