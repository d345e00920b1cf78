"""A team under the worked example's policy."""

import html
import re
from pathlib import Path

from django.urls import reverse

from casebayes.web.panel.services.adoption import adopt
from casebayes.web.panel.services.policies import live_policy, replace_policy
from casebayes.web.panel.services.proposals import gather

WORKED_POLICY = (Path(__file__).parents[2] / "examples" / "worked.policy.toml").read_text()
POLICY = (
    WORKED_POLICY + '\n[enquiries.ask_the_venue]\nsignal = "venue_visit"\ncredibility = 0.9\ncost = 0.01\n'
)


def give_policy(unit):
    return live_policy(unit.model) or replace_policy(unit.supervisor, unit.model, POLICY, 0)


def adopt_plan(unit, dissent=()):
    inputs = gather(unit.supervisor, unit.team)
    return adopt(unit.supervisor, unit.team, inputs.seal(inputs.plan()), dissent)


def open_team(unit):
    """Two cases that want the one field team, of which Ash wants it more, and two that are quiet."""
    give_policy(unit)
    cases = {
        name: unit.open_case(reference=name.upper() + "-1", name=f"{name} Madeup")
        for name in ("Ash", "Birch", "Cedar", "Damson")
    }
    unit.add_report(cases["Ash"], "override", "preparing=0.9 motivated=0.1", note="Seen preparing.")
    unit.add_report(cases["Birch"], "override", "preparing=0.6 motivated=0.4", note="May be preparing.")
    unit.add_report(cases["Cedar"], "override", "disengaged=1", note="Has moved on.")
    return cases


def url(name, *arguments):
    return reverse(f"panel:{name}", args=[getattr(each, "pk", each) for each in arguments])


def words(response):
    """A page's text, without its markup."""
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", response.text)).split())


def filled(form):
    """What a browser would send back for a form as it was drawn."""
    values = {field.html_name: field.value() for field in form}
    return {name: value for name, value in values.items() if value is not None and value is not False}
