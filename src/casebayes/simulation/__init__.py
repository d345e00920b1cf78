"""Drawing cases from a model, as arrays: hidden paths first, then what is reported about them."""

from casebayes.simulation.calendar import Calendar
from casebayes.simulation.frames import paths_frame, reports_frame, truth_frame
from casebayes.simulation.paths import Paths, draw_futures, draw_paths
from casebayes.simulation.reports import DrawnReports, Reporting, draw_reports

__all__ = [
    "Calendar",
    "DrawnReports",
    "Paths",
    "Reporting",
    "draw_futures",
    "draw_paths",
    "draw_reports",
    "paths_frame",
    "reports_frame",
    "truth_frame",
]
