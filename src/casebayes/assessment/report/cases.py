"""The reports on one case and on a caseload. A brief can be built from the same parts."""

from collections.abc import Iterable, Mapping, Sequence

from casebayes.assessment.caseload import AssessmentTerms
from casebayes.assessment.explanation import Explanation
from casebayes.assessment.findings import CaseResult, Flag, FlagKind, RiskInterval
from casebayes.assessment.report import wording
from casebayes.assessment.report.circumstances import release_words
from casebayes.assessment.report.intervals import interval_sentence, with_intervals
from casebayes.assessment.report.labels import flag_label, flag_prompt, flag_subject, flag_text
from casebayes.assessment.report.sections import case_sections
from casebayes.model import Model
from casebayes.reporting.cautions import footer, model_status, provenance, status_sentence
from casebayes.reporting.document import (
    Block,
    Document,
    Figure,
    Figures,
    Heading,
    Notice,
    Paragraph,
    Table,
)
from casebayes.reporting.quantities import (
    CASELOAD_TOTAL,
    count_in,
    counted,
    day,
    frequency,
    multiple,
    out_of,
    percent,
)
from casebayes.reporting.text import one_line, sentence_case

_MOST_ALIKE_FLAGS = 3


def case_report(explanation: Explanation, yardstick: str | None = None, pictures: bool = True) -> Document:
    """Everything behind one case's figure. Without ``pictures``, tables stand in for the charts."""
    model, result = explanation.model, explanation.result
    blocks: list[Block] = [Paragraph(wording.summary(explanation, yardstick), lead=True)]
    blocks += red_flag_notices(result, model)
    if result.risk is not None and pictures:
        blocks.append(headline_figures(explanation, yardstick))
    if explanation.interval:
        blocks.append(Paragraph(interval_sentence(explanation.interval, explanation.result.risk)))
    blocks += notices(explanation)
    if result.risk is not None:
        blocks += case_sections(explanation, pictures)
    return Document(
        f"Case {one_line(result.case)}",
        blocks,
        subtitle=_subtitle(explanation),
        footer=footer(model),
    )


def headline_figures(explanation: Explanation, yardstick: str | None = None) -> Figures:
    """The risk, the figure without any override, the no-evidence figure and the evidence behind them."""
    result = explanation.result
    within = f"within {counted(explanation.horizon, 'day')}"
    risk = "no result" if result.risk is None else frequency(result.risk, about=False)
    times = multiple(result.ranking_risk, explanation.no_evidence_risk)
    words = sentence_case(wording.risk_words(result, yardstick))
    items = [Figure(f"Risk {within}", risk, words)]
    if result.risk_at_large is not None:
        items = [
            Figure(f"Risk {within}", risk, f"Held; {release_words(result)}"),
            Figure("Risk at large", frequency(result.risk_at_large, about=False), words),
        ]
    if result.risk_without_override is not None and not result.override_overtaken:
        own = frequency(result.risk_without_override, about=False)
        items.append(Figure("Without the override", own, "The model's own figure"))
    items.append(
        Figure(
            "With no evidence",
            frequency(explanation.no_evidence_risk, about=False),
            f"{'At large' if result.is_held else 'This case'}: {times} of that" if times else "",
        )
    )
    latest = f"Latest {day(result.last_evidence)}" if result.last_evidence else ""
    return Figures([*items, Figure("Evidence counted", counted(result.counted_reports, "report"), latest)])


def red_flag_notices(result: CaseResult, model: Model) -> list[Notice]:
    """Every red flag, latest first. Those with one prompt share a notice."""
    by_prompt: dict[str, list[Flag]] = {}
    for flag in result.red_flags:
        by_prompt.setdefault(flag_prompt(flag, model), []).append(flag)
    return [
        Notice(
            f"{'; '.join(_dated(flag, model) for flag in flags)}. {prompt or 'Act whatever the figure.'}",
            flag_label(FlagKind.RED_FLAG),
        )
        for prompt, flags in by_prompt.items()
    ]


def _dated(flag: Flag, model: Model) -> str:
    return flag_subject(flag, model) + (f", {day(flag.date)}" if flag.date else "")


def notices(explanation: Explanation) -> list[Notice]:
    """The case's flags other than red ones, and the warning that goes with illustrative parameters."""
    shown = []
    for kind in dict.fromkeys(
        flag.kind for flag in explanation.result.flags if flag.kind != FlagKind.RED_FLAG
    ):
        alike = [flag for flag in explanation.result.flags if flag.kind == kind]
        texts = [flag_text(flag, explanation.model) for flag in alike[:_MOST_ALIKE_FLAGS]]
        if len(alike) > len(texts):
            texts[-1] += f" ({len(alike) - len(texts):,} more like this.)"
        shown += [Notice(text, flag_label(kind)) for text in texts]
    return shown + provenance(explanation.model)


