"""One reader for each kind of file. Each imports its library when called, so that a process starts fast."""

import re
import zipfile
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.message import MIMEPart
from io import BytesIO
from typing import Any, cast

from casebayes.decoding import as_utf8
from casebayes.web.core.extraction.outcome import Extracted, Outcome

Pieces = Iterator[str | Outcome]
"""Stretches of text, and the reason for each part that gave none."""

DEEPEST = 5
"""Of files within emails."""
MOST_UNPACKED_BYTES = 200 * 2**20
_STAMP_CHARACTERS = 200  # A scanner or a fax machine may print a line or two of real text on its picture.
_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_PLAIN = (".txt", ".text", ".md", ".csv", ".tsv", ".log", ".json", ".ics", ".vcf")
_PICTURES = (".jpg", ".jpeg", ".png", ".gif", ".bmp", ".tif", ".tiff", ".heic", ".webp")
_SIGNATURES = ("application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature")
_ENCRYPTED = ("application/pkcs7-mime", "application/x-pkcs7-mime", "multipart/encrypted")
_SOFT_HYPHENS = re.compile("[\x02\xad\ufffe]")  # PDFium's marks for a hyphen at a line's end, and Word's.
# What docx2python leaves in place of a picture or a note's number.
_WORD_MARKS = re.compile(r"----Image alt text---->[^<]*<|----(?:media/|footnote|endnote)[\w.]+----")
_UNSTORABLE = re.compile("[\0-\x08\x0b-\x1f\x7f\ud800-\udfff]")


def read_file(name: str, data: bytes, most_characters: int) -> Extracted:
    texts, problems, length = [], [], 0
    for piece in _guarded(map(_tidy, _pieces(name, data, 0))):
        if isinstance(piece, Outcome):
            problems.append(piece)
        elif piece:
            texts.append(piece)
            if (length := length + len(piece) + 2) - 2 > most_characters:
                problems.append(Outcome.TOO_LARGE)
                break
    if not texts:
        return Extracted(problems[0] if problems else Outcome.READ)
    return Extracted(Outcome.PARTLY_READ if problems else Outcome.READ, "\n\n".join(texts)[:most_characters])


def _tidy(piece: str | Outcome) -> str | Outcome:
    if isinstance(piece, Outcome):
        return piece
    lines = _SOFT_HYPHENS.sub("", piece).splitlines()
    return re.sub("\n{3,}", "\n\n", "\n".join(_UNSTORABLE.sub(" ", line).rstrip() for line in lines)).strip()


def _pieces(name: str, data: bytes, depth: int) -> Pieces:
    return _guarded(_by_kind(name.lower(), data, depth))


def _guarded(pieces: Pieces) -> Pieces:
    try:
        yield from pieces
    except ImportError:
        raise  # The installation is at fault, and not the file.
    except (MemoryError, RecursionError):
        yield Outcome.TOO_LARGE
    except Exception:  # A parser that is given damaged bytes may raise anything.
        yield Outcome.DAMAGED


def _by_kind(name: str, data: bytes, depth: int) -> Pieces:
    if depth > DEEPEST:
        yield Outcome.TOO_LARGE
    elif data.startswith(b"%PDF-") or name.endswith(".pdf"):
        yield from _pdf(data)
    elif data.startswith(b"\xd0\xcf\x11\xe0"):
        yield from _compound_file(data, depth)
    elif data.startswith(b"{\\rtf"):
        yield _rtf(data)
    elif data.startswith(b"PK\x03\x04") or name.endswith(".docx"):
        yield from _word(data)
    elif name.endswith(".eml"):
        yield from _email(message_from_bytes(data, policy=policy.default), depth)
    elif name.endswith((".html", ".htm")):
        yield _html(as_utf8(name, data, None).decode())
    elif name.endswith(_PLAIN):
        yield as_utf8(name, data, None).decode()
    elif name.endswith(".msg"):
        yield Outcome.DAMAGED
    else:
        yield Outcome.SCAN if name.endswith(_PICTURES) else Outcome.UNKNOWN_KIND


def _pdf(data: bytes) -> Pieces:
    import pypdfium2 as pdfium

    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        is_locked = error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
        yield Outcome.LOCKED if is_locked else Outcome.DAMAGED
        return
    with document:
        document.init_forms()
        for number in range(len(document)):
            # What was typed into a form becomes part of the page once it is flattened and loaded again.
            page = document[number]
            pdfium.raw.FPDFPage_Flatten(page, pdfium.raw.FLAT_NORMALDISPLAY)
            page.close()
            page = document[number]
            yield (text := page.get_textpage().get_text_range().strip())
            if len(text) < _STAMP_CHARACTERS and _is_picture(page, has_text=bool(text)):
                yield Outcome.SCAN
            page.close()


