"""Who wrote a model file's numbers. None of them may approve it, however it reached its present draft."""

from casebayes.model import template_names, template_text
from casebayes.web.catalogue.models import ModelVersion
from casebayes.web.core.jobs.models import Job
from casebayes.web.modelling.workshop.models import Revision

MODEL_FILE = "model.toml"
"""The output of a study that makes a model, such as a fit."""


def authors_of_revision(revision: Revision) -> set[int]:
    """The ids of all who saved its draft up to then, or wrote unapproved work that the draft took in."""
    saves = revision.draft.revisions.filter(number__lte=revision.number)
    authors = _authors_of_version(revision.draft.based_on)
    for user_id, earlier in saves.values_list("user", "earlier_authors"):
        authors |= {user_id, *earlier}
    return authors


def authors_of_text(text: str) -> set[int]:
    """The ids of those behind a file that is a copy of a draft, an unapproved version or a study's model."""
    copies = {text, text.rstrip("\n"), text.rstrip("\n") + "\n"}  # Pasting may add or lose the last line end.
    versions = ModelVersion.objects.filter(text__in=copies)
    if any(one.is_cleared for one in versions) or copies & set(map(template_text, template_names())):
        return set()
    authors = set[int]().union(*map(_authors_of_version, versions))
    # The first to save it wrote it. Later drafts have only borrowed it.
    if first := Revision.objects.filter(text__in=copies).order_by("pk").first():
        authors |= authors_of_revision(first)
    studies = Job.objects.filter(files__name=MODEL_FILE, files__data__in=[one.encode() for one in copies])
    for job in studies:
        authors |= {job.user_id, *_authors_of_choice(job.result.get("next_version_of") or "")}
    return authors


def _authors_of_choice(choice: str) -> set[int]:
    """A study's form names its model as ``version:ID`` or ``revision:ID``."""
    match choice.split(":"):
        case ["revision", pk]:
            return authors_of_revision(Revision.objects.get(pk=pk))
        case ["version", pk]:
            return _authors_of_version(ModelVersion.objects.get(pk=pk))
    return set()


def _authors_of_version(version: ModelVersion | None) -> set[int]:
    """The ids of a version's editors, or none once a second person has approved it."""
    return set(version.editors.values_list("pk", flat=True)) if version and not version.is_cleared else set()
