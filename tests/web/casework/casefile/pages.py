"""Using a case's pages through the test client."""

import html
import re

from django.urls import reverse

from tests.web.factories import days_ago


def address(name, case, *ids):
    return reverse(f"casework:{name}", args=[case.pk, *ids])


def text_of(response):
    """What the page says."""
    assert response.status_code == 200
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", response.text)).split())


def report(**answers):
    return {"signal": "venue_visit", "value": "yes", "date": days_ago(2), "handling": "C"} | answers


def filled_in(response, **changes):
    """A page's form as a browser would send it back."""
    answers = {field.name: field.value() for field in response.context["form"]}
    return {name: value for name, value in (answers | changes).items() if value not in (None, False)}
