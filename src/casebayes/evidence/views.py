"""Which rows count for a case as of a date, and as known on a date."""

import numpy as np

from casebayes.evidence.rows import NEVER, ROW, Kind
from casebayes.kernels import Ints, Records, inner, kernel

VIEW = np.dtype(
    [
        ("case", np.int64),
        ("as_of", np.int64),  # rows dated later are left out
        ("until", np.int64),  # the day of the result; past as_of, only time passes
        ("recorded_by", np.int64),
        ("sequence_by", np.float64),  # of the rows recorded on that last day
        ("withdrawn_by", np.int64),
        ("without_row", np.int64),  # a row's position, or -1
        ("without_overrides", np.bool_),
    ],
    align=True,
)
"""One way of looking at one case. Replays and what-ifs are just more views."""


def views_of(cases: Ints, as_of: int | Ints, known_at: int | Ints | None = None) -> Records:
    """Plain views of the cases. Without ``known_at``, all that was ever recorded or withdrawn is known."""
    views = np.zeros(len(cases), VIEW)
    views["case"] = cases
    views["as_of"] = views["until"] = as_of
    views["recorded_by"] = views["withdrawn_by"] = NEVER - 1 if known_at is None else known_at
    views["sequence_by"] = np.inf
    views["without_row"] = -1
    return views


def select(rows: Records, offsets: Ints, views: Records) -> tuple[Records, Ints, Ints]:
    """The rows in each view, their offsets, and each view's assumed opening day (or ``NEVER``).

    An assumed opening that falls within the history is added as a row.
    """
    most = (offsets[views["case"] + 1] - offsets[views["case"]]).sum() + len(views)
    selected = np.empty(most, ROW)
    ends, openings = np.zeros(len(views) + 1, np.int64), np.empty(len(views), np.int64)
    _select(rows, offsets, views, selected, ends, openings)
    return selected[: ends[-1]], ends, openings


@inner
def _shows(view: np.void, row: np.void) -> bool:
    recorded = row["recorded"] < view["recorded_by"] or (
        row["recorded"] == view["recorded_by"] and row["sequence"] <= view["sequence_by"]
    )
    return bool(
        recorded
        and row["day"] <= view["as_of"]
        and row["withdrawn"] > view["withdrawn_by"]
        and row["position"] != view["without_row"]
        and not (view["without_overrides"] and row["kind"] == Kind.OVERRIDE)
    )


@kernel
def _select(
    rows: Records, offsets: Ints, views: Records, selected: Records, ends: Ints, openings: Ints
) -> None:
    end = 0
    for number, view in enumerate(views):
        start = end
        opening, was_opened = NEVER, False
        for at in range(offsets[view.case], offsets[view.case + 1]):
            if _shows(view, rows[at]):
                selected[end] = rows[at]
                end += 1
                opening = min(opening, rows[at].recorded)
                was_opened |= rows[at].kind == Kind.OPENED
        openings[number] = NEVER if was_opened else opening
        if end > start and selected[start].day <= openings[number] <= view.as_of:
            at = end
            while at > start and selected[at - 1].day >= opening:
                selected[at] = selected[at - 1]
                at -= 1
            selected[at] = selected[start]
            assumed = selected[at]
            assumed.kind, assumed.position, assumed.flagged = Kind.OPENED.value, -1, False
            assumed.day = assumed.recorded = opening
            end += 1
        ends[number + 1] = end
