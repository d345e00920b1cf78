"""Exact inference in a hidden Markov model (HMM), on arrays of counted evidence.

The hidden variable is a regime and a *cell*, which is one phase of one state. Phases make stays Erlang, so
the chain of states is semi-Markov.
"""

from casebayes.inference.engine import Engine
from casebayes.inference.filtering import filter_histories
from casebayes.inference.forecast import risks_at_large, risks_of, schedule_for
from casebayes.inference.parameters import Parameters
from casebayes.inference.smoothing import backward_messages, smooth
from casebayes.inference.views import engine_for, over_views, replay, settle_overrides

__all__ = [
    "Engine",
    "Parameters",
    "backward_messages",
    "engine_for",
    "filter_histories",
    "over_views",
    "replay",
    "risks_at_large",
    "risks_of",
    "schedule_for",
    "settle_overrides",
    "smooth",
]
