from typing import Any

from casebayes.web.core.jobs.queue import Run, task
from casebayes.web.panel.services import landscapes


@task("panel.replay")
def replay_history(run: Run, scope: dict[str, Any], url: str) -> dict[str, Any]:
    chosen = landscapes.Scope(**scope)
    key = landscapes.history_key(run.user, chosen)
    history = landscapes.replay(run.user, chosen, run.progress)
    return {"url": url, "history_of": key, "history": landscapes.SNAPSHOTS.dump_python(history, mode="json")}
