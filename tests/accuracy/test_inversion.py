import pytest
from hypothesis import given
from hypothesis import strategies as st

from casebayes import InputError, invert


def test_the_imaginary_city(run):
    found = run(
        "invert", "--base-rate", 0.01, "--trait-given-case", 0.77, "--trait-rate", 0.3, "--format", "json"
    ).json
    assert found["case_given_trait"] == pytest.approx(770 / 30_000)
    assert found["innocent_per_case"] == pytest.approx(29_230 / 770)
    counted = run(
        "invert", "--population", 100_000, "--cases", 1000, "--with-trait", 30_000, "--cases-with-trait", 770
    )
    assert "2.567%" in counted.out
    assert "29,230" in counted.out


@given(st.tuples(*[st.integers(0, 50)] * 4).filter(lambda cells: sum(cells[:2]) and sum(cells[2:])))
def test_rates_and_counts_both_give_what_counting_heads_does(cells):
    both, offence_only, trait_only, neither = cells
    everyone, cases, holders = sum(cells), both + offence_only, both + trait_only
    rates = {"base_rate": cases / everyone, "trait_given_case": both / cases}
    for found in (
        invert(population=everyone, cases=cases, with_trait=holders, cases_with_trait=both),
        invert(**rates, trait_rate=holders / everyone),
        invert(**rates, trait_given_other=trait_only / (trait_only + neither)),
    ):
        assert found.case_given_trait == (pytest.approx(both / holders) if holders else None)
        assert found.innocent_per_case == (pytest.approx(trait_only / both, abs=1e-9) if both else None)
        assert found.likelihood_ratio == (
            pytest.approx(both / cases * (trait_only + neither) / trait_only) if trait_only else None
        )
        lacking = everyone - holders
        assert found.case_given_no_trait == (pytest.approx(offence_only / lacking) if lacking else None)


@pytest.mark.parametrize(
    ("figures", "reason"),
    [
        ((0.1, 0.9, 0.05), "90 offenders with the trait, but only 50 people with the trait"),
        ((0.5, 0.1, 0.9), "450 offenders without the trait, but only 100 people without"),
        ((0.1, 77, 0.3), "write 77% as 0.77"),
    ],
)
def test_figures_that_cannot_all_be_true(run, figures, reason):
    finished = run(
        "invert", "--base-rate", figures[0], "--trait-given-case", figures[1], "--trait-rate", figures[2]
    )
    assert (finished.status, finished.out) == (2, "")
    assert reason in finished.err


def test_rates_and_counts_do_not_mix():
    with pytest.raises(InputError, match="either rates or counts"):
        invert(base_rate=0.1, cases=3)
    with pytest.raises(InputError, match="with_trait: missing"):
        invert(population=10, cases=3)
