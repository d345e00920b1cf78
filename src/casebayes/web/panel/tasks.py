from typing import Any

from casebayes.web.core.jobs.queue import Run, task
from casebayes.web.panel.services import surveys


@task("panel.replay")
def replay_history(run: Run, scope: dict[str, Any], url: str) -> dict[str, Any]:
    chosen = surveys.Scope(**scope)
    key = surveys.history_key(run.user, chosen)
    history = surveys.replay(run.user, chosen, run.progress)
    return {"url": url, "history_of": key, "history": surveys.SNAPSHOTS.dump_python(history, mode="json")}
