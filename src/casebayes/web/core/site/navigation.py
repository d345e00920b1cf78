"""The main navigation. A user is shown the entries whose routes admit them."""

from dataclasses import dataclass

from django.http import HttpRequest

from casebayes.web.core.routing import address_for

# Label and route name, in the order shown.
ENTRIES = [
    ("Today", "home"),
    ("Caseload", "caseload:list"),
    ("Intake", "intake:queue"),
    ("Search", "search:page"),
    ("Panel", "panel:home"),
    ("Supervision", "supervision:home"),
    ("Oversight", "oversight:log"),
    ("Users and teams", "administration:users"),
    ("Models", "workshop:models"),
    ("Accuracy", "accuracy:threshold"),
]
# Addresses that are tabs of an entry which does not contain them.
_TABS_OF = {"/retention/": "/supervision/", "/instruments/": "/models/"}


@dataclass(frozen=True)
class NavigationLink:
    label: str
    url: str
    current: bool


def links_for(request: HttpRequest) -> list[NavigationLink]:
    labels = {url: label for label, name in ENTRIES if (url := address_for(request.user, name))}
    path = next((entry for tab, entry in _TABS_OF.items() if request.path.startswith(tab)), request.path)
    containing = [url for url in labels if path == url or (url != "/" and path.startswith(url))]
    current = max(containing, key=len, default=None)
    return [NavigationLink(label, url, url == current) for url, label in labels.items()]
