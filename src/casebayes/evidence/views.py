"""Which rows count for a case as of a date, and as known on a date."""

import numpy as np

from casebayes.evidence.rows import NEVER, ROW, Kind
from casebayes.kernels import Ints, Records, inner, kernel

VIEW = np.dtype(
    [
        ("case", np.int64),
        ("as_of", np.int64),  # rows dated later are left out, plans aside
        ("until", np.int64),  # the day of the result; past as_of, only time passes
        ("recorded_by", np.int64),
        ("sequence_by", np.float64),  # of the rows recorded on that last day
        ("withdrawn_by", np.int64),
        ("without_row", np.int64),  # a row's position, or -1
        ("seen_by", np.int64),  # the place of an override whose unseen rows are left out, or -1
        ("least_credibility", np.float64),  # less credible reports are left out
        ("without_overrides", np.bool_),
        (
            "overtaken",
            np.bool_,
        ),  # unseen rows have put the overrides aside; see inference.views.settle_overrides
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
    views["without_row"] = views["seen_by"] = -1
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


def select_circumstances(rows: Records, offsets: Ints, views: Records) -> tuple[Records, Ints]:
    """Of some circumstance rows: those in each view, with the later ones known by then; and their offsets."""
    selected = np.empty((offsets[views["case"] + 1] - offsets[views["case"]]).sum(), ROW)
    ends = np.zeros(len(views) + 1, np.int64)
    _select_circumstances(rows, offsets, views, selected, ends)
    return selected[: ends[-1]], ends


@inner
def _is_known(view: np.void, row: np.void) -> bool:
    recorded = row["recorded"] < view["recorded_by"] or (
        row["recorded"] == view["recorded_by"] and row["sequence"] <= view["sequence_by"]
    )
    return bool(
        recorded and row["withdrawn"] > view["withdrawn_by"] and row["position"] != view["without_row"]
    )


@inner
def _shows(view: np.void, row: np.void) -> bool:
    return bool(
        _is_known(view, row)
        and row["day"] <= view["as_of"]
        and row["kind"] != Kind.EARLIER_CIRCUMSTANCE
        and not (row["kind"] == Kind.REPORT and row["credibility"] < view["least_credibility"])
        and not (row["kind"] == Kind.OVERRIDE and (view["without_overrides"] or view["overtaken"]))
    )


@inner
def _is_unseen(row: np.void, override: np.void) -> bool:
    """Whether the row is evidence that the override replaces, although its author cannot have seen it."""
    later = row["recorded"] > override["recorded"] or (
        row["recorded"] == override["recorded"] and row["sequence"] > override["sequence"]
    )
    is_evidence = row["kind"] in (Kind.REPORT.value, Kind.NO_EVIDENCE.value, Kind.INCIDENT.value)
    return bool(later and is_evidence and row["day"] <= override["day"])


@kernel
def _select(
    rows: Records, offsets: Ints, views: Records, selected: Records, ends: Ints, openings: Ints
) -> None:
    end = 0
    for number, view in enumerate(views):
        start = end
        opening, was_opened = NEVER, False
        for at in range(offsets[view.case], offsets[view.case + 1]):
            if _shows(view, rows[at]) and not (
                view.seen_by >= 0 and _is_unseen(rows[at], rows[view.seen_by])
            ):
                selected[end] = rows[at]
                end += 1
                if rows[at].kind != Kind.CIRCUMSTANCE:
                    opening = min(opening, rows[at].recorded)
                was_opened |= rows[at].kind == Kind.OPENED
        if opening == NEVER and end > start:
            opening = view.as_of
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


@kernel
def _select_circumstances(
    rows: Records, offsets: Ints, views: Records, selected: Records, ends: Ints
) -> None:
    end = 0
    for number, view in enumerate(views):
        for row in rows[offsets[view.case] : offsets[view.case + 1]]:
            not_yet_made = row.day > view.as_of and row.has_recorded and row.recorded > view.as_of
            if _is_known(view, row) and not not_yet_made:
                selected[end] = row
                end += 1
        ends[number + 1] = end


@kernel
def find_unseen(rows: Records, offsets: Ints, views: Records) -> tuple[Ints, Ints, Ints]:
    """Each view's latest override (or -1); then the offsets and places of the rows that it had not seen."""
    latest, ends, most = np.full(len(views), -1), np.zeros(len(views) + 1, np.int64), 0
    for view in views:
        most += offsets[view.case + 1] - offsets[view.case]
    unseen, end = np.empty(most, np.int64), 0
    for number, view in enumerate(views):
        for at in range(offsets[view.case], offsets[view.case + 1]):
            if rows[at].kind == Kind.OVERRIDE and _shows(view, rows[at]):
                latest[number] = at
        for at in range(offsets[view.case], latest[number]):
            if _is_unseen(rows[at], rows[latest[number]]) and _shows(view, rows[at]):
                unseen[end] = at
                end += 1
        ends[number + 1] = end
    return latest, ends, unseen[:end]
