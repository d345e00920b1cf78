"""The options shared by every command that reads a table."""

import re
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from casebayes.cli.files import check_out
from casebayes.cli.options import option
from casebayes.errors import InputError, quote

if TYPE_CHECKING:
    from casebayes.tables import ReadOptions

_SaveOption = Annotated[Path | None, option("FILE", "Save these choices as a .toml file, for --mapping.")]


def read_options(
    encoding: Annotated[
        str | None,
        option("NAME", "The file's encoding, if not UTF-8, UTF-16 or Windows-1252."),
    ] = None,
    date_order: Annotated[
        str | None, option("dmy|mdy", "How to read 03/04/2026, if the file leaves it open.")
    ] = None,
    decimal: Annotated[str | None, option(".|,", "The decimal mark, if the file leaves it open.")] = None,
    sheet: Annotated[str | None, option("NAME", "The sheet to read, if several would fit.")] = None,
    column: Annotated[
        list[str] | None,
        option("OURS=THEIRS", "A column's heading in the file, as in case=Ref. Repeatable."),
    ] = None,
    missing: Annotated[
        list[str] | None, option("CODE", "A code for a missing value, such as 999. Repeatable.")
    ] = None,
    word: Annotated[
        list[str] | None,
        option("COL:WORD=MEANING", "What a word of yours stands for, as in grade:High=1A. Repeatable."),
    ] = None,
    trust: Annotated[
        list[str] | None, option("COL", "A column whose unusual values are right. Repeatable.")
    ] = None,
    mapping: Annotated[
        str | None, option("NAME|FILE", "Read with the choices saved in a file, or under a name in the app.")
    ] = None,
) -> "ReadOptions":
    """Gather the options' values. ReadOptions checks them."""
    from casebayes.tables import ReadOptions

    headings: dict[str, str] = {}
    for pair in column or ():
        ours, equals, theirs = (part.strip() for part in pair.partition("="))
        if not (ours and equals):
            raise InputError(f"--column is {quote(pair)}; expected OURS=THEIRS, such as case=Ref.")
        if headings.setdefault(ours.lower(), theirs) != theirs:
            raise InputError(f"--column gives two headings for {quote(ours)}.")
    saved = _saved(mapping) if mapping else ReadOptions()
    words = {name: dict(meanings) for name, meanings in saved.words.items()}
    for given in word or ():
        if not (parts := re.fullmatch(r"\s*([^:]+?)\s*:\s*([^=]+?)\s*=\s*(.*?)\s*", given)):
            raise InputError(f"--word is {quote(given)}; expected COL:WORD=MEANING, such as grade:High=1A.")
        words.setdefault(parts[1].lower(), {})[parts[2]] = parts[3]
    order: Any = date_order and date_order.lower()
    mark: Any = decimal
    return ReadOptions(
        encoding or saved.encoding,
        order or saved.date_order,
        mark or saved.decimal,
        sheet or saved.sheet,
        {**saved.columns, **headings},
        [*saved.missing, *(missing or ())],
        words,
        [*saved.trust, *(trust or ())],
        saved.name,
    )


def _saved(mapping: str) -> "ReadOptions":
    from casebayes.tables import ReadOptions

    if Path(mapping).suffix == ".toml" or Path(mapping).is_file():
        return ReadOptions.load(mapping)
    from casebayes.web import startup

    try:
        startup.open_existing()
    except InputError as error:
        raise InputError(
            f"There is no file {mapping}, and no app to hold a mapping of that name. {error}"
        ) from error
    from casebayes.web.intake.imports.mappings import named_mapping

    return named_mapping(mapping)


def reads_tables(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of :func:`read_options`, which it receives gathered as ``options``."""
    shared = signature(read_options).parameters
    saving = Parameter("save_mapping", Parameter.KEYWORD_ONLY, default=None, annotation=_SaveOption)

    @wraps(command, assigned=("__name__", "__doc__"))
    def with_options(save_mapping: Path | None, **given: Any) -> None:
        options = read_options(**{name: given.pop(name) for name in shared})
        if save_mapping:
            check_out(
                save_mapping, [".toml"], *(each for each in given.values() if isinstance(each, str | Path))
            )
            options.save(save_mapping)
        command(**given, options=options)

    own = [parameter for parameter in signature(command).parameters.values() if parameter.name != "options"]
    added = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in shared.values()]
    # Typer takes a command's options from its signature.
    vars(with_options).update(__signature__=signature(command).replace(parameters=[*own, *added, saving]))
    with_options.__annotations__ = {}
    return with_options
