"""A plan, with its inputs and everything worked out from it, as plain values that can be stored."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import polars as pl

from casebayes.assessment.arguments import to_date
from casebayes.decision.cases import HELD, NO_RESULT
from casebayes.decision.result import StoredResult
from casebayes.errors import InputError
from casebayes.reporting.document import Document, Notice
from casebayes.reporting.text import sentence_case


@dataclass(frozen=True, slots=True)
class Pin:
    """A supervisor's ruling that a case must get an option or, with ``forbid``, must not."""

    case: str
    option: str
    reason: str
    forbid: bool = False


@dataclass(frozen=True, slots=True)
class Move:
    """A case's option in one plan and in another. ``None`` is no option, or not in that plan."""

    case: str
    before: str | None
    after: str | None


@dataclass(frozen=True, slots=True)
class Placement:
    """One case in a plan. With no result it has no losses, and no option unless one is pinned."""

    case: str
    option: str | None
    expected_loss: dict[str, float] | None
    """The case's expected loss under each option."""
    risk: float | None
    """The chance of an incident within the policy's horizon if nothing is done."""
    panel: tuple[str, ...]
    """Why it goes to the panel: ``no_result``, ``held``, or kinds of flag."""
    error: str | None
    risk_at_large: float | None = None
    """For a person who is held: the risk if they were not."""
    release_days: int | None = None
    """How many days ahead their release is due."""


@dataclass(frozen=True, slots=True)
class OptionTotal:
    option: str
    label: str
    cases: int
    harmless: float | None
    """Of those with a result, how many are expected to cause no incident even if nothing is done."""
    harm: float
    intrusion: float
    cost: float


@dataclass(frozen=True, slots=True)
class BudgetPoint:
    budget: float
    expected_loss: float
    bound: float


@dataclass(frozen=True, slots=True)
class Resource:
    resource: str
    budget: float
    used: float
    price: float
    """The loss saved by a unit at the margin, were cases divisible."""
    one_more_saves: float | None = None
    """The loss saved by exactly one more unit."""
    one_more_moves: tuple[Move, ...] = ()
    curve: tuple[BudgetPoint, ...] = ()
    """The least loss at other budgets of this resource, with the rest unchanged."""


@dataclass(frozen=True, slots=True)
class PinEffect:
    """What a ruling costs, against the best plan under all the other rulings."""

    pin: Pin
    cost: float | None
    displaced: tuple[Move, ...]


@dataclass(frozen=True, slots=True)
class NearMiss:
    """A case that would do better under an option that there was no room for."""

    case: str
    option: str
    wanted: str
    benefit: float
    tied: bool
    """An equal case got it."""


@dataclass(frozen=True, slots=True)
class Adoption:
    by: str
    on: date
    dissent: tuple[str, ...] = ()


