"""Advice never speaks over an urgent fact, a key date or a supervisor."""

from datetime import timedelta

import numpy as np
import pytest

from casebayes import InputError, Pin, advise, allocate, assess, load_model, load_policy
from casebayes.decision.advice import Advice
from casebayes.decision.policy import build_policy
from casebayes.model import build_model, template_names
from tests import tiny

NAME, SOUND, TODAY = "targeted-violence", {"grade": "1A"}, tiny.day(100)
THREAT = (99, "target_approached", "yes", SOUND)


def assessed(*rows):
    return assess(tiny.reports((0, "opened", ""), *rows), NAME, as_of=TODAY)


def advised(*rows, **given):
    return advise(assessed(*rows), "c", NAME, **given)


@pytest.mark.parametrize(
    ("rows", "reasons", "why"),
    [([THREAT], None, "red_flag"), ([], ["escalation"], "escalation"), ([], ["imminent"], "imminent")],
)
def test_an_urgent_fact_means_act_now_three_days_and_the_panel(rows, reasons, why):
    advice = advised(*rows, reasons=reasons)
    assert advice.act_now == (why,)
    assert why in advice.panel
    assert advice.look_again.by <= TODAY + timedelta(3)
    assert advice.to_document().blocks[0].key == "act_now"
    assert Advice.from_dict(advice.to_dict()) == advice


def test_a_red_flag_that_has_been_reviewed_is_no_longer_urgent():
    advice = advised(THREAT, reasons=[])
    assert (advice.act_now, advice.panel) == ((), ())


@pytest.mark.parametrize("days", [1, 2, 9, 40])
def test_the_next_look_is_never_after_a_key_date_or_a_release(days):
    when = TODAY + timedelta(days)
    planned = (100 + days, "circumstance:key_date", "start", SOUND)
    custody = [
        (at, "circumstance:custody", value, SOUND) for at, value in [(50, "start"), (100 + days, "stop")]
    ]
    for advice in (advised(key_dates=[when]), advised(planned), advised(*custody)):
        assert TODAY <= advice.look_again.by < when
        assert advice.summary()
    assert advised(key_dates=[TODAY - timedelta(days)]).look_again == advised().look_again
    assert advised(review_by=when).look_again.by <= when


@pytest.mark.parametrize("name", template_names())
def test_basic_checks_are_never_priced_out(name):
    tables = load_policy(name).to_dict()
    basic = {key: each | {"cost": 1e6} for key, each in tables["enquiries"].items() if each.get("basic")}
    policy = build_policy(tables | {"enquiries": tables["enquiries"] | basic})
    advice = advise(assess(tiny.reports((0, "opened", "")), name, as_of=TODAY), "c", policy)
    assert len(basic) == 2
    assert {each.enquiry for each in advice.enquiries[:2]} == set(basic)
    assert all(each["label"] in advice.summary() for each in basic.values())


def test_incidents_avoided_have_their_closed_form_and_come_before_losses():
    states = {"safe": {"prior": 0.9}, "unsafe": {"prior": 0.1, "stay_days": 90, "next": {"x": 1.0}}}
    model = tiny.model(states | {"x": {"incident": True, "harm": 100}})
    policy = build_policy({"format": 1, "horizon_days": 90, "options": {"guard": {"incidents": 0.5}}})
    advice = advise(assess(tiny.reports((0, "opened", "")), model, as_of=tiny.day(0)), "c", policy)
    assert advice.incidents_if_left == pytest.approx(0.1 * (1 - np.exp(-1)))
    assert advice.options[0].incidents == pytest.approx(0.1 * (1 - np.exp(-0.5)))
    blocks = {block.key: block for block in advice.to_document().blocks}
    assert blocks["comparison"].column("avoided") == {"guard": "240"}
    assert list(blocks).index("comparison") < list(blocks).index("losses")


def test_an_option_that_avoids_more_says_why_it_is_not_favoured_unless_the_case_is_urgent():
    def explained(advice):
        table = {block.key: block for block in advice.to_document().blocks}["comparison"]
        return {option for option, note in table.column("note").items() if note} - {advice.option}

    calm = advised()
    best = next(each for each in calm.options if each.option == calm.option)
    assert (
        explained(calm) == {each.option for each in calm.options if each.incidents < best.incidents} != set()
    )
    assert explained(advised(THREAT)) == set()


def test_rulings_bind_the_advice_as_they_bind_the_plan():
    assessment, free = assessed(THREAT), advised(THREAT)
    for pin in (Pin("c", free.option, "No.", forbid=True), Pin("c", "investigate", "Yes.")):
        bound = advise(assessment, "c", NAME, pins=[pin, Pin("other", "unknown", "")])
        assert bound.option == allocate(assessment, NAME, pins=[pin], what_ifs=False).choices["c"]
        assert [each.option for each in bound.options if each.ruled_out].count(free.option) == 1
        assert [each.expected_loss for each in bound.options] == [each.expected_loss for each in free.options]
    with pytest.raises(InputError, match="not an option"):
        advise(assessment, "c", NAME, pins=[Pin("c", "unknown", "Why")])


def test_a_learned_model_says_how_it_did_in_its_check():
    record = {"cases": 9, "records": 90, "incidents": 1, "until": "2025-01-01", "horizon_days": 90}
    model = build_model(load_model(NAME).to_dict() | {"learned": record | {"verdict": "too_few"}})
    assessment = assess(tiny.reports((0, "opened", "")), model, as_of=TODAY)
    for result in (advise(assessment, "c", NAME), allocate(assessment, NAME, what_ifs=False)):
        (notice,) = type(result).from_dict(result.to_dict()).provenance
        assert notice in result.to_document().blocks
