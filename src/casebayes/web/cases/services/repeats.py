"""Something that one document gives on several dates happened on each, and is no retelling."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from casebayes.evidence import Reports
from casebayes.evidence.interning import intern_columns
from casebayes.evidence.rows import NEVER
from casebayes.kernels import owners
from casebayes.web.cases.models import SourceDocument
from casebayes.web.core.database import chunks


def tell_repeats_apart(reports: Reports, unsaved: Mapping[int, int | None] | None = None) -> None:
    """Give each later date an origin of its own, in stored rows that have just been read.

    Every telling of that date takes the new origin, so they still count once and no figure changes.
    ``unsaved`` has the ``sequence`` of each row that is only supposed, with the id of any document of its.
    """
    (told,) = reports.rows["origin"].nonzero()
    if len(told) < 2:
        return
    rows = reports.rows[told]
    story, _ = intern_columns(owners(reports.offsets)[told], rows["target"], rows["value"], rows["origin"])
    telling, firsts = intern_columns(story, rows["day"])
    has_several_dates = np.bincount(story[firsts])[story] > 1
    asked = has_several_dates & (rows["withdrawn"] == NEVER) & np.isfinite(rows["sequence"])
    ids = rows["sequence"][asked].astype(np.int64)
    links = SourceDocument.reports.through.objects.values_list("report", "sourcedocument")
    documents = unsaved or {}
    stored = [pk for pk in ids.tolist() if pk not in documents]
    found = [link for some in chunks(stored) for link in links.filter(report__in=some)]
    found += [(row, document) for row, document in documents.items() if document is not None]
    if found:
        tellings = {"id": ids, "story": story[asked], "telling": telling[asked], "day": rows["day"][asked]}
        listed = pl.DataFrame(tellings).join(pl.DataFrame(found, ["id", "document"], orient="row"), on="id")
        later = listed.filter(pl.col("day") > pl.col("day").min().over("story", "document"))
        apart = np.isin(telling, later["telling"].to_numpy())
        reports.rows["origin"][told[apart]] = rows["origin"].max() + 1 + telling[apart]
