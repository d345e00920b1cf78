"""A slow, plain second implementation of the model, and random inputs to compare the engine on.

It imports nothing from casebayes. A model is the dict that ``tomllib`` gives, and a report is a dict
of its cells, as ``csv.DictReader`` gives.
"""

from tests.reference.counting import rows_in_force
from tests.reference.filtering import Case, assess
from tests.reference.generators import (
    Problem,
    random_history,
    random_model,
    random_problem,
    with_events_and_circumstances,
)

__all__ = [
    "Case",
    "Problem",
    "assess",
    "random_history",
    "random_model",
    "random_problem",
    "rows_in_force",
    "with_events_and_circumstances",
]
