"""Set UPDATE_DOCS=1 to rewrite the manual's reference from the command line."""

import inspect
import os
from enum import Enum

from typer import Context
from typer.core import TyperCommand
from typer.main import get_command

from casebayes.cli import app
from casebayes.cli.reading import read_options
from tests.manual.pages import ROOT

PAGE = ROOT / "docs/reference/commands.md"
MARK = "<!-- The rest is generated from the command line by tests/manual/test_commands.py. -->\n"
READING = inspect.signature(read_options).parameters


def value_name(option):
    name = option.get_help_record(Context(TyperCommand("")))[0].partition(" ")[2]
    # Older Typer puts a choice in square brackets.
    return f"<{name[1:-1]}>" if name.startswith("[") and "|" in name else name


def row(parameter):
    if parameter.param_type_name == "argument":
        name = parameter.metavar or parameter.name.upper()
    elif parameter.is_flag:
        name = " / ".join([*parameter.opts, *parameter.secondary_opts])
    else:
        name = f"{parameter.opts[0]} {value_name(parameter)}"
    default = parameter.default.value if isinstance(parameter.default, Enum) else parameter.default
    if parameter.required:
        default = "required"
    elif default is None or default is False:
        default = ""
    cells = [f"`{name}`", "on" if default is True else str(default), parameter.help]
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def table(parameters):
    return "\n".join(["| Give | Default | Meaning |", "|---|---|---|", *map(row, parameters)])


def describe(name, command):
    if hasattr(command, "commands"):
        for word, part in command.commands.items():
            yield from describe(f"{name} {word}", part)
        return
    yield f"### casebayes {name}"
    yield inspect.cleandoc(command.help).replace(" | ", " \\| ")
    yield table(one for one in command.params if one.name not in READING)
    if any(one.name in READING for one in command.params):
        yield "It also takes the [options for reading a table](#options-for-reading-a-table)."


def reference():
    top = get_command(app)
    for heading, names in top.sections().items():
        yield f"## {heading}"
        for name in names:
            yield from describe(name, top.commands[name])
    yield "## Options for reading a table"
    yield table(one for one in top.commands["assess"].params if one.name in READING)


def test_the_manuals_reference_is_that_of_the_command_line():
    generated = "".join(f"\n{part}\n" for part in reference())
    if os.environ.get("UPDATE_DOCS"):
        PAGE.write_text(PAGE.read_text("utf-8").partition(MARK)[0] + MARK + generated, "utf-8")
    assert PAGE.read_text("utf-8").partition(MARK)[2] == generated


def test_help_lists_every_command_with_its_whole_summary(run):
    listed = " ".join(run("--help").out.split())
    for name, command in get_command(app).commands.items():
        assert f"{name} {command.help.splitlines()[0]}" in listed
