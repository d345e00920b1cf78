"""Report rows to counted, ragged arrays. The counting rules live here once, for files and database alike."""

from casebayes.evidence.histories import Evidence, Histories
from casebayes.evidence.reading import REPORT_COLUMNS, read_reports
from casebayes.evidence.reports import Reports
from casebayes.evidence.views import views_of

__all__ = ["REPORT_COLUMNS", "Evidence", "Histories", "Reports", "read_reports", "views_of"]
