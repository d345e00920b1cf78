"""What every report says of a model whose numbers have not been validated."""

from casebayes.assessment.report.wording import ADVICE_ONLY, ILLUSTRATIVE
from casebayes.model import Model
from casebayes.reporting.document import Notice


def illustrative(model: Model) -> list[Notice]:
    return [Notice(ILLUSTRATIVE)] if model.illustrative else []


def footer(is_illustrative: bool) -> str:
    return ADVICE_ONLY + (" The parameters are illustrative." if is_illustrative else "")
