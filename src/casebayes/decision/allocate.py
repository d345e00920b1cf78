"""Sharing a team's budgets among its open cases."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from casebayes.assessment.arguments import to_date
from casebayes.assessment.assess import Assessment
from casebayes.decision.allocation import make_plan
from casebayes.decision.cases import CaseBelief, CaseLosses
from casebayes.decision.inputs import gather, read_plan
from casebayes.decision.losses import losses_of
from casebayes.decision.plan import Adoption, Pin, Plan
from casebayes.decision.policy import Policy, load_policy
from casebayes.decision.report import plan_wording
from casebayes.decision.result import StoredResult
from casebayes.errors import InputError, quote
from casebayes.model import Model
from casebayes.tables import Source

if TYPE_CHECKING:
    from casebayes.reporting.document import Document

PolicySource = Policy | str | Path
Policies = PolicySource | Mapping[str, PolicySource]


@dataclass(frozen=True, repr=False)
class Allocation(Plan, StoredResult):
    """A plan for the open cases. It is a proposal until it is adopted."""

    def summary(self) -> str:
        return plan_wording.summary(self)

    def to_document(self) -> "Document":
        from casebayes.decision.report.plan import plan_report

        return plan_report(self)

    @property
    def choices(self) -> dict[str, str | None]:
        """Each case's option."""
        return {placement.case: placement.option for placement in self.cases}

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
        cases, rulings = self.cases, plan_wording.rulings_by_case(self)
        text: dict[str, list[Any]] = {
            "case": [each.case for each in cases],
            "option": [each.option for each in cases],
            "panel": [" ".join(each.panel) or None for each in cases],
            "ruling": [rulings.get(each.case) for each in cases],
        }
        numbers = {"risk": [each.risk for each in cases]} | {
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


def allocate(
    cases: Assessment | Iterable[Assessment | CaseBelief | CaseLosses],
    policy: Policies | None = None,
    *,
    budgets: Mapping[str, float] | None = None,
    pins: Iterable[Pin] = (),
    previous: "Allocation | Mapping[str, str | None] | Source | None" = None,
    time_limit: float = 10.0,
    what_ifs: bool | Collection[Pin] = True,
    as_of: date | str | None = None,
) -> Allocation:
    """Give each open case one option, within every budget and with the least total expected loss.

    Parameters
    ----------
    cases
        An assessment, or any mix of assessments, stored beliefs and stored losses, under any models.
    policy
        A policy, its file or a template's name; or one for each model, by the model's name.
    budgets
        Replaces the policy's budgets. All cases draw on the same ones.
    pins
        Options that cases must or must not get.
    previous
        The last plan, or a table of ``case`` and ``option``: the changes are listed, and it settles ties.
    time_limit
        Seconds for all the searching. The best plan found by then is returned, with its proven gap.
    what_ifs
        Also work out what one more unit would buy, the budget curves and each pin's own cost.
        Given some of the pins, work out just their costs.
    as_of
        The date to record, where no assessment gives one.

    Raises
    ------
    InputError
        If the policy or a pin cannot be used, or no plan fits; the message says which budget falls short.
    """
    assessments, items, day = gather(cases, as_of)
    beliefs = [item for item in items if isinstance(item, CaseBelief)]
    in_use = [*(each.model for each in assessments), *(case.model for case in beliefs)]
    models = list({id(model): model for model in in_use}.values())
    policies = policies_for(models, policy)
    weighed = iter(losses_of(beliefs, policies))
    if isinstance(previous, Allocation):
        previous = previous.choices
    plan = make_plan(
        [next(weighed) if isinstance(item, CaseBelief) else item for item in items],
        budgets=budgets,
        pins=list(dict.fromkeys(pins)),
        previous=previous if previous is None or isinstance(previous, Mapping) else read_plan(previous),
        time_limit=time_limit,
        what_ifs=what_ifs,
        as_of=day,
        policies=list(policies.values()),
    )
    illustrative = plan.illustrative or any(model.illustrative for model in models)
    return Allocation._of(plan, models=tuple(policies), illustrative=illustrative)


def policies_for(models: Iterable[Model], policy: Policies | None) -> dict[str, Policy]:
    """Each model's policy, by the model's name, checked against it."""
    policies = {}
    for model in models:
        own = policy.get(model.name) if isinstance(policy, Mapping) else policy
        if own is None:
            raise InputError(f"No policy was given for the model {quote(model.name)}.")
        policies[model.name] = load_policy(own, model)
    return policies
