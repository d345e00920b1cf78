"""The texts that are searched. An app adds its own to ``SOURCES`` in a module named ``searchable``."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Model, Q

from casebayes.web.cases.models import (
    Action,
    Alias,
    Case,
    Decision,
    Dissent,
    Note,
    Plan,
    Report,
    Review,
    Summary,
)


@dataclass(frozen=True)
class TextSource:
    """``route`` shows the text; ``case`` leads from the model to the case."""

    kind: str
    model: type[Model]
    fields: tuple[str, ...]
    route: str
    case: str = "case"


SOURCES = [
    TextSource("Name", Case, ("subject__name", "reference"), "casework:case", "pk"),
    TextSource("Also known as", Alias, ("name",), "casework:details", "subject__cases"),
    TextSource("Lawful basis", Case, ("basis_fact",), "casework:details", "pk"),
    TextSource("Report", Report, ("note", "withdrawal_reason"), "casework:report"),
    TextSource("Note", Note, ("text",), "casework:timeline"),
    TextSource("Summary", Summary, ("text",), "casework:timeline"),
    TextSource("Decision", Decision, ("summary", "reason"), "casework:plan"),
    TextSource("Dissent", Dissent, ("text",), "casework:plan"),
    TextSource("Plan", Plan, ("text",), "casework:plan"),
    TextSource("Action", Action, ("text", "outcome"), "casework:plan"),
    TextSource("Review", Review, ("outcome",), "casework:timeline"),
]


class Passage(NamedTuple):
    case_id: int
    source: TextSource
    pk: int
    text: str


def passages_of(case_ids: Sequence[int]) -> Iterator[Passage]:
    """The cases' texts as they stand. The default manager leaves out the rows of an unpublished import."""
    for source in SOURCES:
        rows = source.model._default_manager.filter(
            ~Q(**dict.fromkeys(source.fields, "")), **{f"{source.case}__in": case_ids}
        )
        for case_id, pk, *texts in rows.values_list(source.case, "pk", *source.fields).iterator():
            yield from (Passage(case_id, source, pk, text) for text in texts if text)
