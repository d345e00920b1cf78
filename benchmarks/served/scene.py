"""What one run adds to its copy of the unit."""

from datetime import date

import polars as pl
from django.urls import reverse

from casebayes.web.cases.models import Case
from casebayes.web.cases.services.batches import import_rows
from casebayes.web.cases.services.estimates import refresh
from casebayes.web.cases.services.validation import check_rows
from casebayes.web.casework.casefile.views.tabs import TABS
from casebayes.web.catalogue.models import CaseModel
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.accounts.models import Role, Team, User
from casebayes.web.intake.referrals.models import Referral
from casebayes.web.modelling.workshop import drafts
from served import fiction


def arrange():
    """Before the server starts. Returns the ids that addresses need, and the ends of a case's tabs'."""
    modeller, model = User.objects.get(roles=[Role.MODELLER]), CaseModel.objects.get(name=fiction.MODEL)
    live = live_version(model)
    draft = drafts.start(modeller, fiction.MODEL, fiction.slower(live.text), "", live)
    return {
        "case_id": Case.objects.earliest("pk").pk,
        "team_id": Team.objects.earliest("pk").pk,
        "analyst_id": User.objects.get(username="analyst").pk,
        "referral_id": Referral.objects.filter(status=Referral.Status.WAITING).earliest("pk").pk,
        "tabs": {
            page.label: rest
            for pages in TABS.values()
            for page in pages
            if (rest := reverse(page.route, args=[1]).removeprefix("/cases/1/"))
        },
        "model_id": model.pk,
        "version_id": drafts.submit(modeller, draft.latest(), "To time it.").pk,
    }


def crowd_a_week(count):
    """Give the first case this many more reports, of many origins, in the last week. Returns its id."""
    case, place = Case.objects.earliest("pk"), pl.int_range(pl.len())
    rows = fiction.reports(count // 40, count * 5 // 4, seed=6)
    rows = rows.filter(~pl.col("signal").str.contains(":|^incident")).head(count)
    assert len(rows) == count
    rows = rows.with_columns(
        case=pl.lit(case.reference),
        date=pl.lit(date.today()) - pl.duration(days=place % 7),
        origin=pl.format("log {}", place),
    )
    import_rows(case.owner, check_rows(case.owner, rows))
    refresh(Case.objects.filter(pk=case.pk))
    return case.pk
