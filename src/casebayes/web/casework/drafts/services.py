"""Keeping, finding and ending drafts.

Writes may arrive late, twice or out of order. So each carries a revision: the highest stands, and an ending
wins a tie.
"""

from collections.abc import Mapping
from datetime import timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from casebayes.errors import InputError
from casebayes.web.cases.names import NameFinder
from casebayes.web.casework.drafts.models import DRAFTS_KEPT, FormDraft
from casebayes.web.casework.drafts.tickets import Ticket
from casebayes.web.core.access import CASEWORKERS, among, visible_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import writing
from casebayes.web.intake.referrals.access import visible_referrals

MOST_DRAFTS, LONGEST_DRAFT = 200, 1_000_000
_ENDINGS_KEPT = timedelta(days=1)

Answers = Mapping[str, list[str]]


def drafts_of(user: User) -> QuerySet[FormDraft]:
    """A user's own drafts, newest first, on the cases and referrals that they may still work on."""
    own = FormDraft.objects.filter(author=user, ended=False, kept_at__gt=timezone.now() - DRAFTS_KEPT)
    # Most pages ask, and are spared the long query about access.
    if not CASEWORKERS.admits(user) or not own.exists():
        return own.none()
    return (
        own.filter(Q(case=None) | among(visible_cases(user)))
        .filter(Q(referral=None) | Exists(visible_referrals(user).filter(pk=OuterRef("referral"))))
        .order_by("-kept_at", "-pk")
    )


def check_draft(ticket: Ticket, answers: Answers) -> None:
    """Raise ``InputError`` if this may not be kept."""
    size = sum(len(name) + sum(map(len, values)) for name, values in answers.items())
    if size > LONGEST_DRAFT:
        raise InputError(f"A draft can hold {LONGEST_DRAFT:,} characters, and this has {size:,}.")
    author = User.objects.get(pk=ticket.author_id)
    held_on = ((ticket.case_id, visible_cases(author)), (ticket.referral_id, visible_referrals(author)))
    if not CASEWORKERS.admits(author) or any(pk and not rows.filter(pk=pk).exists() for pk, rows in held_on):
        raise InputError("What this form is about has gone, or you may no longer work on it.")
    own_keys = [ticket.key, *(ticket.continues or ())[:1]]
    if drafts_of(author).exclude(key__in=own_keys).count() >= MOST_DRAFTS:
        raise InputError(f"You have {MOST_DRAFTS} drafts, which is the most. Finish or discard some.")


def keep(ticket: Ticket, revision: int, answers: Answers, *, was_sent: bool = False) -> None:
    """Store a page's answers, in place of the draft that it was filled from."""
    with writing():
        check_draft(ticket, answers)
        if FormDraft.objects.filter(
            Q(revision__gt=revision) | Q(revision=revision, ended=True), key=ticket.key
        ).exists():
            return
        about = ("author_id", "case_id", "referral_id", "address", "title", "labels")
        content = {name: getattr(ticket, name) for name in about} | {
            "answers": {name: [] for name in ticket.tick_boxes} | dict(answers),
            "revision": revision,
            "was_sent": was_sent,
            "ended": False,
            "kept_at": timezone.now(),
        }
        FormDraft.objects.update_or_create(key=ticket.key, defaults=content)
        if ticket.continues:
            _end(ticket.author_id, *ticket.continues)


def finish(ticket: Ticket, revision: int) -> None:
    """End a page's draft, and the one that it was filled from. Anything typed since in either stays."""
    with writing():
        _end(ticket.author_id, ticket.key, revision)
        if ticket.continues:
            _end(ticket.author_id, *ticket.continues)


def discard(draft: FormDraft) -> None:
    with writing():
        _end(draft.author_id, str(draft.key), draft.revision)


def _end(author_id: int, key: str, revision: int) -> None:
    held = FormDraft.objects.filter(key=key)
    if not held.filter(revision__gt=revision).exists():
        held.delete()
        FormDraft.objects.create(key=key, author_id=author_id, revision=revision, ended=True)


def delete_expired() -> None:
    now = timezone.now()
    expired = Q(kept_at__lte=now - DRAFTS_KEPT) | Q(ended=True, kept_at__lte=now - _ENDINGS_KEPT)
    with writing():
        FormDraft.objects.filter(expired).delete()


def erase_from_drafts(drafts: QuerySet[FormDraft], finder: NameFinder, gap: str) -> None:
    """Take a person out of the drafts that outlast their cases, which no supervisor may read and redact.

    A draft that would open a case or a referral in their full name goes whole. Call inside ``writing()``.
    """

    def redacted(text: str) -> str:
        for start, end, is_full in reversed(finder.find(text)):
            text = text[:start] + gap + text[end:] if is_full else text
        return text

    for draft in drafts.all():
        left = {name: list(map(redacted, values)) for name, values in draft.answers.items()}
        if draft.case_id is None and left.get("name") != draft.answers.get("name"):
            discard(draft)
        elif left != draft.answers:
            FormDraft.objects.filter(pk=draft.pk).update(answers=left)
