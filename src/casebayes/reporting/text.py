"""Users' text, made safe to show."""

import re

# Controls drive terminals and are illegal in XML; direction overrides would reorder the text around them.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_LATIN = re.compile("[A-Za-z]")
_RIGHT_TO_LEFT_RUN = re.compile(f"[{_RIGHT_TO_LEFT}](?:[^A-Za-z]*[{_RIGHT_TO_LEFT}])?")
_BREAKS = re.compile("\r\n|[\r\u2028\u2029]")


def code_point(character: str) -> str:
    """A stand-in for a character that cannot be shown, such as ``[U+001B]``."""
    return f"[U+{ord(character):04X}]"


def printable(text: str) -> str:
    """The text with each control character spelt out. Line breaks stay."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda found: code_point(found[0]), _BREAKS.sub("\n", text)).replace("\t", " ")


def directed(text: str) -> str:
    """Close each right-to-left name in English text, or the figures after it would be drawn before it."""
    if text.isascii() or not _LATIN.search(text):
        return text
    return _RIGHT_TO_LEFT_RUN.sub("\\g<0>\N{LEFT-TO-RIGHT MARK}", text)


def one_line(text: str, longest: int | None = None) -> str:
    """Printable text on one line, cut to ``longest`` characters if that is given."""
    line = printable(text).replace("\n", " ")
    return line if longest is None or len(line) <= longest else line[: longest - 1].rstrip() + "…"


def sentence_case(text: str) -> str:
    """A capital first letter, with the rest left as its author wrote it."""
    return text[:1].upper() + text[1:]
