"""What a version would do to the open cases' figures. Nothing is stored on any case."""

from functools import partial
from typing import Any

import polars as pl
from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from casebayes.progress import Progress
from casebayes.reporting.document import Document
from casebayes.validation.report.preview import moved_most, preview_document
from casebayes.web.cases.models import Case, Report, Status
from casebayes.web.cases.services.activation import require_compatible
from casebayes.web.cases.services.assessment import assess_rows
from casebayes.web.cases.services.frames import pseudonymised_frame
from casebayes.web.catalogue.approval import APPROVERS
from casebayes.web.catalogue.models import ModelVersion
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.access import MODELLERS, modelling_cases, visible_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import chunks

MOVERS = 15
_CASES_AT_ONCE = 2000


def previewed_cases(user: User) -> QuerySet[Case]:
    APPROVERS.require(user)
    return modelling_cases(user) if MODELLERS.admits(user) else visible_cases(user)


def preview(user: User, version: ModelVersion, progress: Progress) -> tuple[Document, dict[str, Any]]:
    """The totals, then the ``cases`` in them and the ``movers`` among those. Raises what going live would."""
    cases = previewed_cases(user).filter(model=version.model, status=Status.OPEN)
    progress(0, "Checking that it can read every stored report")
    require_compatible(version, Report.with_staged.all())
    ids = list(cases.order_by("pk").values_list("pk", flat=True))
    live, today, parts = live_version(version.model), timezone.localdate(), []
    report = partial(preview_document, f"Preview of {version}", live, version, settings.HORIZON_DAYS, today)
    if not ids:
        return report(pl.DataFrame()), {}
    record(user, "model.preview", ids, version=version)
    for done, some in enumerate(chunks(ids, _CASES_AT_ONCE)):
        progress(done * _CASES_AT_ONCE / len(ids), "Assessing the open cases under both versions")
        rows = pseudonymised_frame(Case.objects.filter(pk__in=some))
        old, new = (
            assess_rows(rows, one, today).to_polars()["case", "risk", "flags"] for one in (live, version)
        )
        parts.append(old.join(new, on="case", suffix="_new"))
    both = pl.concat(parts)
    return report(both), {"cases": ids, "movers": moved_most(both).head(MOVERS).to_dicts()}
