import os
import threading

import polars as pl
from django.utils import timezone

from casebayes.web.cases.services.batches import import_rows
from casebayes.web.cases.services.validation import check_rows
from casebayes.web.core.jobs.queue import task

ROWS = 11_000


@task("test.import")
def import_visits(run, reference):
    """An import that stands still halfway through its first attempt, to be killed there."""

    def progress(fraction):
        if fraction and run.job.attempts == 1:
            threading.Event().wait()

    cells = {"case": reference, "date": timezone.localdate(), "signal": "venue_visit", "value": "no"}
    rows = pl.DataFrame({"origin": ["one story"] * ROWS} | cells)
    import_rows(run.user, check_rows(run.user, rows), progress)


@task("test.where")
def say_where(run, hang=False):
    """Gives its process's id. It may stand still in its first attempt, to be killed there."""
    run.progress(None, str(os.getpid()))
    if hang and run.job.attempts == 1:
        threading.Event().wait()
    return {"process": os.getpid()}
