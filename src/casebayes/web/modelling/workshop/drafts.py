"""Starting, saving and submitting drafts."""

from casebayes.errors import Fault, InputError, quote
from casebayes.model import parse_model
from casebayes.model.editing import edit_text
from casebayes.model.tomlfile import key_text, parse_toml
from casebayes.web.catalogue.models import CaseModel, ModelVersion
from casebayes.web.catalogue.versions import add_version
from casebayes.web.core.access import MODELLERS
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.conflicts import EditConflictError
from casebayes.web.core.database import in_any_case, save_checked, writing
from casebayes.web.modelling.workshop.authorship import authors_of_revision, authors_of_text
from casebayes.web.modelling.workshop.elicitation.parts import RECURRING_INCIDENT
from casebayes.web.modelling.workshop.models import Draft, Revision
from casebayes.web.modelling.workshop.toml_merge import Merged, merge

_CLASHES_SHOWN = 10


class ClashError(EditConflictError):
    """A colleague changed the same thing. Saving again with ``overrule=revision`` replaces their change."""

    def __init__(self, theirs: Revision, merged: Merged) -> None:
        self.revision = theirs.number
        changes = [
            f"{key_text(*key)} " + ("was removed" if value is None else f"is now {quote(value)}")
            for key, value in list(merged.clashes.items())[:_CLASHES_SHOWN]
        ]
        super().__init__(
            f"This draft was changed while you worked, last by {theirs.user.name}: "
            f"{'; '.join(changes) or 'comments in the same place'}. Your work is not saved yet. "
            "Do it again to use yours instead; the other stays in the history."
        )


def blank_text(name: str) -> str:
    """A model with nothing yet but an incident that can recur, whose rates are left to be asked for."""
    start = "format = 2\nname = ''\nillustrative = true\nperiod_days = 7\ndefault_credibility = 0.4\n"
    return edit_text(
        start, {("name",): name, ("signals", "assault"): {"label": "Assault", **RECURRING_INCIDENT}}
    )


def _model_named(name: str) -> CaseModel | None:
    return CaseModel.objects.filter(in_any_case("name", name)).first()


def namesake_of(draft: Draft) -> CaseModel | None:
    """Another model that has taken the name of this draft of a new model."""
    return None if draft.based_on_id or draft.submitted_id else _model_named(draft.name)


def _require_new_name(name: str) -> None:
    if _model_named(name):
        problem = "A model has that name already. Choose another, or draft a new version from its page."
        raise InputError("That name is taken:", [Fault("name", problem)])


def start(user: User, name: str, text: str, summary: str, based_on: ModelVersion | None = None) -> Draft:
    """A draft of the next version of the model that it is ``based_on``, or else of a new model."""
    MODELLERS.require(user)
    text = _tidied(text)
    earlier = [] if text == blank_text(name) else sorted(authors_of_text(text))
    with writing():
        if based_on is None:
            _require_new_name(name)
        save_checked(draft := Draft(name=name, based_on=based_on))
        draft.revisions.create(number=1, text=text, summary=summary, user=user, earlier_authors=earlier)
        record(user, "model.start_draft", draft=draft)
    return draft


def save(user: User, base: Revision, text: str, summary: str, overrule: int | None = None) -> Revision:
    """Store an edit of ``base``, joined to whatever has been saved since. Raises ``ClashError``."""
    MODELLERS.require(user)
    draft, text = base.draft, _tidied(text)
    earlier = sorted(authors_of_text(text))
    while True:
        latest, joined = draft.latest(), text
        if latest.number != base.number:
            merged = merge(base.text, text, latest.text)
            if (merged.clashes or merged.comments_clash) and overrule != latest.number:
                raise ClashError(latest, merged)
            joined = _tidied(merged.text)
        if joined == latest.text:
            return latest
        # Merging is too slow to hold the write lock for, so a save that lands meanwhile means another go.
        with writing():
            if not draft.revisions.filter(number__gt=latest.number).exists():
                Draft.objects.filter(pk=draft.pk).update(is_open=True)
                record(user, "model.edit_draft", draft=draft)
                return draft.revisions.create(
                    number=latest.number + 1, text=joined, summary=summary, user=user, earlier_authors=earlier
                )


def submit(
    user: User, seen: Revision, comment: str, name: str = "", as_next_version: bool = False
) -> ModelVersion:
    """Freeze a draft as the model's next version, to await a second person's approval.

    A draft with a namesake needs a new ``name``, unless it is meant ``as_next_version`` of that model.
    """
    MODELLERS.require(user)
    parse_model(seen.text, "The draft")
    with writing():
        draft = Draft.objects.get(pk=seen.draft_id)
        if draft.latest().number != seen.number:
            raise InputError("The draft has just been changed. Look it over, then submit it again.")
        if draft.submitted and draft.submitted.text == seen.text:
            raise InputError(f"The draft has not changed since it became version {draft.submitted.number}.")
        if namesake := namesake_of(draft):
            draft.name = namesake.name if as_next_version else name or draft.name
            if not as_next_version:
                _require_new_name(draft.name)
        editors = User.objects.filter(pk__in=authors_of_revision(seen))
        went_live = draft.submitted and draft.submitted.activations.exists()
        draft.based_on = draft.submitted if went_live else draft.based_on
        draft.submitted = add_version(
            user, draft.name, seen.text, comment, based_on=draft.based_on, editors=editors
        )
        draft.is_open = False
        draft.save()
    return draft.submitted


def put_away(user: User, draft: Draft) -> None:
    MODELLERS.require(user)
    with writing():
        Draft.objects.filter(pk=draft.pk).update(is_open=False)
        record(user, "model.put_away_draft", draft=draft)


def _tidied(text: str) -> str:
    """Browsers send every line ending as CR LF. A draft may have faults, but is always TOML."""
    text = text.replace("\r\n", "\n")
    parse_toml(text, "The file")
    return text
