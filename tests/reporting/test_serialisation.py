import json
from dataclasses import dataclass
from datetime import date
from enum import Enum

import numpy as np

from casebayes.reporting.serialisation import to_json


@dataclass
class Row:
    day: date
    risk: float


def test_records_dates_arrays_and_undefined_figures_become_strict_json():
    kind = Enum("Kind", {"LOW": "low"}).LOW
    value = [Row(date(2026, 3, 4), float("inf")), np.array([0.5, np.nan]), np.int64(3), np.True_, kind, "Zoë"]
    expected = [{"day": "2026-03-04", "risk": None}, [0.5, None], 3, True, "low", "Zoë"]
    assert json.loads(to_json(value)) == json.loads(to_json(value, indent=1)) == expected
    assert (to_json(value).isascii(), "Zoë" in to_json(value, indent=1)) == (True, True)
