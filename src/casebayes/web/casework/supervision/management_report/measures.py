"""The report's figures, each with its definition. The page, the files and the API all take them from here."""

from dataclasses import dataclass
from enum import Enum, auto

Values = dict[str, float | None]
"""By the keys of ``MEASURES``. A share or a time is ``None`` where there is nothing to work it out from."""


class MeasureUnit(Enum):
    COUNT = auto()
    SHARE = auto()
    HOURS = auto()
    DAYS = auto()


@dataclass(frozen=True)
class Measure:
    label: str
    definition: str
    unit: MeasureUnit = MeasureUnit.COUNT


REFERRALS = {
    "referrals": Measure(
        "Referrals received",
        "Referrals of a person that reached intake, by the day received. Reports that only waited there for "
        "their case are not referrals.",
    ),
    "referrals_opened": Measure("Led to a new case", "Of those referrals, the ones that opened a case."),
    "referrals_attached": Measure("Added to a case", "Of those referrals, the ones put on an existing case."),
    "referrals_declined": Measure(
        "Declined", "Of those referrals, the ones declined. They still count once their text is deleted."
    ),
    "referrals_waiting": Measure("Still waiting", "Of those referrals, the ones with no response yet."),
    "urgent_referrals": Measure("Marked urgent", "Of those referrals, the ones that were marked urgent."),
}
RESPONSE = {
    "response_median": Measure(
        "Half answered within",
        "A response is the decision to open a case, add to one or decline; one that was undone is none. The "
        "clock starts when the referral is entered or, if it was received on an earlier day, as that day "
        "began, and runs at night and at weekends. A referral that still waits counts as slower than every "
        "other, so there is no figure until half have had a response.",
        MeasureUnit.HOURS,
    ),
    "response_nine_in_ten": Measure(
        "Nine in ten within", "The same, for nine referrals in ten.", MeasureUnit.HOURS
    ),
    "urgent_response_median": Measure(
        "Half of urgent within", "The same, for half of those marked urgent.", MeasureUnit.HOURS
    ),
    "longest_wait": Measure(
        "Longest wait so far",
        "How long the oldest of those still waiting has waited by now.",
        MeasureUnit.HOURS,
    ),
}
CASES = {
    "open_at_start": Measure("Open at the start", "Cases open at the end of the day before the period."),
    "opened": Measure(
        "Opened",
        "Cases opened for the first time. An imported case counts on its own dates. The cases of an import "
        "that was undone do not count.",
    ),
    "reopened": Measure("Reopened", "Each time that a closed case was opened again."),
    "imported_undated": Measure(
        "Imported with no opening date",
        "Imported cases whose opening is dated on the day of the import, or of their closure, as it is when "
        "the file gives no date.",
    ),
    "closed": Measure(
        "Closed",
        "Each closure, on the day from which the case was closed. Merged cases count as one, which is open "
        "while either is, so a merge is no closure.",
    ),
    "closed_undated": Measure(
        "Imported with no closing date", "Imported cases whose closure is dated on the day of the import."
    ),
    "open_at_end": Measure("Open at the end", "Cases open at the end of the period’s last day."),
    "days_open_median": Measure(
        "Median time to close",
        "From the latest opening to the closure, where both dates are known. Open cases may take longer.",
        MeasureUnit.DAYS,
    ),
}
CONCERN = {
    "concern_imminent": Measure(
        "Imminent",
        "Cases open at the end, by the team’s level of concern as it stood that day. Merged cases take the "
        "higher. It is the team’s judgement, and not the model’s figure.",
    ),
    "concern_high": Measure("High", "The same, for high concern."),
    "concern_moderate": Measure("Moderate", "The same, for moderate concern."),
    "concern_low": Measure("Low", "The same, for low concern."),
    "concern_not_set": Measure("Not set", "Open cases with no level by then. This does not mean low."),
}
ACTIONS = {
    "actions_due": Measure(
        "Actions due", "Actions due in the period. Those due today are left out, done or not, until it ends."
    ),
    "actions_on_time": Measure("Done on time", "Of those, the ones marked as done by the day they were due."),
    "actions_late": Measure("Done late", "Of those, the ones marked as done on a later day."),
    "actions_not_done": Measure("Still not done", "Of those, the ones not done yet, on closed cases too."),
    "share_on_time": Measure(
        "Share done on time", "Done on time, out of all that were due.", MeasureUnit.SHARE
    ),
}
OUTCOMES = {
    "incidents_while_open": Measure(
        "Incidents on open cases",
        "Incidents recorded on a case, by the day they happened, from its opening day to its closing day. A "
        "case counts once a day, and a withdrawn report not at all.",
    ),
    "incidents_after_closure": Measure(
        "Incidents on closed cases",
        "The same, for cases that were closed at the time. Only those that the unit heard of can be counted.",
    ),
    "closed_without_incident": Measure(
        "Closed with no incident",
        "Of the closures, those with no incident recorded since the case was last opened, up to its closure.",
    ),
    "closed_after_incident": Measure("Closed after an incident", "The rest of the closures."),
    "closed_then_reopened": Measure(
        "Closed, and since reopened", "Of the closures, those of cases that have been reopened since."
    ),
}
MEASURES = REFERRALS | RESPONSE | CASES | CONCERN | ACTIONS | OUTCOMES
OF_REFERRALS = REFERRALS | RESPONSE
"""These have no case type. Giving them their case's would drop those that wait, and flatter the rest."""
