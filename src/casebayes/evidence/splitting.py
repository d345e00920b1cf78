"""Reports in parts that each hold whole cases, however the files are partitioned."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from casebayes.errors import InputError, quote
from casebayes.evidence.layouts import file_columns
from casebayes.evidence.reading import REPORT_COLUMNS, fold_reference, read_reports, reread
from casebayes.evidence.reports import Reports
from casebayes.kernels import batches, offsets_of
from casebayes.model import Model
from casebayes.parts import Cluster, Parts
from casebayes.tables import ReadOptions, Source
from casebayes.tables.partitions import ParquetFile, parquet_files

ROWS_PER_PART = 2_000_000
_FEWEST_PARTS_FOR_A_CLUSTER = 8


class _Share(NamedTuple):
    """What one file gives to one part: the rows with these spellings of a case, or all of them."""

    file: ParquetFile
    spellings: pl.Series | None


def reports_in_parts(
    source: "Source | Reports", model: Model, options: ReadOptions | None = None, cluster: Cluster = None
) -> Parts[Reports]:
    """A folder of Parquet files is never read whole. Anything else is read here, and then shared out."""
    if isinstance(source, str | Path) and Path(source).is_dir():
        files = parquet_files(Path(source), file_columns(REPORT_COLUMNS), options)
        return Parts(_plan(files, cluster), partial(_read, model, options or ReadOptions()), cluster)
    reports = as_reports(model, source, options)
    if cluster is None:
        return Parts([reports])
    size = min(ROWS_PER_PART, len(reports.rows) // _FEWEST_PARTS_FOR_A_CLUSTER + 1)
    spans = [reports.offsets[[cases.start, cases.stop]] for cases in batches(reports.offsets, size)]
    frames = [reports.frame[np.sort(reports.rows["position"][low:high])] for low, high in spans]
    return Parts(frames, partial(reread, model=model), cluster)


def as_reports(model: Model, source: "Source | Reports", options: ReadOptions | None = None) -> Reports:
    """The reports as this model reads them."""
    if not isinstance(source, Reports):
        return read_reports(source, model, options)
    return source if source.model is model else reread(source.frame, model)


def _plan(files: list[ParquetFile], cluster: Cluster) -> list[list[_Share]]:
    """Cases in order of first appearance, cut into parts of about equal rows."""
    tallies = list(Parts(files, partial(ParquetFile.tally, column="case"), cluster))
    sizes = (
        pl.concat(tally.select("text", "rows") for tally in tallies)
        .group_by("text", maintain_order=True)
        .sum()
    )
    _refuse_respellings(sizes["text"].to_list())
    part = np.empty(len(sizes), np.int64)
    for number, cases in enumerate(batches(offsets_of(sizes["rows"].to_numpy()), ROWS_PER_PART)):
        part[cases] = number
    plan: list[list[_Share]] = [[] for _ in range(part.max(initial=0) + 1)]
    parts = pl.DataFrame({"text": sizes["text"], "part": part})
    for file, tally in zip(files, tallies, strict=True):
        shares = tally.join(parts, on="text").partition_by("part")
        for share in shares:
            plan[share["part"][0]].append(_Share(file, share["spelling"] if len(shares) > 1 else None))
    return [shares or [_Share(files[0], None)] for shares in plan]


def _refuse_respellings(cases: list[str]) -> None:
    seen: dict[str, str] = {}
    for case in cases:
        if (first := seen.setdefault(fold_reference(case), case)) != case:
            raise InputError(f"Case {quote(case)} is also spelt {quote(first)}; spell one case one way.")


def _read(model: Model, options: ReadOptions, shares: list[_Share]) -> Reports:
    # Each file is checked by itself, so that a fault is named with its file and row.
    each = (
        read_reports(
            file.excerpt("case", spellings), model, options if spellings is None else file.settle(options)
        )
        for file, spellings in shares
    )
    return next(each) if len(shares) == 1 else reread(pl.concat(reports.frame for reports in each), model)
