"""A library document, kept as JSON until it is shown or made into a PDF."""

import json
from dataclasses import fields
from typing import Any, get_args

from casebayes.reporting.document import Block, Document, Figure
from casebayes.reporting.serialisation import json_value

_KINDS = {kind.__name__: kind for kind in (*get_args(Block), Document, Figure)}
_MARK = "$block"


def pack(document: Document) -> bytes:
    def tagged(part: Any) -> object:
        if type(part) in _KINDS.values():
            return {_MARK: type(part).__name__} | {one.name: getattr(part, one.name) for one in fields(part)}
        return json_value(part)

    return json.dumps(document, default=tagged).encode()


def unpack(data: bytes) -> Document:
    document: Document = json.loads(
        data, object_hook=lambda table: _KINDS[table.pop(_MARK)](**table) if _MARK in table else table
    )
    return document
