"""The parts of an audit that split people up: by group, by period and by intervention."""

from collections.abc import Mapping
from itertools import islice
from typing import TYPE_CHECKING

from casebayes.accuracy.audits.disparity import Gap
from casebayes.accuracy.audits.report.charts import group_calibration_chart, measure_chart
from casebayes.accuracy.performance import SMALL_BELOW, Performance
from casebayes.reporting import theme
from casebayes.reporting.document import Block, Bullets, Chart, Columns, Heading, Paragraph, Table
from casebayes.reporting.head_counts import decimal, figure, one_in, points, rate, rate_within, tally
from casebayes.reporting.quantities import listed

if TYPE_CHECKING:
    from casebayes.accuracy.audits.audit import Audit

_MOST_CHARTED = 24
_MOST_SENTENCES = 6
_FEWEST_IN_BAND = 10
_SMALL = f"* Small: fewer than {SMALL_BELOW} people with the outcome, or without it. Read with care."
_NAMES = {
    "false_positive_rate": "False-positive rate",
    "false_negative_rate": "False-negative rate",
    "ppv": "PPV",
    "flagged_rate": "Share flagged",
    "auc": "AUC",
    "calibration_gap": "Observed less predicted",
}
_TITLES = {
    "false_positive_rate": "Wrongly flagged (false positives)",
    "false_negative_rate": "Missed (false negatives)",
    "ppv": "Flags that were right (PPV)",
    "auc": "How well the score ranks",
    "calibration_gap": "Did the probabilities come true?",
    "proxy_auc": "How far the score reveals the group",
}
_CONTRASTS = {
    "false_positive_rate": "of people without the outcome, {} are wrongly flagged, against {}",
    "false_negative_rate": "of people with the outcome, {} are missed, against {}",
    "ppv": "of people flagged, {} had the outcome, against {}",
}


def _marked(name: str, part: Performance) -> str:
    return f"{name} *" if part.small else name


def _caption(sets: Mapping[str, Performance]) -> str:
    return "Brackets hold 95% intervals." + f" {_SMALL}" * any(part.small for part in sets.values())


def _rates(found: "Audit") -> list[str]:
    return [] if found.true_positives is None else list(_CONTRASTS)


def _others(found: "Audit") -> list[str]:
    return ["auc", *["calibration_gap"] * found.probabilities]


def _tables(found: "Audit", heading: str, sets: Mapping[str, Performance]) -> list[Block]:
    columns = [
        heading,
        "People",
        "Had the outcome",
        "AUC",
        *["Predicted", "Brier score"] * found.probabilities,
    ]
    rows = [
        [
            _marked(name, part),
            tally(part.people),
            rate_within(*part.estimate("outcome_rate")),
            decimal(*part.estimate("auc"), places=2),
            *[rate(part.predicted_rate), figure(part.brier)] * found.probabilities,
        ]
        for name, part in sets.items()
    ]
    if not (rates := _rates(found)):
        return [Table(columns, rows, range(1, 6), _caption(sets))]
    errors = [
        [_marked(name, part), *(rate_within(*part.estimate(m)) for m in rates)] for name, part in sets.items()
    ]
    return [
        Table(columns, rows, range(1, 6)),
        Table([heading, *(_NAMES[measure] for measure in rates)], errors, range(1, 4), _caption(sets)),
    ]


def _charts(sets: Mapping[str, Performance], measures: list[str], cut: str) -> list[Block]:
    caption = "Lines are 95% intervals." + " Hollow dots rest on few people." * any(
        p.small for p in sets.values()
    )
    charts = [
        Chart(
            measure_chart(_TITLES[measure], sets, measure),
            f"{_TITLES[measure]}, with intervals. The tables give the figures.",
            "" if at else caption + cut,
        )
        for at, measure in enumerate(measures)
    ]
    return [Columns([[chart] for chart in charts[at : at + 2]]) for at in range(0, len(charts), 2)]


def _gap_words(measure: str, gap: Gap) -> str:
    return decimal(gap.gap, gap.interval, 2) if measure == "auc" else points(gap.gap, gap.interval)


