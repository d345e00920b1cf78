"""A library document, kept as JSON until it is shown or made into a PDF."""

import json
from dataclasses import fields
from typing import Any, get_args

from casebayes.reporting.document import Block, Document, Figure

_KINDS = {kind.__name__: kind for kind in (*get_args(Block), Document, Figure)}
_MARK = "$block"


def pack(document: Document) -> bytes:
    def plain(part: Any) -> object:
        if type(part) in _KINDS.values():
            return {_MARK: type(part).__name__} | {one.name: getattr(part, one.name) for one in fields(part)}
        if hasattr(part, "tolist"):
            return part.tolist()
        return list(part) if isinstance(part, range) else str(part)

    return json.dumps(document, default=plain).encode()


def unpack(data: bytes) -> Document:
    document: Document = json.loads(
        data, object_hook=lambda table: _KINDS[table.pop(_MARK)](**table) if _MARK in table else table
    )
    return document
