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
from casebayes.web.modelling.accuracy.fields import NumberField, NumberRange, Share, ShareOrRange, ShareRange


@dataclass(frozen=True)
class Calculator:
    title: str
    parts: Sequence[Fieldset[Ask]]
    work_out: Callable[..., Result]


def _ask(
    function: Callable[..., Result],
    name: str,
    kind: type[NumberField],
    example: str = "",
    *,
    required: bool = True,
    **when: Sequence[str],
) -> Ask:
    """A parameter in its ``Param``'s words. It starts at the ``example`` or, if required, at its default."""
    parameter, param = declared(function)[name]
    initial = example or (format(parameter.default, kind.written) if required and parameter.default else "")
    return Ask(name, kind(param.label, param.hint, initial=initial, required=required), when)


def base_rate(example: str = "", *, required: bool = False) -> Ask:
    return _ask(threshold, "base_rate", Share, example, required=required)


def costs(example: str = "") -> list[Ask]:
    utilities = {"a hit": "0", "a miss": "-100", "a false alarm": "-1", "a correct all-clear": "0"}
    return [
        choice("costs", "Give the costs as", {"ratio": "One comparison", "four": "A value for each outcome"}),
        _ask(threshold, "miss_cost", NumberField, example, required=False, costs=["ratio"]),
        *(
            Ask(
                f"utility_{at}",
                NumberField(f"Value of {what}", initial=value),
                {"costs": ["four"]},
                "utilities",
            )
            for at, (what, value) in enumerate(utilities.items())
        ),
    ]


_QUALITY = {"auc": "Its AUC", "d_prime": "Its d′"}
_STATED = list(_QUALITY)
_SCORE = [
    _ask(threshold, "auc", Share, "0.75", quality=["auc"]),
    _ask(threshold, "d_prime", NumberField, "1", quality=["d_prime"]),
]
_POPULATION = _ask(threshold, "population", NumberField, "10,000", required=False)
_COUNTS = {
    "Attackers flagged (hits)": "40",
    "Attackers not flagged (misses)": "10",
    "Others flagged (false alarms)": "250",
    "Others not flagged": "700",
}
_SETTINGS = {
    "hit_rate": ("To catch a share of attackers", Share, "90%"),
    "miss_rate": ("To miss a share of attackers", Share, "1%"),
    "false_alarm_rate": ("To flag a share of the harmless", Share, "5%"),
    "beta": ("At a likelihood ratio (β)", NumberField, "1"),
    "criterion": ("At a criterion (c)", NumberField, "0"),
    "cutoff": ("At a cut-off", NumberField, "1"),
}
_WANTED = {
    "hit_rate": Share(
        "Share of attackers to catch", "Fill in two of these three.", initial="90%", required=False
    ),
    "false_alarm_rate": Share("Share of the harmless who may be flagged", required=False),
    "ppv": _ask(threshold, "ppv", Share, "50%", required=False).box,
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
                    Ask(f"count_{at}", NumberField(label, initial=count), {"quality": ["counts"]}, "counts")
                    for at, (label, count) in enumerate(_COUNTS.items())
                ),
                *(Ask(f"wanted_{name}", box, {"quality": ["needed"]}, name) for name, box in _WANTED.items()),
                choice(
                    "setting",
                    "Where is the threshold set?",
                    {"best": "Where it costs least"}
                    | {name: words for name, (words, *_) in _SETTINGS.items()},
                    quality=_STATED,
                ),
                *(
                    _ask(threshold, name, kind, example, quality=_STATED, setting=[name])
                    for name, (_, kind, example) in _SETTINGS.items()
                ),
            ],
        ),
        Fieldset("What is at stake", [base_rate("1 in 100"), _POPULATION, *costs("100")]),
        Fieldset(
            "If you are unsure, or the spreads differ",
            [
                _ask(threshold, "base_rate_range", ShareRange, required=False),
                _ask(threshold, "miss_cost_range", NumberRange, required=False),
                _ask(threshold, "spread", NumberField),
            ],
            folded=True,
        ),
    ],
    threshold,
)

_RESPONSES = {"mimic": "0% to 40%", "deterred": "10%", "delayed": "", "diverted": "", "scaled_down": ""}

ADAPTATION = Calculator(
    "What if attackers adapt?",
    [
        Fieldset(
            "The share of attackers who",
            [
                _ask(adaptation, name, ShareOrRange, start, required=False)
                for name, start in _RESPONSES.items()
            ],
        ),
        Fieldset("The score", [choice("quality", "What do you know of it?", _QUALITY), *_SCORE]),
        Fieldset("What is at stake", [base_rate("1 in 100", required=True), _POPULATION, *costs("100")]),
        Fieldset(
            "Further assumptions",
            [
                *(_ask(adaptation, f"{kind}_harm", Share) for kind in ("delayed", "diverted", "scaled_down")),
                _ask(adaptation, "spread", NumberField),
            ],
            folded=True,
        ),
    ],
    adaptation,
)

_CITY = {"population": "100,000", "cases": "1,000", "with_trait": "30,000", "cases_with_trait": "770"}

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
                *(_ask(invert, name, NumberField, count, given=["counts"]) for name, count in _CITY.items()),
                _ask(invert, "base_rate", Share, "1 in 100", given=["rates", "others"]),
                _ask(invert, "trait_given_case", Share, "77%", given=["rates", "others"]),
                _ask(invert, "trait_rate", Share, "30%", given=["rates"]),
                _ask(invert, "trait_given_other", Share, "30%", given=["others"]),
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