def _calibration_words(gap: float) -> str:
    return f"the outcome (for the same predicted risk) is {'commoner' if gap > 0 else 'rarer'}"


def groups_section(found: "Audit") -> list[Block]:
    if found.reference_group is None:
        return []
    largest = dict(islice(found.groups.items(), _MOST_CHARTED))
    cut = f" The {_MOST_CHARTED} largest groups are drawn." * (len(found.groups) > _MOST_CHARTED)
    blocks: list[Block] = [
        Heading("Does it work equally well for each group?"),
        *_group_findings(found, found.reference_group),
        *_charts(largest, [*_rates(found), *_others(found)], cut),
        *_tables(found, "Group", found.groups),
    ]
    if len(found.groups) < 2:
        return blocks
    sizeable = [(name, group) for name, group in largest.items() if not group.small][: len(theme.PALETTE)]
    if len(sizeable) > 1 and len(found.calibration) > 1:
        blocks.append(
            Chart(
                group_calibration_chart(dict(sizeable), found, _FEWEST_IN_BAND),
                "For each group, how often the outcome followed in each band of scores.",
                "Lines that lie together mean that a score carries the same risk in each group. Small "
                f"groups, and bands of fewer than {_FEWEST_IN_BAND} people, are left out.",
            )
        )
    return [*blocks, *_gaps(found), *_proxy_section(found, largest)]


def _group_findings(found: "Audit", reference_name: str) -> list[Block]:
    if len(found.groups) < 2:
        return [Paragraph("There is only one group, so there is nothing to compare.")]
    reference, sentences = found.groups[reference_name], []
    for name, group in found.groups.items():
        clear = {measure: gap.gap or 0 for measure, gap in group.gaps.items() if gap.clear}
        contrasts = [
            words.format(one_in(getattr(group, measure)), one_in(getattr(reference, measure)))
            for measure, words in _CONTRASTS.items()
            if measure in clear
        ]
        if "auc" in clear:
            contrasts.append(f"the score ranks people {'better' if clear['auc'] > 0 else 'less well'}")
        if "calibration_gap" in clear:
            contrasts.append(_calibration_words(clear["calibration_gap"]))
        if contrasts:
            sentences.append(f"{name}{' (a small group)' * group.small}: {'; '.join(contrasts)}.")
    needs = " Give a threshold to compare error rates." * (not _rates(found))
    if not sentences:
        return [
            Paragraph(
                f"No group differs from “{reference_name}” by more than chance could explain. That does not "
                f"show that they are alike: look at the width of the intervals.{needs}"
            )
        ]
    if (more := len(sentences) - _MOST_SENTENCES) > 0:
        sentences[_MOST_SENTENCES:] = [f"The tables show {more} more."]
    opening = f"These groups differ from “{reference_name}” by more than chance would easily explain.{needs}"
    return [Paragraph(opening), Bullets(sentences)]


def _gaps(found: "Audit") -> list[Block]:
    measures = [*(_rates(found) or ["auc"]), *["calibration_gap"] * found.probabilities]
    rows = [
        [_marked(name, group), *(_gap_words(measure, group.gaps[measure]) for measure in measures)]
        for name, group in found.groups.items()
        if group.gaps
    ]
    widest = [(measure, found.gaps[measure]) for measure in (*_rates(found), *_others(found))]
    return [
        Heading("Gaps between groups"),
        Table(
            [f"Against {found.reference_group}", *(_NAMES[measure] for measure in measures)],
            rows,
            range(1, 5),
            "Gaps in rates are in percentage points, with 95% intervals. Among many comparisons, about 1 "
            "in 20 will look real by chance.",
        ),
        Table(
            ["Widest gap in", "Gap", "Highest", "Lowest"],
            [
                [
                    _NAMES[measure],
                    decimal(gap.gap, places=2) if measure == "auc" else points(gap.gap).lstrip("+"),
                    *(
                        "" if name is None else _marked(name, found.groups[name])
                        for name in (gap.highest, gap.lowest)
                    ),
                ]
                for measure, gap in widest
            ],
            numeric=(1,),
            caption="Where the outcome is commoner in one group than another, an imperfect score cannot give "
            "them the same PPV and the same two error rates. Which gap matters most is for people to decide.",
        ),
    ]


