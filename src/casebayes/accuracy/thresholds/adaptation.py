"""How errors, harm and the best threshold change if attackers adapt."""

from dataclasses import dataclass
from itertools import product
from typing import Annotated, Any

from casebayes import checks
from casebayes.accuracy.figures import Four, Interval
from casebayes.accuracy.stakes import cost_of_a_miss, population_for
from casebayes.accuracy.thresholds.defence import (
    Defence,
    HarmLeft,
    LossPoint,
    Response,
    Shares,
    ThresholdOutcome,
    WorstCase,
    cutoff_span,
    even_steps,
    worst_case_of,
)
from casebayes.accuracy.thresholds.detection import Detector
from casebayes.accuracy.thresholds.report.adaptation import adaptation_document, adaptation_summary
from casebayes.frontends import params
from casebayes.frontends.params import Param
from casebayes.reporting.result import Result, plain

_CURVE_POINTS = 80
_EITHER = "A share, or a range."


@dataclass(frozen=True, kw_only=True, repr=False)
class Adaptation(Result):
    """What adapting attackers do to a threshold. As a frame, it has a row for each response and threshold.

    ``after`` and ``each_alone`` take the middle of any share that was given as a range.
    """

    d_prime: float
    spread: float
    base_rate: float
    miss_cost: float
    population: float
    shares: dict[str, Interval]
    harm_left: HarmLeft
    before: ThresholdOutcome
    after: Response
    each_alone: dict[str, Response]
    worst_case: WorstCase | None
    curve: tuple[LossPoint, ...]

    summary = adaptation_summary
    to_document = adaptation_document

    def _rows(self) -> list[dict[str, Any]]:
        outcomes = [("none", "unchanged", self.before)]
        for name, response in {"all": self.after, **self.each_alone}.items():
            outcomes += [(name, "unchanged", response.unchanged), (name, "retuned", response.retuned)]
        if worst := self.worst_case:
            outcomes += [
                ("worst", name, getattr(worst, name)) for name in ("unchanged", "minimax", "least_regret")
            ]
        return [
            {"response": response, "threshold": rule, **plain(outcome.shares), **plain(outcome)}
            for response, rule, outcome in outcomes
        ]


def _share_who(respond: str, label: str = "", hint: str = "") -> Param:
    param = Param("S|LOW:HIGH", f"The share of attackers who {respond}.", str, _parse_range)
    return param.on_form(label or respond.capitalize(), hint)


def _parse_range(text: str) -> Interval:
    low, colon, high = text.partition(":")
    try:
        return float(low), float(high if colon else low)
    except ValueError:
        raise ValueError("a share such as 0.2, or a range such as 0:0.4.") from None


def adaptation(
    *,
    base_rate: Annotated[float, Param("P", "The share of people who are attackers, such as 0.001.")],
    d_prime: Annotated[float | None, params.D_PRIME] = None,
    auc: Annotated[float | None, params.AUC] = None,
    spread: Annotated[float, params.SPREAD] = 1.0,
    miss_cost: Annotated[float | None, params.MISS_COST] = None,
    utilities: Annotated[Four | None, params.UTILITIES] = None,
    population: Annotated[float | None, params.POPULATION] = None,
    mimic: Annotated[
        float | Interval,
        _share_who("come to look like the public", "Come to look like everyone else", _EITHER),
    ] = 0.0,
    deterred: Annotated[float | Interval, _share_who("give up", hint=_EITHER)] = 0.0,
    delayed: Annotated[float | Interval, _share_who("attack later")] = 0.0,
    diverted: Annotated[float | Interval, _share_who("attack somewhere else")] = 0.0,
    scaled_down: Annotated[float | Interval, _share_who("make a smaller attack")] = 0.0,
    delayed_harm: Annotated[
        float,
        Param("S", "The share of its harm that a delayed attack does.").on_form(
            "Harm still done by a later attack"
        ),
    ] = 0.8,
    diverted_harm: Annotated[
        float, Param("S", "The same for a diverted attack.").on_form("Harm still done by a diverted attack")
    ] = 1.0,
    scaled_down_harm: Annotated[
        float, Param("S", "The same for a smaller attack.").on_form("Harm still done by a smaller attack")
    ] = 0.5,
) -> Adaptation:
    """How errors, harm and the best threshold change if attackers respond to being assessed.

    Parameters
    ----------
    base_rate, d_prime, auc, spread, miss_cost, utilities, population
        As for `threshold`.
    mimic, deterred, delayed, diverted, scaled_down
        The share of attackers who respond in each way. Give a (lowest, highest) pair for any of them to
        get the threshold that does best in the worst case.
    delayed_harm, diverted_harm, scaled_down_harm
        The share of its harm that such an attack still does. The defaults are illustrative.

    Examples
    --------
    >>> found = adaptation(d_prime=2, base_rate=0.01, miss_cost=99, mimic=0.25)
    >>> round(found.before.attacks), round(found.after.unchanged.attacks)
    (16, 33)
    """
    detector = Detector.stated(d_prime, auc, spread)
    if (cost := cost_of_a_miss(miss_cost, utilities)) is None:
        checks.refuse("miss_cost", "the best threshold depends on it; give it, or all four utilities")
    harm_left = HarmLeft(
        checks.share("delayed_harm", delayed_harm),
        checks.share("diverted_harm", diverted_harm),
        checks.share("scaled_down_harm", scaled_down_harm),
    )
    base_rate = checks.rate("base_rate", base_rate)
    defence = Defence(detector, base_rate, cost, population_for(base_rate, population), harm_left)
    given = zip(Shares._fields, (mimic, deterred, delayed, diverted, scaled_down), strict=True)
    ranges = {name: _range(name, share) for name, share in given}
    middle = Shares(**{name: (low + high) / 2 for name, (low, high) in ranges.items()})
    # Loss is linear in each share, and regret convex, so the worst of either lies at a corner.
    corners = [Shares(*corner) for corner in product(*(sorted(set(ends)) for ends in ranges.values()))]
    before = defence.best(Shares())

    def respond(response: Shares) -> Response:
        return Response(defence.outcome(before.cutoff, response), defence.best(response))

    return Adaptation(
        d_prime=defence.detector.d_prime,
        spread=defence.detector.spread,
        base_rate=defence.base_rate,
        miss_cost=defence.miss_cost,
        population=defence.population,
        shares=ranges,
        harm_left=defence.harm_left,
        before=before,
        after=respond(middle),
        each_alone={name: respond(Shares(**{name: part})) for name, part in middle._asdict().items() if part},
        worst_case=worst_case_of(defence, corners, before.cutoff) if len(corners) > 1 else None,
        curve=tuple(
            LossPoint(
                cutoff,
                before=defence.outcome(cutoff, Shares()).loss,
                after=defence.outcome(cutoff, middle).loss,
                worst=max(defence.outcome(cutoff, corner).loss for corner in corners),
            )
            for cutoff in even_steps(*cutoff_span(defence.detector, 3.5, before.cutoff), _CURVE_POINTS)
        ),
    )


def _range(name: str, given: float | Interval) -> Interval:
    low, high = given if isinstance(given, tuple | list) else (given, given)
    return checks.ordered(name, checks.share(name, low), checks.share(name, high))
