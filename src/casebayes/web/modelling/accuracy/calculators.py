"""The questions that need only a few figures. Each page opens on a worked example."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django import forms

from casebayes import adaptation, invert, threshold
from casebayes.accuracy.audits.risk_groups import risk_groups
from casebayes.frontends.params import declared
from casebayes.reporting.result import Result
from casebayes.tables import Upload
from casebayes.web.core.site.question_form import Ask, Fieldset, choice
from casebayes.web.modelling.accuracy.fields import Number, NumberRange, Share, ShareOrRange, ShareRange


@dataclass(frozen=True)
class Calculator:
    title: str
    parts: Sequence[Fieldset[Ask]]
    work_out: Callable[..., Result]


def base_rate(initial: str = "", *, required: bool = False) -> Ask:
    label, hint = "How common are attackers?", "Among those who are scored, such as 1 in 100."
    return Ask("base_rate", Share(label, hint, initial=initial, required=required))


def costs(initial: str = "") -> list[Ask]:
    ratio = Number("A miss is as bad as how many false alarms?", initial=initial, required=False)
    utilities = {"a hit": "0", "a miss": "-100", "a false alarm": "-1", "a correct all-clear": "0"}
    return [
        choice("costs", "Give the costs as", {"ratio": "One comparison", "four": "A value for each outcome"}),
        Ask("miss_cost", ratio, {"costs": ["ratio"]}),
        *(
            Ask(f"utility_{at}", Number(f"Value of {what}", initial=value), {"costs": ["four"]}, "utilities")
            for at, (what, value) in enumerate(utilities.items())
        ),
    ]


_DEFAULTS = {name: parameter.default for name, (parameter, _) in declared(adaptation).items()}
_QUALITY = {"auc": "Its AUC", "d_prime": "Its d′"}
_STATED = list(_QUALITY)
_SCORE = [
    Ask(
        "auc",
        Share(
            "AUC",
            "How often an attacker outscores a harmless person: 0.5 is a coin toss, 1 is perfect.",
            initial="0.75",
        ),
        {"quality": ["auc"]},
    ),
    Ask(
        "d_prime",
        Number("d′", "0 is useless. Rain forecasts reach about 1.5.", initial="1"),
        {"quality": ["d_prime"]},
    ),
]
_POPULATION = Ask("population", Number("How many people are scored?", initial="10,000", required=False))
_SPREAD = Ask(
    "spread",
    Number(
        "Spread of attackers’ scores", "As a multiple of everyone else’s.", initial=f"{_DEFAULTS['spread']:g}"
    ),
)
_COUNTS = {
    "Attackers flagged (hits)": "40",
    "Attackers not flagged (misses)": "10",
    "Others flagged (false alarms)": "250",
    "Others not flagged": "700",
}
_SETTINGS = {
    "hit_rate": ("To catch a share of attackers", Share("Share of attackers caught", initial="90%")),
    "miss_rate": ("To miss a share of attackers", Share("Share of attackers missed", initial="1%")),
    "false_alarm_rate": ("To flag a share of the harmless", Share("Share wrongly flagged", initial="5%")),
    "beta": ("At a likelihood ratio (β)", Number("β", "Higher is stricter.", initial="1")),
    "criterion": ("At a criterion (c)", Number("Criterion", "0 makes both errors as likely.", initial="0")),
    "cutoff": ("At a cut-off", Number("Cut-off", "Standard deviations above the harmless.", initial="1")),
}
_WANTED = {
    "hit_rate": Share(
        "Share of attackers to catch", "Fill in two of these three.", initial="90%", required=False
    ),
    "false_alarm_rate": Share("Share of the harmless who may be flagged", required=False),
    "ppv": Share("Share of flags that must be right", initial="50%", required=False),
}

THRESHOLD = Calculator(
    "What would this threshold cost us?",
    [
        Fieldset(
            "The score",
            [
                choice(
                    "quality",
                    "What do you know of it?",
                    _QUALITY | {"counts": "Its results on past cases", "needed": "Only what we need of it"},
                ),
                *_SCORE,
                *(
                    Ask(f"count_{at}", Number(label, initial=count), {"quality": ["counts"]}, "counts")
                    for at, (label, count) in enumerate(_COUNTS.items())
                ),
                *(Ask(f"wanted_{name}", box, {"quality": ["needed"]}, name) for name, box in _WANTED.items()),
                choice(
                    "setting",
                    "Where is the threshold set?",
                    {"best": "Where it costs least"}
                    | {name: words for name, (words, _) in _SETTINGS.items()},
                    quality=_STATED,
                ),
                *(
                    Ask(name, box, {"quality": _STATED, "setting": [name]})
                    for name, (_, box) in _SETTINGS.items()
                ),
            ],
        ),
        Fieldset("What is at stake", [base_rate("1 in 100"), _POPULATION, *costs("100")]),
        Fieldset(
            "If you are unsure, or the spreads differ",
            [
                Ask(
                    "base_rate_range",
                    ShareRange("Attackers could be from", "Such as 1 in 1,000 to 1 in 20.", required=False),
                ),
                Ask(
                    "miss_cost_range",
                    NumberRange("A miss could be worth from", "Such as 10 to 1,000.", required=False),
                ),
                _SPREAD,
            ],
            folded=True,
        ),
    ],
    threshold,
)

_RESPONSES = {
    "mimic": ("Come to look like everyone else", "0% to 40%"),
    "deterred": ("Give up", "10%"),
    "delayed": ("Attack later", ""),
    "diverted": ("Attack somewhere else", ""),
    "scaled_down": ("Make a smaller attack", ""),
}
_HARMS = {"delayed_harm": "later", "diverted_harm": "diverted", "scaled_down_harm": "smaller"}

ADAPTATION = Calculator(
    "What if attackers adapt?",
    [
        Fieldset(
            "The share of attackers who",
            [
                Ask(
                    name,
                    ShareOrRange(label, "A share, or a range." * bool(start), initial=start, required=False),
                )
                for name, (label, start) in _RESPONSES.items()
            ],
        ),
        Fieldset("The score", [choice("quality", "What do you know of it?", _QUALITY), *_SCORE]),
        Fieldset("What is at stake", [base_rate("1 in 100", required=True), _POPULATION, *costs("100")]),
        Fieldset(
            "Further assumptions",
            [
                *(
                    Ask(name, Share(f"Harm still done by a {kind} attack", initial=f"{_DEFAULTS[name]:.0%}"))
                    for name, kind in _HARMS.items()
                ),
                _SPREAD,
            ],
            folded=True,
        ),
    ],
    adaptation,
)

_CITY = {
    "population": ("People in all", "100,000"),
    "cases": ("Offenders", "1,000"),
    "with_trait": ("People with the trait", "30,000"),
    "cases_with_trait": ("Offenders with the trait", "770"),
}
_RATES = {"given": ["rates", "others"]}

TWO_QUESTIONS = Calculator(
    "Most offenders have this trait. Do most who have it offend?",
    [
        Fieldset(
            "The figures",
            [
                choice(
                    "given",
                    "What do you have?",
                    {
                        "counts": "Head counts",
                        "rates": "Shares",
                        "others": "Shares, with non-offenders apart",
                    },
                ),
                *(
                    Ask(name, Number(label, initial=count), {"given": ["counts"]})
                    for name, (label, count) in _CITY.items()
                ),
                Ask("base_rate", Share("Share of people who offend", initial="1 in 100"), _RATES),
                Ask("trait_given_case", Share("Share of offenders with the trait", initial="77%"), _RATES),
                Ask("trait_rate", Share("Share of everyone with it", initial="30%"), {"given": ["rates"]}),
                Ask(
                    "trait_given_other",
                    Share("Share of non-offenders with it", initial="30%"),
                    {"given": ["others"]},
                ),
            ],
        )
    ],
    invert,
)


def _risk_groups(table: str, **stakes: Any) -> Result:
    return risk_groups(Upload("The table", table.encode()), **stakes)


_TABLE = forms.CharField(
    label="The instrument’s own results",
    help_text="A row for each risk group, from its validation study. You can paste from a spreadsheet. "
    "Keep the headings. These figures are fictional.",
    initial="group, with outcome, total\nLow, 10, 610\nMedium, 30, 330\nHigh, 40, 140",
    max_length=4000,
    widget=forms.Textarea({"spellcheck": "false"}),
)

RISK_GROUPS = Calculator(
    "Which risk groups justify action?",
    [
        Fieldset("The groups", [Ask("table", _TABLE)]),
        Fieldset("What is at stake", [base_rate("1 in 100"), *costs("80")]),
    ],
    _risk_groups,
)
