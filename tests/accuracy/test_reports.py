"""Every result has a sentence and pictures, in every format, however odd the figures."""

import json
import re
from contextlib import suppress
from datetime import date

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casebayes import InputError, adaptation, audit, invert, risk_groups, threshold
from casebayes.reporting.document import Chart, Columns

MARKUP = "<script>alert('x')</script>"
PEOPLE = pl.DataFrame(
    {
        "s": [0.1, 0.4, 0.35, 0.8] * 80,
        "other": [1, 3, 2, 2] * 80,
        "y": [0, 0, 1, 1] * 80,
        "g": ["a"] * 160 + [MARKUP] * 160,
        "when": [date(2025, 1, 1)] * 100 + [date(2026, 1, 1)] * 220,
        "helped": [True] * 8 + [False] * 312,
    }
)
EVERYTHING = {"group": "g", "compare": "other", "date": "when", "intervened": "helped"}
RESULTS = {
    "threshold": lambda: threshold(d_prime=2, base_rate_range=(1e-7, 1e-5), miss_cost=1e6),
    "invert": lambda: invert(base_rate=0.01, trait_given_case=0.77, trait_rate=0.3),
    "adapt": lambda: adaptation(d_prime=2, base_rate=0.01, miss_cost=50, mimic=(0, 0.5), deterred=0.1),
    "risk groups": lambda: risk_groups(PEOPLE, group="g", outcome="y", base_rate=0.1, miss_cost=3),
    "audit": lambda: audit(PEOPLE, "s", "y", base_rate=0.01, miss_cost=100, **EVERYTHING),
}
RATES = st.sampled_from([1e-15, 1e-9, 0.001, 0.5, 0.999999])
COSTS = st.sampled_from([1e-9, 1, 1000, 1e20])
D_PRIMES = st.sampled_from([0, 1e-9, 0.05, 2, 8, 30])
SPREADS = st.sampled_from([0.1, 1, 10])
SHARES = st.sampled_from([0, 0.3, 1, (0, 1)])


def charts(blocks):
    for block in blocks:
        if isinstance(block, Columns):
            yield from charts(part for column in block.columns for part in column)
        elif isinstance(block, Chart):
            yield block.spec


def check(result):
    json.dumps(result.to_dict(), allow_nan=False)
    document = result.to_document()
    json.dumps(list(charts(document.blocks)), allow_nan=False)
    assert document.blocks[0].text == result.summary()
    words = str([block for block in document.blocks if not isinstance(block, Chart | Columns)])
    assert not re.search(r"\b(nan|inf|None)\b", words)
    assert result.to_polars().height


@pytest.mark.parametrize("name", RESULTS)
def test_pages_hold_every_chart_and_nothing_to_run_or_fetch(name):
    result = RESULTS[name]()
    page = result.to_html()
    assert page.count("<svg") == len(list(charts(result.to_document().blocks))) > 0
    assert not re.search(r"<script|<link|\ssrc=|NaN", page)
    check(result)


def test_a_command_writes_a_pdf_and_keeps_json_alone_on_standard_output(run, tmp_path):
    finished = run("threshold", "--auc", 0.75, "--out", tmp_path / "report.pdf", "--format", "json")
    assert finished.json["d_prime"] == pytest.approx(0.9538725524)
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")


@given(
    D_PRIMES,
    SPREADS,
    RATES,
    COSTS,
    st.sampled_from([{}, {"cutoff": -100}, {"criterion": 100}, {"miss_rate": 1e-15}]),
)
@settings(max_examples=60)
def test_extreme_thresholds_still_read_sensibly(d_prime, spread, base_rate, cost, setting):
    check(
        threshold(
            d_prime=d_prime, spread=spread, base_rate=base_rate, miss_cost_range=(cost, 9 * cost), **setting
        )
    )


@given(D_PRIMES, SPREADS, RATES, COSTS, SHARES, SHARES)
@settings(max_examples=40)
def test_extreme_adaptation_still_reads_sensibly(d_prime, spread, base_rate, cost, mimic, diverted):
    check(
        adaptation(
            d_prime=d_prime,
            spread=spread,
            base_rate=base_rate,
            miss_cost=cost,
            mimic=mimic,
            diverted=diverted,
        )
    )


@given(RATES, st.sampled_from([0, 1e-9, 0.5, 1]), st.sampled_from([0, 1e-9, 0.5, 1]))
@settings(max_examples=40)
def test_extreme_inversions_still_read_sensibly(base_rate, among_cases, among_others):
    check(invert(base_rate=base_rate, trait_given_case=among_cases, trait_given_other=among_others))


@given(
    st.lists(
        st.tuples(
            st.sampled_from([0.0, 0.2, 1.0, None]),
            st.sampled_from([1, 5, None]),
            st.booleans(),
            st.sampled_from(["a", "b", None]),
            st.sampled_from([date(2025, 1, 1), date(2026, 1, 1), None]),
            st.booleans(),
            st.sampled_from([0.1, 1.0, 100.0]),
        ),
        min_size=1,
        max_size=12,
    ),
    st.sampled_from(
        [{}, {"threshold": 0.2}, {"threshold": 1, "base_rate": 0.5}, {"base_rate": 1e-9, "miss_cost": 3}]
    ),
)
def test_scraps_of_data_still_read_sensibly(rows, stakes):
    frame = pl.DataFrame(rows, schema={**PEOPLE.schema, "y": pl.Boolean, "n": pl.Float64}, orient="row")
    if frame["s"].count():
        check(audit(frame, "s", "y", weight="n", **EVERYTHING, **stakes))
    with suppress(InputError):
        check(risk_groups(frame, group="g", outcome="y", weight="n", base_rate=0.01, miss_cost=9))


@pytest.mark.parametrize("asked", [{"beta": 1}, {"hit_rate": 0.9}, {"cutoff": 1.5, "spread": 1.25}, {}])
def test_the_chart_of_error_rates_passes_through_the_threshold_asked_for(asked):
    found = threshold(d_prime=2, base_rate=1e-3, miss_cost=20, **asked)
    errors = next(
        block
        for block in found.to_document().blocks
        if isinstance(block, Columns) and "Error rates" in str(block)
    )
    drawn = pl.DataFrame(errors.columns[0][0].spec["layer"][0]["data"]["values"])
    for name, rate in (("Miss rate", found.miss_rate), ("False-alarm rate", found.false_alarm_rate)):
        line = drawn.filter(series=name)
        assert np.interp(2, line["x"], line["y"]) == pytest.approx(rate, abs=2e-3)
