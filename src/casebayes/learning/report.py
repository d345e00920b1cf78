"""A learned model as a document: does it beat a count, can its figures be believed, and what matters?"""

from datetime import date
from typing import TYPE_CHECKING

from casebayes.accuracy.audits.report.splits import groups_section
from casebayes.fitting.report.wording import left_out_notes
from casebayes.learning.check import FEWEST_CASES_WITH_INCIDENTS
from casebayes.learning.worth import QUIET_DAYS
from casebayes.reporting.cautions import ADVICE_ONLY, verdict_sentence
from casebayes.reporting.document import (
    Block,
    Bullets,
    Document,
    Figure,
    Figures,
    Heading,
    Notice,
    Paragraph,
    Table,
)
from casebayes.reporting.head_counts import decimal
from casebayes.reporting.phrases import duration, quoted
from casebayes.reporting.quantities import (
    common_total,
    counted,
    day,
    frequency,
    listed,
    multiple,
    out_of,
    percent,
    two_figures,
)
from casebayes.validation.report.backtest import calibration_section, count_section, warning_section

if TYPE_CHECKING:
    from casebayes.learning.learn import LearnedModel
    from casebayes.validation.backtest import Backtest

_MOST_KINDS_LISTED = 60
_FEW_RECORDS = 30


def learned_summary(found: "LearnedModel") -> str:
    record = found.record
    size = f"{counted(record.records, 'record')} about {counted(record.cases, 'case')}"
    return f"Learned from {size}. {verdict_sentence(record)}"


def learned_document(found: "LearnedModel") -> Document:
    model, check = found.model, found.check
    blocks: list[Block] = [Paragraph(learned_summary(found), lead=True), *_notices(found)]
    if check is not None and check.auc is not None:
        blocks += [
            _headline(check),
            Paragraph(_threshold_sentence(check), small=True),
            *count_section(check),
            *warning_section(check),
            *calibration_section(check),
        ]
    blocks += [
        *_worth(found),
        *_stages(found),
        *_groups(found),
        Heading("How it was made"),
        Bullets(_method(found)),
    ]
    targets = [model.signals[name].label for name in model.incident_events]
    targets += [model.states[name].label for name in model.incident_states]
    subtitle = (
        f"Predicts {listed(list(map(quoted, targets)))} within {counted(found.record.horizon_days, 'day')}"
    )
    return Document(model.name, blocks, subtitle, ADVICE_ONLY)


def _notices(found: "LearnedModel") -> list[Block]:
    record, check = found.record, found.check
    notices: list[Block] = []
    if record.verdict == "too_few":
        why = (
            f"A check needs a log of at least {counted(2 * record.horizon_days, 'day')}, which is twice the "
            "horizon, with incidents in its earlier part."
            if check is None
            else f"An incident followed a look in {counted(check.cases_with_outcome, 'case')}, and a verdict "
            f"needs {FEWEST_CASES_WITH_INCIDENTS}."
        )
        text = f"{why} Use a longer log, or predict more kinds of record together."
        notices.append(Notice(text, "Too few incidents to tell", key="too_few"))
    if record.verdict == "failed":
        text = "Counting recent records, or reading them, will serve the unit at least as well."
        notices.append(Notice(text, "It failed its check", key="failed"))
    if record.drifted and record.expected_over_observed:
        ratio = record.expected_over_observed
        text = (
            f"The earlier records led it to expect {two_figures(100 * ratio)} incidents for every 100 that "
            f"came later, so incidents became {'rarer' if ratio > 1 else 'commoner'}, or were recorded "
            "differently. If that goes on, its figures will be too "
            f"{'high' if ratio > 1 else 'low'}. Find out what changed, and learn again each year."
        )
        notices.append(Notice(text, "Rates have drifted", key="drifted"))
    if found.imported:
        text = (
            f"Old records of many cases were recorded on {day(found.imported)}. They were taken as known on "
            "their own dates, so the check cannot allow for any that reached the unit late."
        )
        notices.append(Notice(text, "The log was imported", key="imported"))
    return notices


