"""Products of vectors over cells, padded with zeros to whole blocks and encoded as ``logs`` says."""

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
    block_of,
    block_total,
    block_width,
    load,
    stay_compact,
    store,
)
from casebayes.kernels import Floats, inner


@inner
def vector_times_matrix(vector: Floats, matrix: Floats, logs: Logs, result: Floats) -> bool:
    """``result = vector @ matrix``; say if it may underflow."""
    may_underflow, sources = False, len(matrix)
    for at in range(0, len(result), block_width(logs)):
        # Two running sums, so that each addition need not wait for the last.
        even = odd = block_of(zero(logs), logs)
        for pair in range(sources // 2):
            even = add_product(even, block_of(vector[2 * pair], logs), load(matrix[2 * pair], at, logs), logs)
            odd = add_product(
                odd, block_of(vector[2 * pair + 1], logs), load(matrix[2 * pair + 1], at, logs), logs
            )
        if sources % 2:
            even = add_product(
                even, block_of(vector[sources - 1], logs), load(matrix[sources - 1], at, logs), logs
            )
        block = plus(even, odd, logs)
        store(result, at, block)
        may_underflow |= near_underflow(block, logs)
    return may_underflow


@inner
def rescale(vector: Floats, factor: float, logs: Logs, result: Floats) -> bool:
    may_underflow = False
    for at in range(0, len(result), block_width(logs)):
        block = times(load(vector, at, logs), block_of(factor, logs), logs)
        store(result, at, block)
        may_underflow |= near_underflow(block, logs)
    return may_underflow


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
