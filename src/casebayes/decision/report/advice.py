"""The report on one case's options and enquiries. A page can be built from the same parts."""

from casebayes.decision.advice import Advice, OptionLoss, Switch
from casebayes.decision.enquiries import EnquiryValue
from casebayes.decision.report.charts import options_chart
from casebayes.decision.report.wording import amount, caution, panel_words
from casebayes.model.names import spaced
from casebayes.reporting.cautions import ADVICE_ONLY
from casebayes.reporting.document import Block, Bullets, Chart, Document, Heading, Notice, Paragraph, Table
from casebayes.reporting.quantities import (
    count_in,
    counted,
    day,
    listed,
    out_of,
    pair_total,
    percent,
    two_figures,
)
from casebayes.reporting.text import one_line, sentence_case

_CAVEATS = {
    "overridden_today": "Today's override replaces most of what a report dated today would show.",
    "already_counted": "This period has been counted in full. Ask again in the next.",
    "standing_answer": "A recent answer is on file, and the same answer again would count only once.",
}
_REVIEWS = {
    "routine": "the longest that the policy allows",
    "advice_changes": "when, with no news, the advice becomes {option}",
    "risk_builds": "when the chance of an incident will have reached the policy's limit",
    "evidence_stale": "when the evidence goes stale",
    "release_due": "to prepare for the release",
    "key_date": "to prepare for a key date",
    "urgent": "to see that the action has been taken",
    "review_set": "the date that the team has set",
}
_REVIEWS_NOW = {
    "evidence_stale": "the evidence is stale",
    "override_contradicted": "an override is contradicted",
    "release_due": "the release is near",
    "key_date": "a key date is near",
    "review_set": "a review is due",
}
_URGENT = {
    "escalation": "an unanswered escalation",
    "red_flag": "a red flag",
    "imminent": "an imminent level of concern",
}


def _label(advice: Advice, name: str | None) -> str:
    return next((sentence_case(each.label) for each in advice.options if each.option == name), "")


def summary(advice: Advice) -> str:
    """What to do, most urgent first, in words that need no table."""
    sentences = [
        _urgent_sentence(advice),
        _option_sentence(advice),
        _held_sentence(advice),
        _enquiry_sentence(advice),
        _review_sentence(advice),
    ]
    return " ".join(filter(None, sentences))


def _total(advice: Advice) -> int:
    """The one total out of which all of a report's chances are given."""
    return pair_total(advice.risk, advice.risk_at_large)


def _urgent_sentence(advice: Advice) -> str:
    if advice.act_now:
        why = listed([_URGENT[reason] for reason in advice.act_now])
        return f"Act now, whatever the figures say: this case has {why}. It must go to the panel."
    return f"The case must go to the panel: {panel_words(advice.panel)}." if advice.panel else ""


def _option_sentence(advice: Advice) -> str:
    option = f"“{_label(advice, advice.option)}”"
    if any(not pin.forbid for pin in advice.pins):
        return f"A supervisor has pinned {option}."
    among = " among the options that a supervisor has not forbidden" * bool(advice.pins)
    if advice.act_now:
        return f"The figures alone would favour {option}{among}, which is no reason to wait."
    rival = f", level with “{_label(advice, advice.runner_up)}”" if advice.margin == 0 else ""
    return f"The figures favour {option}{among}{rival}."


def _held_sentence(advice: Advice) -> str:
    if advice.risk_at_large is None:
        return ""
    release = (
        f"release is due on {day(advice.release_date)}" if advice.release_date else "no release is recorded"
    )
    within, option = counted(advice.risk_horizon_days, "day"), _label(advice, advice.option_at_large)
    return (
        f"The person is recorded as held, and {release}. At large, the risk within {within} would be "
        f"{out_of(advice.risk_at_large, _total(advice))}, and the advice “{option}”."
    )


