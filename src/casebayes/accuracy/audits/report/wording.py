"""The sentences of an audit."""

from decimal import Decimal
from typing import TYPE_CHECKING

from casebayes.accuracy.calibration import Band
from casebayes.accuracy.cutoffs import CarriedCutoff
from casebayes.accuracy.performance import Performance
from casebayes.accuracy.scales import Score
from casebayes.reporting.head_counts import one_in, people, tally

if TYPE_CHECKING:
    from casebayes.accuracy.audits.audit import Audit


def _score_words(score: Score | None, figures: int) -> str:
    if not isinstance(score, float):
        return str(score)
    if 1e-9 <= abs(score) < 1e-4:
        return f"{Decimal(f'{score:.{figures}g}'):f}"
    return f"{score:.0f}" if 10**figures <= abs(score) < 1e15 else f"{score:.{figures}g}"


def rule_words(threshold: Score | None, lower_is_riskier: bool = False) -> str:
    """Who a threshold flags, such as "5 or more"."""
    if threshold is None:
        return "nobody"
    if isinstance(threshold, str):
        return f"“{threshold}” or above"
    # Rounding a cut-off could move it past the people who sit exactly on it.
    exact = repr(threshold).removesuffix(".0")
    shown = (
        exact if len(exact) <= 12 else f"about {_score_words(threshold, 3 if abs(threshold) < 0.1 else 6)}"
    )
    return f"{shown} or {'less' if lower_is_riskier else 'more'}"


def band_words(bands: tuple[Band, ...]) -> list[str]:
    """A name for each band, with as few figures as keep them apart."""
    for figures in (2, 3, 4, 6, 17):
        ends = [[_score_words(end, figures) for end in (band.start, band.end)] for band in bands]
        names = [start if start == end else f"{start} to {end}" for start, end in ends]
        if len(set(names)) == len(names) and not any("e+" in name for name in names):
            break
    return names


def ranking_sentence(found: Performance) -> str:
    if found.auc is None:
        if not found.people:
            return "There is nobody to judge the score on."
        who = "Everybody" if found.with_outcome else "Nobody"
        return f"{who} here had the outcome, so there is no telling how well the score sorts people."
    return (
        "Given one person who had the outcome and one who did not, the score ranks them the right way round "
        f"{one_in(found.auc).replace(' in ', ' times in ')}; a coin would manage 50 in 100."
    )


def audit_summary(found: "Audit") -> str:
    sentence = ranking_sentence(found)
    if found.true_positives is None or found.false_positives is None or not found.people:
        return sentence
    if found.threshold is None:
        return f"{sentence} At your base rate and costs, no cut-off does better than flagging nobody."
    best = ", the best cut-off at your base rate and costs," * found.threshold_is_best
    sentence += (
        f" Flagging {rule_words(found.threshold, found.lower_is_riskier)}{best} catches "
        f"{tally(found.true_positives)} of the {tally(found.with_outcome)} who had the outcome, and wrongly "
        f"flags {tally(found.false_positives)} of the {tally(found.without_outcome)} who did not."
    )
    if found.ppv is not None:
        sentence += f" Of those flagged here, {one_in(found.ppv)} had the outcome."
    return sentence


def carried_sentence(carried: CarriedCutoff, lower_is_riskier: bool) -> str:
    flagged = f" Of those flagged, {one_in(carried.ppv)} would have the outcome." if carried.ppv else ""
    return (
        f"Among {people(carried.population)} people, of whom {people(carried.hits + carried.misses)} go on "
        f"to the outcome, flagging {rule_words(carried.threshold, lower_is_riskier)} would catch "
        f"{people(carried.hits)} and wrongly flag {people(carried.false_alarms)}.{flagged}"
    )


def calibration_sentence(found: Performance) -> str:
    if found.predicted_rate is None or found.calibration_gap_interval is None:
        lowest, highest = found.calibration[0], found.calibration[-1]
        return (
            f"The outcome followed for {one_in(lowest.observed or 0)} people in the least risky band, and "
            f"for {one_in(highest.observed or 0)} in the riskiest. The scores are not probabilities, so "
            "there is no Brier score."
        )
    low, high = found.calibration_gap_interval
    verdict = (
        "Overall they understate the risk."
        if low > 0
        else "Overall they overstate the risk."
        if high < 0
        else "That difference could be chance."
    )
    return (
        "Read as probabilities, the scores expected the outcome for "
        f"{people(found.predicted_rate * found.people)} people, and it came for "
        f"{tally(found.with_outcome)}. {verdict}"
    )
