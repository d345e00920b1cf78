"""Number the distinct items of an array in linear time, where ``np.unique`` would sort them."""

import numpy as np

from casebayes.kernels import Ints, Records, kernel

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_FIRST_SLOTS = 1024


def intern(keys: Ints) -> tuple[Ints, Ints]:
    """For ``keys[n, width]``: each row's number, and the first row that has each number."""
    return _intern(keys.ravel(), np.empty(0, np.int64), keys.shape[1], len(keys))


def intern_ragged(words: Ints, offsets: Ints) -> tuple[Ints, Ints]:
    """As :func:`intern`, for rows of any length."""
    return _intern(words, offsets, 0, len(offsets) - 1)


def intern_columns(*columns: Records) -> tuple[Ints, Ints]:
    """As :func:`intern`, for columns of whole numbers or floats."""
    keys = np.empty((len(columns[0]), len(columns)), np.int64)
    for place, column in enumerate(columns):
        keys[:, place] = column.view(np.int64) if column.dtype == np.float64 else column
    return intern(keys)


@kernel
def _intern(words: Ints, offsets: Ints, width: int, rows: int) -> tuple[Ints, Ints]:
    numbers, firsts, hashes = np.empty(rows, np.int64), np.empty(rows, np.int64), np.empty(rows, np.int64)
    slots = np.full(_FIRST_SLOTS, -1)
    distinct = 0
    for row in range(rows):
        start = row * width if width else offsets[row]
        length = width if width else offsets[row + 1] - start
        mixed = np.uint64(length)
        for at in range(length):
            mixed = (mixed ^ np.uint64(words[np.uint64(start + at)])) * _MULTIPLIER
            mixed ^= mixed >> _HALF
        hashed = np.int64((mixed * _MULTIPLIER) >> _HALF)
        slot = hashed & (len(slots) - 1)
        while slots[slot] >= 0:
            if hashes[slots[slot]] == hashed:
                first = firsts[slots[slot]]
                other = first * width if width else offsets[first]
                same = width > 0 or offsets[first + 1] - other == length
                for at in range(length if same else 0):
                    same &= words[np.uint64(other + at)] == words[np.uint64(start + at)]
                if same:
                    break
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot], firsts[distinct], hashes[distinct] = distinct, row, hashed
            distinct += 1
        numbers[row] = slots[slot]
        if 4 * distinct > len(slots):
            slots = np.full(4 * len(slots), -1)
            for number in range(distinct):
                slot = hashes[number] & (len(slots) - 1)
                while slots[slot] >= 0:
                    slot = (slot + 1) & (len(slots) - 1)
                slots[slot] = number
    return numbers, firsts[:distinct]