def _enquiry_sentence(advice: Advice) -> str:
    basic = [f"“{sentence_case(each.label)}”" for each in advice.enquiries if each.basic]
    others = [each for each in advice.enquiries if not each.basic]
    worth = f"“{sentence_case(others[0].label)}”" if others and others[0].net_value > 0 else ""
    if basic:
        return f"Always make the basic checks: {listed(basic)}." + f" Also worth making: {worth}." * bool(
            worth
        )
    if worth:
        return f"The enquiry most worth making is {worth}."
    if advice.act_now or not others:
        return ""
    if not any(enquiry.could_change_advice for enquiry in others):
        return "No answer to any one enquiry could change this advice."
    return "An enquiry could change this advice, but none is worth its cost and intrusion."


def _review_sentence(advice: Advice) -> str:
    review = advice.look_again
    if review.by <= advice.as_of:
        return f"Look at the case now: {_REVIEWS_NOW[review.reason]}."
    why = _REVIEWS[review.reason].format(option=f"“{_label(advice, review.option)}”")
    return f"Look again by {day(review.by)}, {why}."


def advice_report(advice: Advice) -> Document:
    blocks = [*main_section(advice), *workings_section(advice)]
    subtitle = f"As of {day(advice.as_of)}. Model: {advice.model}."
    return Document(f"Advice on case {one_line(advice.case)}", blocks, subtitle, ADVICE_ONLY)


def main_section(advice: Advice) -> list[Block]:
    """The advice, and the options compared by the incidents that they avoid."""
    blocks: list[Block] = [Notice(_urgent_sentence(advice), key="act_now")] if advice.act_now else []
    first, *rest = filter(
        None,
        [
            "" if advice.act_now else _urgent_sentence(advice),
            *(words(advice) for words in (_option_sentence, _held_sentence, _enquiry_sentence)),
            _review_sentence(advice),
        ],
    )
    blocks += [Paragraph(first, lead=not advice.act_now), *map(Paragraph, rest)]
    return [*blocks, *_comparison(advice), *caution(advice.illustrative, advice.provenance)]


def workings_section(advice: Advice) -> list[Block]:
    """The expected losses behind the advice, and what would change it."""
    return [*options_section(advice), *enquiries_section(advice)]


def _comparison(advice: Advice) -> list[Block]:
    if (if_left := advice.incidents_if_left) is None:
        return []
    total = _total(advice)

    def count(incidents: float) -> str:
        # Incidents can recur, so there may be more of them than cases.
        return count_in(incidents, total) if incidents <= 0.99 else two_figures(incidents * total)

    def avoided(fewer: float) -> str:
        return count(fewer) if fewer > 0 else f"{count(-fewer)} more" if fewer < 0 else "None"

    rows = [
        [
            sentence_case(each.label),
            avoided(if_left - (each.incidents or 0)),
            _comparison_note(each, advice),
        ]
        for each in advice.options
    ]
    columns = {"option": "Option", "avoided": f"Incidents avoided in {total:,} like cases", "note": "Note"}
    lead = (
        f"If nothing were done, the incidents in {total:,} cases like this would number "
        f"{count(if_left)} within {counted(advice.horizon_days, 'day')}"
        f"{', counting the time held' * (advice.risk_at_large is not None)}. The advice sets those avoided "
        "against each option's cost, and its intrusion on people who would have done no harm."
    )
    table = Table.keyed("comparison", columns, rows, ["avoided"], row_keys=[o.option for o in advice.options])
    return [Heading("What each option would do", key="comparison"), Paragraph(lead), table]


def _comparison_note(each: OptionLoss, advice: Advice) -> str:
    """Says why an option that avoids more incidents than the favoured one is not favoured."""
    best = next(other for other in advice.options if other.option == advice.option)
    if each.ruled_out:
        return "Ruled out"
    if each is best:
        return "Favoured"
    # Where the advice is to act now, cost is no argument against any option.
    if advice.act_now or (each.incidents or 0) >= (best.incidents or 0):
        return ""
    against = {
        "Leaves graver harm": each.harm - best.harm,
        "Intrudes more": each.intrusion - best.intrusion,
        "Costs more": each.cost - best.cost,
    }
    return max(against, key=lambda why: against[why])


