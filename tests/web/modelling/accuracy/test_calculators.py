import json

import pytest
from django.core.exceptions import ValidationError
from django.urls import reverse

import casebayes
from casebayes.web.modelling.accuracy import calculators
from casebayes.web.modelling.accuracy.fields import NumberField, Share, ShareOrRange, ShareRange

STAKES = {"base_rate": 0.01, "population": 10_000, "miss_cost": 100}
PAGES = {
    "threshold": calculators.THRESHOLD,
    "risk-groups": calculators.RISK_GROUPS,
    "adaptation": calculators.ADAPTATION,
    "two-questions": calculators.TWO_QUESTIONS,
}


@pytest.fixture
def get(unit, client_for):
    client = client_for(unit.supervisor)
    return lambda page, **query: client.get(reverse(f"accuracy:{page}"), query)


@pytest.fixture
def figures(get):
    return lambda page, **query: json.loads(get(page, download="json", **query).getvalue())


@pytest.mark.parametrize(
    ("field", "text", "meant"),
    [
        (Share, "1 in 1,000", 0.001),
        (Share, "3 out of a million", 3e-6),
        (Share, " 5 % ", 0.05),
        (Share, "1E-6", 1e-6),
        (NumberField, "1.5 Million", 1.5e6),
        (NumberField, "−10 000", -1e4),
        (ShareRange, "1 in 100 to 5%", (0.01, 0.05)),
        (ShareOrRange, "20%", 0.2),
    ],
)
def test_figures_are_read_as_people_write_them(field, text, meant):
    assert field("").clean(text) == pytest.approx(meant)


@pytest.mark.parametrize("text", ["0,05", "0,050", "1,5", "nan", "1e999", "1 in 0", "%", "1 in", "5 to 6"])
def test_doubtful_figures_are_refused(text):
    with pytest.raises(ValidationError, match="Cannot read"):
        Share("").clean(text)


def test_the_published_examples(figures):
    found = figures(
        "threshold",
        quality="d_prime",
        d_prime=2,
        setting="beta",
        base_rate="100 in 100 million",
        population="1e8",
    )
    assert (round(found["hits"]), round(found["false_alarms"] / 1e6, 1)) == (84, 15.9)
    assert figures("two-questions")["case_given_trait"] == pytest.approx(0.02567, abs=5e-6)


@pytest.mark.parametrize(
    ("query", "arguments"),
    [
        ({"d_prime": "nonsense, but not asked"}, {"auc": 0.75}),
        ({"quality": "counts", "setting": "beta"}, {"counts": (40, 10, 250, 700)}),
        ({"quality": "needed"}, {"hit_rate": 0.9, "ppv": 0.5}),
        ({"setting": "miss_rate", "spread": "2"}, {"auc": 0.75, "miss_rate": 0.01, "spread": 2}),
        ({"costs": "four", "utility_1": "-7"}, {"auc": 0.75, "miss_cost": 7}),
        ({"miss_cost_range": "10 to 1,000"}, {"auc": 0.75, "miss_cost_range": (10, 1000)}),
    ],
)
def test_each_mode_gives_the_librarys_answer(figures, query, arguments):
    assert figures("threshold", **query)["summary"] == casebayes.threshold(**STAKES | arguments).summary()


@pytest.mark.parametrize("page", PAGES)
def test_every_choice_opens_on_an_answer_and_no_figure_breaks_a_page(get, page):
    for ask in (ask for part in PAGES[page].parts for ask in part.asks):
        shown = {name: values[0] for name, values in ask.when.items()}
        for option, _ in getattr(ask.box, "choices", ()):
            assert get(page, **shown, **{ask.name: option}).context["report"], option
        for text in ("", "0"):
            assert get(page, **shown, **{ask.name: text}).status_code == 200


def test_a_fault_stands_beside_its_question(get):
    assert list(get("threshold", quality="needed", wanted_ppv="0.1%").context["form"].errors) == [
        "wanted_ppv"
    ]
    assert "cannot make a total" in get("risk-groups", table="group;events;n\nA;5;2\nB;1;9").text
    assert "--" not in str(get("risk-groups", table="group,events\nA,1").context["form"].errors)
