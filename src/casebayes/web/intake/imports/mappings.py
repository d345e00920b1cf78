"""Saved mappings: how a team's own spreadsheet is read, kept for the next time that its headings arrive."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace

from django.db.models import QuerySet

from casebayes.errors import InputError, quote, suggest
from casebayes.tables import ReadOptions, fold_label
from casebayes.tables.mappings import mapping_text, parse_mapping
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.intake.imports.models import Import, SavedMapping
from casebayes.web.intake.imports.reading import SAME_PERSON, ImportOptions


def headings_digest(headings: Iterable[str]) -> str:
    """A digest that is equal for equal headings, in any order and letter case."""
    return hashlib.sha256(ascii(sorted({fold_label(each) for each in headings if each})).encode()).hexdigest()


def mappings_of(user: User) -> QuerySet[SavedMapping]:
    """The import mappings that the user's teams have saved, newest first."""
    return SavedMapping.objects.filter(team__in=user.teams.all()).order_by("-saved_at", "-pk")


def read_options_of(mapping: SavedMapping) -> ReadOptions:
    return parse_mapping(mapping.text, f"The mapping {quote(mapping.name)}", mapping.name)


def options_of(mapping: SavedMapping) -> ImportOptions:
    saved = read_options_of(mapping)
    return ImportOptions(
        **{name: getattr(saved, name) for name in ("sheet", "encoding", "date_order", "decimal")},
        columns=dict(saved.columns),
        words={column: dict(words) for column, words in saved.words.items()},
        missing=list(saved.missing),
        team=mapping.team_id,
        model=mapping.model_id,
        mapping=mapping.pk,
    )


def save_mapping(sent: Import, name: str) -> None:
    """Keep an import's choices under a name, in place of any that its team has under that name."""
    choices = ImportOptions(**sent.choices)
    if not (team := choices.team_of(sent.user)):
        return
    # Which person a reference is about concerns one file, and names people.
    words = {column: words for column, words in choices.words.items() if column != SAME_PERSON}
    mapping, _ = SavedMapping.objects.update_or_create(
        team=team,
        kind=sent.kind,
        name=name,
        defaults={
            "text": mapping_text(replace(choices.options, words=words, name=name)),
            "digest": headings_digest(sent.findings["headings"]),
            "model_id": choices.model,
        },
    )
    record(sent.user, "import.save_mapping", mapping=mapping)


def named_mapping(name: str) -> ReadOptions:
    """For the command line: the one saved mapping of reports that has this name."""
    mappings = list(SavedMapping.objects.filter(kind=Import.Kind.REPORTS))
    found = [each for each in mappings if fold_label(each.name) == fold_label(name)]
    if len(found) > 1:
        raise InputError(f"Several teams have a mapping called {quote(name)}. Download one from the app.")
    if not found:
        hint = suggest(name, (each.name for each in mappings))
        raise InputError(f"There is no file or saved mapping called {quote(name)}; {hint}")
    return read_options_of(found[0])
