"""The settings for reading an uploaded table, and how pages name the parameter that settles a fault."""

from collections.abc import Mapping
from typing import Any

from django import forms

from casebayes.errors import InputError, Parameter
from casebayes.tables import ReadOptions

ENCODINGS = {
    "": "As usual",
    "cp1250": "Central European (Windows)",
    "cp1251": "Cyrillic (Windows)",
    "cp1252": "Western European (Windows)",
    "cp1253": "Greek (Windows)",
    "cp1254": "Turkish (Windows)",
    "cp1256": "Arabic (Windows)",
    "cp1257": "Baltic (Windows)",
    "cp850": "Western European (DOS)",
    "mac_roman": "Western European (Mac)",
}
DATE_ORDERS = {"": "Work it out", "dmy": "Day first", "mdy": "Month first"}
DECIMAL_MARKS = {"": "Work it out", ".": "Point (1.5)", ",": "Comma (1,5)"}

# Every form with a field for one of these parameters gives it this label.
LABELS = {
    "sheet": "Sheet",
    "encoding": "Encoding",
    "date_order": "Order of dates",
    "decimal": "Decimal mark",
    "missing": "Codes for a missing value",
    "trust": "Columns whose unusual values are right",
    "levels": "Ratings in words",
    "positive": "Word for the outcome",
    "weight": "Column that counts people",
    "steps": "Columns that are steps",
}


def reading_fields() -> dict[str, forms.Field]:
    """The fields whose answers :func:`read_options` takes."""
    choices = {"date_order": DATE_ORDERS, "decimal": DECIMAL_MARKS, "encoding": ENCODINGS}
    hint = "Such as 999 or unknown, with commas between them."
    return {
        "sheet": forms.CharField(label=LABELS["sheet"], required=False, max_length=100),
        **{
            name: forms.ChoiceField(label=LABELS[name], choices=choices[name], required=False)
            for name in choices
        },
        "missing": forms.CharField(label=LABELS["missing"], help_text=hint, required=False, max_length=200),
        "trust": forms.CharField(
            label=LABELS["trust"],
            help_text="Only if you are asked. Write “rows” if a row was taken for a total.",
            required=False,
            max_length=200,
        ),
    }


def read_options(answers: Mapping[str, Any]) -> ReadOptions:
    """From a form's answers to :func:`reading_fields`. Other answers are ignored."""
    given: dict[str, Any] = {
        name: answers.get(name) or None for name in ("sheet", "encoding", "date_order", "decimal")
    }
    given |= {name: (answers.get(name) or "").split(",") for name in ("missing", "trust")}
    return ReadOptions(**given)


def for_a_page(error: InputError, labels: Mapping[str, object] | None = None) -> InputError:
    """The error with each parameter named by its field's label. ``labels`` are the page's own."""
    known = {**LABELS, **(labels or {})}

    def name(parameter: Parameter) -> str | None:
        return f"“{known[parameter.name]}”" if parameter.name in known else None

    return error.worded(name)
