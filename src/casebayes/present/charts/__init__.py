"""Vega-Lite specs, drawn here for files and in the browser for live pages.

Users' text goes only in a spec's data values and scale domains, never in a field name or an expression.
"""

from casebayes.present.charts import theme
from casebayes.present.charts.case import effects_chart, forecast_chart, tasks_chart
from casebayes.present.charts.history import history_chart, risk_chart
from casebayes.present.charts.theme import Spec, themed, to_svg

__all__ = [
    "Spec",
    "effects_chart",
    "forecast_chart",
    "history_chart",
    "risk_chart",
    "tasks_chart",
    "theme",
    "themed",
    "to_svg",
]
