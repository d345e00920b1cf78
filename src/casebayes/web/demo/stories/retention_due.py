"""A file brought over from an older system has reached the retention period."""

from casebayes.web.demo.dates import days_ago
from casebayes.web.demo.unit import Unit


def tell(unit: Unit) -> None:
    fact = "Shouted threats at a planning meeting, which was recorded."
    case = unit.open("SUPER-5", "Olive Oldfile", "targeted-violence", 1840, fact, recorded=days_ago(700))
    unit.report(case, 1840, "threat_made", "yes", late=1140, grade="1A", origin="recording")
    unit.close(case, 690, "Nothing further in three years.")
