"""Phrases that the decision reports share."""

from collections.abc import Iterable

from casebayes.assessment.findings import FlagKind
from casebayes.assessment.report.labels import flag_label
from casebayes.model.names import spaced
from casebayes.reporting.document import Notice
from casebayes.reporting.quantities import two_figures

_ILLUSTRATIVE = (
    "The model's or the policy's numbers have not been fitted to real cases or "
    "agreed by your team. Do not base a decision about a person on these figures."
)


def amount(number: float) -> str:
    """A loss or an expected number, to the precision that a comparison needs."""
    size = abs(number)
    if size < 0.1:
        figures = two_figures(size) if size >= 1e-4 or not size else "<0.0001"
    else:
        figures = f"{size:,.{2 if size < 100 else 1 if size < 10_000 else 0}f}"
    return f"−{figures}" if number <= -1e-4 else figures


def plain_number(number: float) -> str:
    """A budget, as it would be typed."""
    return f"{number:,.6f}".rstrip("0").rstrip(".")


def panel_words(reasons: Iterable[str]) -> str:
    flags = {kind.value: flag_label(kind).lower() for kind in FlagKind}
    return ", ".join(flags.get(why) or spaced(why) for why in reasons)


def caution(illustrative: bool, provenance: Iterable[Notice] = ()) -> list[Notice]:
    return [*provenance, *[Notice(_ILLUSTRATIVE, "Illustrative numbers", key="provenance")] * illustrative]
