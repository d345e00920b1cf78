"""Products of vectors over cells, padded with zeros to whole blocks and encoded as ``logs`` says."""

from typing import Any

from casebayes.inference.arithmetic import (
    Logs,
    add_product,
    floored,
    near_underflow,
    one,
    plus,
    times,
    zero,
)
from casebayes.inference.simd import (
    any_above,
    block_of,
    block_total,
    block_width,
    blockwise,
    load,
    stay_compact,
    store,
)
from casebayes.kernels import Floats, inner


@blockwise
def _times_columns(at: int, lanes: Any, logs: Logs, vector: Floats, matrix: Floats, result: Floats) -> bool:
    # Two running sums, so that each addition need not wait for the last.
    even = odd = block_of(zero(logs), lanes)
    sources = len(matrix)
    for pair in range(sources // 2):
        even = add_product(even, block_of(vector[2 * pair], lanes), load(matrix[2 * pair], at, lanes), logs)
        odd = add_product(
            odd, block_of(vector[2 * pair + 1], lanes), load(matrix[2 * pair + 1], at, lanes), logs
        )
    if sources % 2:
        even = add_product(
            even, block_of(vector[sources - 1], lanes), load(matrix[sources - 1], at, lanes), logs
        )
    block = plus(even, odd, logs)
    store(result, at, block)
    return near_underflow(block, logs)


@inner
def vector_times_matrix(vector: Floats, matrix: Floats, logs: Logs, result: Floats) -> bool:
    """``result = vector @ matrix``; say if it may underflow."""
    return _times_columns(len(result), logs, vector, matrix, result)


@inner
def rescale(vector: Floats, factor: float, logs: Logs, result: Floats) -> bool:
    may_underflow = False
    for at in range(0, len(result), block_width(logs)):
        block = times(load(vector, at, logs), block_of(factor, logs), logs)
        store(result, at, block)
        may_underflow |= near_underflow(block, logs)
    return may_underflow


@blockwise
def multiply(at: int, lanes: Any, logs: Logs, a: Floats, b: Floats, result: Floats, large: float) -> bool:
    """``result = a * b``; say if any of it is above ``large``."""
    block = times(load(a, at, lanes), load(b, at, lanes), logs)
    store(result, at, block)
    return bool(any_above(block, large))


@inner
def copy(masses: Floats, scales: Floats, logs: Logs, into: Floats, into_scales: Floats) -> bool:
    """Of ``[regimes, cells]`` and its scales; say if it may underflow."""
    stay_compact()
    may_underflow = False
    for regime in range(len(scales)):
        may_underflow |= rescale(masses[regime], one(logs), logs, into[regime])
        into_scales[regime] = scales[regime]
    return may_underflow


@inner
def dot(a: Floats, b: Floats, logs: Logs) -> float:
    sums = block_of(zero(logs), logs)
    for at in range(0, len(a), block_width(logs)):
        sums = add_product(sums, load(a, at, logs), load(b, at, logs), logs)
    return floored(block_total(sums), logs)


@inner
def total_of(vector: Floats, logs: Logs) -> float:
    sums = block_of(zero(logs), logs)
    for at in range(0, len(vector), block_width(logs)):
        sums = plus(sums, load(vector, at, logs), logs)
    total: float = block_total(sums)
    return total
