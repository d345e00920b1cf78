"""Taking an answer back to those who were waiting for it."""

from casebayes.web.cases.attention import ReasonKind, raise_reason
from casebayes.web.casework.supervision.models import Closure, Escalation


def tell_of_answer(answered: Closure | Escalation, kind: ReasonKind) -> None:
    """Put the answer before whoever asked, and the case's owner, until each has read it."""
    words = f"{answered.answered_by}: {answered.answer}"
    for reader in {answered.author, answered.case.owner} - {answered.answered_by}:
        raise_reason(answered.case, kind, f"{answered.pk}:{reader.pk}", words, addressee=reader)
