"""Exact inference over counted evidence. Everything here takes and returns arrays."""

from casebayes.inference.engine import Engine
from casebayes.inference.filtering import filter_histories
from casebayes.inference.forecast import risks_at_large, risks_of, schedule_for
from casebayes.inference.parameters import Parameters
from casebayes.inference.smoothing import look_ahead, smooth
from casebayes.inference.views import engine_for, over_views, replay, settle_overrides

__all__ = [
    "Engine",
    "Parameters",
    "engine_for",
    "filter_histories",
    "look_ahead",
    "over_views",
    "replay",
    "risks_at_large",
    "risks_of",
    "schedule_for",
    "settle_overrides",
    "smooth",
]
