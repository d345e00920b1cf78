"""``casebayes simulate``: fictional cases whose truth is known."""

from pathlib import Path
from typing import Annotated

from casebayes.cli.options import (
    Format,
    FormatOption,
    ModelOption,
    SchedulerOption,
    SeedOption,
    option,
)
from casebayes.cli.output import print_json
from casebayes.errors import InputError, quote


def simulate(
    model: ModelOption,
    cases: Annotated[int, option("N", "How many cases to draw.")],
    days: Annotated[int, option("N", "How many days to follow them for.")],
    out: Annotated[
        Path, option("FILE", "Where to write the reports: CSV, xlsx, Parquet, or a folder of it.")
    ],
    seed: SeedOption = 0,
    truth: Annotated[Path | None, option("FILE", "Also write each case's truth on the last day.")] = None,
    paths: Annotated[Path | None, option("FILE", "Also write each case's state in every period.")] = None,
    as_of: Annotated[str | None, option("DATE", "The last day. Default: today.")] = None,
    rate: Annotated[
        list[str] | None,
        option(
            "[SIGNAL=]CHANCE",
            "The chance that each signal, or a named one, is reported in a period. Default: 0.25.",
        ),
    ] = None,
    grade: Annotated[
        list[str] | None,
        option("G", "A grade that reports may get. Repeatable. Default: all the model's."),
    ] = None,
    credibility: Annotated[float | None, option("C", "Give every report this instead of a grade.")] = None,
    stagger_days: Annotated[int, option("DAYS", "Open cases up to this many days after the first.")] = 0,
    horizon: Annotated[int, option("DAYS", "The days ahead that the truth's outcome covers.")] = 90,
    first_case: Annotated[int, option("N", "The first case's number, to draw a run in parts.")] = 1,
    scheduler: SchedulerOption = None,
    output: FormatOption = Format.TABLE,
) -> None:
    """Draw fictional cases, with their reports and hidden truth."""
    files = {name: path for name, path in {"reports": out, "truth": truth, "paths": paths}.items() if path}
    if len({path.resolve() for path in files.values()}) < len(files):
        raise InputError("--out, --truth and --paths must name different files.")
    rates = dict(map(_read_rate, rate or []))

    from casebayes.cluster.bulk import is_folder, write_simulation
    from casebayes.simulation.simulate import DEFAULT_RATE, plan_simulation, summary_of
    from casebayes.tables import table_format

    for path in files.values():
        if not is_folder(path):
            table_format(path)
    plan = plan_simulation(
        model,
        cases,
        days,
        seed,
        as_of,
        rates.pop("", DEFAULT_RATE),
        rates,
        grade,
        credibility,
        stagger_days,
        horizon,
        first_case,
    )
    rows, incidents = write_simulation(plan, files, scheduler)
    if output is Format.JSON:
        totals = {"cases": cases, "rows": rows, "incidents": incidents}
        print_json({**totals, "as_of": plan.as_of, "seed": seed, "files": files})
        return
    print(summary_of(plan.as_of, cases, rows, incidents))
    for name, path in files.items():
        print(f"Wrote the {name} to {path}")


def _read_rate(text: str) -> tuple[str, float]:
    signal, _, chance = text.rpartition("=")
    try:
        return signal.strip(), float(chance)
    except ValueError:
        raise InputError(f"--rate is {quote(text)}; expected a chance such as 0.25, or SIGNAL=0.25") from None
