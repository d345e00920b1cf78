"""Exact inference over counted evidence. Everything here takes and returns arrays."""

from casebayes.inference.engine import Engine
from casebayes.inference.filtering import filter_histories, look_ahead, replay, smooth
from casebayes.inference.parameters import Parameters

__all__ = ["Engine", "Parameters", "filter_histories", "look_ahead", "replay", "smooth"]
