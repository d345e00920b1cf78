"""The base class of every result: its summary, JSON, frame, report and notebook display."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

    from casebayes.reporting.document import Document


class Result(ABC):
    """Figures as attributes, which also turn into a sentence, a report, JSON or a frame."""

    @abstractmethod
    def summary(self) -> str:
        """The main finding in natural frequencies."""

    @abstractmethod
    def to_document(self) -> "Document":
        """The report, from which the terminal, HTML and PDF forms are all made."""

    def _rows(self) -> list[dict[str, Any]]:
        return [self.to_dict()]

    def to_dict(self) -> dict[str, Any]:
        """What ``--format json`` prints. A figure that is undefined or infinite is ``None``."""
        return {**plain(self), "summary": self.summary()}

    def to_polars(self) -> "pl.DataFrame":
        """The main figures as a flat table. Each interval becomes a ``_low`` and a ``_high`` column."""
        import polars as pl

        frame = pl.DataFrame([_flat(row) for row in self._rows()], infer_schema_length=None)
        return frame.with_columns(pl.col(pl.Null).cast(pl.Float64))

    def to_pandas(self) -> "pd.DataFrame":
        """The table of ``to_polars`` for pandas, which must be installed."""
        return as_pandas(self.to_polars())

    def to_html(self) -> str:
        """One self-contained page."""
        from casebayes.reporting.document import to_html

        return to_html(self.to_document())

    def to_pdf(self) -> bytes:
        from casebayes.reporting.document import to_pdf

        return to_pdf(self.to_document())

    def save(self, path: str | Path) -> None:
        """Write the report as HTML or PDF, by the path's ending."""
        from casebayes.reporting.document import save

        save(self.to_document(), Path(path))

    def _repr_html_(self) -> str:
        from casebayes.reporting.document import for_notebook

        return for_notebook(self.to_document())

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.summary()}>"


def as_pandas(frame: "pl.DataFrame") -> "pd.DataFrame":
    """A Polars frame as a pandas one, without the PyArrow that Polars' own conversion needs."""
    import pandas as pd

    return pd.DataFrame({column.name: column.to_numpy() for column in frame})


def plain(value: Any) -> Any:
    """Findings as JSON's own types."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if is_dataclass(value):
        value = vars(value)
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, tuple | list) else value


def _flat(row: Mapping[str, Any]) -> dict[str, Any]:
    flat = {}
    for name, value in row.items():
        if name.endswith("_interval"):
            stem = name.removesuffix("_interval")
            flat[f"{stem}_low"], flat[f"{stem}_high"] = value or (None, None)
        elif not isinstance(value, list | dict):
            flat[name] = value
    return flat
