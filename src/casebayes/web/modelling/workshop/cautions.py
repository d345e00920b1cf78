"""What the pages say of a model's numbers, and what must be read before it goes live."""

from typing import NamedTuple

from casebayes.model import Model
from casebayes.reporting.cautions import missing_incidents, passed_its_check, provenance
from casebayes.reporting.document import Notice


class ProvenanceTag(NamedTuple):
    """Where a model's numbers came from, as a tag and in full."""

    label: str
    tone: str
    text: str


def origin_of(model: Model) -> ProvenanceTag:
    if model.learned:
        (record,) = provenance(model)
        return ProvenanceTag(record.title, "green" if passed_its_check(model) else "amber", record.text)
    if model.illustrative:
        return ProvenanceTag("Illustrative", "grey", provenance(model)[0].text)
    return ProvenanceTag(
        "The unit’s own", "grey", "Its file records no check on real cases. See its model card."
    )


def warnings_about(model: Model) -> list[Notice]:
    """Whoever puts the model live must say that they have read these."""
    unproven = model.learned is not None and not passed_its_check(model)
    return missing_incidents(model) + provenance(model) * unproven
