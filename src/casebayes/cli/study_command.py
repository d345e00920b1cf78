"""A command made from a study's function: its marked parameters become options, with the same defaults."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from casebayes.cli.files import check_out
from casebayes.cli.progress import progress_bar
from casebayes.cli.reading import reads_tables
from casebayes.errors import InputError, quote
from casebayes.frontends.params import Param, declared

_INPUT_FILES = ("source", "reports", "model", "models", "old", "new", "policy")


@dataclass(frozen=True)
class Call:
    """A study's function, and the arguments that the command line gave. Those left out are absent."""

    function: Callable[..., Any]
    arguments: dict[str, Any]

    def check_out(self, out: Path | None, endings: Sequence[str], *others: str | Path) -> None:
        """Refuse a file name that has the wrong ending, or is one of the inputs."""
        given = [self.arguments.get(name) for name in _INPUT_FILES]
        inputs = [path for one in given for path in (one if isinstance(one, list) else [one])]
        check_out(out, endings, *inputs, *others)

    def run(self, **more: Any) -> Any:
        accepted = signature(self.function).parameters
        arguments = {name: value for name, value in self.arguments.items() if name in accepted} | more
        if "progress" not in accepted:
            return self.function(**arguments)
        with progress_bar("Starting") as progress:
            return self.function(**arguments, progress=progress)


def command_for(functions: Sequence[Callable[..., Any]], body: Callable[..., Any]) -> Callable[..., None]:
    """The options are those of ``functions``, then of ``body``, which gets a ``Call`` of the first."""
    marked = {name: found for function in functions for name, found in declared(function).items()}
    own = dict(signature(body).parameters)
    del own["call"]

    def command(**given: Any) -> None:
        arguments = {
            name: _parsed(name, marked[name][1], value) if name in marked else value
            for name, value in given.items()
            if name not in own and value not in (None, [])
        }
        body(Call(functions[0], arguments), **{name: given[name] for name in own})

    parameters = [*(_as_option(*found) for found in marked.values()), *own.values()]
    # Typer takes a command's options from its signature.
    keywords = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in parameters]
    vars(command).update(__signature__=Signature(keywords))
    reads = "options" in own or "options" in signature(functions[0]).parameters
    return reads_tables(command) if reads else command


def _as_option(parameter: Parameter, param: Param) -> Parameter:
    words: dict[str, Any] = {"metavar": param.metavar or None, "help": param.help, "case_sensitive": False}
    info = (
        typer.Argument(**words) if param.positional else typer.Option(_flag(parameter.name, param), **words)
    )
    default = None if isinstance(parameter.default, tuple) else parameter.default
    return parameter.replace(annotation=Annotated[parameter.annotation, info], default=default)


def _flag(name: str, param: Param) -> str:
    return param.flag or f"--{name.replace('_', '-')}"


def _parsed(name: str, param: Param, value: Any) -> Any:
    try:
        return param.parse(value) if param.parse else value
    except ValueError as expected:
        typed = " ".join(value) if isinstance(value, list) else value
        raise InputError(f"{_flag(name, param)} is {quote(typed)}; expected {expected}") from None
