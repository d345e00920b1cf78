"""The look that every chart shares."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

Spec = dict[str, Any]

VEGA_LITE_VERSION = "6.4"
FONT = "Liberation Sans, Arial, Helvetica, sans-serif"
WIDTH = 640
"""The full width of a report's page, axes included."""

INK = "#1c2733"
MUTED = "#55626f"
RULE = "#c5ccd3"
GRID = "#e8ecef"
BLUE = "#1d5f96"
PALE_BLUE = "#d3e3f1"
ORANGE = "#b85c00"
PALETTE = (BLUE, ORANGE, "#00805f", "#a8508a", "#3d9bd1", "#7a6a00", MUTED, INK)
"""Okabe and Ito's colour-blind-safe hues, darkened to stand out on white."""
DASHES = ((1, 0), (6, 3), (2, 2), (8, 3, 2, 3), (12, 4), (1, 4), (4, 4), (8, 2, 2, 2, 2, 2))
"""To go with ``PALETTE``, so that colour is never the only cue."""

CONFIG: Spec = {
    "font": FONT,
    "background": "white",
    "padding": 6,
    "view": {"stroke": None},
    "title": {"anchor": "start", "color": INK, "fontSize": 13, "subtitleColor": MUTED},
    "axis": {
        "domainColor": RULE,
        "tickColor": RULE,
        "gridColor": GRID,
        "labelColor": MUTED,
        "labelFontSize": 11,
        "titleColor": MUTED,
        "titleFontSize": 11,
        "titleFontWeight": "normal",
        "titlePadding": 8,
    },
    "legend": {
        "orient": "top",
        "labelColor": INK,
        "labelFontSize": 11,
        "labelLimit": 260,
        "titleColor": MUTED,
        "titleFontWeight": "normal",
    },
    "header": {"labelColor": INK, "labelFontSize": 12, "titleColor": MUTED},
    "mark": {"color": BLUE},
    "line": {"strokeWidth": 2},
    "rule": {"color": MUTED},
    "text": {"color": INK, "fontSize": 11},
    "range": {"category": list(PALETTE)},
}


def themed(spec: Mapping[str, Any]) -> Spec:
    """The spec with the shared look, ready for ``to_svg`` or for the browser."""
    return {**spec, "config": deepcopy(CONFIG) | spec.get("config", {})}


def to_svg(spec: Mapping[str, Any]) -> str:
    """Draw a spec, with no network."""
    import vl_convert

    return vl_convert.vegalite_to_svg(themed(spec), vl_version=VEGA_LITE_VERSION, allowed_base_urls=[])
