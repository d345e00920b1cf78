"""The audit of any risk instrument, from a table of its scores and what followed."""

from collections.abc import Sequence
from typing import Any

from casebayes import checks
from casebayes.accuracy.audits.analysis import AuditFindings, run_audit
from casebayes.accuracy.audits.reading import Layout, Period, read_sample
from casebayes.accuracy.audits.report.audit import audit_document
from casebayes.accuracy.audits.report.wording import audit_summary
from casebayes.accuracy.performance import Performance
from casebayes.accuracy.stakes import cost_of_a_miss
from casebayes.accuracy.thresholds.operating_point import Four
from casebayes.reporting.document import Document
from casebayes.reporting.result import Result, plain
from casebayes.tables import ReadOptions, Source


class Audit(Result, AuditFindings):
    """Whether a score works, and for whom. As a frame: a row for everyone, each group and each period."""

    def summary(self) -> str:
        return audit_summary(self)

    def to_document(self) -> Document:
        return audit_document(self)

    def _rows(self) -> list[dict[str, Any]]:
        overall = Performance(**{name: getattr(self, name) for name in Performance.__dataclass_fields__})
        splits: dict[str, Any] = {"all": {"all": overall}, "group": self.groups, "period": self.periods}
        if self.intervened:
            splits["intervened"] = {"all": self.intervened, **self.intervened.periods}
        return [
            {"split": split, "name": name, **plain(part)}
            for split, parts in splits.items()
            for name, part in parts.items()
        ]


def audit(
    source: Source,
    score: str,
    outcome: str,
    *,
    threshold: float | str | None = None,
    group: str | Sequence[str] | None = None,
    reference_group: str | None = None,
    weight: str | None = None,
    compare: str | Sequence[str] | None = None,
    base_rate: float | None = None,
    miss_cost: float | None = None,
    utilities: Four | None = None,
    date: str | None = None,
    period: Period = "year",
    intervened: str | None = None,
    positive: str | None = None,
    levels: Sequence[str] = (),
    lower_is_riskier: bool = False,
    options: ReadOptions | None = None,
) -> Audit:
    """Judge a score against what followed.

    Parameters
    ----------
    source
        A file, an upload, or a Polars or pandas frame, with a row for each person.
    score, outcome
        Headings. Scores that all lie from 0 to 1 are also judged as probabilities.
    threshold
        A score at or above it is flagged. By default it is the best cut-off, if costs are given.
    group, reference_group
        One heading, or several to cross; and the group to measure gaps from, by default the largest.
    weight
        The heading of a column that says how many people each row stands for.
    compare
        Headings of other ratings of the same people.
    base_rate, miss_cost, utilities
        The base rate where the score will be used, and the costs, as for `threshold`.
    date, period
        The heading of a column of dates, to split by month, quarter or year.
    intervened
        The heading of a yes/no column. Those rows are shown apart and kept out of every other figure.
    positive
        The word that marks the outcome, if the column is not yes/no, true/false or 1/0.
    levels
        The words of a rating, least risky first.
    lower_is_riskier
        Read ``score`` the other way round, flagging at or below the threshold.

    Examples
    --------
    >>> import polars as pl
    >>> people = pl.DataFrame({"rating": [1, 2, 2, 3], "harm": [0, 0, 1, 1]})
    >>> audit(people, "rating", "harm").auc
    0.875
    """
    if base_rate is not None:
        checks.rate("base_rate", base_rate)
    miss_cost = cost_of_a_miss(miss_cost, utilities)
    if miss_cost is not None and base_rate is None:
        checks.refuse(
            "base_rate", "the best cut-off depends on it, and a sample's is seldom yours; give it too"
        )
    layout = Layout(
        score=score,
        outcome=outcome,
        compare=_several(compare),
        groups=_several(group),
        weight=weight,
        date=date,
        period=period,
        intervened=intervened,
        positive=positive,
        levels=[level.strip() for level in _several(levels)],
        lower_is_riskier=lower_is_riskier,
    )
    sample, treated, read = read_sample(source, layout, options)
    found = run_audit(
        sample,
        read,
        threshold=threshold,
        base_rate=base_rate,
        miss_cost=miss_cost,
        reference_group=reference_group,
        intervened=treated,
    )
    return Audit(**vars(found))


def _several(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())
