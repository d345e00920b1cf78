"""Audit log entries as the log's page shows them, with names in place of ids."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from django.db.models import Model

from casebayes.errors import first_few
from casebayes.model.names import spaced
from casebayes.web.cases.models import Case, Label
from casebayes.web.catalogue.models import CaseModel, ModelVersion
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.auditlog.models import Entry

_LISTED = 3
_TABLE_OF_DETAIL: dict[str, type[Model]] = {
    **dict.fromkeys(("account", "assignee", "giver", "owner", "proposer", "readers", "taker"), User),
    **dict.fromkeys(("team", "teams"), Team),
    **dict.fromkeys(("about", "absorbed", "cases", "erased", "left_on", "other"), Case),
    "label": Label,
    "model": CaseModel,
    "version": ModelVersion,
}


def action_label(action: str) -> str:
    """``report.withdraw`` as ``Report: withdraw``."""
    return spaced(action).replace(".", ": ").capitalize()


def action_choices() -> list[tuple[str, list[tuple[str, str]]]]:
    """The actions that the log holds, grouped by the part before the dot, which can be chosen too."""
    actions = sorted(Entry.objects.values_list("action", flat=True).distinct())
    return [
        (
            action_label(kind),
            [(each, action_label(each)) for each in some] + [(kind, action_label(f"{kind}.any"))],
        )
        for kind, some in groupby(actions, lambda action: action.partition(".")[0])
    ]


def log_rows(entries: Sequence[Entry]) -> list[dict[str, Any]]:
    wanted = defaultdict[type[Model], set[int]](set)
    for entry in entries:
        for name, value in [*entry.particulars.items(), ("cases", entry.case_ids)]:
            if table := _table_of(entry, name):
                wanted[table].update(pk for pk in _listed(value)[: _LISTED + 1] if type(pk) is int)
    names = {
        (table, row.pk): str(row)
        for table, ids in wanted.items()
        for row in table._base_manager.filter(pk__in=ids)
    }

    def worded(table: type[Model] | None, value: object) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return names.get((table, value), f"#{value}") if table else spaced(str(value))

    return [
        {
            "entry": entry,
            "action": action_label(entry.action),
            "cases": [(pk, names.get((Case, pk))) for pk in entry.case_ids[:_LISTED]],
            "more": max(len(entry.case_ids) - _LISTED, 0),
            "details": {
                spaced(name): first_few(
                    (worded(_table_of(entry, name), each) for each in _listed(value)), _LISTED
                )
                for name, value in entry.particulars.items()
                if value not in (None, [], "")
            },
        }
        for entry in entries
    ]


def _table_of(entry: Entry, detail: str) -> type[Model] | None:
    # Questionnaires and policies have versions too, in tables of their own.
    if detail == "version" and not entry.action.startswith(("model.", "draft.")):
        return None
    return _TABLE_OF_DETAIL.get(detail)


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]