def _proxy_section(found: "Audit", charted: Mapping[str, Performance]) -> list[Block]:
    revealed = {
        name: group.proxy_auc
        for name, group in found.groups.items()
        if group.proxy_auc is not None
        and group.people >= SMALL_BELOW
        and (ends := group.proxy_auc_interval)
        and not ends[0] <= 0.5 <= ends[1]
    }
    sentence = f"The score alone does not clearly reveal any group of {SMALL_BELOW} people or more."
    if revealed:
        name = max(
            revealed,
            key=lambda name: (round(abs(revealed[name] - 0.5), 9), revealed[name]),
        )
        sentence = (
            f"Pick one person in “{name}” and one outside it. The first scores as riskier "
            f"{one_in(revealed[name]).replace(' in ', ' times in ')}, where a score that revealed nothing "
            "would give 50 in 100. Check whether anything that feeds the score stands in for the group."
        )
    rows = [
        [_marked(name, group), decimal(*group.estimate("proxy_auc"), places=2)]
        for name, group in found.groups.items()
    ]
    table = Table(
        ["Group", "AUC for membership"], rows, (1,), "0.5 reveals nothing; 0 or 1 gives the group away."
    )
    chart = Chart(
        measure_chart(_TITLES["proxy_auc"], charted, "proxy_auc"), "The table's figures, with intervals."
    )
    return [Heading("Does the score give the group away?"), Paragraph(sentence), Columns([[chart], [table]])]


def periods_section(found: "Audit") -> list[Block]:
    if not found.periods:
        return []
    measures = [*_others(found), *_rates(found)[:2]]
    latest = dict(list(found.periods.items())[-_MOST_CHARTED:])
    cut = f" The latest {_MOST_CHARTED} periods are drawn." * (len(found.periods) > _MOST_CHARTED)
    return [
        Heading("Has it changed over time?"),
        Paragraph(_drift_sentence(found, [*_others(found), *_rates(found)])),
        *_charts(latest, measures, cut),
        *_tables(found, "Period", found.periods),
    ]


def _drift_sentence(found: "Audit", measures: list[str]) -> str:
    if not found.drift:
        return "There is only one period, so drift cannot show yet."
    latest = list(found.periods)[-1]
    moved = []
    for measure in measures:
        if (gap := found.drift[measure]).clear and gap.gap:
            if measure == "calibration_gap":
                moved.append(_calibration_words(gap.gap))
            else:
                name = _NAMES[measure] if _NAMES[measure].isupper() else _NAMES[measure].lower()
                moved.append(f"the {name} is {'higher' if gap.gap > 0 else 'lower'}")
    if moved:
        return f"In {latest}, {listed(moved)} than before, by more than chance would easily explain."
    few = " It has few people, so drift could be hiding." * found.periods[latest].small
    return f"{latest} does not differ from the periods before by more than chance could explain.{few}"


def intervened_section(found: "Audit") -> list[Block]:
    if (treated := found.intervened) is None:
        return []
    heading = Heading("People who got an intervention")
    if not treated.people:
        return [heading, Paragraph("Nobody did.")]
    sets = {"No intervention": found, "Intervention": treated}
    sentence = (
        f"{tally(treated.people)} got an intervention, and {tally(treated.with_outcome)} of them had the "
        "outcome. They are kept out of every other figure, because an intervention that works makes a "
        "right warning look like a false alarm. They were not picked at random, so neither row shows what "
        "the intervention achieved, and those left may be the easier cases."
    )
    by_period = {f"Intervention, {name}": part for name, part in treated.periods.items()}
    return [
        heading,
        Paragraph(sentence),
        *_charts(sets, _others(found), ""),
        *_tables(found, "", sets | by_period),
    ]