def options_section(advice: Advice) -> list[Block]:
    rows = [
        [
            sentence_case(each.label) + " (ruled out)" * each.ruled_out,
            *map(amount, (each.harm, each.intrusion, each.cost, each.expected_loss)),
        ]
        for each in advice.options
    ]
    note = (
        f"Losses cover {counted(advice.horizon_days, 'day')}, on the scale of the model's harms. The case "
        "is taken alone: when budgets are shared out, other cases may have a stronger claim."
    )
    return [
        Heading("Expected loss", key="losses"),
        Chart(options_chart(advice), "The expected loss of each option; the table gives the figures."),
        Table(["Option", "Harm to others", "Intrusion", "Cost", "Expected loss"], rows, (1, 2, 3, 4)),
        Paragraph(note, small=True),
        Heading("What would change the advice"),
        Bullets([*_risk_points(advice), *_cost_points(advice), *_intrusion_points(advice)]),
    ]


def _becomes(advice: Advice, switch: Switch) -> str:
    return f"the advice would be “{_label(advice, switch.option)}”."


def _risk_points(advice: Advice) -> list[str]:
    below, above = advice.risk_switches.below, advice.risk_switches.above
    within = counted(advice.risk_horizon_days, "day")
    total = _total(advice)
    points = [f"The risk within {within} is {out_of(advice.risk, total)}."]
    for way, switch in (("rose above", above), ("fell below", below)):
        if switch:
            points.append(f"If the risk {way} {out_of(switch.at, total)}, {_becomes(advice, switch)}")
    return points if below or above else [f"{points[0]} Moving it would not change the advice."]


def _cost_points(advice: Advice) -> list[str]:
    points = []
    for each in advice.options:
        if each.switch_cost is not None:
            is_best = each.option == advice.option
            then = f"“{_label(advice, advice.runner_up)}”" if is_best else "it"
            points.append(
                f"If “{sentence_case(each.label)}” cost {'more' if is_best else 'less'} than "
                f"{amount(each.switch_cost)} (now {amount(each.cost)}), {then} would be advised."
            )
    return points


def _intrusion_points(advice: Advice) -> list[str]:
    return [
        f"If intrusion counted {way} {two_figures(switch.at)} times as much, {_becomes(advice, switch)}"
        for way, switch in (
            ("over", advice.intrusion_switches.above),
            ("under", advice.intrusion_switches.below),
        )
        if switch
    ]


def enquiries_section(advice: Advice) -> list[Block]:
    if not advice.enquiries:
        return []
    rows = [
        [sentence_case(e.label), *map(amount, (e.value, e.cost, e.intrusion, e.net_value)), _verdict(e)]
        for e in advice.enquiries
    ]
    blocks: list[Block] = [
        Heading("The next enquiry"),
        Table(["Enquiry", "Value", "Cost", "Intrusion", "Net", "Worth making?"], rows, (1, 2, 3, 4)),
        Paragraph(
            "The value is the expected loss saved by choosing the option after the answer.", small=True
        ),
    ]
    if caveats := [f"{sentence_case(e.label)}: {_CAVEATS[e.caveat]}" for e in advice.enquiries if e.caveat]:
        blocks.append(Bullets(caveats))
    tables = [_answers_table(advice, enquiry) for enquiry in advice.enquiries if enquiry.answers]
    return [*blocks, Heading("What each answer would do"), *tables] if tables else blocks


def _answers_table(advice: Advice, enquiry: EnquiryValue) -> Table:
    total = _total(advice)
    rows = [
        [
            spaced(answer.answer) + (f": {answer.meaning}" if answer.meaning else ""),
            percent(answer.probability),
            out_of(answer.risk, total),
            "No change" if answer.option == advice.option else _label(advice, answer.option),
        ]
        for answer in enquiry.answers
    ]
    return Table([sentence_case(enquiry.label), "Chance", "Risk then", "Advice then"], rows, (1, 2))


def _verdict(enquiry: EnquiryValue) -> str:
    if enquiry.basic:
        return "Always: a basic check"
    if not enquiry.could_change_advice:
        return "No answer changes the advice"
    return "Yes" if enquiry.net_value > 0 else "Costs more than it saves"
