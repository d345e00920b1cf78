from casebayes.reporting.document import Document
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.jobs.models import Job
from casebayes.web.modelling.workshop import drafts, tasks
from casebayes.web.modelling.workshop.documents import pack
from tests.web.routes import ROLES, Expect

APPROVERS = "supervisor modeller"


def version(unit, user):
    return {"version_id": live_version(unit.model).pk}


def draft(unit, user):
    live = live_version(unit.model)
    return {"draft_id": drafts.start(unit.modeller, "worked", live.text, "Started", live).pk}


def section(unit, user):
    return draft(unit, user) | {"section": "states"}


def result(unit, user):
    job = Job.objects.create(user=user, kind="model.preview", state="done")
    job.files.create(name=tasks.REPORT, data=pack(Document("Preview", [])))
    return {"job_id": job.pk}


def survey(unit, user):
    found = {
        "kinds": [{"kind": "Assault", "rows": 3, "ticked": False}],
        "circumstances": [],
        "upload": "a.csv",
    }
    job = Job.objects.create(
        user=user, kind="model.survey", state="done", result=found | {"answers": {"model": ""}}
    )
    return {"job_id": job.pk}


EXPECTED = {
    "workshop:models": Expect(ROLES),
    "workshop:new": Expect("modeller"),
    **{
        f"workshop:{name}": Expect(ROLES, arguments=version)
        for name in ("version", "statements", "card", "versions", "download-version")
    },
    "workshop:preview": Expect(APPROVERS, "post", version),
    "workshop:run-checks": Expect("modeller", "post", version),
    "workshop:draft-from": Expect("modeller", "post", version),
    **{
        f"workshop:{name}": Expect("modeller", arguments=draft)
        for name in ("draft", "draft-statements", "file", "download-draft", "history")
    },
    "workshop:put-away": Expect("modeller", "post", draft),
    "workshop:questions": Expect("modeller", arguments=section),
    "workshop:add-part": Expect("modeller", arguments=section),
    "workshop:remove-part": Expect("modeller", arguments=section, status=404),  # No part is named.
    "workshop:studies": Expect("modeller"),
    "workshop:study": Expect("modeller", arguments=lambda unit, user: {"kind": "fit"}),
    "workshop:learn": Expect("modeller"),
    "workshop:learn-choices": Expect("modeller", arguments=survey),
    "workshop:result": Expect(APPROVERS, arguments=result),
    "workshop:stop": Expect("modeller", "post", result),
}
