import html
import json
from xml.etree import ElementTree

import polars as pl
import pytest
import vl_convert

import casebayes
from casebayes.assessment.report import charts
from casebayes.assessment.report.cases import case_report
from casebayes.assessment.report.sections import MOST_REPORTS_LISTED
from casebayes.model import build_model
from casebayes.reporting import quantities
from casebayes.reporting.document import save, to_html, to_pdf
from casebayes.reporting.theme import to_svg
from tests.reporting.reading import flowing, on_terminal, pdf_text

CHARTS = [
    charts.risk_chart,
    charts.history_chart,
    charts.effects_chart,
    charts.tasks_chart,
    charts.forecast_chart,
]
HOSTILE = "zq'\"<i>].\\"


def explained(model, rows, **settings):
    reports = pl.DataFrame([("c", *row) for row in rows], ["case", "date", "signal", "value"], orient="row")
    return casebayes.assess(reports, model, as_of="2026-06-30", **settings).explain("c")


def model_with(**keys):
    return build_model({"format": 1, "name": "M", "period_days": 1, "default_credibility": 0.9, **keys})


def drawn_words(spec):
    return [text.text for text in ElementTree.fromstring(to_svg(spec)).findall(".//{*}text")]


@pytest.fixture(scope="module")
def hostile():
    calm, first, second = (f"{HOSTILE}{n}" for n in range(3))
    model = model_with(
        states={
            "idle": {"prior": 0.5},
            calm: {"prior": 0.5, "stay_days": 900, "next": {first: 0.5, second: 0.5}},
            first: {"incident": True},
            second: {"incident": True},
        },
        tasks={HOSTILE: {"active": {"idle": 0.1, "default": 0.9}}},
        signals={HOSTILE: {"kind": "binary", "tasks": [HOSTILE], "given": {"on": 0.9, "off": 0.1}}},
    )
    return explained(model, [("2026-06-01", HOSTILE, "yes"), ("2026-06-09", HOSTILE, "no")])


@pytest.mark.parametrize("chart", CHARTS[1:])
def test_names_are_drawn_as_text_and_reach_no_expression_or_field(hostile, chart):
    spec = chart(hostile)
    assert any(HOSTILE in (words or "").lower() for words in drawn_words(spec))

    def code(node):
        for key, value in node.items() if isinstance(node, dict) else enumerate(node):
            if isinstance(value, dict | list):
                yield from code(value)
            elif key in {"signal", "expr", "field", "test", "update"}:
                yield str(value).lower()

    compiled = list(code(vl_convert.vegalite_to_vega(json.dumps(spec, allow_nan=False))))
    assert compiled
    assert not [line for line in compiled if "zq" in line]


def test_a_rare_state_fills_its_own_strip(caseload):
    findings = caseload.explain("Cedar")
    peak = findings.history["state:acting_alone"].max()
    area = charts.history_chart(findings)["vconcat"][-1]["layer"][0]
    assert max(point["chance"] for point in area["data"]["values"]) == pytest.approx(peak, abs=1e-6)
    assert peak <= area["encoding"]["y"]["scale"]["domain"][1] <= 2.5 * peak < 0.05


def test_effects_show_the_risk_without_each_report_and_which_way_it_points(caseload):
    findings = caseload.explain("Juniper")
    first, second, *_ = charts.effects_chart(findings)["layer"][0]["data"]["values"]
    assert (first["label"][:8], first["effect"], second["effect"]) == (
        "Override",
        "Lowers the risk",
        "Raises the risk",
    )
    assert first["without"] == pytest.approx(findings.result.risk_without_override)


def test_a_model_with_no_incidents_tasks_or_signals_still_has_a_report():
    findings = explained(model_with(states={"only": {"prior": 1}}), [("2026-06-30", "opened", "")], horizon=1)
    page = html.unescape(to_html(case_report(findings)))
    assert "within 1 day in 0 in 100 cases" in page
    assert "NaN" not in page


def test_a_long_history_lists_the_rows_that_matter_and_counts_the_rest():
    days = pl.date_range(pl.date(2025, 1, 1), pl.date(2026, 6, 29), eager=True).cast(pl.String)
    rows = [*((day, "threat_made", "no") for day in days), ("2026-06-30", "vehicle_hired", "yes")]
    shown = flowing(on_terminal(case_report(explained("vehicle-attack", rows), pictures=False), 120))
    assert "30 Jun 2026 Hired a vehicle: yes" in shown
    assert f"Not listed: {len(rows) - MOST_REPORTS_LISTED} rows" in shown


def test_every_page_of_the_pdf_names_the_case_and_says_illustrative(caseload):
    findings = caseload.explain("Maple")
    pages = pdf_text(to_pdf(case_report(findings))).split("\f")[:-1]
    assert findings.summary() in flowing(pages[0])
    assert all("Case Maple" in page and "illustrative" in page for page in pages)


def test_the_page_is_whole_in_a_browser_with_no_script_or_fetch(caseload, tmp_path, chromium):
    from playwright.sync_api import sync_playwright

    save(case_report(caseload.explain("Alder")), path := tmp_path / "report.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(
            viewport={"width": 390, "height": 800}
        )
        fetched = []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(path.as_uri())
        assert fetched == [path.as_uri()]
        assert page.locator("script").count() == 0
        assert page.locator("figure > [role=img][aria-label] > svg").count() == len(CHARTS) + 1
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert page.locator(".figures .value").first.inner_text() in quantities.frequency(
            caseload["Alder"].risk
        )
