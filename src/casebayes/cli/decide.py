"""The ``allocate``, ``advise`` and ``policy`` commands."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from casebayes.cli.assess import (
    REPORT_ENDINGS,
    SOME_WITHOUT_RESULT,
    TABLE_ENDINGS,
    AsOfOption,
    HorizonOption,
    KnownAtOption,
    ModelOption,
    ReportsArgument,
    check_out,
)
from casebayes.cli.model import ForceOption, write_file
from casebayes.cli.output import Format, FormatOption, print_json
from casebayes.cli.reading import (
    ColumnOption,
    DateOrderOption,
    DecimalOption,
    EncodingOption,
    SheetOption,
    read_options,
)
from casebayes.errors import InputError, quote

if TYPE_CHECKING:
    from casebayes import Assessment, Pin, ReadOptions
    from casebayes.present.document import Document
    from casebayes.workflows.decision.advising import Advice
    from casebayes.workflows.decision.allocating import Allocation
    from casebayes.workflows.decision.surveying import Landscape

policy_app = typer.Typer(help="Copy and check policies.", no_args_is_help=True)

_POLICY_HELP = "A policy file, or a template's name."
ManyReports = Annotated[
    list[Path],
    typer.Argument(metavar="REPORTS...", help="Files of reports. Cases under another model go in another."),
]
ManyModels = Annotated[
    list[str],
    typer.Option("--model", metavar="M", help="A model file or template; one, or one for each file."),
]
OutOption = Annotated[
    Path | None,
    typer.Option("--out", metavar="FILE", help="Write a report (.html, .pdf) or a table (.csv, .xlsx)."),
]
_RULING = "CASE=OPTION:REASON"


def allocate(
    reports: ManyReports,
    model: ManyModels,
    policy: Annotated[
        list[str], typer.Option(metavar="P", help=f"{_POLICY_HELP} One, or one for each file.")
    ],
    as_of: AsOfOption = None,
    known_at: KnownAtOption = None,
    budget: Annotated[
        list[str] | None, typer.Option(metavar="RESOURCE=AMOUNT", help="Replace a budget. Repeatable.")
    ] = None,
    pin: Annotated[
        list[str] | None, typer.Option(metavar=_RULING, help="The case must get this option. Repeatable.")
    ] = None,
    forbid: Annotated[
        list[str] | None, typer.Option(metavar=_RULING, help="The case must not get it. Repeatable.")
    ] = None,
    previous: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The last plan, as a table or JSON, to list changes.")
    ] = None,
    time_limit: Annotated[
        float, typer.Option(metavar="SECONDS", help="The most time to spend searching.")
    ] = 10,
    adopted_by: Annotated[
        str | None, typer.Option(metavar="NAME", help="Record that this supervisor adopts the plan today.")
    ] = None,
    dissent: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="A dissenting view to record. Repeatable.")
    ] = None,
    out: OutOption = None,
    output: FormatOption = Format.TABLE,
    encoding: EncodingOption = None,
    date_order: DateOrderOption = None,
    decimal: DecimalOption = None,
    sheet: SheetOption = None,
    column: ColumnOption = None,
) -> None:
    """Give each open case one option, within the team's budgets."""
    check_result_file(out, [*reports, *model, *policy, *([previous] if previous else [])])
    if dissent and adopted_by is None:
        raise InputError("--dissent is recorded with an adoption; give --adopted-by too.")
    if (
        adopted_by is not None
        and output is Format.TABLE
        and not (out and out.suffix.lower() in REPORT_ENDINGS)
    ):
        raise InputError(
            "An adoption needs a record: give --out with a .pdf or .html name, or --format json."
        )
    import casebayes
    from casebayes.present.decision.plan import plan_report

    pins = [
        *(_ruling("pin", text) for text in pin or ()),
        *(_ruling("forbid", text) for text in forbid or ()),
    ]
    budgets = dict(map(_budget, budget or ()))
    options = read_options(encoding, date_order, decimal, sheet, column)
    assessments = assess_all(reports, model, as_of, known_at, 90, options)
    policies = policies_by_model(assessments, policy)
    plan = casebayes.allocate(
        assessments, policies, budgets=budgets, pins=pins, previous=previous, time_limit=time_limit
    )
    if adopted_by is not None:
        plan = plan.adopt(adopted_by, dissent=dissent or ())
    show(plan, out, output, None if out or output is Format.JSON else plan_report(plan, pictures=False))
    exit_if_any([case.case for case in plan.cases if case.expected_loss is None])


def advise(
    reports: ReportsArgument,
    model: ModelOption,
    policy: Annotated[str, typer.Option(metavar="P", help=_POLICY_HELP)],
    case: Annotated[str, typer.Option(metavar="ID", help="The case to advise on.")],
    as_of: AsOfOption = None,
    known_at: KnownAtOption = None,
    horizon: HorizonOption = 90,
    out: OutOption = None,
    output: FormatOption = Format.TABLE,
    encoding: EncodingOption = None,
    date_order: DateOrderOption = None,
    decimal: DecimalOption = None,
    sheet: SheetOption = None,
    column: ColumnOption = None,
) -> None:
    """Weigh one case's options, rank the next enquiries and say when to look again."""
    check_result_file(out, [reports, model, policy])
    import casebayes

    options = read_options(encoding, date_order, decimal, sheet, column)
    (assessment,) = assess_all([reports], [model], as_of, known_at, horizon, options)
    if output is Format.JSON and case in assessment and (error := assessment[case].error):
        print_json({"case": case, "error": error})
        exit_if_any([case])
    show(casebayes.advise(assessment, case, policy), out, output)


