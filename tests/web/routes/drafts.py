from casebayes.web.casework.drafts.models import FormDraft
from tests.web.routes import ANYONE, Expect

WORKERS = "analyst supervisor"


def draft(unit, user):
    made = FormDraft.objects.create(
        author=user,
        address="/intake/new/",
        title="Record a referral",
        answers={"summary": ["Rang twice."]},
        labels=[["summary", "Summary"]],
    )
    return {"draft_id": made.pk}


EXPECTED = {
    "drafts:list": Expect(WORKERS),
    "drafts:draft": Expect(WORKERS, arguments=draft),
    "drafts:autosave": Expect(ANYONE, "post", status=400),
    "drafts:later": Expect(ANYONE, "post", status=400),
    "api:list-drafts": Expect(WORKERS, token=True),
    "api:discard-draft": Expect(WORKERS, "post", draft, token=True),
}
