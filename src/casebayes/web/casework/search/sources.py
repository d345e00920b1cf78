"""The texts that are searched. An app adds its own to ``SOURCES`` in a module named ``searchable``."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Expression, F, Model, Q, Value
from django.db.models.lookups import IsNull

from casebayes.web.cases.models import (
    Action,
    Alias,
    Case,
    Decision,
    Dissent,
    Edit,
    Note,
    Plan,
    Report,
    Review,
    Summary,
)
from casebayes.web.cases.names import former_names


@dataclass(frozen=True)
class TextSource:
    """``route`` shows the text; ``owner`` leads from the model to the case, or to the referral."""

    kind: str
    model: type[Model]
    fields: tuple[str, ...]
    route: str
    owner: str = "case"
    file: str = ""
    """The field that holds a file's name, if the text is a file's."""
    withdrawn: str | Expression | None = None
    """The lookup or expression that is not null once the text no longer counts."""


SOURCES = [
    TextSource("Name", Case, ("subject__name", "reference"), "casework:case", "pk"),
    TextSource("Also known as", Alias, ("name",), "casework:details", "subject__cases"),
    TextSource("Lawful basis", Case, ("basis_fact",), "casework:details", "pk"),
    TextSource("Report", Report, ("note", "withdrawal_reason"), "casework:report", withdrawn="withdrawn"),
    TextSource("Origin", Report, ("origin",), "casework:report", withdrawn="withdrawn"),
    TextSource("Note", Note, ("text",), "casework:timeline"),
    TextSource("Summary", Summary, ("text",), "casework:timeline"),
    TextSource("Decision", Decision, ("summary", "reason"), "casework:plan"),
    TextSource("Dissent", Dissent, ("text",), "casework:plan"),
    TextSource("Plan", Plan, ("text",), "casework:plan"),
    TextSource("Action", Action, ("text", "outcome"), "casework:plan"),
    TextSource("Review", Review, ("outcome",), "casework:timeline"),
]
FORMER_NAME = TextSource("Former name", Edit, ("name", "aliases"), "casework:details")
FILE_TEXTS: list[type[Model]] = []
"""The ``FileText`` tables of cases' files, so that a search can say what it could not look into."""


class Passage(NamedTuple):
    owner_id: int
    source: TextSource
    pk: int
    text: str
    file: str = ""
    withdrawn: bool = False


def passages_of(case_ids: Sequence[int]) -> Iterator[Passage]:
    """The cases' texts as they stand. The default manager leaves out the rows of an unpublished import."""
    said = set()
    for passage in passages_in(SOURCES, case_ids):
        if passage.source.model in (Case, Alias):
            said.add((passage.owner_id, passage.text))
        yield passage
    for edit in Edit.objects.filter(case__in=case_ids, before__has_any_keys=FORMER_NAME.fields).order_by(
        "pk"
    ):
        for name in map(str.strip, former_names(edit.before)):
            if name and (edit.case_id, name) not in said:
                said.add((edit.case_id, name))
                yield Passage(edit.case_id, FORMER_NAME, edit.pk, name)


def passages_in(sources: Sequence[TextSource], owner_ids: Sequence[int]) -> Iterator[Passage]:
    for source in sources:
        rows = source.model._default_manager.filter(
            ~Q(**dict.fromkeys(source.fields, "")), **{f"{source.owner}__in": owner_ids}
        )
        file = F(source.file) if source.file else Value("")
        ended_on = F(source.withdrawn) if isinstance(source.withdrawn, str) else source.withdrawn
        ended = IsNull(ended_on, False) if ended_on else Value(False)
        found = rows.values_list(source.owner, "pk", file, ended, *source.fields)
        for owner_id, pk, name, withdrawn, *texts in found.iterator(100):
            yield from (Passage(owner_id, source, pk, text, name, withdrawn) for text in texts if text)
