"""The report on one case's options and enquiries. A page can be built from the same parts."""

from casebayes.decision.advice import Advice, Switch
from casebayes.decision.cases import RED_FLAG
from casebayes.decision.enquiries import EnquiryValue
from casebayes.decision.report.charts import options_chart
from casebayes.decision.report.wording import amount, caution, panel_words
from casebayes.model.names import spaced
from casebayes.reporting.cautions import footer
from casebayes.reporting.document import Block, Bullets, Chart, Document, Heading, Notice, Paragraph, Table
from casebayes.reporting.quantities import common_total, counted, day, frequency, out_of, percent, two_figures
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
}
_REVIEWS_NOW = {
    "evidence_stale": "the evidence is stale",
    "override_contradicted": "an override is contradicted",
    "release_due": "the release is near",
}


def _label(advice: Advice, name: str | None) -> str:
    return next((sentence_case(each.label) for each in advice.options if each.option == name), "")


def summary(advice: Advice) -> str:
    first = f"{_label(advice, advice.option)} has the least expected loss"
    if advice.margin is not None:
        rival = f"“{_label(advice, advice.runner_up)}”"
        first += f", {amount(advice.margin)} less than {rival}" if advice.margin else f", equal to {rival}"
    if RED_FLAG in advice.panel:
        first = f"This case has a red flag, which comes before any figure. {first}"
    panel = "The case must go to the panel." if advice.panel else ""
    sentences = [
        f"{first}.",
        _held_sentence(advice),
        panel,
        _enquiry_sentence(advice),
        _review_sentence(advice),
    ]
    return " ".join(filter(None, sentences))


def _held_sentence(advice: Advice) -> str:
    if advice.risk_at_large is None:
        return ""
    release = (
        f"release is due on {day(advice.release_date)}" if advice.release_date else "no release is recorded"
    )
    within, option = counted(advice.risk_horizon_days, "day"), _label(advice, advice.option_at_large)
    return (
        f"The person is recorded as held, and {release}. At large, the risk within {within} would be "
        f"{frequency(advice.risk_at_large)}, and the advice “{option}”."
    )


def _enquiry_sentence(advice: Advice) -> str:
    if not advice.enquiries:
        return ""
    best = advice.enquiries[0]
    if not any(enquiry.could_change_advice for enquiry in advice.enquiries):
        return "No answer to any one enquiry could change this advice."
    if best.net_value <= 0:
        return "An enquiry could change this advice, but none is worth its cost and intrusion."
    return f"The enquiry most worth making is “{sentence_case(best.label)}”."


def _review_sentence(advice: Advice) -> str:
    review = advice.look_again
    if review.by <= advice.as_of:
        return f"Look at the case now: {_REVIEWS_NOW[review.reason]}."
    why = _REVIEWS[review.reason].format(option=f"“{_label(advice, review.option)}”")
    return f"Look again by {day(review.by)}, {why}."


def advice_report(advice: Advice) -> Document:
    blocks: list[Block] = [Paragraph(summary(advice), lead=True)]
    if advice.panel:
        text = f"The figures alone cannot settle this case: {panel_words(advice.panel)}."
        blocks.append(Notice(text, "For the panel"))
    blocks += [*caution(advice.illustrative), *options_section(advice), *enquiries_section(advice)]
    subtitle = f"As of {day(advice.as_of)}. Model: {advice.model}."
    return Document(f"Advice on case {one_line(advice.case)}", blocks, subtitle, footer(advice.illustrative))


def options_section(advice: Advice) -> list[Block]:
    rows = [
        [
            sentence_case(each.label) + (" (least)" if each.option == advice.option else ""),
            *map(amount, (each.harm, each.intrusion, each.cost, each.expected_loss)),
        ]
        for each in advice.options
    ]
    note = (
        f"Losses cover {counted(advice.horizon_days, 'day')}, on the scale of the model's harms. The case "
        "is taken alone: when budgets are shared out, other cases may have a stronger claim."
    )
    return [
        Heading("Options"),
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
    total = common_total([advice.risk, *(switch.at for switch in (above, below) if switch)])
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
    total = common_total(answer.risk for answer in enquiry.answers)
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
    if not enquiry.could_change_advice:
        return "No answer changes the advice"
    return "Yes" if enquiry.net_value > 0 else "Costs more than it saves"
