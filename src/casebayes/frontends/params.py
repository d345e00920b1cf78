"""How a study's parameters appear on the command line and on its form, and those that studies share.

The signature of a study's function is the one place where a parameter's name, type and default stand::

    every: Annotated[int, Param("DAYS", "The days between looks.", label="Days between looks")] = 28
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from inspect import Parameter, signature
from pathlib import Path
from typing import Any, get_args


@dataclass(frozen=True)
class Param:
    """Marks a parameter as an option of the command and, if it has a ``label``, as a field of the form."""

    metavar: str
    help: str
    typed_as: Any = None
    """The type that people give, where the function accepts more."""
    parse: Callable[[Any], Any] | None = None
    """From what was typed on the command line to the argument. A ``ValueError`` says what was expected."""
    flag: str = ""
    """The option's spelling, if it is not the parameter's name."""
    positional: bool = False
    label: str = ""
    hint: str = ""
    limits: tuple[Any, Any] = (None, None)
    """The least and the most that the form accepts."""
    main: bool = False
    """Whether the field is on show, and not among the form's further settings."""

    def on_form(self, label: str, hint: str = "", **more: Any) -> "Param":
        return replace(self, label=label, hint=hint, **more)


def declared(function: Callable[..., Any]) -> dict[str, tuple[Parameter, Param]]:
    """A function's marked parameters, each annotated with the type that people give for it."""
    found = {}
    for name, parameter in signature(function).parameters.items():
        match get_args(parameter.annotation):
            case (accepted, Param() as param):
                found[name] = parameter.replace(annotation=param.typed_as or accepted), param
    return found


def listed_names(names: str | Collection[str]) -> list[str]:
    """One name, several with commas between, or a collection of either."""
    texts = [names] if isinstance(names, str) else names
    return [name.strip() for text in texts for name in text.split(",") if name.strip()]


def parse_share(text: str) -> float:
    """A number, or a percentage as its share."""
    try:
        return float(text.replace(" ", "").replace("%", "e-2"))
    except ValueError:
        raise ValueError("a number such as 0.05, or a percentage such as 5%") from None


NAMES = list[str]
DAY_LIMITS = (1, 36_500)
_TABLE_KINDS = "A CSV, TSV, xlsx, JSON Lines or Parquet file"

TABLE = Param("FILE", f"{_TABLE_KINDS}.", Path, positional=True, main=True)
REPORTS = replace(TABLE, metavar="REPORTS", help=f"{_TABLE_KINDS} of reports.").on_form(
    "File of reports",
    "Leave this empty to use the model’s stored cases, without names. Restricted cases are left out.",
)
MODEL = Param("M", "A model file, or a template's name.", str)
MODEL_ARGUMENT = replace(MODEL, metavar="MODEL", positional=True)
WEIGHT = Param("COL", "How many people each row stands for.")

HORIZON = Param("DAYS", "How far ahead the risk looks.").on_form(
    "Days that each risk covers", limits=DAY_LIMITS
)
FOLLOWED_TO = Param(
    "DATE", "The day to which open cases were followed. Default: the file's latest date.", str
).on_form("Use rows up to")
ROUTINE = Param(
    "OPTION", "An option that changes nothing, so time under it is used. Repeatable.", NAMES
).on_form("Options that change nothing", "With commas between. Time under these is kept.")
ROUTINE_POLICY = Param("P", "Take a policy's options that change no rate as routine.", str)
KEEP_INTERVENTIONS = Param("", "Use the time under every option.").on_form(
    "Keep time spent under an intervention", "It is left out, as it may change what follows."
)

D_PRIME = Param("D", "How far apart the score puts attackers and everyone else.").on_form(
    "d′", "0 is useless. Rain forecasts reach about 1.5."
)
AUC = Param("A", "The AUC, instead of d′.").on_form(
    "AUC", "How often an attacker outscores a harmless person: 0.5 is a coin toss, 1 is perfect."
)
SPREAD = Param("S", "Attackers' standard deviation over everyone else's.").on_form(
    "Spread of attackers’ scores", "As a multiple of everyone else’s."
)
BASE_RATE = Param("P", "The share of people who go on to offend, such as 0.001.").on_form(
    "How common are attackers?", "Among those who are scored, such as 1 in 100."
)
OWN_BASE_RATE = Param("P", "How common the outcome is where you will use the instrument.")
POPULATION = Param("N", "The number of people to count among.").on_form("How many people are scored?")
MISS_COST = Param("C", "How many false alarms one miss is worth.").on_form(
    "A miss is as bad as how many false alarms?"
)
UTILITIES = Param("HIT MISS FALSE_ALARM REJECTION", "The worth of each outcome, instead of --miss-cost.")
POSITIVE = Param("WORD", "The word that marks the outcome, if it is not yes, true or 1.").on_form(
    "Word for the outcome", "If the column is not yes and no, or 1 and 0."
)

LEVEL = Param("SHARE", "How much an interval covers.")
SEED = Param("S", "The same seed gives the same draws.")
SCHEDULER = Param("ADDRESS", "Run on the Dask cluster with this scheduler.")
