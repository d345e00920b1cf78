"""Shadow mode: no route shows a caseworker what the model thinks, and afterwards both are judged."""

import io
import re
import zipfile

import pytest
from django.urls import reverse

from casebayes.web.cases.attention import reasons_of
from casebayes.web.cases.models import Concern
from casebayes.web.cases.services.concern import set_concern
from casebayes.web.cases.shadow import set_shadow_mode
from casebayes.web.casework.casefile.services.records import record_decision
from tests.web.factories import bearer, days_ago
from tests.web.strain.walking import ANSWERS, Page, address, own_forms, undone, user_for
from tests.web.test_routes import EXPECTED

FIGURES = re.compile(
    r"\d in 10[0,]+\b|data-chart|class=\"sparkline|Sharp rise|sharp_rise"
    r"|\"(risk|risk_without_override|expected_loss|risk_without)\": *[\d{]|\"states\": *\{\"\w+\": *\d"
)
# These show a model's own numbers or a calculator's, and no case's.
ABOUT_NO_CASE = re.compile(
    r"workshop:|panel:policy$|accuracy:(threshold|risk-groups|adaptation|two-questions)|api:(api-root|schema|list-models|revoke-token)"
)


def figures_by_route(names, unit, client_for):
    """What each route shows of the figures: when read, and when its form is sent or previewed."""
    found, clients = {}, {False: client_for(unit.supervisor), True: bearer(unit.supervisor)}
    for name in names:
        client, made = clients[EXPECTED[name].token], dict(vars(unit))
        with undone():
            url = address(name, unit)
            responses = [getattr(client, EXPECTED[name].method)(url)]
            for form in own_forms(url, responses[0])[:1]:
                if form.method == "post" and not name.startswith(("accounts:", "retention:")):
                    answers = form.filled("Words.") | ANSWERS.get(name, {})
                    responses.append(client.post(form.url, answers, headers={"HX-Request": "true"}))
        unit.__dict__ = made
        texts = [each.getvalue().decode(errors="replace") for each in responses]
        texts += [" ".join(Page(url, text).texts) for text in texts if text.lstrip().startswith("<")]
        if name == "supervision:report":  # Its charts count the unit's work, and draw on no model.
            texts = [text.replace("data-chart", "") for text in texts]
        if match := FIGURES.search(" ".join(texts).replace("\xa0", " ")):
            found[name] = match.string[max(match.start() - 60, 0) : match.end() + 20]
    return found


@pytest.mark.slow
def test_no_route_shows_a_caseworker_a_figure(unit, client_for):
    unit.add_report(unit.case, "venue_visit", "yes")
    unit.add_report(unit.case, "calls", 9, days_ago(9))
    record_decision(unit.analyst, unit.case, "Visit him", "He is escalating.")
    set_concern(unit.analyst, unit.case, Concern.LOW, "Quiet.")
    names = [
        name for name in EXPECTED if user_for(name, unit) == unit.supervisor and not ABOUT_NO_CASE.match(name)
    ]
    usual = ["home", "caseload:list", "casework:case", "api:read-case"]
    assert list(figures_by_route(usual, unit, client_for)) == usual
    set_shadow_mode(unit.administrator, True)
    leaks = figures_by_route([name for name in names if name != "accounts:sign-out"], unit, client_for)
    assert not leaks, "\n".join(f"{name}: {shown!r}" for name, shown in leaks.items())


def test_neither_order_filters_nor_exports_give_the_figure_away(unit, client_for):
    quiet, risky = unit.open_case(), unit.open_case()
    unit.add_report(risky, "venue_visit", "yes")
    unit.add_report(risky, "calls", 9, days_ago(9))
    assert {each.kind for each in reasons_of(unit.analyst, risky)} == {"sharp_rise"}
    client_for(unit.administrator).post(reverse("administration:shadow"), {"mode": "on"})
    client = client_for(unit.analyst)

    def listed(client, **query):
        return [row.case for row, _ in client.get("/cases/", query).context["rows"]]

    assert listed(client) == listed(client, sort="-risk") == [quiet, risky]
    assert listed(client, show="sharp_rise") == listed(client, show="attention") == []
    assert listed(client_for(unit.auditor)) == [risky, quiet]
    archive = zipfile.ZipFile(
        io.BytesIO(client.post(reverse("caseload:export"), {"format": "zip"}).getvalue())
    )
    assert not re.search("risk|state:|rise", archive.read("figures.csv").decode())
    assert bearer(unit.administrator).post("/api/shadow-mode", {"on": False}).json()["on"] is False
    assert listed(client) == [risky, quiet]


def test_the_report_judges_only_levels_that_were_set_without_sight_of_the_figure(unit, client_for, travel):
    sighted, harmed, quiet = (unit.open_case() for _ in range(3))
    set_concern(unit.analyst, sighted, Concern.HIGH, "With the figure in view.")
    set_shadow_mode(unit.administrator, True)
    set_concern(unit.analyst, harmed, Concern.HIGH, "Threats.")
    set_concern(unit.analyst, quiet, Concern.LOW, "Quiet.")
    travel(20)
    unit.add_report(harmed, "incident", "failed_attack")
    set_concern(unit.analyst, harmed, Concern.IMMINENT, "With hindsight.")
    travel(100)
    url = reverse("accuracy:shadow")
    assert client_for(unit.supervisor).get(url).status_code == 403
    set_shadow_mode(unit.administrator, False)
    trial = client_for(unit.supervisor).get(url).context["trial"]
    assert [(each.level, each.cases, each.incidents) for each in trial.levels] == [(3, 1, 1), (1, 1, 0)]
    assert client_for(unit.outsider).get(url).context["trial"].rated == 0
