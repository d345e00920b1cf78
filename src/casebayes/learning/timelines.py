"""The engine's counted evidence, in the form that learning takes. The counting rules stay in ``evidence``."""

import numpy as np
from scipy.sparse import coo_array

from casebayes.evidence.circumstances import members_of
from casebayes.evidence.follow_up import Spells
from casebayes.evidence.steps import ANCHORED, SILENT, WAYS
from casebayes.kernels import offsets_of, owners
from casebayes.learning.training_set import Contexts, RecordTypes, Timelines, distinct


def timelines_of(spells: Spells) -> Timelines:
    """For a model whose signals are all complete logs."""
    evidence, model = spells.evidence, spells.reports.model
    steps, history = evidence.steps, owners(evidence.step_offsets)
    step, observed = owners(evidence.observation_offsets), evidence.distinct[evidence.observed]
    circumstances, way = np.divmod(steps["move"].astype(np.int64), WAYS)

    days = np.where(way == SILENT, model.period_days, 0)
    is_record = observed["value"] > 0
    days[step[~is_record]] = observed["coverage"][~is_record]
    days[evidence.step_offsets[:-1]] = 0
    contexts, context = distinct(way == ANCHORED, days, circumstances)

    step, records = step[is_record], observed[is_record]
    exposed = days[step] > 0
    # As in a fit, exposed records are taken at their word: weak ones would reward a huge mean rate.
    levels, level = np.unique(np.where(exposed, 1.0, records["credibility"]), return_inverse=True)
    types, own = distinct(records["channel"], level, np.where(exposed, context[step] + 1, 0))
    counts = coo_array((records["value"], (step, own)), (len(steps), len(types))).tocsr()

    # A silent step is absorbed by the next, if nothing changes between them.
    kept = np.append((np.diff(history) != 0) | (np.diff(context) != 0), True)
    kept[step] = kept[evidence.step_offsets[:-1]] = True
    return Timelines(
        offsets_of(np.bincount(history[kept])),
        steps["period"][kept].astype(np.int64),
        context[kept],
        counts[kept],
        Contexts(
            contexts[:, 0] > 0,
            contexts[:, 1],
            members_of(evidence.sets[contexts[:, 2]], len(model.circumstances)),
        ),
        RecordTypes(types[:, 0], levels[types[:, 1]], types[:, 2] - 1),
    )
