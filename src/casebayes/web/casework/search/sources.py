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
class Source:
    """``route`` shows the text; ``case`` leads from the model to the case."""

    kind: str
    model: type[Model]
    fields: tuple[str, ...]
    route: str
    case: str = "case"


SOURCES = [
    Source("Name", Case, ("subject__name", "reference"), "casework:case", "pk"),
    Source("Also known as", Alias, ("name",), "casework:details", "subject__cases"),
    Source("Lawful basis", Case, ("basis_fact",), "casework:details", "pk"),
    Source("Report", Report, ("note", "withdrawal_reason"), "casework:report"),
    Source("Note", Note, ("text",), "casework:timeline"),
    Source("Summary", Summary, ("text",), "casework:timeline"),
    Source("Decision", Decision, ("summary", "reason"), "casework:plan"),
    Source("Dissent", Dissent, ("text",), "casework:plan"),
    Source("Plan", Plan, ("text",), "casework:plan"),
    Source("Action", Action, ("text", "outcome"), "casework:plan"),
    Source("Review", Review, ("outcome",), "casework:timeline"),
]


class Passage(NamedTuple):
    case_id: int
    source: Source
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
