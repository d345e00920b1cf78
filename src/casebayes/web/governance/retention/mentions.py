"""Where free text outside a person's own records names them. Erasure and the export share this search.

Text fields are found by introspection, so a new table or field is searched unless it is left out below.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.apps import apps
from django.db import models
from django.db.models import Q
from django.utils.crypto import salted_hmac
from django.utils.text import capfirst

from casebayes.model.names import spaced
from casebayes.web.cases.models import Alias, Case, Edit, Subject
from casebayes.web.cases.names import NameFinder, NameSpan, former_names
from casebayes.web.casework.people.models import Party
from casebayes.web.core.accounts.models import Team
from casebayes.web.governance.retention.person_rows import Holdings, rows_of
from casebayes.web.intake.referrals.models import Referral

# Apps, tables and fields, as Django labels them, or a field's name in any table.
_NOT_SEARCHED = {
    *("accounts", "api", "auditlog"),  # About staff.
    *("imports.Import", "imports.ImportFile", "jobs"),  # Emptied by every erasure.
    "drafts",  # Their authors' alone, so every erasure redacts them unasked.
    *("cases.Subject", "cases.Alias"),  # Another subject of the same name is no mention.
    *("search", "cases.Estimate", "panel.AdoptedPlan", "panel.PlanEntry", "workshop.CheckRun"),  # Derived.
    *("folded_name", "flag_kinds", "reference_key", "route_key", "digest", "identity", "sha256"),
    *(
        "signal",
        "value",
        "date",
        "grade",
        "option",
        "advised_option",
        "item",
        "level",
        "conclusion",
    ),  # Codes.
}
_EXCERPT_MARGIN = 80


@dataclass(frozen=True)
class TextPlace:
    """One text: a field of a row or, where the field holds JSON, the string that ``path`` leads to."""

    table: str
    row: int
    field: str
    path: tuple[str | int, ...] = ()

    @property
    def name(self) -> str:
        """The innermost JSON key, or else the field's name."""
        return next((step for step in reversed(self.path) if isinstance(step, str)), self.field)

    @property
    def label(self) -> str:
        table = capfirst(str(apps.get_model(self.table)._meta.verbose_name))
        return table if self.field == "text" else f"{table}, {spaced(self.name)}"


@dataclass(frozen=True)
class Mention:
    place: TextPlace
    text: str
    match: NameSpan
    case_ids: tuple[int, ...]
    """The cases that the row is on. Whoever reads it must be able to see them all."""
    team_id: int | None
    """The team that holds a row which is on no case."""

    @property
    def key(self) -> str:
        """Stands for this mention in a form, for as long as its text is unchanged."""
        return salted_hmac(
            __name__, ascii((self.place, self.text, self.match)), algorithm="sha256"
        ).hexdigest()[:20]

    @property
    def excerpt(self) -> tuple[str, str, str]:
        """What comes before, the mention itself, and what follows."""
        start, end, _ = self.match
        first, last = max(start - _EXCERPT_MARGIN, 0), end + _EXCERPT_MARGIN
        before, after = "…" * (first > 0), "…" * (last < len(self.text))
        return before + self.text[first:start], self.text[start:end], self.text[end:last] + after


def names_in(held: Holdings) -> list[str]:
    """Every name that a person goes by, or went by, in their own records."""
    if Subject not in held and Party in held:
        return [party.name for party in rows_of(held, Party)]
    names = [each.name for table in (Subject, Alias) for each in rows_of(held, table)]
    names += [name for edit in rows_of(held, Edit) for name in former_names(edit.before)]
    for referral in rows_of(held, Referral):
        names += referral.names
    return [name.strip() for name in names]


def find_mentions(finder: NameFinder, held: Holdings) -> list[Mention]:
    """Every match outside the rows that are ``held``, with full names and references first."""
    found = []
    for model in apps.get_models():
        own, label = held.get(model, ()), model._meta.label
        if not model.__module__.startswith("casebayes.") or {label, model._meta.app_label} & _NOT_SEARCHED:
            continue
        for row, field, path, text in _texts(model):
            if row not in own and (matches := finder.find(text)):
                place, owners = TextPlace(label, row, field, path), _owners(model, row)
                found += [Mention(place, text, match, *owners) for match in matches]
    return sorted(found, key=lambda each: (not each.match.is_full, each.place.table, each.place.row))


def mention_rows(mentions: Sequence[Mention]) -> list[dict[str, Any]]:
    """Mentions for ``retention/mention.html``, each with the first case that it is on."""
    cases = Case.objects.in_bulk({pk for each in mentions for pk in each.case_ids})
    return [{"mention": each, "case": cases.get(min(each.case_ids, default=0))} for each in mentions]


def _texts(model: type[models.Model]) -> Iterator[tuple[int, str, tuple[str | int, ...], str]]:
    for field in model._meta.concrete_fields:
        is_json = isinstance(field, models.JSONField)
        is_text = isinstance(field, models.CharField | models.TextField) and not field.choices
        if not (is_json or is_text) or field.name in _NOT_SEARCHED:
            continue
        rows = model._base_manager.exclude(Q() if is_json else Q(**{field.name: ""}))
        for pk, value in rows.values_list("pk", field.name).iterator():
            for path, text in _strings(value):
                yield pk, field.name, path, text


def _strings(value: object, path: tuple[str | int, ...] = ()) -> Iterator[tuple[tuple[str | int, ...], str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for step, part in value.items() if isinstance(value, dict) else enumerate(value):
            if step not in _NOT_SEARCHED:
                yield from _strings(part, (*path, step))


def _owners(model: type[models.Model], pk: int) -> tuple[tuple[int, ...], int | None]:
    def ids(target: type[models.Model]) -> list[Any]:
        lookups = _lookups(model, target)
        found = model._base_manager.filter(pk=pk).values_list(*lookups).first() if lookups else None
        return [each for each in found or () if each]

    case_ids = tuple(ids(Case))
    return case_ids, None if case_ids else next(iter(ids(Team)), None)


def _lookups(model: type[models.Model], target: type[models.Model]) -> list[str]:
    """How a table's rows lead to ``target``: by their own links, or else by those of a row they hang from."""
    if model is target:
        return ["pk"]
    links: list[Any] = [field for field in model._meta.concrete_fields if field.is_relation]
    return [link.name for link in links if link.related_model is target] or [
        f"{link.name}__{lookup}"
        for link in links
        if link.remote_field.on_delete is models.CASCADE and link.related_model is not model
        for lookup in _lookups(link.related_model, target)
    ]
