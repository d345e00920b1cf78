"""The threat landscape over the cases that a user may see."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from django.db.models import QuerySet
from django.utils import timezone
from pydantic import TypeAdapter

from casebayes.assessment.assess import assess
from casebayes.decision.counts import Snapshot
from casebayes.decision.landscape import Landscape, history_of, landscape
from casebayes.decision.policy import option_spellings
from casebayes.model.names import spaced
from casebayes.reporting.text import sentence_case
from casebayes.web.cases.models import Case, Status
from casebayes.web.cases.services.frames import rows_frame
from casebayes.web.core.access import CASE_READERS, visible_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import in_any_case
from casebayes.web.panel.services.beliefs import current_cases, definitions_of, live_versions
from casebayes.web.panel.services.policies import live_policies

MOST_REPLAYED_WHILE_WAITING = 500
SNAPSHOTS = TypeAdapter(list[Snapshot])


@dataclass(frozen=True)
class Scope:
    """Which of a user's cases to count, and how far ahead. Teams and models are given by id."""

    horizon: int = 90
    team: int | None = None
    model: int | None = None
    area: str = ""

    def cases(self, user: User) -> QuerySet[Case]:
        CASE_READERS.require(user)
        chosen = {"team": self.team, "model": self.model}
        cases = visible_cases(user).filter(**{name: value for name, value in chosen.items() if value})
        return cases.filter(in_any_case("area", self.area)) if self.area else cases


def survey(user: User, scope: Scope, inflow: float = 0, past: Sequence[Snapshot] = ()) -> Landscape | None:
    """The threat landscape of the cases in scope, or ``None`` if none is open."""
    versions = None
    while (live := live_versions()) != versions:
        versions, today = live, timezone.localdate()
        cases = current_cases(scope.cases(user), today)
    if not cases:
        return None
    models, labels = definitions_of(live.values()), dict[tuple[int, str], str]()
    for pk, policy in live_policies().items():
        options = policy.definition.options
        labels |= {
            (pk, text): options[name].label for text, name in option_spellings(policy.definition).items()
        }
    names = {
        key: sentence_case(labels.get(key) or spaced(key[1]))
        for key in {(case.model_id, case.option) for case in cases}
    }
    beliefs = [case.as_belief(models[case.model_id], names[case.model_id, case.option]) for case in cases]
    areas = {case.reference: case.area for case in cases}
    return landscape(beliefs, horizon=scope.horizon, areas=areas, inflow=inflow, past=past, as_of=today)


def named_in(user: User, scope: Scope) -> list[int] | None:
    """For the log: the only cases that a landscape names are those with no result."""
    return list(scope.cases(user).filter(status=Status.OPEN, risk=None).values_list("pk", flat=True)) or None


def replay(user: User, scope: Scope, progress: Callable[[float], None] = lambda _: None) -> list[Snapshot]:
    """The caseload on earlier dates. This reads every report, those of closed cases too."""
    models, today, assessments = definitions_of(live_versions().values()), timezone.localdate(), []
    for done, (pk, model) in enumerate(models.items()):
        progress(done / len(models))
        if len(rows := rows_frame(scope.cases(user).filter(model=pk))):
            assessments.append(assess(rows, model, as_of=today, horizon=scope.horizon))
    return history_of(assessments, today, scope.horizon)


def history_key(user: User, scope: Scope) -> str:
    """A cache key for the landscape's history, which changes whenever ``replay``'s answer might."""
    cases = list(scope.cases(user).order_by("pk").values_list("pk", "revision"))
    last_change = scope.cases(user).order_by("changed_at").values_list("changed_at").last()
    versions = [version.pk for version in live_versions().values()]
    basis = (timezone.localdate(), scope.horizon, versions, cases, last_change)
    return hashlib.sha256(repr(basis).encode()).hexdigest()


def history_at_hand(user: User, scope: Scope) -> list[Snapshot] | None:
    """The history if it is quick to work out or a job has just done so, and otherwise ``None``."""
    if scope.cases(user).count() <= MOST_REPLAYED_WHILE_WAITING:
        return replay(user, scope)
    jobs = user.jobs.filter(result__has_key="history_of")
    job = jobs.filter(result__history_of=history_key(user, scope)).last() if jobs.exists() else None
    return SNAPSHOTS.validate_python(job.result["history"]) if job else None
