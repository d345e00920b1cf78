"""Open cases as the library's decisions take them, from their stored estimates."""

from collections import Counter
from collections.abc import Iterable
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Q, QuerySet
from django.utils import timezone
from pydantic import TypeAdapter

from casebayes.decision.cases import CaseBelief
from casebayes.errors import InputError
from casebayes.evidence.circumstances import Outlook
from casebayes.model import Model, build_model, parse_model
from casebayes.web.cases.models import Case, Status
from casebayes.web.cases.models.estimate import BELIEF_TYPE
from casebayes.web.cases.services.estimates import refresh
from casebayes.web.catalogue.models import ModelVersion
from casebayes.web.catalogue.versions import live_version, usable_models

MOST_WHILE_WAITING = 3_000
_ATTEMPTS = 5
_OUTLOOK = TypeAdapter(Outlook)


class NotReadyError(InputError):
    """Too many estimates are out of date to wait for. The chore is working through them."""

    def __init__(self, waiting: int) -> None:
        super().__init__(f"The figures of {waiting:,} cases are being brought up to date. Try again shortly.")
        self.waiting = waiting


class OpenCase(NamedTuple):
    pk: int
    reference: str
    model_id: int
    area: str
    estimate_id: int
    flags: str
    belief: bytes
    pace: float
    option: str
    error: str
    outlook: list[Any] | None

    def as_belief(self, model: Model, option: str = "") -> CaseBelief:
        belief = np.frombuffer(self.belief, BELIEF_TYPE) if self.belief else None
        flags, error = self.flags.split(), self.error or None
        outlook = _OUTLOOK.validate_python(self.outlook) if self.outlook else Outlook()
        return CaseBelief(self.reference, model, belief, flags, self.pace, self.area, option, error, outlook)


_FIELDS = (
    *("pk", "reference", "model", "area", "estimate", "flag_kinds"),
    *(f"estimate__{name}" for name in ("belief", "pace", "option", "error", "outlook")),
)


def current_cases(cases: QuerySet[Case], today: date | None = None, *, wait: bool = True) -> list[OpenCase]:
    """The open cases as they stand today. Given ``wait``, any that are out of date are assessed again."""
    still_open = cases.filter(status=Status.OPEN)
    for _ in range(_ATTEMPTS):
        # One query gives both, so a belief cannot go stale between the check and the reading.
        current = Q(estimated_on__gte=today or timezone.localdate())
        rows = list(still_open.annotate(current=current).values_list("current", *_FIELDS).order_by("pk"))
        waiting = sum(not row[0] for row in rows)
        if not waiting:
            return [OpenCase._make(row[1:]) for row in rows]
        if not wait or waiting > MOST_WHILE_WAITING:
            break
        refresh(still_open)
    raise NotReadyError(waiting)


def live_versions() -> dict[int, ModelVersion]:
    """Each model's live version, by the id of the model."""
    return {pk: live_version(pk) for pk in usable_models().values_list("pk", flat=True)}


def definitions_of(versions: Iterable[ModelVersion]) -> dict[int, Model]:
    """Each version's definition, by model id. The library goes by name, so namesakes are renamed."""
    versions = list(versions)
    uses = Counter(version.definition.name for version in versions)
    return {
        each.model_id: each.definition
        if uses[each.definition.name] == 1
        else _named(each.text, each.model.name)
        for each in versions
    }


@lru_cache(maxsize=64)
def _named(text: str, name: str) -> Model:
    tables = parse_model(text).to_dict()
    return build_model(tables | {"name": f"{tables.get('name', '')[:90]} ({name})"})
