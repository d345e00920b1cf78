"""A referral's files follow its text to a case."""

from casebayes.web.cases.models import Case, Note
from casebayes.web.casework.attachments.services import attach
from casebayes.web.casework.search.indexing import forget
from casebayes.web.core.accounts.models import User
from casebayes.web.intake.referrals.models import Referral


def attach_files(user: User, referral: Referral, note: Note, **_: object) -> None:
    for file in referral.files.order_by("pk"):
        attach(user, note, file.name, bytes(file.data))


def forget_text(case: Case, **_: object) -> None:
    forget(case.pk)
