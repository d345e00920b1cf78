"""Number the distinct rows of an array in linear time, where ``np.unique`` would sort them."""

import numpy as np

from casebayes.kernels import Ints, Records, kernel

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


def intern(keys: Ints) -> tuple[Ints, Ints]:
    """For ``keys[n, width]``: each row's number, and the first row that has each number."""
    numbers, firsts = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    slots = np.zeros(2 << len(keys).bit_length(), np.int32)
    return numbers, firsts[: _intern(keys, slots, numbers, firsts)]


def intern_columns(*columns: Records) -> tuple[Ints, Ints]:
    """As :func:`intern`, for columns of whole numbers or floats."""
    keys = np.empty((len(columns[0]), len(columns)), np.int64)
    for place, column in enumerate(columns):
        keys[:, place] = column.view(np.int64) if column.dtype == np.float64 else column
    return intern(keys)


@kernel
def _intern(keys: Ints, slots: Records, numbers: Ints, firsts: Ints) -> int:
    mask = len(slots) - 1
    distinct = 0
    for row in range(len(keys)):
        mixed = np.uint64(0)
        for column in range(keys.shape[1]):
            mixed = (mixed ^ np.uint64(keys[row, column])) * _MULTIPLIER
            mixed ^= mixed >> _HALF
        slot = np.int64((mixed * _MULTIPLIER) >> _HALF) & mask
        while slots[slot]:
            first = firsts[slots[slot] - 1]
            same = True
            for column in range(keys.shape[1]):
                same &= keys[first, column] == keys[row, column]
            if same:
                break
            slot = (slot + 1) & mask
        if not slots[slot]:
            firsts[distinct] = row
            distinct += 1
            slots[slot] = distinct
        numbers[row] = slots[slot] - 1
    return distinct
