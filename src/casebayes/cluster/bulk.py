"""Assess or simulate more cases than one memory holds, here or on a cluster."""

import secrets
import shutil
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from datetime import date
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl
from pydantic_core import to_json

from casebayes.assessment.assess import Assessment, question_for
from casebayes.assessment.caseload import AssessmentTerms, Caseload
from casebayes.assessment.findings import CaseResult, RiskInterval
from casebayes.assessment.intervals import why_no_intervals, with_interval_columns
from casebayes.assessment.serialization import heading_to_dict, result_to_dict
from casebayes.errors import InputError, trying_to
from casebayes.evidence import Reports
from casebayes.evidence.later_rows import count_later_rows
from casebayes.evidence.splitting import ROWS_PER_PART, reports_in_parts
from casebayes.model import Model
from casebayes.parts import Parts, cluster_at
from casebayes.progress import Progress, silent
from casebayes.reporting.cautions import model_status
from casebayes.simulation.simulate import SimulationPlan
from casebayes.tables import ReadOptions, Source, write_table

_FEWEST_PARTS = 8


@dataclass(frozen=True)
class BulkAssessment:
    """Every case's figures, without the reports behind them."""

    question: AssessmentTerms
    table: pl.DataFrame
    results: list[CaseResult] = field(default_factory=list)
    intervals: dict[str, RiskInterval] = field(default_factory=dict)
    later_rows: int = 0

    def to_json(self) -> str:
        """What ``casebayes assess --format json`` prints."""
        cases = [result_to_dict(result) for result in self.results]
        for case in cases:
            if case["case"] in self.intervals:
                case["interval"] = asdict(self.intervals[case["case"]])
        # Several times as fast as the standard library at writing numbers.
        return to_json(
            {**heading_to_dict(self.question), "later_rows": self.later_rows, "cases": cases},
            ensure_ascii=True,
            inf_nan_mode="null",
        ).decode()

    def self_describing(self) -> pl.DataFrame:
        """A file gets passed on, so each row says what its figure is a figure of."""
        question, model = self.question, self.question.engine.model
        return self.table.with_columns(
            as_of=question.as_of,
            horizon=question.horizon,
            no_evidence_risk=question.no_evidence_risk,
            model=pl.lit(model.name),
            illustrative=model.illustrative,
            model_status=pl.lit(model_status(model), pl.String),
        )


def assess_in_parts(
    reports: Source,
    model: Model | str | Path,
    *,
    as_of: date | str | None = None,
    known_at: date | str | None = None,
    horizon: int = 90,
    options: ReadOptions | None = None,
    with_results: bool = True,
    with_intervals: bool = False,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> BulkAssessment:
    """As ``assess``, keeping only the figures. Without results, the outcome has just its table."""
    question = question_for(model, as_of, known_at, horizon)
    if with_intervals and (reason := why_no_intervals(question.engine.model)):
        raise InputError(reason)
    job = partial(_assess_part, question.as_of, question.known_at, horizon, with_results, with_intervals)
    tables, results, intervals, later_rows = [], [], dict[str, RiskInterval](), 0
    with cluster_at(scheduler) as cluster:
        parts = reports_in_parts(reports, question.engine.model, options, cluster)
        alone = len(parts) == 1 and cluster is None
        for done, part in enumerate(parts.map(partial(job, progress if alone else silent)), 1):
            tables.append(part[0])
            results += part[1]
            intervals |= part[2]
            later_rows += part[3]
            progress(done / len(parts), "Assessing")
    return BulkAssessment(question, pl.concat(tables), results, intervals, later_rows)


def _assess_part(
    as_of: date,
    known_at: date | None,
    horizon: int,
    with_results: bool,
    with_intervals: bool,
    progress: Progress,
    reports: Reports,
) -> tuple[pl.DataFrame, list[CaseResult], dict[str, RiskInterval], int]:
    later_rows = count_later_rows(reports, as_of)
    assessment = Assessment(Caseload.assess(question_for(reports.model, as_of, known_at, horizon), reports))
    table, intervals = assessment.to_polars(), {}
    if with_intervals:
        intervals = assessment.intervals(progress=progress)
        table = with_interval_columns(table, intervals)
    return table, list(assessment) if with_results else [], intervals, later_rows


class DrawnPart(NamedTuple):
    rows: int
    incidents: int
    tables: dict[str, pl.DataFrame]
    """Those that have yet to be written."""


def is_folder(path: Path) -> bool:
    return path.is_dir() or not path.suffix


def write_simulation(
    plan: SimulationPlan, files: dict[str, Path], scheduler: str | None = None
) -> tuple[int, int]:
    """Write the ``reports``, ``truth`` or ``paths``; return the numbers of rows and of incidents.

    A path with no ending becomes a folder of Parquet files, which appears only once it is whole.
    """
    if not all(map(is_folder, (files[name] for name in files.keys() - {"truth"}))):
        plan.refuse_if_too_large()
    drafts: dict[str, Path] = {}
    with trying_to("write the results"), ExitStack() as cleanup:
        for name, path in files.items():
            if is_folder(path):
                if path.exists() and (not path.is_dir() or any(path.iterdir())):
                    raise InputError(f"{path} already exists. Name a new or empty folder.")
                drafts[name] = path.resolve().with_name(f".{secrets.token_hex(8)}")
                drafts[name].mkdir(mode=0o700)
                cleanup.callback(shutil.rmtree, drafts[name], ignore_errors=True)
        with cluster_at(scheduler) as cluster:
            rows = min(ROWS_PER_PART, plan.size // _FEWEST_PARTS if cluster else ROWS_PER_PART)
            drawn = list(Parts(plan.split(rows), partial(_draw_part, list(files), drafts), cluster))
        for name, path in files.items():
            if name in drafts:
                drafts[name].replace(path)
            else:
                write_table(pl.concat(part.tables[name] for part in drawn), path)
    return sum(part.rows for part in drawn), sum(part.incidents for part in drawn)


def _draw_part(names: list[str], folders: dict[str, Path], plan: SimulationPlan) -> DrawnPart:
    simulation = plan.draw()
    for name, folder in folders.items():
        write_table(getattr(simulation, name), folder / f"part-{plan.numbers.start:016d}.parquet")
    tables = {name: getattr(simulation, name) for name in names if name not in folders}
    return DrawnPart(len(simulation.reports), int(simulation.truth["incidents"].sum()), tables)
