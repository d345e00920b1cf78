"""A case's five tabs, and the pages under each."""

from typing import NamedTuple


class CasePage(NamedTuple):
    label: str
    route: str
    shows_past: bool = False
    """It can show the case as known on an earlier day."""
    needs_figures: bool = False


TABS = {
    "Overview": [CasePage("Overview", "casework:case", shows_past=True)],
    "People": [CasePage("People and dates", "people:page")],
    "Plan": [
        CasePage("Plan and decisions", "casework:plan", shows_past=True),
        CasePage("Advice", "panel:advice", needs_figures=True),
        CasePage("Briefs", "briefs:list"),
    ],
    "File": [
        CasePage("Timeline", "casework:timeline", shows_past=True),
        CasePage("Attachments", "attachments:list"),
        CasePage("Questionnaires", "questionnaires:list"),
        CasePage("Details", "casework:details", shows_past=True),
    ],
    "Figure": [
        CasePage("Explanation", "casework:figure", shows_past=True, needs_figures=True),
        CasePage("What if", "casework:what-if", needs_figures=True),
        CasePage("Assumptions", "casework:assumptions", needs_figures=True),
    ],
}
