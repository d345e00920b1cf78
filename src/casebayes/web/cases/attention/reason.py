"""What a reason for attention is, and how an app declares where its own come from."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass
from datetime import date
from functools import cache
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.urls import reverse
from django.utils.module_loading import autodiscover_modules

from casebayes.web.cases.models import ReasonKind
from casebayes.web.core.accounts.models import User

DAYS_OF_NOTICE = 14
"""How long before a key date or a release it becomes a reason."""

ACT_NOW = frozenset({ReasonKind.ESCALATION, ReasonKind.RED_FLAG})
PRESSING = frozenset(kind for kind in ReasonKind if kind.rank <= ReasonKind.IMMINENT.rank)
"""The kinds that are about danger or neglect, and so go to the panel. The rest are housekeeping."""
FROM_FIGURES = frozenset({ReasonKind.SHARP_RISE, ReasonKind.OVERRIDE, ReasonKind.NO_RESULT})
"""The kinds that would give away what the model thinks, which shadow mode leaves out."""


def tone_of(kind: ReasonKind) -> str:
    """The colour of its tag."""
    return "red" if kind in ACT_NOW else "amber" if kind in PRESSING else "grey"


class Step(NamedTuple):
    """What to do next: a link's words, and its route with any arguments after the case's id."""

    words: str
    route: str
    arguments: tuple[int, ...] = ()
    takes_case: bool = True


DEAL_ROUTE = "attention:deal"


@dataclass(frozen=True)
class Reason:
    case_id: int
    kind: ReasonKind
    identity: str
    words: str
    since: date | None
    """When it arose. For a date or a deadline, that day, which may be still to come."""
    step: Step
    report: tuple[int, int] | None = None
    """The ids of the report that raised it: its case's, which may have been merged since, and its own."""
    dealt_by: User | None = None
    dealt_on: date | None = None
    outcome: str = ""

    @property
    def key(self) -> str:
        """Names it among the case's reasons, in forms and the API."""
        return f"{self.kind}:{self.identity}"

    @property
    def label(self) -> str:
        return str(self.kind.label)

    @property
    def next_step(self) -> str:
        return self.step.words

    @property
    def url(self) -> str:
        case = (self.case_id,) if self.step.takes_case else ()
        return reverse(self.step.route, args=(*case, *self.step.arguments))

    @property
    def takes_an_answer(self) -> bool:
        """Whether ``deal_with`` settles it. Otherwise it goes when its next step has been taken."""
        return self.step.route == DEAL_ROUTE

    @property
    def is_pressing(self) -> bool:
        return self.kind in PRESSING

    @property
    def tone(self) -> str:
        return tone_of(self.kind)

    @property
    def means_act_now(self) -> bool:
        """The team's own judgement that harm is imminent outranks the figures too."""
        return self.kind in ACT_NOW or self.kind == ReasonKind.IMMINENT


class Description(NamedTuple):
    """The parts of a ``Reason`` that a source reads from its record."""

    identity: object
    words: str
    since: date | None
    step: Step
    report: tuple[int, int] | None = None


def _no_facts(case_ids: Collection[int] | None) -> tuple[()]:
    return ()


@dataclass(frozen=True, eq=False)
class Source:
    """Records that are a reason for as long as they wait. An app registers its own in ``reasons.py``."""

    kind: ReasonKind
    waiting: Callable[..., QuerySet[Any]]
    """The records that a user should be shown, on any case. Callers narrow it to visible cases.

    Its SQL is kept, so it may depend on the user's id and roles, on the date and on ``given``, but not on
    the time of day. It may not run a query.
    """
    describe: Callable[[Any, User], Description]
    case: str = "case"
    """The field that leads to the case; empty where the records are cases."""
    holder: str = ""
    """The field with whoever must act, if not the case's owner."""
    given: Callable[[Collection[int] | None], tuple[Hashable, ...]] = _no_facts
    """Reads any stored facts that ``waiting`` takes after the user. It is called on every use.

    They need only hold for the cases with these ids and those merged into them. ``None`` means every case.
    """


_sources: list[Source] = []


def register(*sources: Source) -> None:
    _sources.extend(sources)


@cache
def all_sources() -> list[Source]:
    autodiscover_modules("reasons")
    return _sources
