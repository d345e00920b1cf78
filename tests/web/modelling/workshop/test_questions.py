"""The questions reach every sort of part, and an answer never spoils another."""

import polars as pl
import pytest
from django.urls import reverse

from casebayes import assess
from casebayes.model import parse_model
from casebayes.web.modelling.workshop.models import Draft
from tests.web.modelling.workshop.editor import Page, add, keys, remove


def answer(client, draft, section, part, **answers):
    """``given__calm=1`` answers for the key ``SECTION.PART.given.calm``."""
    by_key = {f"{section}.{part}.{key.replace('__', '.')}": value for key, value in answers.items()}
    return Page(client, draft, section, part).save(by_key)


def model_of(draft):
    return parse_model(draft.latest().text)


@pytest.fixture
def small(modeller):
    """A model from nothing, with only the answers that have no default."""
    modeller.post(reverse("workshop:new"), {"name": "Ours", "start": "nothing"})
    draft = Draft.objects.get()
    for label in ("Calm", "Fixated"):
        add(modeller, draft, "states", label)
    Page(modeller, draft, "states").save({"states.calm.prior": 80, "states.fixated.prior": 20})
    answer(modeller, draft, "states", "fixated", next__calm=100, stay_days=300)
    answer(modeller, draft, "signals", "assault", given__calm=0.02, given__fixated=1)
    return draft


def test_by_default_each_assault_raises_the_risk(small):
    rows = pl.DataFrame(
        {
            "case": "a",
            "date": ["2026-01-01", "2026-02-02", "2026-02-20"],
            "signal": ["opened", "assault", "assault"],
            "value": ["", "yes", "yes"],
        }
    )
    none, one, two = (
        assess(rows[:size], model_of(small), as_of="2026-03-01")["a"].risk for size in (1, 2, 3)
    )
    assert 0 < none < one < two < 1


def test_events_circumstances_and_scales_need_no_file(modeller, small):
    add(modeller, small, "signals", "Messages", kind="event")
    answer(modeller, small, "signals", "messages", given__default=200, complete="on")
    page = Page(modeller, small, "signals", "messages")
    assert [page.form.questions[name].key[-1] for name in page.form.errors] == ["most_per_period"]
    answer(
        modeller, small, "signals", "messages", most_per_period=12, red_flag="on", prompt="Call", source="Log"
    )
    add(modeller, small, "signals", "Arson", kind="incident")
    answer(modeller, small, "signals", "arson", given__default=0.01, harm=40)
    add(modeller, small, "circumstances", "On remand")
    held = {"incidents": 0.05, "pace": 0.5, "lasts_days": 180, "restrains": "on", "red_flag": "on"}
    answer(modeller, small, "circumstances", "on_remand", rates__fixated__calm=2, weight="10", **held)
    add(modeller, small, "regimes", "Prolific", share=10)
    answer(modeller, small, "regimes", "prolific", scales__messages=4)

    model = model_of(small)
    log = model.signals["messages"]
    assert (log.complete, log.most_per_period, log.red_flag) == (True, 12, True)
    assert (log.prompt, log.source, log.incident) == ("Call", "Log", False)
    assert (model.incident_events, model.signals["arson"].harm) == (["assault", "arson"], 40)
    assert model.to_dict()["circumstances"]["on_remand"] == held | {
        "label": "On remand",
        "restrains": True,
        "red_flag": True,
        "rates": {"fixated": {"calm": 2}},
        "weight": 10,
    }
    assert model.regimes["prolific"].scales == {"messages": 4}

    remove(modeller, small, "signals", "messages")
    remove(modeller, small, "states", "calm")
    Page(modeller, small, "states").save({"states.fixated.prior": 100})
    assert not model_of(small).regimes["prolific"].scales


def test_an_earlier_format_is_raised_when_a_part_needs_it(modeller, draft):
    assert keys(draft)["format"] == 1
    add(modeller, draft, "circumstances", "Dismissed")
    assert model_of(draft).format == 2


def test_a_new_regime_takes_only_its_own_share(modeller, small):
    add(modeller, small, "regimes", "Fast", share=10)
    add(modeller, small, "regimes", "Careful", share=5)
    shares = {name: regime.prior for name, regime in model_of(small).regimes.items()}
    assert shares == {"typical": 0.85, "fast": 0.1, "careful": 0.05}


def test_a_signal_can_be_linked_to_a_later_task_and_outlive_it(modeller, small):
    add(modeller, small, "signals", "Seen outside", kind="binary")
    answer(modeller, small, "signals", "seen_outside", given__default=5)
    add(modeller, small, "tasks", "Watching")
    answer(modeller, small, "tasks", "watching", active__default=10)
    answer(modeller, small, "signals", "seen_outside", tasks=["watching"])
    answer(modeller, small, "signals", "seen_outside", given__on=60, given__off=2, concealable=50)
    assert model_of(small).signals["seen_outside"].given == {"on": 0.6, "off": 0.02}
    remove(modeller, small, "tasks", "watching")
    answer(modeller, small, "signals", "seen_outside", given__default=7)
    assert model_of(small).signals["seen_outside"].given == {"default": 0.07}


def test_renaming_levels_never_loses_their_shares(modeller, small):
    add(modeller, small, "signals", "Threat", kind="category", levels="veiled, direct threat")
    answer(modeller, small, "signals", "threat", given__default__0=70, given__default__1=30)
    assert "direct_threat" not in Page(modeller, small, "signals", "threat").html.lower()
    answer(modeller, small, "signals", "threat", levels="None, Veiled, Direct threat")
    assert model_of(small).signals["threat"].given == {"default": [0, 0.7, 0.3]}
    unclear = answer(modeller, small, "signals", "threat", levels="None, Hinted, Conditional, Plain")
    assert len(unclear.context["answers"].errors) == 1
    answer(modeller, small, "signals", "threat", levels="None, Hinted, Plain")
    threat = model_of(small).signals["threat"]
    assert (threat.levels, threat.given) == (["None", "Hinted", "Plain"], {"default": [0, 0.7, 0.3]})
