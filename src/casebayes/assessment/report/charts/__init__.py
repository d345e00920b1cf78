"""Vega-Lite specs of a case, drawn here for files and in the browser for live pages.

Users' text goes only in a spec's data values and scale domains, never in a field name or an expression.
"""

from casebayes.assessment.report.charts.case import effects_chart, forecast_chart, tasks_chart
from casebayes.assessment.report.charts.history import history_chart, risk_chart, risk_description

__all__ = [
    "effects_chart",
    "forecast_chart",
    "history_chart",
    "risk_chart",
    "risk_description",
    "tasks_chart",
]
