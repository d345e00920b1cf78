"""How far to trust a risk and the advice, and which assumptions they hang on."""

from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path
from typing import Annotated, Any

from casebayes.assessment.arguments import check_level
from casebayes.assessment.assess import Assessment
from casebayes.assessment.findings import RiskInterval
from casebayes.assessment.intervals import LEVEL
from casebayes.decision.policy import Policy, load_policy
from casebayes.errors import InputError, NoResultError, quote
from casebayes.fitting.settings import as_json
from casebayes.frontends import params
from casebayes.frontends.params import Param
from casebayes.model import Model
from casebayes.progress import Progress, silent
from casebayes.reporting.result import Result
from casebayes.sensitivity.one_at_a_time import Assumption, rank_assumptions
from casebayes.sensitivity.report import doubt_report, doubt_summary
from casebayes.uncertainty.parameters import groups_of


@dataclass(frozen=True, repr=False)
class Doubt(Result):
    """A risk's interval, and the model's numbers ranked ``by_risk`` and ``by_advice``."""

    model: Model
    policy: Policy | None
    as_of: date
    horizon: int
    level: float
    case: str | None
    """``None`` for all the open cases together."""
    cases: int
    risk: float
    """For several cases, their mean."""
    interval: RiskInterval | None
    advice: dict[str, int]
    """How many of the cases each option is best for, budgets aside."""
    by_risk: list[Assumption]
    by_advice: list[Assumption]
    unweighted: int
    """How many numbers, or sets of shares, have no weight."""

    summary = doubt_summary
    to_document = doubt_report

    def to_dict(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if name not in ("policy", "horizon")}
        heading = {
            "model": self.model.name,
            "illustrative": self.model.illustrative,
            "horizon_days": self.horizon,
            "interval": self.interval and asdict(self.interval),
        }
        return {**as_json(fields | heading), "summary": self.summary()}

    def _rows(self) -> list[dict[str, Any]]:
        return [
            row | {f"{end}_{name}": figure for end in ("low", "high") for name, figure in row[end].items()}
            for row in as_json(self.by_risk)
        ]


def doubt(
    assessment: Assessment,
    case: Annotated[str | None, Param("ID", "One case. Default: the open cases together.")] = None,
    *,
    policy: Annotated[
        Policy | str | Path | None,
        Param("P", "A policy file or a template's name, to rank for the advice too.", str),
    ] = None,
    level: Annotated[float, params.LEVEL] = LEVEL,
    draws: Annotated[
        int | None, Param("N", "Versions of the model behind a case's interval. Default: 400.")
    ] = None,
    seed: Annotated[int, params.SEED] = 0,
    progress: Progress = silent,
) -> Doubt:
    """Rank the model's numbers by how much one case's risk, or the open cases' mean risk, hangs on each.

    Parameters
    ----------
    policy
        A policy, its file or a template's name. With one, the numbers are ranked for the advice too.
    level
        The share of each number's range, and of the risk's, that is covered.
    draws, seed
        For a single case's interval.
    progress
        Called with the share done and what is being done.

    Examples
    --------
    >>> import casebayes
    >>> reports = casebayes.simulate("targeted-violence", 40, 364, 1, "2026-01-01").reports
    >>> found = casebayes.doubt(casebayes.assess(reports, "targeted-violence", as_of="2026-01-01"))
    >>> found.by_risk[0].risk_swing >= found.by_risk[1].risk_swing > 1
    True
    """
    check_level(level)
    model = assessment.model
    loaded = None if policy is None else load_policy(policy, model)
    if case is None:
        table = assessment.to_polars()
        cases = table.filter(~table["closed"], table["risk"].is_not_null())["case"].to_list()
        if not cases:
            raise InputError(f"No case is open and has a result on {assessment.as_of}.")
        interval = None
    else:
        cases, interval = [case], assessment.intervals([case], level=level, draws=draws, seed=seed).get(case)
        if error := assessment[case].error:
            raise NoResultError(f"Case {quote(case)} has no result: {error}")
    ranking = rank_assumptions(
        model, assessment.views_for(cases), assessment.horizon, level, loaded, progress
    )
    return Doubt(
        model=model,
        policy=loaded,
        as_of=assessment.as_of,
        horizon=assessment.horizon,
        level=level,
        case=case,
        cases=len(cases),
        interval=interval,
        unweighted=sum(not group.weight for group in groups_of(model)),
        **ranking._asdict(),
    )
