import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from casebayes.errors import InputError
from casebayes.reporting.quantities import common_total, frequency, multiple, out_of, percent, yardstick

uncertain = st.floats(0, 1, exclude_min=True, exclude_max=True)


@pytest.mark.parametrize(
    ("p", "words", "share"),
    [
        (0, "0 in 100", "0%"),
        (1e-300, "fewer than 1 in 1,000,000", "<0.001%"),
        (0.0014, "about 14 in 10,000", "0.14%"),
        (0.003, "about 3 in 1,000", "0.30%"),
        (0.00999, "about 1 in 100", "1.0%"),
        (0.0996, "about 10 in 100", "10%"),
        (0.456, "about 46 in 100", "46%"),
        (0.996, "more than 99 in 100", "99.6%"),
        (1 - 1e-15, "more than 99 in 100", ">99.9%"),
        (1, "100 in 100", "100%"),
    ],
)
def test_probabilities_in_words(p, words, share):
    assert (frequency(p), percent(p)) == (words, share)


@given(uncertain)
def test_the_uncertain_never_reads_as_impossible_or_certain(p):
    count, total = (int(n.replace(",", "")) for n in re.findall(r"[\d,]+", frequency(p)))
    assert 0 < count < total
    assert 0 < float(percent(p).strip("<>%")) < 100


@given(st.floats(-5.5, -0.01))
def test_a_frequency_is_within_a_sixth_of_the_truth(power):
    count, total = (int(n.replace(",", "")) for n in re.findall(r"[\d,]+", frequency(10**power)))
    assert count / total == pytest.approx(10**power, rel=1 / 6)


@pytest.mark.parametrize(
    ("p", "uk", "us"),
    [
        (0.001, "remote chance", "almost no chance"),
        (0.07, "between remote chance and highly unlikely", "very unlikely"),
        (0.15, "highly unlikely", "very unlikely"),
        (0.22, "between highly unlikely and unlikely", "unlikely"),
        (0.35, "unlikely", "unlikely"),
        (0.49, "realistic possibility", "roughly even chance"),
        (0.5, "between realistic possibility and likely", "roughly even chance"),
        (0.77, "between likely and highly likely", "likely"),
        (0.9, "highly likely", "very likely"),
        (1, "almost certain", "almost certain"),
    ],
)
def test_yardsticks(p, uk, us):
    assert (yardstick(p, "uk"), yardstick(p, "US")) == (uk, us)


def test_an_unknown_yardstick_is_refused():
    with pytest.raises(InputError, match="uk or us"):
        yardstick(0.5, "nato")


def test_a_column_of_risks_shares_one_total():
    risks = (1, 0.9999, 0.1684, 0.0027, 0.0001, 0.00003, 0)
    counts = ["10,000", "over 9,900", "1,700", "27", "1", "under 1", "0"]
    assert [out_of(risk) for risk in risks] == [f"{count} in 10,000" for count in counts]
    assert common_total([0.17, 0.004, 0, None]) == 1000
    assert common_total([]) == 100


def test_multiples():
    assert [multiple(risk, 0.001) for risk in (0.0032, 0.1234, 0.0005, 1e-320)] == [
        "×3.2",
        "×120",
        "×0.50",
        "under ×0.001",
    ]
    assert multiple(0.1, 0) == ""
