"""What one run adds to its copy of the unit, and the routes that it can then visit."""

from django.urls import URLResolver, get_resolver, reverse

from casebayes.web.accounts.models import Role, Team, User
from casebayes.web.cases.models import Case
from casebayes.web.cases.services.estimates import refresh
from casebayes.web.catalogue.models import CaseModel
from casebayes.web.catalogue.versions import live_version
from casebayes.web.routing import rule_of
from casebayes.web.workshop import drafts
from served import fiction

_PREFERRED = [Role.SUPERVISOR, *Role]


def arrange():
    refresh(Case.objects.all())  # The unit may have been built on an earlier day.
    modeller, live = (
        User.objects.get(role=Role.MODELLER),
        live_version(CaseModel.objects.get(name=fiction.MODEL)),
    )
    slower = live.text.replace("stay_days = 180", "stay_days = 120")
    assert slower != live.text
    submitted = drafts.start(modeller, fiction.MODEL, slower, "", live)
    case = Case.objects.earliest("pk")
    ids = {
        "case_id": case.pk,
        "report_id": case.reports.latest("pk").pk,
        "team_id": Team.objects.earliest("pk").pk,
        "user_id": case.owner_id,
        "model_id": live.model_id,
        "version_id": drafts.submit(modeller, submitted.latest(), "To time it.").pk,
        "draft_id": drafts.start(modeller, fiction.MODEL, live.text, "", live).pk,
        "plan_id": 1,
        "section": "signals",
    }
    return ids, [_described(*route, ids) for route in _routes(get_resolver().url_patterns)]


def _routes(patterns, namespace="", arguments=()):
    for entry in patterns:
        taken = (*arguments, *entry.pattern.regex.groupindex)
        if isinstance(entry, URLResolver):
            inner = namespace + (f"{entry.namespace}:" if entry.namespace else "")
            yield from _routes(entry.url_patterns, inner, taken)
        else:
            yield namespace + entry.name, rule_of(entry.callback), taken


def _described(name, rule, arguments, ids):
    """The path is ``None`` if the unit has nothing that the route could show."""
    path = (
        reverse(name, kwargs={each: ids[each] for each in arguments}) if set(arguments) <= set(ids) else None
    )
    return name, path, next(role.value for role in _PREFERRED if rule.public or role in rule.roles)
