"""A referral's files follow its text to a case."""

from casebayes.web.cases.models import Case, Note
from casebayes.web.casework.attachments.services import attach
from casebayes.web.casework.search.indexing import forget
from casebayes.web.core.accounts.models import User
from casebayes.web.core.extraction import Extracted, Outcome
from casebayes.web.intake.referrals.models import Referral, ReferralFileText


def attach_files(user: User, referral: Referral, note: Note, **_: object) -> None:
    texts = ReferralFileText.objects.exclude(outcome="")
    for file in referral.files.order_by("pk"):
        known = texts.filter(file=file).first()
        read = Extracted(Outcome(known.outcome), known.text) if known else None
        attach(user, note, file.name, bytes(file.data), read)


def forget_text(case: Case, **_: object) -> None:
    forget(case.pk)
