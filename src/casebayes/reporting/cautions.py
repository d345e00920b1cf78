"""What every report says of a model whose numbers have not been validated."""

from casebayes.model import Model
from casebayes.reporting.document import Notice

ILLUSTRATIVE = (
    "This model's parameters are illustrative: they have not been fitted to real cases or validated. "
    "Do not base a decision about a person on these figures."
)
ADVICE_ONLY = "These figures are advice. People decide."


def illustrative(model: Model) -> list[Notice]:
    return [Notice(ILLUSTRATIVE)] if model.illustrative else []


def footer(is_illustrative: bool) -> str:
    return ADVICE_ONLY + (" The parameters are illustrative." if is_illustrative else "")
