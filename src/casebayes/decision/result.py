"""Results that can be stored as JSON and restored."""

from collections.abc import Mapping
from functools import cache
from typing import Any, Self

from pydantic import TypeAdapter, ValidationError

from casebayes.errors import InputError
from casebayes.reporting.result import Result


class StoredResult(Result):
    """A result that ``from_dict`` restores, so that it can be shown or printed long after."""

    def to_dict(self) -> dict[str, Any]:
        """What ``--format json`` prints."""
        return {**_adapter(type(self)).dump_python(self, mode="json"), "summary": self.summary()}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """The result that ``to_dict`` described."""
        try:
            restored: Self = _adapter(cls).validate_python(data)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))
            raise InputError(
                f"This is not a stored {cls.__name__.lower()}. {where}: {first['msg']}"
            ) from None
        return restored


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
