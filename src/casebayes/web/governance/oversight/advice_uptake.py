"""How often people followed the advice, and how often they overruled the model."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date

from django.db.models import Count

from casebayes.model.names import spaced
from casebayes.web.cases.models import Decision, Dissent, Report
from casebayes.web.core.access import AUDITORS, visible_cases
from casebayes.web.core.accounts.models import User


@dataclass
class DecisionCounts:
    followed: int = 0
    overruled: int = 0
    unadvised: int = 0
    """Decisions with no advised option, or no chosen one, to compare."""
    overrides: int = 0

    @property
    def advised(self) -> int:
        return self.followed + self.overruled

    @property
    def share_followed(self) -> float | None:
        return self.followed / self.advised if self.advised else None


@dataclass(frozen=True)
class AdviceUptake:
    total: DecisionCounts
    by_user: list[tuple[User, DecisionCounts]]
    departures: list[tuple[str, str, int]]
    """The option advised, the one chosen instead, and how often."""
    dissents: int


def count_uptake(user: User, since: date | None = None, until: date | None = None) -> AdviceUptake:
    """Count what was recorded between two dates. An override that was later withdrawn still counts."""
    AUDITORS.require(user)
    bounds = {"created_at__date__gte": since, "created_at__date__lte": until}
    within = {"case__in": visible_cases(user)} | {name: day for name, day in bounds.items() if day}
    total, by_author, departures = (
        DecisionCounts(),
        defaultdict[int, DecisionCounts](DecisionCounts),
        Counter[tuple[str, str]](),
    )
    decisions = Decision.objects.filter(**within).values_list("author", "advised_option", "option")
    for author, advised, chosen, count in decisions.annotate(count=Count("pk")):
        for counts in (total, by_author[author]):
            if not (advised and chosen):
                counts.unadvised += count
            elif advised == chosen:
                counts.followed += count
            else:
                counts.overruled += count
        if advised and chosen and advised != chosen:
            departures[spaced(advised), spaced(chosen)] += count
    overrides = Report.objects.filter(signal="override", corrects=None, **within).values_list("author")
    for author, count in overrides.annotate(count=Count("pk")):
        by_author[author].overrides = count
        total.overrides += count
    return AdviceUptake(
        total,
        [(author, by_author[author.pk]) for author in User.objects.filter(pk__in=by_author)],
        [(*pair, count) for pair, count in departures.most_common()],
        Dissent.objects.filter(**within).count(),
    )
