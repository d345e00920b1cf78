"""Lists of commands, in sections and with each summary whole."""

from typing import Any

import typer
from typer.core import TyperGroup


class Menu(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for heading, names in self.sections().items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), summary(self.commands[name])) for name in names])

    def sections(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name, command in self.commands.items():
            heading = getattr(command, "rich_help_panel", None)
            found.setdefault(heading if isinstance(heading, str) else "Commands", []).append(name)
        return found


def summary(command: Any) -> str:
    return str(command.help).partition("\n")[0]


def group(name: str, text: str) -> typer.Typer:
    """A command that has commands of its own."""
    return typer.Typer(
        name=name,
        cls=Menu,
        help=text,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        # A traceback with local variables would print case data.
        pretty_exceptions_enable=False,
    )
