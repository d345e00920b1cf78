"""Visiting every route as a user who may, and filling in the forms that it shows."""

from contextlib import contextmanager
from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urljoin

from django.db import transaction
from django.urls import reverse

from tests.web.factories import days_ago
from tests.web.test_routes import ARGUMENTS, EXPECTED

_PREFERRED = ("supervisor", "modeller", "auditor", "administrator")
# These would take away what other routes need.
_NOT_FILLED_IN = ("accounts:", "retention:erase", "attachments:remove", "supervision:caseload")
# Where the first choice, or none, will not do.
ANSWERS = {
    "casework:add-report": {"signal": "venue_visit", "value": "yes"},
    "documents:add-facts": {"facts": ":venue_visit"},
    "casework:watch": {"signal": "watch:venue_visit", "value": "start"},
    "casework:judgement": {"signal": "judgement:preparing", "value": "2"},
    "casework:override": {"share-motivated": "100"},
    "casework:adjust": {"signal": "adjust:pace", "value": "2"},
    "panel:item": {"action": "", "partner": "", "option": ""},
    "panel:adopt": {"considered": "on", "dissent0-case": ""},
}


@dataclass
class Form:
    """``values`` is what a browser would send as it stands, and ``kinds`` has each field's type."""

    url: str
    method: str
    values: dict = field(default_factory=dict)
    kinds: dict = field(default_factory=dict)
    required: set = field(default_factory=set)
    choices: dict = field(default_factory=dict)

    def filled(self, text):
        """With the text in each empty box, and a likely answer wherever one is needed."""
        answers = dict(self.values)
        for name, kind in self.kinds.items():
            if answers.get(name):
                continue
            if kind in ("text", "search", "textarea"):
                answers[name] = text
            elif name in self.required:
                likely = {"date": str(days_ago(0)), "number": "1"}
                answers[name] = self.choices.get(name) or likely.get(kind, text)
        return answers


class Page(HTMLParser):
    """A page's forms, charts, elements and words. ``texts`` includes the values of attributes."""

    def __init__(self, url, markup):
        super().__init__()
        self.url, self.forms, self.tags, self.texts, self.charts = url, [], set(), [], []
        self._form = self._select = self._textarea = None
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        given = dict(attrs)
        self.tags.add(tag)
        self.charts += filter(None, [given.get("data-chart")])
        self.texts += filter(None, map(given.get, ("title", "aria-label", "alt")))
        if tag == "form":
            target = given.get("action") or given.get("hx-post") or ""
            method = "post" if "hx-post" in given else given.get("method", "get")
            self._form = Form(urljoin(self.url, target), method)
            self.forms.append(self._form)
        elif self._form and tag == "option" and self._select:
            self._offer(self._select, given.get("value", ""), "selected" in given)
        elif self._form and tag in ("input", "select", "textarea") and (name := given.get("name")):
            self._add_field(name, given.get("type", "text") if tag == "input" else tag, given)

    def _add_field(self, name, kind, given):
        if name == "csrfmiddlewaretoken":
            return
        self._form.kinds[name] = (
            "number" if kind == "text" and (given.get("value") or "").isdecimal() else kind
        )
        self._form.required |= {name} if "required" in given or kind in ("radio", "select") else set()
        self._select, self._textarea = (name if kind == each else None for each in ("select", "textarea"))
        if kind in ("radio", "checkbox"):
            self._offer(name, given.get("value", "on"), "checked" in given)
        elif kind not in ("select", "file"):
            self._form.values[name] = given.get("value") or ""

    def _offer(self, name, value, chosen):
        self._form.choices[name] = self._form.choices.get(name) or value
        if chosen:
            self._form.values[name] = value

    def handle_data(self, data):
        if self._textarea:
            self._form.values[self._textarea] += data.removeprefix("\n")
        else:
            self.texts.append(data)

    def handle_endtag(self, tag):
        if tag in ("form", "select", "textarea"):
            self._select = self._textarea = None
        if tag == "form":
            self._form = None


def user_for(name, unit):
    return next(getattr(unit, role) for role in _PREFERRED if role in EXPECTED[name].roles.split())


def arguments_for(name, unit):
    """The arguments of a route's address. Whatever they name is made."""
    usual = {"case_id": unit.case.pk} if "case_id" in ARGUMENTS[name] else {}
    return usual | EXPECTED[name].arguments(unit, user_for(name, unit))


def address(name, unit):
    return reverse(name, kwargs=arguments_for(name, unit))


def own_forms(url, response):
    """The forms of a page's main part."""
    if response.status_code != 200 or "html" not in response["Content-Type"] or response.streaming:
        return []
    return Page(url, response.text.partition("<main")[2]).forms


def page_addresses(unit):
    """The address of every route outside the API, with whatever it needs made."""
    return {name: address(name, unit) for name, expect in EXPECTED.items() if not expect.token}


def fill_in_every_form(addresses, unit, client_for, text):
    """Send each page's own form with the text in every empty box. Returns the routes that accepted it."""
    accepted = set()
    for name, url in addresses.items():
        if EXPECTED[name].method == "get" and not name.startswith(_NOT_FILLED_IN):
            client = client_for(user_for(name, unit))
            for form in own_forms(url, client.get(url))[:1]:
                if form.method == "post" and form.url == url:
                    answers = form.filled(text) | ANSWERS.get(name, {})
                    accepted |= {name} if client.post(url, answers).status_code == 302 else set()
    return accepted


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
