"""Writing JSON, the same way for commands, downloads, exports and charts."""

import json
from datetime import date
from enum import Enum
from typing import Any

from casebayes.reporting.result import plain


def to_json(value: object, *, indent: int | None = None) -> str:
    """Strict JSON. Records become objects, and a figure that is undefined or infinite becomes ``null``."""
    # Indented JSON is for people, who should see names as they are written.
    return json.dumps(
        plain(value), default=json_value, allow_nan=False, indent=indent, ensure_ascii=not indent
    )


def json_value(value: Any) -> object:
    """What stands for a value that JSON has no type for: ISO text for a date, a list for an array."""
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Enum):
        return value.value
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    return list(value) if isinstance(value, range) else str(value)