def caseload_summary(results: Sequence[CaseResult], question: AssessmentTerms) -> str:
    """The highest risk among the open cases, and how many figures are weak or missing."""
    sentences = [f"{counted(len(results), 'case')} as of {day(question.as_of)}."]
    live = [result for result in results if not result.closed]
    if risks := [result.risk for result in live if result.risk is not None]:
        sentences.append(
            f"Among open cases, the highest risk of an incident within {counted(question.horizon, 'day')} "
            f"is {frequency(max(risks))}; with no evidence it is {frequency(question.no_evidence_risk)}."
        )
    if red := sum(bool(result.red_flags) for result in results):
        sentences.insert(
            1, f"{red:,} {'has' if red == 1 else 'have'} a red flag, which is urgent whatever the figure."
        )
    if held := [result.ranking_risk for result in live if result.is_held]:
        sentences.append(
            f"In {len(held):,} the person is held, with a risk at large of up to {frequency(max(held))}."
        )
    if weak := sum(bool(wording.weak_evidence(result)) for result in live):
        sentences.append(
            f"The evidence is thin or stale in {weak:,}, where a small figure is no reassurance."
        )
    if failed := sum(result.risk is None for result in results):
        sentences.append(f"There is no result for {failed:,}.")
    if status := status_sentence(question.model):
        sentences.append(status)
    return " ".join(sentences)


def caseload_report(
    results: Iterable[CaseResult],
    question: AssessmentTerms,
    yardstick: str | None = None,
    intervals: Mapping[str, RiskInterval] | None = None,
) -> Document:
    """One row for each case: red flags, then open cases, then closed ones, each by the risk at large.

    Cases with no result come last.
    """
    model, horizon, no_evidence_risk = question.model, question.horizon, question.no_evidence_risk
    cases = sorted(
        results, key=lambda result: (not result.red_flags, result.closed, -result.ranking_risk, result.case)
    )
    failed = [result for result in cases if result.risk is None]
    rows = [
        _caseload_row(result, model, no_evidence_risk, yardstick)
        for result in cases
        if result.risk is not None
    ]
    within = f"within {counted(horizon, 'day')}"
    lead = (
        f"Risk is the chance of an incident {within}. With no evidence it is {out_of(no_evidence_risk)}; "
        "the ratio sets each case against that."
    )
    blocks: list[Block] = [Paragraph(lead if cases else f"No case has a row dated by {day(question.as_of)}.")]
    if rows:
        weak = any(wording.weak_evidence(result) for result in cases)
        caption = "On thin or stale evidence, a small figure is no reassurance." if weak else ""
        if any(result.red_flags for result in cases):
            caption += " Red flags come first, whatever the figure."
        if any(result.is_held for result in cases):
            caption += " A held person's place and ratio go by their risk at large."
        if yardstick:
            caption += (
                f" {yardstick.upper()} yardstick words describe the chance, not how much a case matters."
            )
        columns = ("Case", f"{horizon:,}-day risk in {CASELOAD_TOTAL:,}", "Ratio", "Likeliest stage", "Notes")
        table = Table(columns, rows, (1, 2), caption.strip())
        blocks.append(with_intervals(table, intervals) if intervals else table)
    if failed:
        causes = [
            (result.case, f"{wording.red_flag_sentence(result, model)} {result.error}".strip())
            for result in failed
        ]
        blocks += [
            Heading(f"{counted(len(failed), 'case')} with no result"),
            Table(("Case", "Cause"), causes),
        ]
    return Document(
        f"Assessment of {counted(len(cases), 'case')}",
        [*blocks, *provenance(model)],
        subtitle=_subtitle(question),
        footer=footer(model),
    )


def _caseload_row(
    result: CaseResult, model: Model, no_evidence_risk: float, yardstick: str | None
) -> tuple[str, ...]:
    likeliest = wording.likeliest_stage(result, model)
    notes = [f"RED FLAG: {flag_subject(flag, model)}" for flag in result.red_flags[:1]]
    if len(result.red_flags) > 1:
        notes[0] += f" and {len(result.red_flags) - 1:,} more"
    if result.risk_at_large is not None:
        notes.append(f"held, {release_words(result)}; {out_of(result.risk_at_large)} at large")
    notes += ["closed"] if result.closed else []
    notes.append(wording.risk_words(result, yardstick))
    if result.risk_without_override is not None and not result.override_overtaken:
        notes.append(f"{out_of(result.risk_without_override)} without override")
    notes += [
        flag_label(flag.kind).lower()
        for flag in result.flags
        if flag.kind not in (*wording.WEAKNESSES, FlagKind.RED_FLAG)
    ]
    return (
        result.case,
        count_in(result.risk or 0, CASELOAD_TOTAL),
        multiple(result.ranking_risk, no_evidence_risk),
        f"{sentence_case(model.states[likeliest].label)} {percent(result.states[likeliest])}"
        if likeliest
        else "See notes",
        "; ".join(dict.fromkeys(filter(None, notes))),
    )


def _subtitle(about: AssessmentTerms | Explanation) -> str:
    known = f", as known on {day(about.known_at)}" if about.known_at else ""
    mark = f" ({status})" if (status := model_status(about.model)) else ""
    return f"As of {day(about.as_of)}{known}. Model: {about.model.name}{mark}."
