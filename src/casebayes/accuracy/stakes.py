"""What is at stake: how common attackers are, what each error costs, and the resulting head count."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from casebayes import checks
from casebayes.accuracy.figures import ratio


class Utilities(NamedTuple):
    """The worth of each of the four outcomes, on any one scale on which more is better."""

    hit: float
    miss: float
    false_alarm: float
    correct_rejection: float


class Rates(NamedTuple):
    """The four rates of a rule. Each is kept, since 1 − rate loses the far tail."""

    hit_rate: float
    miss_rate: float
    false_alarm_rate: float
    correct_rejection_rate: float


@dataclass(frozen=True)
class HeadCount:
    """Expected numbers of people, unrounded. ``loss`` is in units of one false alarm."""

    population: float
    hits: float
    misses: float
    false_alarms: float
    correct_rejections: float
    ppv: float | None
    npv: float | None
    false_alarms_per_hit: float | None
    loss: float | None


def head_count(rates: Rates, base_rate: float, population: float, miss_cost: float | None) -> HeadCount:
    attackers, others = population * base_rate, population * (1 - base_rate)
    hits, misses = attackers * rates.hit_rate, attackers * rates.miss_rate
    false_alarms, cleared = others * rates.false_alarm_rate, others * rates.correct_rejection_rate
    return HeadCount(
        population=population,
        hits=hits,
        misses=misses,
        false_alarms=false_alarms,
        correct_rejections=cleared,
        ppv=ratio(hits, hits + false_alarms),
        npv=ratio(cleared, cleared + misses),
        false_alarms_per_hit=ratio(false_alarms, hits),
        loss=None if miss_cost is None else false_alarms + miss_cost * misses,
    )


def cost_of_a_miss(
    miss_cost: float | None, utilities: tuple[float, float, float, float] | None
) -> float | None:
    """How many false alarms one miss is worth, from that ratio itself or from all four utilities."""
    checks.only_one("the costs", miss_cost=miss_cost, utilities=utilities)
    if utilities is None:
        return None if miss_cost is None else checks.multiple("miss_cost", miss_cost)
    worth = Utilities(*utilities)
    if not worth.hit > worth.miss:
        checks.refuse("utilities", f"a hit ({worth.hit:g}) must be worth more than a miss ({worth.miss:g})")
    if not worth.correct_rejection > worth.false_alarm:
        checks.refuse(
            "utilities",
            f"a correct rejection ({worth.correct_rejection:g}) must be worth more than "
            f"a false alarm ({worth.false_alarm:g})",
        )
    return checks.multiple(
        "utilities", (worth.hit - worth.miss) / (worth.correct_rejection - worth.false_alarm)
    )


def best_beta(base_rate: float, miss_cost: float) -> float:
    """The likelihood ratio above which acting costs less than not acting."""
    return (1 - base_rate) / (base_rate * miss_cost)


def population_for(base_rate: float, population: float | None = None) -> float:
    """The stated population, or else a round one that holds at least a hundred attackers."""
    if population is not None:
        return checks.within("population", population, 1, checks.LARGEST_COUNT)
    return float(10 ** math.ceil(math.log10(100 / base_rate) - 1e-9))