def _headline(check: "Backtest") -> Figures:
    def likely(ends: tuple[float, float] | None, places: int = 3) -> str:
        return f"likely {ends[0]:.{places}f}–{ends[1]:.{places}f}" if ends else ""

    ratio, days = check.expected_over_observed, check.warning.median_days
    return Figures(
        [
            Figure("The model's AUC", decimal(check.auc), likely(check.auc_interval)),
            Figure("A count's AUC", decimal(check.count.auc), likely(check.count.auc_interval)),
            Figure(
                "Expected ÷ observed",
                decimal(ratio, None, 2),
                likely(check.expected_over_observed_interval, 2),
            ),
            Figure(
                "Typical warning",
                "none" if days is None else duration(days),
                f"for {check.warning.warned:,} of {counted(check.warning.incidents, 'incident')}",
            ),
        ]
    )


def _threshold_sentence(check: "Backtest") -> str:
    return (
        f"A warning is a risk of {frequency(check.threshold)} or more, which the riskiest "
        f"{percent(check.flagged_rate or 0)} of looks had."
    )


def _worth(found: "LearnedModel") -> list[Block]:
    kinds = found.kinds[:_MOST_KINDS_LISTED]
    total = common_total([found.quiet_risk])
    rows = [
        [
            kind.label + " (few records)" * (kind.records < _FEW_RECORDS),
            f"{kind.records:,}",
            out_of(kind.risk, total),
            multiple(kind.risk, found.quiet_risk),
        ]
        for kind in kinds
    ]
    text = (
        f"A case that has been quiet for {duration(QUIET_DAYS)} has a risk of "
        f"{out_of(found.quiet_risk, total)}. This is what one new record makes of it."
    )
    caption = "A kind with few records is taken to be much like the rest. None of this shows a cause."
    if len(found.kinds) > len(kinds):
        caption += f" The {len(kinds)} that are worth most are listed."
    columns = {"kind": "Kind of record", "records": "In the log", "risk": "Risk after one", "times": "Change"}
    table = Table.keyed("kinds", columns, rows, list(columns)[1:], caption, [kind.signal for kind in kinds])
    return [Heading("What each kind of record is worth"), Paragraph(text), table]


def _stages(found: "LearnedModel") -> list[Block]:
    states = found.model.states
    rows = [
        [one.label, percent(one.prior), duration(one.stay_days), one.description] for one in states.values()
    ]
    columns = {
        "stage": "Stage",
        "prior": "New cases",
        "stay": "Mean stay",
        "description": "What it looks like",
    }
    return [Heading("The stages"), Table.keyed("stages", columns, rows, ("prior", "stay"), row_keys=states)]


def _groups(found: "LearnedModel") -> list[Block]:
    if found.audit is not None:
        return [
            *groups_section(found.audit),
            Paragraph("Each case counts once, at its first look.", small=True),
        ]
    text = (
        "This has not been tested. A log shows who was reported, which can differ between groups for reasons "
        "other than conduct. To audit the check, learn again with a table of each case's group. The table "
        "never enters the model."
    )
    return [Heading("Does it work equally well for each group?"), Paragraph(text)]


def _method(found: "LearnedModel") -> list[str]:
    model, record = found.model, found.record
    shape = (
        f"{counted(len(model.states), 'stage')}, {counted(len(model.regimes), 'regime')} and periods of "
        f"{counted(model.period_days, 'day')}"
    )
    if found.shrinkage is None:
        items = [f"It keeps its template's {shape}. The template's numbers were the priors."]
    elif found.trials:
        items = [
            f"It has {shape}. {len(found.trials)} sizes of model were tried on cases that were held out."
        ]
    else:
        items = [
            f"It has {shape}. Incidents were too few to compare sizes of model, so it has the usual one."
        ]
    if found.check is not None and record.checked_from:
        split = day(date.fromisoformat(record.checked_from))
        items += [
            f"For the check, a model was learned from the rows recorded by {split}. It was judged on "
            f"{counted(found.check.looks, 'later look')} at {counted(found.check.cases, 'case')}, each "
            "from what was known on the day. The model in the file was then learned from the whole log.",
            "AUC is the chance that a case which went on to an incident was ranked above one which did not. "
            "Tossing a coin gives 0.5. “Likely” ranges are 95% intervals.",
        ]
    return [
        *items,
        *left_out_notes(found.left_out),
        "It predicts what reaches this log, for cases like these. It takes the log to be complete: a "
        "quiet stretch in an open case lowers the risk.",
    ]
