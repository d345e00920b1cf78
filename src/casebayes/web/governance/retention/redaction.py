"""Taking a person's name out of texts that outlast their erasure, where a supervisor chooses to."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from typing import Any
from zlib import crc32

from django.apps import apps

from casebayes.web.cases.models import Case, Label
from casebayes.web.cases.names import NameFinder
from casebayes.web.casework.search.indexing import forget
from casebayes.web.casework.search.referrals import forget_referrals
from casebayes.web.core.access import workable_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import Code, record
from casebayes.web.core.conflicts import EditConflictError
from casebayes.web.governance.retention.mentions import Mention, TextPlace, find_mentions, names_in
from casebayes.web.governance.retention.person_rows import holdings, rows_of
from casebayes.web.intake.referrals.models import HeldReport, Referral, ReferralFile

REDACT_ACTION = "retention.redact"
GAP = "[erased]"
_WHY_FIXED = {
    "origin": "Reports are counted by their origin, so changing it could change the figure.",
    "key": "A feed knows its report by this.",
    "reference": "It is a reference. Change it on its own page.",
    "attachments.AttachmentText": "It is inside a file. Remove the file from its case.",
    "intake.ReferralFileText": "It is inside a file that came with a referral, and is deleted with that.",
    "cases.Label": "It is in a case type or tag. Rename that under Supervision.",
    "documents.DocumentUpload": "It is inside a file on a page that is not yet saved, and lapses with that.",
    "imports.SavedMapping": "It is in a saved mapping. Delete the mapping on the import page.",
}


@dataclass(frozen=True)
class MentionSurvey:
    """The mentions of a person that would outlast their erasure."""

    visible: list[Mention]
    hidden: list[Mention]
    """Full names and references in records that the supervisor may not see."""


def survey(user: User, case: Case) -> MentionSurvey:
    held, cases = holdings(case.subject), set(workable_cases(user).values_list("pk", flat=True))
    references = [each.reference for each in rows_of(held, Case) if each.pk in cases]
    teams, found = set(user.teams.values_list("pk", flat=True)), MentionSurvey([], [])
    for mention in find_mentions(NameFinder(names_in(held), references), held):
        is_theirs = mention.team_id in teams or mention.place.table == Label._meta.label
        if cases.issuperset(mention.case_ids) if mention.case_ids else is_theirs:
            found.visible.append(mention)
        elif mention.match.is_full:
            found.hidden.append(mention)
    return found


def why_fixed(place: TextPlace) -> str | None:
    """Why a text cannot be redacted, if it cannot."""
    return _WHY_FIXED.get(place.name) or _WHY_FIXED.get(place.table)


def redact(user: User, mentions: Iterable[Mention]) -> None:
    """Replace each mention with a gap, inside ``writing()``. The log keeps enough to do so again."""
    by_place = defaultdict[TextPlace, list[Mention]](list)
    for mention in mentions:
        by_place[mention.place].append(mention)
    for place, some in by_place.items():
        text, case_ids = some[0].text, list(some[0].case_ids)
        if _read(place) != text or workable_cases(user).filter(pk__in=case_ids).count() < len(set(case_ids)):
            raise EditConflictError("Nothing was erased: a text that you ticked has just changed.")
        spans = sorted([each.match.start, each.match.end] for each in some)
        _write(place, left := _without(place, text, spans), case_ids)
        path = [Code(step) if isinstance(step, str) else step for step in place.path]
        where = {"table": Code(place.table), "field": Code(place.field), "path": path}
        record(user, REDACT_ACTION, case_ids, **where, row=place.row, spans=spans, checksum=_checksum(left))


def redact_again(logged: Iterable[Mapping[str, Any]]) -> None:
    """Repeat redactions on a restored database, from the details of their log entries, oldest first."""
    for details in logged:
        place = TextPlace(details["table"], details["row"], details["field"], tuple(details["path"]))
        if text := _read(place):
            left = _without(place, text, details["spans"])
            if _checksum(left) == details["checksum"]:
                _write(place, left, details["cases"])


def _without(place: TextPlace, text: str, spans: Sequence[Sequence[int]]) -> str:
    longest = getattr(apps.get_model(place.table)._meta.get_field(place.field), "max_length", None)
    for start, end in reversed(spans):
        fits = not longest or len(text) - (end - start) + len(GAP) <= longest
        text = text[:start] + (GAP if fits else "…") + text[end:]
    return text


def _checksum(text: str) -> int:
    """Of the text as redacted, and too short to give its words away."""
    return crc32(text.encode())


def _row(place: TextPlace) -> Any:
    return apps.get_model(place.table)._base_manager.filter(pk=place.row)


def _read(place: TextPlace) -> Any:
    try:
        text = reduce(getitem, place.path, _row(place).values_list(place.field, flat=True).first())
    except (LookupError, TypeError):  # The row is gone, or its JSON has another shape now.
        return None
    return text if isinstance(text, str) else None


def _write(place: TextPlace, text: str, case_ids: Sequence[int]) -> None:
    row = _row(place)
    values = row.values(place.field).get()
    *outer, last = place.field, *place.path
    reduce(getitem, outer, values)[last] = text
    row.update(**values)
    for pk in Case.objects.filter(pk__in=case_ids).values_list("pk", flat=True):
        forget(pk)
    if row.model in (Referral, HeldReport, ReferralFile):
        forget_referrals(list(row.values_list("pk" if row.model is Referral else "referral", flat=True)))
