"""The report on one case's options and enquiries. A page can be built from the same parts."""

from casebayes.decision.advice import Counsel, Switch
from casebayes.decision.enquiries import EnquiryValue
from casebayes.decision.report.charts import options_chart
from casebayes.decision.report.wording import amount, caution, panel_words
from casebayes.model.names import spaced
from casebayes.reporting.cautions import footer
from casebayes.reporting.document import Block, Bullets, Chart, Document, Heading, Notice, Paragraph, Table
from casebayes.reporting.quantities import common_total, counted, day, out_of, percent, two_figures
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
}


def _label(counsel: Counsel, name: str | None) -> str:
    return next((sentence_case(each.label) for each in counsel.options if each.option == name), "")


def summary(counsel: Counsel) -> str:
    first = f"{_label(counsel, counsel.option)} has the least expected loss"
    if counsel.margin is not None:
        rival = f"“{_label(counsel, counsel.runner_up)}”"
        first += f", {amount(counsel.margin)} less than {rival}" if counsel.margin else f", equal to {rival}"
    panel = "The case must go to the panel." if counsel.panel else ""
    return " ".join(filter(None, [f"{first}.", panel, _enquiry_sentence(counsel), _review_sentence(counsel)]))


def _enquiry_sentence(counsel: Counsel) -> str:
    if not counsel.enquiries:
        return ""
    best = counsel.enquiries[0]
    if not any(enquiry.could_change_advice for enquiry in counsel.enquiries):
        return "No answer to any one enquiry could change this advice."
    if best.net_value <= 0:
        return "An enquiry could change this advice, but none is worth its cost and intrusion."
    return f"The enquiry most worth making is “{sentence_case(best.label)}”."


def _review_sentence(counsel: Counsel) -> str:
    review = counsel.look_again
    if review.by <= counsel.as_of:
        why = "the evidence is stale" if review.reason == "evidence_stale" else "an override is contradicted"
        return f"Look at the case now: {why}."
    why = _REVIEWS[review.reason].format(option=f"“{_label(counsel, review.option)}”")
    return f"Look again by {day(review.by)}, {why}."


def advice_report(counsel: Counsel) -> Document:
    blocks: list[Block] = [Paragraph(summary(counsel), lead=True)]
    if counsel.panel:
        text = f"This advice rests on weak ground: {panel_words(counsel.panel)}. People must judge the case."
        blocks.append(Notice(text, "For the panel"))
    blocks += [*caution(counsel.illustrative), *options_section(counsel), *enquiries_section(counsel)]
    subtitle = f"As of {day(counsel.as_of)}. Model: {counsel.model}."
    return Document(
        f"Advice on case {one_line(counsel.case)}", blocks, subtitle, footer(counsel.illustrative)
    )


def options_section(counsel: Counsel) -> list[Block]:
    rows = [
        [
            sentence_case(each.label) + (" (least)" if each.option == counsel.option else ""),
            *map(amount, (each.harm, each.intrusion, each.cost, each.expected_loss)),
        ]
        for each in counsel.options
    ]
    note = (
        f"Losses cover {counted(counsel.horizon_days, 'day')}, on the scale of the model's harms. The case "
        "is taken alone: when budgets are shared out, other cases may have a stronger claim."
    )
    return [
        Heading("Options"),
        Chart(options_chart(counsel), "The expected loss of each option; the table gives the figures."),
        Table(["Option", "Harm to others", "Intrusion", "Cost", "Expected loss"], rows, (1, 2, 3, 4)),
        Paragraph(note, small=True),
        Heading("What would change the advice"),
        Bullets([*_risk_points(counsel), *_cost_points(counsel), *_intrusion_points(counsel)]),
    ]


def _becomes(counsel: Counsel, switch: Switch) -> str:
    return f"the advice would be “{_label(counsel, switch.option)}”."


def _risk_points(counsel: Counsel) -> list[str]:
    below, above = counsel.risk_switches.below, counsel.risk_switches.above
    within = counted(counsel.risk_horizon_days, "day")
    total = common_total([counsel.risk, *(switch.at for switch in (above, below) if switch)])
    points = [f"The risk within {within} is {out_of(counsel.risk, total)}."]
    for way, switch in (("rose above", above), ("fell below", below)):
        if switch:
            points.append(f"If the risk {way} {out_of(switch.at, total)}, {_becomes(counsel, switch)}")
    return points if below or above else [f"{points[0]} Moving it would not change the advice."]


def _cost_points(counsel: Counsel) -> list[str]:
    points = []
    for each in counsel.options:
        if each.switch_cost is not None:
            is_best = each.option == counsel.option
            then = f"“{_label(counsel, counsel.runner_up)}”" if is_best else "it"
            points.append(
                f"If “{sentence_case(each.label)}” cost {'more' if is_best else 'less'} than "
                f"{amount(each.switch_cost)} (now {amount(each.cost)}), {then} would be advised."
            )
    return points


def _intrusion_points(counsel: Counsel) -> list[str]:
    return [
        f"If intrusion counted {way} {two_figures(switch.at)} times as much, {_becomes(counsel, switch)}"
        for way, switch in (
            ("over", counsel.intrusion_switches.above),
            ("under", counsel.intrusion_switches.below),
        )
        if switch
    ]


def enquiries_section(counsel: Counsel) -> list[Block]:
    if not counsel.enquiries:
        return []
    rows = [
        [sentence_case(e.label), *map(amount, (e.value, e.cost, e.intrusion, e.net_value)), _verdict(e)]
        for e in counsel.enquiries
    ]
    blocks: list[Block] = [
        Heading("The next enquiry"),
        Table(["Enquiry", "Value", "Cost", "Intrusion", "Net", "Worth making?"], rows, (1, 2, 3, 4)),
        Paragraph(
            "The value is the expected loss saved by choosing the option after the answer.", small=True
        ),
    ]
    if caveats := [f"{sentence_case(e.label)}: {_CAVEATS[e.caveat]}" for e in counsel.enquiries if e.caveat]:
        blocks.append(Bullets(caveats))
    tables = [_answers_table(counsel, enquiry) for enquiry in counsel.enquiries if enquiry.answers]
    return [*blocks, Heading("What each answer would do"), *tables] if tables else blocks


def _answers_table(counsel: Counsel, enquiry: EnquiryValue) -> Table:
    total = common_total(answer.risk for answer in enquiry.answers)
    rows = [
        [
            spaced(answer.answer) + (f": {answer.meaning}" if answer.meaning else ""),
            percent(answer.probability),
            out_of(answer.risk, total),
            "No change" if answer.option == counsel.option else _label(counsel, answer.option),
        ]
        for answer in enquiry.answers
    ]
    return Table([sentence_case(enquiry.label), "Chance", "Risk then", "Advice then"], rows, (1, 2))


def _verdict(enquiry: EnquiryValue) -> str:
    if not enquiry.could_change_advice:
        return "No answer changes the advice"
    return "Yes" if enquiry.net_value > 0 else "Costs more than it saves"