@dataclass(frozen=True, repr=False)
class Allocation(StoredResult):
    """A plan for the open cases, which is a proposal until it is adopted.

    Totals cover the cases that have a result. A figure that was not worked out is ``None`` or empty.
    """

    as_of: date | None
    horizon_days: int
    illustrative: bool
    expected_loss: float
    bound: float
    """Proven: no plan within these budgets and rulings has less expected loss."""
    gap: float
    """How far the plan may be from the best, as a share of its expected loss."""
    exact: bool
    timed_out: bool
    """The time limit cut a search short, or left one out."""
    options: tuple[OptionTotal, ...]
    resources: tuple[Resource, ...]
    panel: tuple[str, ...]
    """The cases that people must look at, whatever option is shown for them."""
    pins: tuple[PinEffect, ...]
    pins_cost: float | None
    """The loss that all the rulings together add, against the best plan with none."""
    displaced: tuple[Move, ...]
    """The other cases that the rulings move."""
    near_misses: tuple[NearMiss, ...]
    changes: tuple[Move, ...] | None
    """The moves since the previous plan, if one was given."""
    cases: tuple[Placement, ...]
    models: tuple[str, ...]
    policies: tuple[dict[str, Any], ...]
    adoption: Adoption | None
    provenance: tuple[Notice, ...] = ()
    """What is known of the numbers of a model that was learned from records."""
    later_rows: int = 0
    """How many rows the assessments left out for being dated after ``as_of``."""

    def summary(self) -> str:
        from casebayes.decision.report.plan import summary

        return summary(self)

    def to_document(self, *, pictures: bool = True) -> Document:
        from casebayes.assessment.report.later_rows import with_later_rows
        from casebayes.decision.report.plan import plan_report

        report = plan_report(self, pictures)
        return with_later_rows(report, self.later_rows, self.as_of) if self.as_of else report

    @property
    def choices(self) -> dict[str, str | None]:
        """Each case's option."""
        return {placement.case: placement.option for placement in self.cases}

    @property
    def labels(self) -> dict[str | None, str]:
        """What each option is called."""
        return {None: "No option"} | {total.option: sentence_case(total.label) for total in self.options}

    @property
    def rulings(self) -> dict[str, str]:
        """The pins and forbids on each case that has any, in words."""
        labels, rulings = self.labels, defaultdict(list)
        for pin in (effect.pin for effect in self.pins):
            rulings[pin.case].append(
                f"{labels[pin.option]} {'forbidden' if pin.forbid else 'pinned'}: {pin.reason}"
            )
        return {case: "; ".join(own) for case, own in rulings.items()}

    def referring(self, reasons: Mapping[str, Sequence[str]]) -> "Allocation":
        """This plan with your own reasons for attention, by case, in place of those drawn from flags.

        Those who are held, and cases with no result, still go to the panel.
        """

        def referred(case: Placement) -> Placement:
            kept = [why for why in case.panel if why in (NO_RESULT, HELD)]
            panel = tuple(dict.fromkeys([*reasons.get(case.case, ()), *kept]))
            return case if panel == case.panel else replace(case, panel=panel)

        cases = tuple(map(referred, self.cases))
        return replace(self, cases=cases, panel=tuple(case.case for case in cases if case.panel))

    def adopt(self, by: str, on: date | str | None = None, dissent: Sequence[str] = ()) -> "Allocation":
        """This plan with a record of who adopted it, when (default: today) and who disagreed."""
        if not by.strip():
            raise InputError("Give the name of the supervisor who adopts the plan.")
        when = date.today() if on is None else to_date(on, "adoption")
        views = [dissent] if isinstance(dissent, str) else dissent
        return replace(self, adoption=Adoption(by.strip(), when, tuple(filter(str.strip, views))))

    def option_rows(self) -> pl.DataFrame:
        """The report rows that put an adopted plan in force."""
        if self.adoption is None:
            raise InputError("Nothing takes effect until a supervisor adopts the plan.")
        placed = self.to_polars().drop_nulls("option")
        return placed.select("case", date=pl.lit(self.adoption.on), signal=pl.lit("option"), value="option")

    def to_polars(self) -> pl.DataFrame:
        """A row for each case: ``option``, ``panel``, ``ruling``, ``risk``, ``loss:OPTION`` and ``error``."""
        cases, rulings = self.cases, self.rulings
        text: dict[str, list[Any]] = {
            "case": [each.case for each in cases],
            "option": [each.option for each in cases],
            "panel": [" ".join(each.panel) or None for each in cases],
            "ruling": [rulings.get(each.case) for each in cases],
        }
        risks = ["risk", "risk_at_large"] if any(HELD in each.panel for each in cases) else ["risk"]
        numbers = {name: [getattr(each, name) for each in cases] for name in risks} | {
            f"loss:{total.option}": [(each.expected_loss or {}).get(total.option) for each in cases]
            for total in self.options
        }
        return pl.DataFrame(
            [
                *(pl.Series(name, column, pl.String) for name, column in text.items()),
                *(pl.Series(name, column, pl.Float64) for name, column in numbers.items()),
                pl.Series("error", [each.error for each in cases], pl.String),
            ]
        )
