"""The ``allocate``, ``advise`` and ``landscape`` commands."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from casebayes.cli.files import TABLE_OR_REPORT, check_out, is_table
from casebayes.cli.options import (
    POLICY_HELP,
    AsOfOption,
    Format,
    FormatOption,
    HorizonOption,
    KnownAtOption,
    ModelOption,
    ReportsArgument,
    TableOrReportOption,
    option,
)
from casebayes.cli.output import exit_if_failed, exit_without_result, print_json
from casebayes.cli.reading import reads_tables
from casebayes.errors import InputError, first_few, quote

if TYPE_CHECKING:
    from casebayes import Assessment, Pin, ReadOptions
    from casebayes.decision.advice import Advice
    from casebayes.decision.landscape import Landscape
    from casebayes.decision.plan import Allocation
    from casebayes.reporting.document import Document

ManyReports = Annotated[
    list[Path],
    typer.Argument(metavar="REPORTS...", help="Files of reports. Cases under another model go in another."),
]
ManyModels = Annotated[
    list[str],
    option("M", "A model file or template; one, or one for each file."),
]
_RULING = "CASE=OPTION:REASON"


@reads_tables
def allocate(
    reports: ManyReports,
    model: ManyModels,
    policy: Annotated[list[str], option("P", f"{POLICY_HELP} One, or one for each file.")],
    as_of: AsOfOption = None,
    known_at: KnownAtOption = None,
    budget: Annotated[list[str] | None, option("RESOURCE=AMOUNT", "Replace a budget. Repeatable.")] = None,
    pin: Annotated[list[str] | None, option(_RULING, "The case must get this option. Repeatable.")] = None,
    forbid: Annotated[list[str] | None, option(_RULING, "The case must not get it. Repeatable.")] = None,
    previous: Annotated[
        Path | None, option("FILE", "The last plan, as a table or JSON, to list changes.")
    ] = None,
    time_limit: Annotated[float, option("SECONDS", "The most time to spend searching.")] = 10,
    adopted_by: Annotated[
        str | None, option("NAME", "Record that this supervisor adopts the plan today.")
    ] = None,
    dissent: Annotated[list[str] | None, option("TEXT", "A dissenting view to record. Repeatable.")] = None,
    out: TableOrReportOption = None,
    output: FormatOption = Format.TABLE,
    *,
    options: "ReadOptions",
) -> None:
    """Give each open case one option, within the team's budgets."""
    check_out(out, TABLE_OR_REPORT, *reports, *model, *policy, previous)
    if dissent and adopted_by is None:
        raise InputError("--dissent is recorded with an adoption; give --adopted-by too.")
    if adopted_by is not None and output is Format.TABLE and (out is None or is_table(out)):
        raise InputError(
            "An adoption needs a record: give --out with a .pdf or .html name, or --format json."
        )
    import casebayes

    pins = [
        *(_ruling("pin", text) for text in pin or ()),
        *(_ruling("forbid", text) for text in forbid or ()),
    ]
    budgets = dict(map(_budget, budget or ()))
    assessments = _assess_all(reports, model, as_of, known_at, 90, options)
    policies = _policies_by_model(assessments, policy)
    plan = casebayes.allocate(
        assessments, policies, budgets=budgets, pins=pins, previous=previous, time_limit=time_limit
    )
    if adopted_by is not None:
        plan = plan.adopt(adopted_by, dissent=dissent or ())
    _print_or_write(
        plan, out, output, None if out or output is Format.JSON else plan.to_document(pictures=False)
    )
    _exit_if_any([case.case for case in plan.cases if case.expected_loss is None])


@reads_tables
def advise(
    reports: ReportsArgument,
    model: ModelOption,
    policy: Annotated[str, option("P", POLICY_HELP)],
    case: Annotated[str, option("ID", "The case to advise on.")],
    as_of: AsOfOption = None,
    known_at: KnownAtOption = None,
    horizon: HorizonOption = 90,
    out: TableOrReportOption = None,
    output: FormatOption = Format.TABLE,
    *,
    options: "ReadOptions",
) -> None:
    """Weigh one case's options and its next enquiries."""
    check_out(out, TABLE_OR_REPORT, reports, model, policy)
    import casebayes

    (assessment,) = _assess_all([reports], [model], as_of, known_at, horizon, options)
    exit_if_failed(assessment, case, output)
    _print_or_write(casebayes.advise(assessment, case, policy), out, output)


