"""The facts that are read in a document, and the rows that they become."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from casebayes.errors import Fault, InputError, quote
from casebayes.evidence.vocabulary import Vocabulary
from casebayes.model import Model
from casebayes.web.cases.models import SourceDocument
from casebayes.web.cases.services.validation import (
    CIRCUMSTANCE_PREFIX,
    CheckedRows,
    check_rows,
    restraint_signals,
)
from casebayes.web.casework.casefile.forms.rows import FACT
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.accounts.models import User

MOST_FACTS = 100
LONGEST_WHAT = 300
_ONLY_ALLEGED = (
    "a circumstance is taken as fact, and this document’s grade is less credible than an ungraded report; "
    "leave it out, and record it once it is known"
)


@dataclass(frozen=True)
class Fact:
    """A signal or a circumstance. Its date and origin are the document's, unless it has its own."""

    signal: str
    value: str | None = None
    date: datetime.date | None = None
    origin: str | None = None
    release_on: datetime.date | None = None
    check_on: datetime.date | None = None
    """This and ``release_on`` go with the start of a restraint."""
    what: str | None = None
    """What a key date is. It is also the row's note."""


def check_facts(user: User, document: SourceDocument, facts: Sequence[Fact]) -> CheckedRows:
    """The rows of one or more facts, in their order. A fault's row is its fact's place, from 1."""
    if len(facts) > MOST_FACTS:
        raise InputError(f"{len(facts):,} facts arrived together; the most is {MOST_FACTS}.")
    shared = {name: getattr(document, name) or None for name in ("grade", "handling", "nature")}
    rows = [
        {
            "case": document.case.reference,
            "date": fact.date or document.date,
            "signal": fact.signal,
            "value": fact.value,
            "origin": fact.origin or document.origin or None,
            "note": fact.what or None,
            **shared,
        }
        for fact in facts
    ]
    schema = {name: pl.Date if name == "date" else pl.String for name in rows[0]}
    checked = check_rows(user, pl.DataFrame(rows, schema).with_row_index("line", 1))
    model = live_version(document.case.model_id).definition
    is_doubted = model.grades.get(document.grade, 1) < model.default_credibility
    faults = [
        Fault("", problem).at_row(line, "signal")
        for line, signal in checked.frame.select("line", "signal").iter_rows()
        if (problem := _why_unfit(signal, model, is_doubted))
    ]
    if faults:
        raise InputError("Nothing was saved:", faults)
    return checked


def starts_restraint(signal: str, value: str, model: Model) -> bool:
    return value == "start" and signal in restraint_signals(model)


def _why_unfit(signal: str, model: Model, is_doubted: bool) -> str | None:
    if not FACT.takes(Vocabulary.of(model).topics[signal]):
        return f"{quote(signal)} is neither a signal nor a circumstance; add it as a report of its own"
    return _ONLY_ALLEGED if is_doubted and signal.startswith(CIRCUMSTANCE_PREFIX) else None