def _is_picture(page: Any, *, has_text: bool) -> bool:
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    if not has_text:
        return any(True for _ in page.get_objects())
    boxes = [image.get_bounds() for image in page.get_objects([FPDF_PAGEOBJ_IMAGE])]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(covered > page.get_width() * page.get_height() / 4)


def _word(data: bytes) -> Pieces:
    from docx2python import docx2python

    with zipfile.ZipFile(BytesIO(data)) as archive:
        members = archive.infolist()
    if not any(member.filename.startswith("word/") for member in members):
        yield Outcome.UNKNOWN_KIND
    elif sum(member.file_size for member in members) > MOST_UNPACKED_BYTES:
        yield Outcome.TOO_LARGE
    else:
        with docx2python(BytesIO(data), duplicate_merged_cells=False) as document:
            yield (text := _WORD_MARKS.sub("", document.text))
            yield from (comment for *_, comment in document.comments)
        has_pictures = any(member.filename.startswith("word/media/") for member in members)
        if has_pictures and not text.strip():
            yield Outcome.SCAN


def _rtf(data: bytes) -> str:
    from striprtf.striprtf import rtf_to_text

    return str(rtf_to_text(data.decode("latin-1"), errors="replace"))  # type: ignore[no-untyped-call]


def _html(markup: str) -> str:
    from html_text import extract_text

    return extract_text(markup)


def _email(message: MIMEPart, depth: int) -> Pieces:
    yield "\n".join(f"{header}: {message[header]}" for header in _HEADERS if header in message)
    yield from _email_part(message, depth)


def _email_part(part: MIMEPart, depth: int) -> Pieces:
    kind, name = part.get_content_type(), part.get_filename() or ""
    is_logo = part.get_content_maintype() == "image" and "Content-ID" in part and not part.is_attachment()
    if is_logo or kind in _SIGNATURES:
        return
    if name:
        yield f"Attached: {name}"
    if kind in _ENCRYPTED:
        yield Outcome.LOCKED
    elif depth > DEEPEST:
        yield Outcome.TOO_LARGE
    elif kind == "message/rfc822":
        yield from _email(part.get_content(), depth + 1)
    elif part.is_multipart():
        parts = list(part.iter_parts())
        # Alternatives say the same, and the last says it most fully: the first may be "See the HTML".
        for each in parts[-1:] if kind == "multipart/alternative" and _ends_in_html(parts) else parts:
            yield from _guarded(_email_part(each, depth))
    elif kind in ("text/plain", "text/html") and not name:
        body = cast(bytes, part.get_payload(decode=True))
        text = part.get_content() if part.get_content_charset() else as_utf8(name, body, None).decode()
        yield _html(text) if kind == "text/html" else text
    else:
        yield from _pieces(name, cast(bytes, part.get_payload(decode=True)), depth + 1)


def _ends_in_html(parts: list[MIMEPart]) -> bool:
    return bool(parts) and parts[-1].get_content_type() in ("text/html", "multipart/related")


def _compound_file(data: bytes, depth: int) -> Pieces:
    """Microsoft's container holds Outlook's messages, files with passwords, and Word's old format."""
    from olefile import OleFileIO

    with OleFileIO(BytesIO(data)) as container:
        is_message, is_locked = map(container.exists, ("__properties_version1.0", "EncryptedPackage"))
    if is_message:
        yield from _outlook(data, depth)
    else:
        yield Outcome.LOCKED if is_locked else Outcome.UNKNOWN_KIND


def _outlook(data: bytes, depth: int) -> Pieces:
    from oxmsg import Message

    message = Message.load(BytesIO(data))
    to = ", ".join(f"{each.name} <{each.email_address}>" for each in message.recipients)
    headers = {"From": message.sender, "To": to, "Date": message.sent_date, "Subject": message.subject}
    yield "\n".join(f"{header}: {value}" for header, value in headers.items() if value)
    if (body := message.body) is None and (markup := message.html_body) is not None:
        body = _html(markup)
    yield Outcome.UNKNOWN_KIND if body is None else body
    for attachment in message.attachments:
        if name := attachment.file_name or "":
            yield f"Attached: {name}"
        yield from _pieces(name, attachment.file_bytes or b"", depth + 1)
