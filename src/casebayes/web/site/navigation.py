"""The main navigation. A user is shown the entries whose routes admit them."""

from dataclasses import dataclass

from django.http import HttpRequest
from django.urls import resolve, reverse

from casebayes.web.routing import rule_of

# Label and route name, in the order shown.
ENTRIES = [
    ("Today", "home"),
    ("Caseload", "caseload:list"),
    ("Intake", "intake:queue"),
    ("Search", "search:page"),
    ("Supervision", "supervision:home"),
    ("Panel", "panel:home"),
    ("Models", "workshop:models"),
    ("Retention", "retention:due"),
    ("Oversight", "oversight:log"),
    ("Users and teams", "administration:users"),
    ("Accuracy", "accuracy:threshold"),
    ("Instruments", "questionnaires:instruments"),
]


@dataclass(frozen=True)
class Link:
    label: str
    url: str
    current: bool


def links_for(request: HttpRequest) -> list[Link]:
    labels = {}
    for label, name in ENTRIES:
        url = reverse(name)
        if (rule := rule_of(resolve(url).func)) and rule.admits(request.user):
            labels[url] = label
    containing = [
        url for url in labels if request.path == url or (url != "/" and request.path.startswith(url))
    ]
    current = max(containing, key=len, default=None)
    return [Link(label, url, url == current) for url, label in labels.items()]
