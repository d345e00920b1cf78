"""Finding the header row, and our columns among its headings."""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from casebayes.errors import Fault, InputError, Parameter, Remedy, first_few, quote, suggest
from casebayes.tables.cells import tidy
from casebayes.tables.schema import Column, ReadOptions

_NEAR_MISS = 0.8
_LONGEST_HEADING = 100
# Words that decorate a heading without changing what it names, as in "Date recorded".
_FILLERS = frozenset(
    {"at", "code", "date", "id", "level", "of", "on", "report", "score", "source", "the", "time"}
)


@lru_cache(maxsize=4096)
def _folded(heading: str) -> str:
    return re.sub(r"[\s_-]+|(?<=\w)[.](?=[^\W\d])|[:*]+$", "", tidy(heading).casefold()) or heading


class Wanted:
    """The columns that a caller wants, with the headings that the user gave for any of them."""

    def __init__(self, columns: Sequence[Column], renamed: Mapping[str, str]) -> None:
        self.columns = columns
        ours = {_folded(column.name): column.name for column in columns}
        for name in renamed:
            if _folded(name) not in ours:
                raise InputError(f"No column {quote(name)} is read; {suggest(name, ours.values())}")
        self._renamed = {ours[_folded(name)]: tidy(heading) for name, heading in renamed.items()}

    @staticmethod
    def under(options: ReadOptions, columns: Sequence[Column]) -> "Wanted":
        """A saved mapping serves several commands, so it may name columns that this one does not read."""
        ours = {column.name for column in columns}
        is_strict = bool(columns) and options.name is None
        return Wanted(
            columns, {key: name for key, name in options.columns.items() if is_strict or key in ours}
        )

    def score(self, row: Sequence[str]) -> tuple[bool, int]:
        """Whether a row has every required heading, and how many of ours it has."""
        present = {_folded(cell) for cell in row if cell and len(cell) <= _LONGEST_HEADING}
        found = [any(_folded(name) in present for name in self._names(column)) for column in self.columns]
        complete = all(here for here, column in zip(found, self.columns, strict=True) if column.required)
        return complete and any(found), sum(found)

    def best_row(self, rows: Sequence[Sequence[str]]) -> tuple[tuple[bool, int], int]:
        """The likeliest header's score and position. Failing any match, it is the first well-filled row."""
        scores = [self.score(row) for row in rows]
        best = max(scores, default=(False, 0))
        if best[1] or not rows:
            return best, scores.index(best) if rows else 0
        filled = [sum(map(bool, row)) for row in rows]
        return best, next(
            index for index, count in enumerate(filled) if 2 * count > max(filled) or not any(filled)
        )

    def candidates(self, headings: Sequence[str]) -> dict[str, list[int]]:
        """For each column, the positions of the headings that could be it. Its name outranks its aliases."""
        positions: dict[str, list[int]] = {}
        for index, heading in enumerate(headings):
            positions.setdefault(_folded(heading), []).append(index)
        asked_for = {self._renamed.get(column.name, column.name) for column in self.columns}
        given = {_folded(heading) for heading in self._renamed.values()}
        found = {}
        for column in self.columns:
            names = self._names(column)
            keys = [_folded(name) for name in names]
            if column.name not in self._renamed:
                keys = [key if key not in given else "\0" for key in keys]
            matches = [index for key in keys[:1] for index in positions.get(key, ())]
            if len(matches) > 1:
                exact = [index for index in matches if headings[index] == names[0]]
                rivals_taken = all(headings[index] in asked_for for index in matches)
                if exact and (column.name in self._renamed or rivals_taken):
                    matches = exact
            found[column.name] = matches or sorted(
                {index for key in keys[1:] for index in positions.get(key, ())}
            )
        return found

    def locate(self, name: str, headings: Sequence[str]) -> dict[str, int]:
        """Each column's position, leaving out absent optional ones."""
        candidates = self.candidates(headings)
        used = {index for matches in candidates.values() for index in matches}
        spare = [heading for index, heading in enumerate(headings) if index not in used and heading]
        faults = [
            fault
            for column in self.columns
            if (fault := self._fault(column, [headings[index] for index in candidates[column.name]], spare))
        ]
        if faults:
            shown = first_few(map(quote, headings), 12)
            raise InputError(f"{name} does not have the columns expected. Its headings are {shown}.", faults)
        return {column: matches[0] for column, matches in candidates.items() if matches}

    def _names(self, column: Column) -> tuple[str, ...]:
        if column.name in self._renamed:
            return (self._renamed[column.name],) if self._renamed[column.name] else ()
        return (column.name, *column.aliases)

    def _fault(self, column: Column, matches: list[str], spare: list[str]) -> Fault | None:
        def fault(problem: str, *remedies: Remedy) -> Fault:
            return Fault(f"column {column.name}", problem, column=column.name, remedies=remedies)

        def naming(advice: str, heading: str, otherwise: str) -> Remedy:
            return Remedy(advice, Parameter("columns", {column.name: heading}), otherwise)

        if len(matches) > 1:
            return fault(f"appears more than once, as {' and '.join(map(quote, matches[:3]))}; keep only one")
        if matches:
            return None
        if heading := self._renamed.get(column.name):
            return fault(
                f"no heading is {quote(heading)}" + (f"; {suggest(heading, spare)}" if spare else "")
            )
        rename = "if it has another heading, change that in the file"
        if near := next((heading for heading in spare if _resembles(heading, self._names(column))), None):
            ignore = [] if column.required else [naming("to ignore it, use", "", "")]
            return fault(
                f"missing, but {quote(near)} is close", naming("to read it, use", near, rename), *ignore
            )
        return (
            fault("missing", naming("if it has another heading, use", "HEADING", rename))
            if column.required
            else None
        )


def _resembles(heading: str, names: Iterable[str]) -> bool:
    without_note = re.sub(r"\(.*\)|\[.*\]", " ", heading[:_LONGEST_HEADING])
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", without_note).casefold())
    if words[-1:] == ["by"]:  # "Recorded by" names a person.
        return False
    forms = {"".join(words), "".join(word for word in words if word not in _FILLERS)}
    return any(
        SequenceMatcher(None, form, _folded(name)).ratio() >= _NEAR_MISS for form in forms for name in names
    )
