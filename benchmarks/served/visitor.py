"""A signed-in user who fetches pages and fills in their forms."""

import time
from html.parser import HTMLParser

import requests

PASSWORD = "a fictional unit's password"


class Visitor:
    def __init__(self, url, username):
        self.url, self.session = url, requests.Session()
        self.session.trust_env = False
        self.submit("/account/sign-in/", username=username, password=PASSWORD)
        assert "casebayes_session" in self.session.cookies, f"{username} was not signed in"

    def get(self, path, expected="", **query):
        return _checked(self.session.get(self.url + path, params=query), expected)

    def post(self, path, fields, expected="", files=None):
        """Send a form, and fetch the page that it leads to."""
        fields = fields | {"csrfmiddlewaretoken": self.session.cookies["casebayes_csrf"]}
        return _checked(self.session.post(self.url + path, fields, files=files), expected)

    def form(self, path, **query):
        """The fields of a page's forms, as a browser would send them untouched."""
        reader = _Fields()
        reader.feed(self.get(path, **query).text)
        return reader.values

    def submit(self, path, expected="", **answers):
        return self.post(path, self.form(path) | answers, expected)

    def wait_on(self, response):
        """Reload a page until its progress bar has gone."""
        while "<progress" in response.text:
            time.sleep(0.25)
            response = self.get(self.path_of(response))
        return response

    def path_of(self, response):
        return response.url.removeprefix(self.url)


def _checked(response, expected):
    assert response.status_code == 200, f"{response.url} answered {response.status_code}"
    assert not expected or expected in response.text, f"{response.url} does not say {expected!r}"
    return response


class _Fields(HTMLParser):
    def __init__(self):
        super().__init__()
        self.values, self._select = {}, None

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        unticked = found.get("type") in ("radio", "checkbox") and "checked" not in found
        if tag == "select":
            self._select = found.get("name")
        elif tag == "option" and self._select and ("selected" in found or self._select not in self.values):
            self.values[self._select] = found.get("value", "")
        elif tag == "input" and "name" in found and not unticked:
            self.values[found["name"]] = found.get("value", "on" if "checked" in found else "")

    def handle_endtag(self, tag):
        if tag == "select":
            self._select = None
