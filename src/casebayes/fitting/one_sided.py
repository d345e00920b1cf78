"""Signals that are only ever reported when they happen.

With no word of the times when one did not happen, the likeliest fit is that it always does. So its numbers
are held, and so are those of any task that nothing else speaks of.
"""

from collections.abc import Collection, Sequence

import numpy as np

from casebayes.evidence.follow_up import Spells
from casebayes.evidence.vocabulary import Form, Vocabulary
from casebayes.fitting.training_data import TrainingData
from casebayes.kernels import Floats
from casebayes.uncertainty.parameters import ParameterGroup


def one_sided_parts(training: TrainingData) -> list[tuple[str, str]]:
    """The keys, such as ``("signals", "threat_made")``, of the parts that these histories cannot teach."""
    model, vocabulary = training.model, Vocabulary.of(training.model)
    least = np.min(list(training.parts.map(_least_values)), axis=0)
    seen, forms = np.isfinite(least), vocabulary.forms
    # A count that is never as low as 1 would seldom have been 0 either, so nothing is missing from it.
    one_sided = np.isin(forms, (Form.BINARY, Form.COUNT)) & (least == 1)
    one_sided |= seen & (forms == Form.EVENT) & ~vocabulary.is_complete
    parts = [("signals", name) for channel, name in enumerate(model.signals) if one_sided[channel]]
    for own, task in enumerate(model.tasks, vocabulary.first_task):
        channels = [own, *(at for at, signal in enumerate(model.signals.values()) if task in signal.tasks)]
        if seen[channels].any() and (one_sided | ~seen)[channels].all():
            parts.append(("tasks", task))
    return parts


def split_one_sided(
    groups: Sequence[ParameterGroup], parts: Collection[tuple[str, str]]
) -> tuple[list[ParameterGroup], list[ParameterGroup]]:
    """The groups of numbers that can be learned, and those that belong to these parts."""

    def is_held(group: ParameterGroup) -> bool:
        match group.key:
            case ("regimes", _, "scales", name):
                return ("signals", name) in parts
            case ("regimes", _, "active", name, _):
                return ("tasks", name) in parts
        return group.key[:2] in parts

    return [group for group in groups if not is_held(group)], list(filter(is_held, groups))


def _least_values(spells: Spells) -> Floats:
    """By channel: the least value that was observed with any credibility, or infinity."""
    observed = spells.evidence.distinct[spells.evidence.distinct["credibility"] > 0]
    least = np.full(len(spells.reports.vocabulary.channels), np.inf)
    np.minimum.at(least, observed["channel"], observed["value"])
    return least
