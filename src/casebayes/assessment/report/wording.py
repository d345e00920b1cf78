"""Probabilities and flags in plain words. Every interface takes its sentences from here."""

from typing import TYPE_CHECKING

from casebayes.assessment.findings import CaseResult, Change, ChangeCause, FlagKind, ReportEffect
from casebayes.assessment.report.circumstances import release_words
from casebayes.assessment.report.labels import flag_subject, report_label
from casebayes.model import Model
from casebayes.reporting.cautions import ADVICE_ONLY as ADVICE_ONLY
from casebayes.reporting.cautions import passed_its_check
from casebayes.reporting.quantities import (
    common_total,
    counted,
    day,
    frequency,
    listed,
    percent,
    two_figures,
    yardstick,
)

if TYPE_CHECKING:
    from casebayes.assessment.explanation import Explanation

WEAKNESSES = {FlagKind.THIN: "thin", FlagKind.STALE: "stale"}

_REASSURING_BELOW = 0.45
_SAME_WITHIN = 1.05
_MOST_RED_FLAGS_NAMED = 3
_CAUSES = {
    ChangeCause.REPORTS: "new evidence",
    ChangeCause.TIME_HELD: "a change in how long they are to be held",
    ChangeCause.BOTH: "new evidence, with a change in how long they are to be held,",
}


def weak_evidence(result: CaseResult) -> str:
    """ "thin", "stale", "thin and stale", or empty where the evidence is neither."""
    kinds = {flag.kind for flag in result.flags}
    return " and ".join(word for kind, word in WEAKNESSES.items() if kind in kinds)


def _is_urgent(result: CaseResult) -> bool:
    urgent = (FlagKind.RED_FLAG, FlagKind.RECENT_INCIDENT)
    return result.is_held or any(flag.kind in urgent for flag in result.flags)


def likeliest_stage(result: CaseResult, model: Model) -> str | None:
    """The stage to name, or ``None`` where naming a harmless one would speak over an urgent fact."""
    likeliest = max(result.states, key=result.states.__getitem__)
    return None if model.states[likeliest].dropout and _is_urgent(result) else likeliest


def red_flag_sentence(result: CaseResult, model: Model) -> str:
    """The latest red flags, for the start of a summary; empty where there are none."""
    named = [
        f"“{flag_subject(flag, model)}”" + (f" ({day(flag.date)})" if flag.date else "")
        for flag in result.red_flags[:_MOST_RED_FLAGS_NAMED]
    ]
    if more := len(result.red_flags) - len(named):
        named.append(f"{more:,} more")
    return f"Red flag{'s' * (len(named) > 1)}, whatever the figure: {listed(named)}." if named else ""


def risk_words(result: CaseResult, scale: str | None) -> str:
    """The words to set beside a case's figure. On weak evidence they say that, and never reassure.

    Nor is a small chance put into words beside custody, a red flag or a recent incident.
    """
    if result.risk is None:
        return ""
    words = yardstick(result.risk, scale) if scale else ""
    if _is_urgent(result) and result.risk < _REASSURING_BELOW:
        words = ""
    if not (weak := weak_evidence(result)):
        return words
    return (
        f"{words}, on {weak} evidence" if words and result.risk >= _REASSURING_BELOW else f"{weak} evidence"
    )


def risk_sentence(
    result: CaseResult, horizon: int, no_evidence_risk: float, yardstick: str | None = None, caveat: str = ""
) -> str:
    """The risk with its horizon, beside the no-evidence figure and the figure without any override.

    ``caveat`` is a clause about the model, with its commas.
    """
    if result.risk is None:
        return f"This case has no result: {(result.error or 'the cause is unknown').rstrip('.')}."
    weak = weak_evidence(result)
    words = risk_words(result, yardstick)
    aside = (
        f" ({yardstick.upper()} yardstick: {words})"
        if yardstick and words not in ("", f"{weak} evidence")
        else ""
    )
    opening = "If this closed case were reopened, the" if result.closed else "The"
    risk, held = result.risk, ""
    if result.risk_at_large is not None and not result.restraints_in_doubt:
        opening = f"This person is held ({release_words(result)}). At large, the"
        risk, held = result.risk_at_large, f". Allowing for the time held, it is {frequency(result.risk)}"
    sentence = (
        f"{opening} model{caveat} expects an incident within {counted(horizon, 'day')} in {frequency(risk)} "
        f"cases like this{aside}, {_beside(risk, no_evidence_risk)}{held}"
    )
    if result.risk_without_override is not None and not result.override_overtaken:
        own = _against(result.risk_without_override, result.risk)
        sentence += f"; without the analyst's override it would be {own}"
    return f"{sentence}."


def _beside(risk: float, no_evidence_risk: float) -> str:
    reference = f"a new case with no evidence ({frequency(no_evidence_risk)})"
    # Frequencies out of different totals are easy to misread, so say how far apart they are.
    if 1.5 * no_evidence_risk <= risk < 1e6 * no_evidence_risk:
        return f"{two_figures(risk / no_evidence_risk).removesuffix('.0')} times the figure for {reference}"
    if _much_the_same(risk, no_evidence_risk):
        return f"much the same as for {reference}"
    degree = "a little " if max(risk, no_evidence_risk) < 1.5 * min(risk, no_evidence_risk) else ""
    return f"{degree}{'more' if risk > no_evidence_risk else 'less'} than for {reference}"


