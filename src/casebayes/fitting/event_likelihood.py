"""Two changes to the likelihood of events, without which it has no maximum.

The filter weighs a doubtful or unexposed event against a mean rate that no exposure answers for. That gives
the right posterior, but a fit could raise the mean without limit and gain by it.
"""

from dataclasses import replace

import numpy as np

from casebayes.evidence import Evidence
from casebayes.evidence.vocabulary import Form
from casebayes.inference import Engine
from casebayes.kernels import Floats


def with_logs_believed(engine: Engine, evidence: Evidence) -> Evidence:
    """The evidence with each exposed event of a complete log at the default credibility or more.

    A log is then a Poisson process of the reports that reach the unit, whatever their grade.
    """
    if not engine.has_events:
        return evidence
    if "believed" not in evidence.worked_out:
        distinct, usual = evidence.distinct.copy(), engine.model.default_credibility
        weak = (engine.vocabulary.forms[distinct["channel"]] == Form.EVENT) & (distinct["detail"] > 0)
        weak &= (distinct["value"] > 0) & (distinct["credibility"] < usual)
        distinct["credibility"][weak] = usual
        evidence.worked_out["believed"] = replace(evidence, distinct=distinct) if weak.any() else None
    believed: Evidence | None = evidence.worked_out["believed"]
    return evidence if believed is None else believed


def scale_normaliser(engine: Engine, evidence: Evidence) -> tuple[Floats, dict[str, Floats]]:
    """By history, what to add to the log likelihood so that it can be maximised; and the score of that.

    An event with no exposure is weighed against the mean of its *unscaled* rates. So raising a regime's scale
    while lowering the rates gains likelihood without limit. Dividing each such event by its mean over new
    cases takes that gain away, and changes no posterior.
    """
    own = engine.parameters
    if "unexposed" not in evidence.worked_out:
        distinct = evidence.distinct
        chosen = (engine.vocabulary.forms[distinct["channel"]] == Form.EVENT) & (distinct["detail"] == 0)
        (places,) = chosen[evidence.observed].nonzero()
        history = evidence.observation_offsets[evidence.step_offsets].searchsorted(places, "right") - 1
        evidence.worked_out["unexposed"] = history, distinct[evidence.observed[places]]
    history, events = evidence.worked_out["unexposed"]
    channel, credibility = events["channel"], events["credibility"]
    mean = 1 + credibility * (own.scales @ own.regime_prior - 1)[channel]
    slopes = np.bincount(channel, events["value"] * credibility / mean, len(own.scales))
    score = -slopes[:, None] * own.scales * own.regime_prior
    by_history = -np.bincount(history, events["value"] * np.log(mean), len(evidence)).astype(float)
    return by_history, {"scales": score, "regime_prior": score.sum(axis=0)}
