"""Matrix exponentials of generators, and products of their powers, for many small matrices at once."""

import math
from typing import Any

import numpy as np

from casebayes.inference.simd import (
    any_between,
    block_of,
    block_width,
    blockwise,
    load,
    padded,
    stay_compact,
    store,
)
from casebayes.inference.vectors import vector_times_matrix
from casebayes.kernels import Floats, Ints, inner, kernel, offsets_of

_NEGLIGIBLE = 1e-17
_MOST_HALVINGS = 1100
"""Enough for any finite rate."""
_COMPARED = 12
"""Regimes, and versions of a model, often move alike, so a matrix is looked for among the last few."""


def transition_matrix(rates: Floats, days: float | Floats) -> Floats:
    """``exp(rates × days)`` for matrices ``[..., n, n]`` with nothing negative off the diagonal.

    Padé approximants give small entries only absolute accuracy, but the chance of passing many phases
    in one period is tiny and still divides a likelihood. Shifting the diagonal leaves a series with no
    subtraction in it, so each entry is accurate relative to itself and zeros stay zero.

    ``days`` is one number, or one for each place on the first axis.
    """
    size, lengths = rates.shape[-1], np.array(days, float, ndmin=1)
    matrices = np.empty(rates.shape)
    if rates.size:
        shape = len(lengths), -1, size, size
        flat = np.require(rates, float, ("C", "W")).reshape(shape)
        _exponentiate(flat, lengths, padded(4, size, size), matrices.reshape(shape))
    return matrices


def carried_back(matrices: Floats, offsets: Ints, which: Ints, powers: Ints, last: Floats) -> Floats:
    """``[runs, ..., n, k]``: the product of each run of powers of ``matrices[:, ..., n, n]``, times ``last``.

    The runs are ragged. Each factor is the matrix ``which`` to one of ``powers``, which are taken by squares.
    """
    squares = np.ones(len(matrices), np.int64)
    np.maximum.at(squares, which, np.frexp(powers)[1])
    firsts, (size, columns) = offsets_of(squares), last.shape
    products = np.empty((len(offsets) - 1, *matrices.shape[1:-1], columns))
    _carry_back(
        matrices.reshape(len(matrices), -1, size, size),
        firsts,
        offsets,
        which,
        powers,
        last,
        padded(firsts[-1] + 2, size, size),
        products.reshape(len(products), -1, size, columns),
    )
    return products


@inner
def _square(matrix: Floats, result: Floats) -> None:
    for row in range(len(matrix)):
        vector_times_matrix(matrix[row], matrix, None, result[row])


@inner
def _earlier_twin(matrices: Floats, at: int) -> int:
    """The place of a recent matrix that is equal to this one, or -1."""
    size = matrices.shape[1]
    for other in range(at - 1, max(at - _COMPARED, 0) - 1, -1):
        row, is_same = 0, True
        while is_same and row < size:
            for column in range(size):
                is_same &= matrices[at, row, column] == matrices[other, row, column]
            row += 1
        if is_same:
            return other
    return -1


@blockwise
def _add_term(
    at: int, lanes: Any, _: None, ends: Ints, columns: Ints, entries: Floats, order: int, room: Floats
) -> bool:
    """Add the series' next term, which is a sparse matrix times the last; say if any entry still grows.

    The terms take turns in the first two places of ``room``, and their sum is in the third.
    """
    term, following, total = room[1 - (order & 1)], room[order & 1], room[2]
    grows, share = False, block_of(1 / order, lanes)
    for row in range(len(total)):
        block = block_of(0.0, lanes)
        for entry in range(ends[row], ends[row + 1]):
            block = block + block_of(entries[entry], lanes) * load(term[columns[entry]], at, lanes)
        block = block * share
        summed = load(total[row], at, lanes) + block
        store(following[row], at, block)
        store(total[row], at, summed)
        grows = grows or any_between(block + summed * block_of(-_NEGLIGIBLE, lanes), 0.0, np.inf)
    return grows


@kernel
def _exponentiate(rates: Floats, days: Floats, room: Floats, matrices: Floats) -> None:
    """Fill in ``matrices[groups, each, n, n]``, where a group's matrices share a number of days."""
    stay_compact()
    size, width = room.shape[1:]
    ends, columns = np.empty(size + 1, np.uint64), np.empty(size * size, np.uint64)
    entries = np.empty(size * size)
    for group, at in np.ndindex(rates.shape[:2]):
        own, result, twin = rates[group, at], matrices[group, at], _earlier_twin(rates[group], at)
        if twin >= 0:
            for row in range(size):
                for column in range(size):
                    result[row, column] = matrices[group, twin, row, column]
            continue
        shift, stride, halvings = 0.0, days[group], 0
        for row in range(size):
            shift = max(shift, -own[row, row] * stride)
        while shift > 1 and halvings < _MOST_HALVINGS:
            shift, stride, halvings = shift / 2, stride / 2, halvings + 1

        made = ends[0] = 0
        for row in range(size):
            for column in range(size):
                entry = own[row, column] * stride + (shift if row == column else 0.0)
                if not entry <= 0:
                    entries[np.uint64(made)], columns[np.uint64(made)] = entry, column
                    made += 1
            ends[row + 1] = made
            for column in range(0, width, block_width(None)):
                store(room[0, row], column, block_of(0.0, None))
                store(room[2, row], column, block_of(0.0, None))
            room[0, row, row] = room[2, row, row] = math.exp(-shift)
        order = 1
        while _add_term(width, None, ends, columns, entries, order, room):
            order += 1
        for done in range(halvings):
            _square(room[2 + done % 2], room[3 - done % 2])
        for row in range(size):
            for column in range(size):
                result[row, column] = room[2 + halvings % 2, row, column]


@kernel
def _carry_back(
    matrices: Floats,
    firsts: Ints,
    offsets: Ints,
    which: Ints,
    powers: Ints,
    last: Floats,
    room: Floats,
    products: Floats,
) -> None:
    """``room`` holds each matrix's transposed squares from its place in ``firsts``, and then two vectors."""
    stay_compact()
    size, vectors = len(last), room[firsts[-1] :]
    for at in range(matrices.shape[1]):
        for matrix in range(len(matrices)):
            first = firsts[matrix]
            for row in range(size):
                for column in range(0, room.shape[2], block_width(None)):
                    store(room[first, row], column, block_of(0.0, None))
                for column in range(size):
                    room[first, row, column] = matrices[matrix, at, column, row]
            for place in range(first + 1, firsts[matrix + 1]):
                _square(room[place - 1], room[place])
        for run, column in np.ndindex(len(products), last.shape[1]):
            side = 0
            for row in range(size):
                vectors[side, 0, row] = last[row, column]
            for factor in range(offsets[run + 1] - 1, offsets[run] - 1, -1):
                place, left = firsts[which[factor]], powers[factor]
                while left:
                    if left & 1:
                        vector_times_matrix(vectors[side, 0], room[place], None, vectors[1 - side, 0])
                        side = 1 - side
                    place, left = place + 1, left >> 1
            for row in range(size):
                products[run, at, row, column] = vectors[side, 0, row]