def _against(other: float, risk: float) -> str:
    """Another figure, with its direction wherever a different total would hide that."""
    words = frequency(other)
    if common_total([other]) == common_total([risk]) or _much_the_same(other, risk):
        return words
    return f"{words}, which is {'higher' if other > risk else 'lower'}"


def _much_the_same(one: float, other: float) -> bool:
    return max(one, other) <= _SAME_WITHIN * min(one, other)


def summary(explanation: "Explanation", yardstick: str | None = None) -> str:
    """A few sentences that an analyst could read aloud. Red flags come first."""
    result = explanation.result
    caveat = ""
    if explanation.model.illustrative:
        caveat = ", whose parameters are illustrative,"
    elif explanation.model.learned and not passed_its_check(explanation.model):
        caveat = ", which has not passed a check,"
    risk = risk_sentence(result, explanation.horizon, explanation.no_evidence_risk, yardstick, caveat)
    if result.risk is None:
        return risk
    sentences = [
        red_flag_sentence(result, explanation.model),
        risk,
        _weakness_sentence(result) or _state_sentence(explanation),
        _report_sentence(explanation),
    ]
    return " ".join(filter(None, sentences))


def _weakness_sentence(result: CaseResult) -> str:
    if not (weak := weak_evidence(result)):
        return ""
    if result.last_evidence is None:
        basis = "no report counts"
    elif "stale" in weak:
        basis = f"nothing since {day(result.last_evidence)}"
    else:
        basis = counted(result.counted_reports, "report")
    verdict = "may understate the danger" if result.red_flags else "says little about this person now"
    return f"The evidence is {weak} ({basis}), so the figure {verdict}."


def _state_sentence(explanation: "Explanation") -> str:
    model, states = explanation.model, explanation.result.states
    if (likeliest := likeliest_stage(explanation.result, model)) is None:
        return ""
    sentence = f"The likeliest stage is “{model.states[likeliest].label}” ({percent(states[likeliest])})"
    if tasks := [f"“{model.tasks[name].label}”" for name in tasks_under_way(explanation)[:3]]:
        sentence += f", and {listed(tasks)} {'is' if len(tasks) == 1 else 'are'} probably under way"
    return f"{sentence}."


def main_reasons(explanation: "Explanation") -> list[ReportEffect]:
    """The rows that move the figure most, other than an override or a restraint."""
    restraints = [
        f"circumstance:{name}" for name, each in explanation.model.circumstances.items() if each.restrains
    ]
    return [report for report in by_influence(explanation) if report.signal not in {"override", *restraints}]


def _report_sentence(explanation: "Explanation") -> str:
    risk, ranked = explanation.result.risk, main_reasons(explanation)
    if risk is None or not ranked or (without := ranked[0].risk_without) is None:
        return ""
    if _much_the_same(risk, without):
        return "No single report changes the figure much."
    figure = "the figure that allows for the time held" if explanation.result.is_held else "the figure"
    return (
        f"The report that matters most is “{report_label(ranked[0], explanation.model)}” of "
        f"{day(ranked[0].date)}: without it {figure} would be {_against(without, risk)}."
    )


def tasks_under_way(explanation: "Explanation") -> list[str]:
    """The tasks that are more likely than not to be under way, likeliest first."""
    return sorted(
        (name for name, p in explanation.tasks.items() if p > 0.5), key=lambda name: -explanation.tasks[name]
    )


def by_influence(explanation: "Explanation") -> list[ReportEffect]:
    """The rows whose withdrawal would change the risk, by how many times over. Openings are left out."""
    risk = explanation.result.risk or 0.0
    ratios = [
        (report, max(risk, without) / max(min(risk, without), 1e-300))
        for report in explanation.reports
        if (without := report.risk_without) is not None and report.signal not in {"opened", "closed"}
    ]
    return [report for report, ratio in sorted(ratios, key=lambda pair: -pair[1]) if ratio > 1 + 1e-9]


def change_sentence(change: Change, horizon: int, cause: ChangeCause = ChangeCause.REPORTS) -> str:
    """How the risk moved since an earlier date, split into the passing of time and what is new."""
    by_time = change.risk_then + change.time
    now = by_time + change.evidence
    then = (
        f"On {day(change.since)} the risk within {counted(horizon, 'day')} was {frequency(change.risk_then)}."
    )
    time = (
        "The passing of time alone would have left it much the same"
        if _reads_the_same(change.risk_then, by_time)
        else f"The passing of time alone would have taken it {_towards(change.time, by_time)}"
    )
    evidence = (
        f"{_CAUSES[cause]} made little or no difference"
        if _reads_the_same(by_time, now)
        else f"{_CAUSES[cause]} took it {_towards(change.evidence, now)}"
    )
    return f"{then} {time}; {evidence}."


def _reads_the_same(one: float, other: float) -> bool:
    total = common_total([max(one, other)])
    return _much_the_same(one, other) or round(one * total) == round(other * total)


def _towards(step: float, risk: float) -> str:
    return f"{'up' if step > 0 else 'down'} to {frequency(risk)}"
