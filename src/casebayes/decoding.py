"""Bytes as text."""

import codecs
import math

from casebayes.errors import InputError, Parameter, Remedy, quote

NAME_ENCODING = Remedy("name its encoding with", Parameter("encoding"), "save it as UTF-8")
_ENCODINGS = ["utf_16", "cp1252"]
# With no byte-order mark, UTF-16 still has a zero byte in every line ending and separator.
_UNMARKED = ["utf_16_le", "utf_16_be"]


def _is_utf8(data: bytes) -> bool:
    """Valid UTF-8 is left as it is: that is quicker, and a guess can take a short file for Windows-1252."""
    try:
        return b"\0" not in data[:4] and (data.isascii() or bool(data.decode()))
    except UnicodeDecodeError:
        return False


def as_utf8(name: str, data: bytes, encoding: str | None) -> bytes:
    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff").encode()
        except LookupError as error:
            raise InputError(f"{quote(encoding)} is not an encoding, such as cp1250.") from error
        except UnicodeError as error:
            raise InputError(f"{name} is not in the encoding {quote(encoding)}: {error}.") from error
    if _is_utf8(data):
        return data.removeprefix(codecs.BOM_UTF8)
    from charset_normalizer import from_bytes

    possible = _ENCODINGS + _UNMARKED * (b"\0" in data)
    match = from_bytes(
        data, cp_isolation=possible, threshold=math.inf, preemptive_behaviour=False, enable_fallback=False
    ).best()
    if match is None:
        raise InputError(f"{name} is not UTF-8, UTF-16 or Windows-1252 text.", remedies=[NAME_ENCODING])
    return str(match).removeprefix("\ufeff").encode()
