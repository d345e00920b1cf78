"""Figures as people write them: "1 in 1,000", "5%", "100 million", "10% to 40%"."""

import math
import re
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from casebayes.errors import quote

# A comma is only ever a thousands mark, so that "0,05" is refused and not misread.
_NUMBER = re.compile(
    r"([-+]?(?:[1-9]\d{0,2}(?:[, ]\d{3})+(?:\.\d*)?|\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?)"
    r" ?(thousand|million|billion)?"
)
_SIZES = {None: 1, "thousand": 1e3, "million": 1e6, "billion": 1e9}


def _number(text: str) -> float:
    if text.removeprefix("a ") in _SIZES:
        return _SIZES[text.removeprefix("a ")]
    if not (match := _NUMBER.fullmatch(text.strip())):
        raise ValueError
    return float(re.sub("[, ]", "", match[1])) * _SIZES[match[2]]


class NumberField(forms.CharField):
    example = "a number such as 2.5 or 10,000"
    written = "g"
    """The format in which a default is shown."""

    def __init__(self, label: str, help_text: str = "", **options: Any) -> None:
        options.setdefault("widget", forms.TextInput({"autocomplete": "off", "spellcheck": "false"}))
        super().__init__(label=label, help_text=help_text, max_length=80, **options)

    def clean(self, value: Any) -> Any:
        if not (text := super().clean(value)):
            return None
        try:
            return self.read(" ".join(text.lower().replace("−", "-").split()))
        except (ValueError, ZeroDivisionError):
            raise ValidationError(f"Cannot read {quote(text)}. Write {self.example}.") from None

    def read(self, text: str) -> Any:
        if not math.isfinite(number := _number(text)):
            raise ValueError
        return number


class Share(NumberField):
    example = "a share such as 5%, 1 in 20 or 0.05"
    written = ".0%"

    def read(self, text: str) -> Any:
        if text.endswith("%"):
            return super().read(text[:-1]) / 100
        part, *whole = re.split(" in | out of |/", text, maxsplit=1)
        return super().read(part) / (super().read(whole[0]) if whole else 1)


class NumberRange(NumberField):
    example = "a range such as 100 to 1,000"

    def read(self, text: str) -> Any:
        low, high = text.split(" to ")
        return super().read(low), super().read(high)


class ShareRange(NumberRange, Share):
    example = "a range such as 1 in 1,000 to 1 in 100"


class ShareOrRange(Share):
    example = "a share such as 20%, or a range such as 0% to 40%"

    def read(self, text: str) -> Any:
        low, *high = text.split(" to ", 1)
        return (super().read(low), super().read(high[0])) if high else super().read(low)