@policy_app.command()
def new(
    template: Annotated[str, typer.Argument(help="The template whose policy to copy; see 'model list'.")],
    out: Annotated[
        Path | None, typer.Option(help="The file to write. Default: TEMPLATE.policy.toml.")
    ] = None,
    force: ForceOption = False,
) -> None:
    """Copy a template's policy to a commented file of your own."""
    from casebayes.model.templates import policy_template_text

    text, name = policy_template_text(template), template.casefold()
    out = out or Path(f"{name}.policy.toml")
    write_file(out, text, force)
    print(f"Wrote {out}. Its numbers are illustrative.")
    print(f"Edit it, then run: casebayes policy check {out} --model {name}")


@policy_app.command()
def check(
    policy: Annotated[str, typer.Argument(metavar="POLICY", help=_POLICY_HELP)],
    model: Annotated[
        str | None, typer.Option(metavar="M", help="Also check its states and signals against this model.")
    ] = None,
    output: FormatOption = Format.TABLE,
) -> None:
    """List every fault in a policy, each with its key. Exit status 2 if there are any."""
    from casebayes.decision.policy import load_policy
    from casebayes.model import load_model

    try:
        loaded = load_policy(policy, load_model(model) if model else None)
    except InputError as error:
        if output is Format.JSON:
            faults = [{"key": fault.where, "problem": fault.problem} for fault in error.faults]
            print_json({"valid": False, "error": error.summary, "faults": faults})
        raise
    counts = {part: len(getattr(loaded, part)) for part in ("options", "resources", "enquiries")}
    if output is Format.JSON:
        print_json({"valid": True, "checked_against_model": bool(model), **counts})
        return
    print(f"{policy} is valid ({', '.join(f'{part}: {count}' for part, count in counts.items())}).")
    if not model:
        print("Its states and signals were not checked; give --model for that.")


def assess_all(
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


def policies_by_model(assessments: Sequence["Assessment"], policies: Sequence[str]) -> dict[str, str]:
    chosen: dict[str, str] = {}
    for assessment, policy in zip(
        assessments, _one_each("--policy", policies, len(assessments)), strict=True
    ):
        if chosen.setdefault(assessment.model.name, policy) != policy:
            raise InputError(f"Two policies are given for models named {quote(assessment.model.name)}.")
    return chosen


def check_result_file(out: Path | None, inputs: Sequence[str | Path]) -> None:
    if out:
        check_out(out, (*REPORT_ENDINGS, *TABLE_ENDINGS), tuple(map(Path, inputs)))


def show(
    result: "Advice | Allocation | Landscape",
    out: Path | None,
    output: Format,
    document: "Document | None" = None,
) -> None:
    from casebayes.present.terminal import print_document
    from casebayes.present.text import printable
    from casebayes.tables import write_table

    if out and out.suffix.lower() in REPORT_ENDINGS:
        result.save(out)
    elif out:
        # A file gets passed on, so each row says what its figures are figures of.
        about = {"as_of": result.as_of, "horizon": result.horizon_days, "illustrative": result.illustrative}
        write_table(result.to_polars().with_columns(**about), out)
    if output is Format.JSON:
        print_json(result.to_dict())
    elif out:
        print(f"{printable(result.summary())}\nWrote {out}.")
    else:
        print_document(document or result.to_document())


def exit_if_any(without_result: Sequence[str]) -> None:
    if without_result:
        named = ", ".join(map(quote, without_result[:5])) + (", …" if len(without_result) > 5 else "")
        print(f"No result for {len(without_result):,} of the open cases: {named}.", file=sys.stderr)
        raise typer.Exit(SOME_WITHOUT_RESULT)


def _one_each(option: str, given: Sequence[str], files: int) -> Sequence[str]:
    if len(given) not in (1, files):
        raise InputError(
            f"{option} is given {len(given)} times; expected once, or once for each reports file."
        )
    return [given[0]] * files if len(given) == 1 else given


def _ruling(option: str, text: str) -> "Pin":
    from casebayes.decision.plan import Pin

    if not (found := re.fullmatch(r"(.+?)=\s*([^\s:=]+)\s*:(.*\S.*)", text, re.DOTALL)):
        example = '"Alder=investigate:New threat this week"'
        raise InputError(f"--{option} is {quote(text)}; expected {_RULING}, such as {example}.")
    return Pin(found[1].strip(), found[2], found[3].strip(), forbid=option == "forbid")


def _budget(text: str) -> tuple[str, float]:
    name, _, amount = text.partition("=")
    try:
        return name.strip(), float(amount)
    except ValueError:
        raise InputError(f"--budget is {quote(text)}; expected RESOURCE=AMOUNT, as in hours=37.5.") from None
