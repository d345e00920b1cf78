from casebayes.web.core.jobs.models import Job
from tests.web.routes import ROLES, Expect


def own_job(unit, user):
    return {"job_id": Job.objects.create(user=user, title="Export").pk}


def own_file(unit, user):
    file = Job.objects.create(user=user, state="done").files.create(name="result.csv", data=b"a")
    return {"job_id": file.job_id, "file_id": file.pk}


EXPECTED = {
    "jobs:job": Expect(ROLES, arguments=own_job),
    "jobs:progress": Expect(ROLES, arguments=own_job),
    "jobs:download": Expect(ROLES, arguments=own_file),
}
