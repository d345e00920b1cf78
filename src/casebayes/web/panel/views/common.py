"""What the panel's pages share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, wraps
from typing import Any

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.utils.html import format_html

from casebayes.decision.report.pack import lists_cases, shortened
from casebayes.decision.report.plan import with_leads
from casebayes.reporting.document import Block, Table
from casebayes.web.core.access import figures_hidden, visible_cases
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.routing import SignedInRequest, View, address_for
from casebayes.web.core.site.navigation import NavigationLink
from casebayes.web.panel.services.beliefs import NotReadyError
from casebayes.web.panel.services.proposals import supervised_team, team_cases
from casebayes.web.panel.services.urgency import urgent_leads

MOST_ROWS = 15
_TEAM_TABS = {"meeting": "Meeting", "proposal": "Allocation"}
_OTHER_TABS = {
    "in-force": "In force",
    "plans": "Minutes and plans",
    "landscape": "Landscape",
    "policies": "Policies",
}
_TABS_OF_FIGURES = ("proposal", "landscape")


def tabs_for(user: User, team: Team | None = None, current: str = "") -> list[NavigationLink]:
    team = team or user.teams.first()
    tabs = [(name, label, [team.pk]) for name, label in _TEAM_TABS.items()] if team else []
    tabs += [(name, label, []) for name, label in _OTHER_TABS.items()]
    closed = _TABS_OF_FIGURES if figures_hidden(user) else ()
    return [
        NavigationLink(label, url, name == current)
        for name, label, arguments in tabs
        if name not in closed and (url := address_for(user, f"panel:{name}", *arguments))
    ]


def page(request: SignedInRequest, template: str, tab: str, **context: Any) -> HttpResponse:
    team = context.get("team")
    teams = (
        [(each, reverse(f"panel:{tab}", args=[each.pk])) for each in request.user.teams.all()] if team else []
    )
    frame = {"panel_tabs": tabs_for(request.user, team, tab), "teams": teams}
    return render(request, f"panel/{template}.html", frame | context)


def team_view(view: Callable[..., HttpResponseBase]) -> View:
    """``<int:team_id>`` reaches the view as ``team``, or is a 404 if the user does not supervise it."""

    @wraps(view)
    def for_team(request: SignedInRequest, team_id: int) -> HttpResponseBase:
        team = supervised_team(request.user, team_id)
        try:
            return view(request, team)
        except NotReadyError as error:
            return page(request, "waiting", "proposal", team=team, waiting=error.waiting)

    return for_team


class CaseLinks:
    """Turns the references in the library's tables into links with names, and notes whom it has shown."""

    def __init__(self, user: User, team: Team | None = None) -> None:
        self.user, self.team = user, team
        self.shown: set[int] = set()

    @cached_property
    def leads(self) -> Mapping[str, str]:
        """Today's urgent facts, on a team's page. An adopted plan keeps those of its own day."""
        return urgent_leads(self.user, team_cases(self.user, self.team)) if self.team else {}

    def cells(self, references: Iterable[str]) -> Mapping[str, tuple[str, str]]:
        """For each case, a link to it and, on a team's page, a link to rule on it."""
        cases = visible_cases(self.user).filter(reference__in=set(references))
        proposal = self.team and reverse("panel:proposal", args=[self.team.pk])
        cells = {}
        for pk, reference, name in cases.values_list("pk", "reference", "subject__name"):
            self.shown.add(pk)
            link = format_html(
                '<a class="nowrap" href="{}">{}</a> {}', reverse("panel:advice", args=[pk]), reference, name
            )
            rule = '<a class="nowrap no-print" href="{}?rule={}#ruling" aria-label="Rule on {}">Rule</a>'
            cells[reference] = (str(link), format_html(rule, proposal, pk, reference) if proposal else "")
        return cells

    def __call__(self, blocks: Sequence[Block], most: int = MOST_ROWS, *, rule: bool = False) -> list[Block]:
        return [
            self._linked(block, rule) if isinstance(block, Table) and lists_cases(block) else block
            for block in with_leads(shortened(blocks, most), self.leads)
        ]

    def _linked(self, table: Table, rule: bool) -> Table:
        cells = self.cells(table.row_keys)
        rows = [
            [link, *rest, *[action] * rule]
            for case, (_, *rest) in zip(table.row_keys, table.rows, strict=True)
            for link, action in [cells.get(case, (case, ""))]
        ]
        return replace(table, columns=[*table.columns, *[""] * rule], rows=rows)
