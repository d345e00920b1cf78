"""What saving a document's facts would do."""

from typing import Any, NamedTuple

from casebayes.web.cases.models import Report, SourceDocument
from casebayes.web.casework.casefile.services.what_if import likely_duplicates, suppose
from casebayes.web.casework.documents.facts import check_facts, starts_restraint
from casebayes.web.casework.documents.forms import FactsForm
from casebayes.web.core.accounts.models import User

_MOST_DUPLICATES = 3


class Previewed(NamedTuple):
    """A fact's row, unsaved, and the standing reports that it may only be retelling."""

    slot: str
    row: Report
    is_red_flag: bool
    duplicates: list[Report]


def preview_of(user: User, document: SourceDocument, form: FactsForm) -> dict[str, Any]:
    """The context of the preview's template, for a valid form with at least one fact."""
    case, facts = document.case, form.cleaned_data["facts"]
    rows, listed = check_facts(user, document, facts).frame.to_dicts(), []
    releases = [
        row | {"date": fact.release_on, "value": "stop"}
        for fact, row in zip(facts, rows, strict=True)
        if fact.release_on and starts_restraint(row["signal"], row["value"], form.model)
    ]
    supposed = suppose(case, rows=[*rows, *releases], document_id=document.pk or 0)
    flagged = {(flag.signal, flag.date) for flag in supposed.then.red_flags}
    for slot, row in zip(form.slots, rows, strict=True):
        found = likely_duplicates(case, row["signal"], row["value"], row["date"])[:_MOST_DUPLICATES]
        alike = list({(each.date, each.origin): each for each in found}.values())
        is_red_flag = (row["signal"], row["date"]) in flagged
        unsaved = Report(
            date=row["date"], signal=row["signal"], value=row["value"], origin=row["origin"] or ""
        )
        listed.append(
            Previewed(slot, unsaved, is_red_flag, [] if row["value"] in ("start", "stop") else alike)
        )
    return {"listed": listed, "supposed": supposed}
