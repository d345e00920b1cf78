"""Files that are given to the browser to save."""

from io import BytesIO

from django.http import FileResponse
from django.utils.text import slugify

from casebayes.reporting.document import Document, to_pdf


def download(content: bytes, name: str) -> FileResponse:
    return FileResponse(BytesIO(content), as_attachment=True, filename=name)


def file_name(title: str, ending: str) -> str:
    return f"{slugify(title, allow_unicode=True) or 'untitled'}.{ending}"


def download_pdf(document: Document) -> FileResponse:
    return download(to_pdf(document), file_name(document.title, "pdf"))
