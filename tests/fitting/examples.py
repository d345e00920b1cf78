"""A small model with one of everything, and cases drawn from it."""

import copy
from datetime import date

import casebayes
from casebayes.fitting.model_changes import applied
from casebayes.model import build_model
from casebayes.uncertainty.parameters import groups_of

AS_OF = date(2026, 6, 28)
TRUTH = {
    "format": 1,
    "name": "truth",
    "period_days": 7,
    "default_credibility": 0.9,
    "grades": {"good": 0.95, "fair": 0.7},
    "weights": {"stays": 5, "next": 10, "tasks": 20, "signals": 20, "concealable": 10},
    "states": {
        "calm": {"prior": 0.6, "stay_days": 300, "next": {"keen": 1.0}},
        "keen": {"prior": 0.4, "stay_days": 120, "phases": 2, "next": {"calm": 0.7, "attack": 0.3}},
        "attack": {"incident": True, "stay_days": 30, "next": {"calm": 1.0}},
    },
    "tasks": {"scout": {"active": {"default": 0.1, "keen": 0.6}}},
    "signals": {
        "seen": {"kind": "binary", "tasks": ["scout"], "given": {"on": 0.7, "off": 0.1}, "concealable": 0.6},
        "calls": {"kind": "count", "tasks": ["scout"], "given": {"on": 4.0, "off": 0.5}, "dispersion": 5.0},
        "mood": {
            "kind": "category",
            "levels": ["low", "mid", "high"],
            "given": {"calm": [0.7, 0.2, 0.1], "default": [0.1, 0.3, 0.6]},
        },
        "score": {
            "kind": "measure",
            "given": {"calm": {"mean": 10.0, "sd": 3.0}, "default": {"mean": 15.0, "sd": 4.0}},
        },
    },
    "regimes": {"open": {"prior": 0.6}, "hiding": {"prior": 0.4, "conceals": True, "pace": 1.5}},
}


def variant(**changes):
    """The true model with keys changed, as in ``states__calm__stay_days=100``."""
    keys = {tuple(key.split("__")): value for key, value in changes.items()}
    return build_model(applied(copy.deepcopy(TRUTH), keys))


def simulated(cases, seed, model=None, days=364):
    return casebayes.simulate(model or variant(), cases, days, seed, AS_OF, rate=0.5).reports


def wrong():
    """A starting point that is well off the truth."""
    return variant(
        states__calm__stay_days=150,
        states__keen__next={"calm": 0.9, "attack": 0.1},
        tasks__scout__active={"default": 0.2, "keen": 0.4},
        signals__calls__given={"on": 2.0, "off": 1.0},
        signals__seen__concealable=0.3,
        signals__score__given__calm={"mean": 8.0, "sd": 5.0},
    )


def true_values():
    return {entry.key: entry.value for group in groups_of(variant()) for entry in group.entries}
