"""A library document, kept as JSON until it is shown or made into a PDF."""

import json
from dataclasses import fields
from io import BytesIO
from typing import Any, get_args

from django.http import FileResponse
from django.utils.text import slugify

from casebayes.present.document import Block, Document, Figure, to_pdf

_KINDS = {kind.__name__: kind for kind in (*get_args(Block), Document, Figure)}
_MARK = "$block"


def pack(document: Document) -> bytes:
    def plain(part: Any) -> object:
        if type(part) not in _KINDS.values():
            return (
                part.tolist()
                if hasattr(part, "tolist")
                else list(part)
                if isinstance(part, range)
                else str(part)
            )
        return {_MARK: type(part).__name__} | {one.name: getattr(part, one.name) for one in fields(part)}

    return json.dumps(document, default=plain).encode()


def unpack(data: bytes) -> Document:
    document: Document = json.loads(
        data, object_hook=lambda table: _KINDS[table.pop(_MARK)](**table) if _MARK in table else table
    )
    return document


def attachment(data: bytes, title: str, ending: str) -> FileResponse:
    return FileResponse(BytesIO(data), as_attachment=True, filename=f"{slugify(title) or 'model'}.{ending}")


def pdf_response(document: Document) -> FileResponse:
    return attachment(to_pdf(document), document.title, "pdf")
