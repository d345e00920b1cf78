"""The one error that means "the input is wrong", and the phrases its messages share.

A message never spells the name of a parameter. It carries a :class:`Parameter`, which each interface
names in its own way through :meth:`InputError.worded`: an argument, an option or a field's label.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, replace
from difflib import get_close_matches
from itertools import islice

FAULTS_SHOWN = 5
_LONGEST_QUOTE = 60


@dataclass(frozen=True)
class Parameter:
    """An argument of the library or a field of ``ReadOptions``, perhaps with a value to give it."""

    name: str
    value: str | Mapping[str, str] | Mapping[str, Mapping[str, str]] | None = None


Naming = Callable[[Parameter], str | None]
"""How an interface names a parameter, or ``None`` if it does not offer it."""


def python_name(parameter: Parameter) -> str:
    return parameter.name if parameter.value is None else f"{parameter.name}={parameter.value!r}"


@dataclass(frozen=True)
class Remedy:
    """The parameter that settles a fault, and the ``advice`` that leads up to its name: "say which with".

    An interface that does not offer the parameter says ``otherwise``, or nothing.
    """

    advice: str
    parameter: Parameter
    otherwise: str = ""

    def worded(self, naming: Naming) -> str:
        name = naming(self.parameter)
        return f"{self.advice} {name}" if name else self.otherwise


@dataclass(frozen=True)
class Fault:
    """One thing wrong with the input.

    ``where`` and ``problem`` are for people, as in ``row 7, date`` and ``is blank``. Programs use the rest:
    a table's ``row`` and ``column``, a TOML file's ``key``, or the ``parameter`` whose value is at fault.
    ``code`` names the kind of fault, and ``found`` holds the offending value, where a caller needs them.
    """

    where: str
    problem: str
    row: int | None = None
    _: KW_ONLY
    column: str | None = None
    key: tuple[str | int, ...] = ()
    parameter: str | None = None
    code: str | None = None
    found: str | float | None = None
    remedies: tuple[Remedy, ...] = ()

    @property
    def field(self) -> str:
        """The name of the form field that it belongs beside."""
        return self.column or self.parameter or self.where

    def at_row(self, row: int, column: str | None = None) -> "Fault":
        """The same fault, placed in a table's row and in its own column or the one given."""
        column = column or self.column
        return replace(self, where=f"row {row}, {column}" if column else f"row {row}", row=row, column=column)

    def worded(self, naming: Naming) -> "Fault":
        """With its remedies written into ``problem``, and its parameter named in ``where``."""
        problem = "; ".join(filter(None, [self.problem, *(each.worded(naming) for each in self.remedies)]))
        where = self.where
        if self.parameter:
            where = naming(Parameter(self.parameter)) or self.parameter.replace("_", " ")
        return replace(self, where=where, problem=problem, remedies=())

    def __str__(self) -> str:
        return f"{self.where}: {self.worded(python_name).problem}"


class InputError(ValueError):
    """Input that cannot be used. The message says where, what arrived and what was expected.

    ``total`` is the number of faults, where more were found than are listed in ``faults``.
    ``remedies`` are the parameters that would settle the whole error.
    """

    def __init__(
        self,
        summary: str,
        faults: Sequence[Fault] = (),
        total: int | None = None,
        shown: int = FAULTS_SHOWN,
        *,
        remedies: Sequence[Remedy] = (),
    ) -> None:
        self.summary, self.faults, self.shown, self.remedies = summary, tuple(faults), shown, tuple(remedies)
        self.total = len(self.faults) if total is None else total
        lines = [self._advised(python_name), *(f"  {fault}" for fault in self.faults[:shown])]
        if (hidden := self.total - (len(lines) - 1)) > 0:
            lines.append(f"  and {hidden:,} more")
        super().__init__("\n".join(lines))

    def worded(self, naming: Naming) -> "InputError":
        """The same error, with every parameter named as one interface names it."""
        faults = [fault.worded(naming) for fault in self.faults]
        return InputError(self._advised(naming), faults, self.total, self.shown)

    def _advised(self, naming: Naming) -> str:
        advice = filter(None, (remedy.worded(naming) for remedy in self.remedies))
        return " ".join([self.summary, *(f"{each[0].upper()}{each[1:]}." for each in advice)])


class NoResultError(InputError):
    """The case that was asked about has rows that are impossible under the model."""


@contextmanager
def trying_to(action: str) -> Iterator[None]:
    """Turn a refusal by the operating system into a message that starts "Cannot ACTION:"."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot {action}: {os_reason(error, action)}.") from error


def os_reason(error: OSError, said: str = "") -> str:
    """Why the operating system refused, with the file's name unless it has been ``said`` already."""
    other_file = error.filename and str(error.filename) not in said
    return f"{error.strerror or error}" + (f": {error.filename}" if other_file else "")


def quote(text: object) -> str:
    """Users' text as it appears in a message: quoted, escaped and cut to a readable length."""
    whole = str(text)
    return repr(whole if len(whole) <= _LONGEST_QUOTE else whole[:_LONGEST_QUOTE] + "…")


def first_few(items: Iterable[str], most: int) -> str:
    """Up to ``most`` items as text, such as "a, b, c, …"."""
    some = list(islice(items, most + 1))
    return ", ".join([*some[:most], "…"] if some[most:] else some)


def suggest(name: str, known: Iterable[str]) -> str:
    """Say what may have been meant: the nearest known name, or else the choices."""
    choices = list(known)
    by_folded = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(name[:_LONGEST_QUOTE].casefold(), by_folded, n=1):
        return f"did you mean {quote(by_folded[nearest[0]])}?"
    if not choices:
        return "none is defined"
    return f"expected one of {first_few(choices, 12)}"
