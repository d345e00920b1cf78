"""The plain facts about a case that terminals, pages and briefs all show."""

import datetime
from dataclasses import dataclass, field
from enum import StrEnum


class FlagKind(StrEnum):
    """A reason to look behind a figure. A case's flags come in this order, most urgent first."""

    RED_FLAG = "red_flag"
    RESTRAINT_IN_DOUBT = "restraint_in_doubt"
    OVERTAKEN_OVERRIDE = "overtaken_override"
    PROMPT = "prompt"
    THIN = "thin_evidence"
    STALE = "stale_evidence"
    RECENT_INCIDENT = "recent_incident"
    WEAK_REPORTS = "weak_reports"
    SURPRISE = "surprising_report"
    RETELLING = "possible_retelling"
    LAPSED_WATCH = "lapsed_watch"
    ASSUMED_OPENING = "assumed_opening"
    CONTRADICTED_OVERRIDE = "contradicted_override"
    WILLING_BUT_IMMUNE = "willing_but_immune"


@dataclass(frozen=True, slots=True)
class Flag:
    """A flag on a case, with the date and the row's ``signal`` that it is about, where it has them.

    The date is that of the last evidence (stale), the lapse (watch), the opening (assumed), the
    incident (restraint), or else the row's own.
    """

    kind: FlagKind
    date: datetime.date | None = None
    signal: str | None = None


@dataclass(frozen=True, slots=True)
class CaseResult:
    """One case as of a date. With an ``error`` there are no figures, and only red flags."""

    case: str
    error: str | None = None
    risk: float | None = None
    """The chance of an incident within the horizon."""
    risk_without_override: float | None = None
    """The model's own figure; given only where the case has an override."""
    states: dict[str, float] = field(default_factory=dict)
    regimes: dict[str, float] = field(default_factory=dict)
    log_likelihood: float | None = None
    flags: tuple[Flag, ...] = ()
    closed: bool = False
    counted_reports: int = 0
    last_evidence: datetime.date | None = None
    """The date of the latest counted report or incident. A watch's silence is neither."""
    risk_at_large: float | None = None
    """The risk with every restraint left out of the forecast; given only while one is in force."""
    circumstances: tuple[str, ...] = ()
    """The names of those in force."""
    restraints_in_doubt: tuple[str, ...] = ()
    """Those in force that an incident has followed. The forecast leaves them out."""
    release_date: datetime.date | None = None
    """The first day on which a person who is held is due not to be."""
    override_overtaken: bool = False
    """Rows that the override's author had not seen have put it aside, and the figures are the model's own."""

    @property
    def is_held(self) -> bool:
        """A restraint is in force, so ``risk`` alone understates the case."""
        return self.risk_at_large is not None

    @property
    def red_flags(self) -> tuple[Flag, ...]:
        """The case's red flags, latest first."""
        found = (flag for flag in self.flags if flag.kind == FlagKind.RED_FLAG)
        return tuple(sorted(found, key=lambda flag: flag.date or datetime.date.min, reverse=True))

    @property
    def ranking_risk(self) -> float:
        """The figure to rank by: for a held person, the risk at large. It is 0 with no result."""
        return max(self.risk or 0.0, self.risk_at_large or 0.0)


@dataclass(frozen=True, slots=True)
class CircumstanceSpan:
    """A stretch of a case's past in which a circumstance was in force."""

    name: str
    start: datetime.date
    end: datetime.date | None
    """The first day on which it was not; ``None`` if it still is."""


@dataclass(frozen=True, slots=True)
class ForecastStep:
    """A day within the horizon from which the forecast is under other circumstances."""

    date: datetime.date
    started: tuple[str, ...]
    ended: tuple[str, ...]
    daily_risk_before: float
    """The chance of an incident on this day, for the case as it stands now, had nothing changed."""
    daily_risk_after: float

    @property
    def raises_risk(self) -> bool:
        return self.daily_risk_after > self.daily_risk_before


@dataclass(frozen=True, slots=True)
class RiskInterval:
    """The range of a case's risk that doubt about the model's numbers leaves open."""

    low: float
    high: float
    level: float
    draws: int
    effective_draws: float
    """How many of the draws count, once they are weighted by the case's likelihood."""
    rough: bool
    """Too few counted, so the weights were flattened, and the range leans on the file alone."""


class Counting(StrEnum):
    """What the counting rules made of a row."""

    COUNTED = "counted"
    RETOLD = "retold"
    """A more credible telling of the same report counts instead."""
    REPEATED = "repeated"
    """Another report of the same standing fact counts instead."""
    OVER_LIMIT = "over_limit"
    """More credible or later events of its kind have filled the period's ``most_per_period``."""
    NO_EVIDENCE = "no_evidence"
    """A half-answered lookup, a report of no events, an option, or a restraint not known to hold."""
    EVENT = "event"
    """An opening, closing, watch, incident, override, adjustment or circumstance."""


@dataclass(frozen=True, slots=True)
class ReportEffect:
    """One row of a case, and the risk had it been withdrawn (``None`` if no result would be left)."""

    row: int
    date: datetime.date
    signal: str
    value: str
    credibility: float
    counting: Counting
    risk_without: float | None


@dataclass(frozen=True, slots=True)
class Change:
    """How the risk moved since an earlier date: ``risk_then + time + evidence`` is today's risk."""

    since: datetime.date
    risk_then: float
    time: float
    evidence: float


class ChangeCause(StrEnum):
    """What lies behind a change's ``evidence``, which covers every row that is new since its date."""

    REPORTS = "reports"
    TIME_HELD = "time_held"
    """A restraint began, or its planned end was entered or moved. The risk at large is much the same."""
    BOTH = "both"