@reads_tables
def landscape(
    reports: ManyReports,
    model: ManyModels,
    as_of: AsOfOption = None,
    known_at: KnownAtOption = None,
    horizon: HorizonOption = 90,
    areas: Annotated[
        Path | None,
        option("FILE", "A table with case and area columns; it may be the reports file."),
    ] = None,
    policy: Annotated[
        list[str] | None,
        option("P", "Count the harmless under this policy's plan, not the options in force."),
    ] = None,
    inflow: Annotated[float, option("N", "New referrals a week, for the forecast.")] = 0,
    history: Annotated[int, option("DAYS", "How far back to look; 0 for none.")] = 180,
    out: TableOrReportOption = None,
    output: FormatOption = Format.TABLE,
    *,
    options: "ReadOptions",
) -> None:
    """Count the cases in each state and the incidents to expect."""
    check_out(out, TABLE_OR_REPORT, *reports, *model, *(policy or ()), areas)
    import casebayes
    from casebayes.decision.inputs import read_by_case

    of_reports = replace(
        options, columns={ours: name for ours, name in options.columns.items() if ours != "area"}
    )
    assessments = _assess_all(reports, model, as_of, known_at, horizon, of_reports)
    plan = where = None
    if policy:
        plan = casebayes.allocate(assessments, _policies_by_model(assessments, policy), what_ifs=False)
    if areas:
        is_reports = areas in reports
        wanted = ("case", "area") if is_reports else ("area",)
        headings = {ours: name for ours, name in options.columns.items() if ours in wanted}
        where = read_by_case(
            areas, "area", replace(options, sheet=options.sheet if is_reports else None, columns=headings)
        )
    result = casebayes.landscape(assessments, areas=where, plan=plan, inflow=inflow, history_days=history)
    _print_or_write(result, out, output)
    _exit_if_any(result.no_result)


def _assess_all(
    reports: Sequence[Path],
    models: Sequence[str],
    as_of: str | None,
    known_at: str | None,
    horizon: int,
    options: "ReadOptions",
) -> list["Assessment"]:
    import casebayes

    return [
        casebayes.assess(file, model, as_of=as_of, known_at=known_at, horizon=horizon, options=options)
        for file, model in zip(reports, _one_each("--model", models, len(reports)), strict=True)
    ]


def _policies_by_model(assessments: Sequence["Assessment"], policies: Sequence[str]) -> dict[str, str]:
    chosen: dict[str, str] = {}
    for assessment, policy in zip(
        assessments, _one_each("--policy", policies, len(assessments)), strict=True
    ):
        if chosen.setdefault(assessment.model.name, policy) != policy:
            raise InputError(f"Two policies are given for models named {quote(assessment.model.name)}.")
    return chosen


def _print_or_write(
    result: "Advice | Allocation | Landscape",
    out: Path | None,
    output: Format,
    document: "Document | None" = None,
) -> None:
    import polars as pl

    from casebayes.reporting.terminal import print_document
    from casebayes.reporting.text import printable
    from casebayes.tables import write_table

    if out and not is_table(out):
        result.save(out)
    elif out:
        # A file gets passed on, so each row says what its figures are figures of.
        about = {"as_of": result.as_of, "horizon": result.horizon_days, "illustrative": result.illustrative}
        status = "; ".join(notice.title for notice in result.provenance)
        write_table(
            result.to_polars().with_columns(**about, model_status=pl.lit(status or None, pl.String)), out
        )
    if output is Format.JSON:
        print_json(result.to_dict())
    elif out:
        caution = " The numbers are illustrative." if result.illustrative else ""
        caution += "".join(f" {notice.title}. {notice.text}" for notice in result.provenance)
        print(f"{printable(result.summary() + caution)}\nWrote {out}.")
    else:
        print_document(document or result.to_document())


def _exit_if_any(without_result: Sequence[str]) -> None:
    if without_result:
        named = first_few(map(quote, without_result), 5)
        exit_without_result(f"No result for {len(without_result):,} of the open cases: {named}.")


def _one_each(name: str, given: Sequence[str], files: int) -> Sequence[str]:
    if len(given) not in (1, files):
        raise InputError(f"{name} is given {len(given)} times; expected once, or once for each reports file.")
    return [given[0]] * files if len(given) == 1 else given


def _ruling(kind: str, text: str) -> "Pin":
    from casebayes.decision.plan import Pin

    if not (found := re.fullmatch(r"(.+?)=\s*([^\s:=]+)\s*:(.*\S.*)", text, re.DOTALL)):
        example = '"Alder=investigate:New threat this week"'
        raise InputError(f"--{kind} is {quote(text)}; expected {_RULING}, such as {example}.")
    return Pin(found[1].strip(), found[2], found[3].strip(), forbid=kind == "forbid")


def _budget(text: str) -> tuple[str, float]:
    name, _, amount = text.partition("=")
    try:
        return name.strip(), float(amount)
    except ValueError:
        raise InputError(f"--budget is {quote(text)}; expected RESOURCE=AMOUNT, as in hours=37.5.") from None
