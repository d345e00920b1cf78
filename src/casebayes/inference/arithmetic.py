"""Two encodings of a probability, so that each kernel is written once.

Kernels take ``logs``. With ``None`` they work on plain numbers, which is fast; with ``True``, on
logarithms, which cannot underflow. Numba compiles the two apart, the second only if it is needed.

Plain products stop at ``FLOOR``, so nothing possible ever becomes impossible. The floor changes no
digit of a result while every predicted cell and every total is zero or within ``SAFE`` of 1. A history
that leaves that range *may underflow*, and is done again in logarithms.
"""

import math

import numpy as np

from casebayes.inference import simd
from casebayes.kernels import Floats, inner, kernel

Logs = bool | None

FLOOR = 1e-150
SAFE = 1e-68


@inner
def zero(logs: Logs) -> float:
    if logs is None:
        return 0.0
    return -np.inf


@inner
def one(logs: Logs) -> float:
    if logs is None:
        return 1.0
    return 0.0


@inner
def floored(encoded: float, logs: Logs) -> float:
    if logs is None:
        raised: float = simd.raised_to(encoded, FLOOR)
        return raised
    return encoded


@inner
def floor(logs: Logs) -> float:
    if logs is None:
        return FLOOR
    return -np.inf


@inner
def product(a: float, b: float, logs: Logs) -> float:
    """With no floor, for a caller that has no need of one or applies it later."""
    if logs is None:
        return a * b
    return a + b


@inner
def times(a: float, b: float, logs: Logs) -> float:
    return floored(product(a, b, logs), logs)


@inner
def over(a: float, b: float, logs: Logs) -> float:
    if logs is None:
        return times(a, 1 / b, logs)
    return a - b


@inner
def plus(a: float, b: float, logs: Logs) -> float:
    if logs is None:
        return a + b
    high, low = max(a, b), min(a, b)
    return high if low == -np.inf else high + math.log1p(math.exp(low - high))


@inner
def add_product(total: float, a: float, b: float, logs: Logs) -> float:
    """``total + a * b``. Two floored numbers cannot underflow."""
    if logs is None:
        return total + a * b
    return plus(total, a + b, logs)


@inner
def from_plain(probability: float, logs: Logs) -> float:
    if logs is None:
        return floored(probability, logs)
    return float(np.log(probability))


@inner
def from_log(logarithm: float, logs: Logs) -> float:
    if logs is None:
        return 0.0 if logarithm == -np.inf else max(math.exp(logarithm), FLOOR)
    return logarithm


@inner
def to_log(encoded: float, logs: Logs) -> float:
    if logs is None:
        return float(np.log(encoded))
    return encoded


@inner
def to_plain(encoded: float, logs: Logs) -> float:
    if logs is None:
        return encoded
    return math.exp(encoded)


@inner
def share(part: float, whole: float, logs: Logs) -> float:
    """A plain ratio, or 0 where the whole is nothing."""
    if logs is None:
        return part / whole if whole > 0 else 0.0
    return math.exp(part - whole) if whole > -np.inf else 0.0


@inner
def near_underflow(encoded: float, logs: Logs) -> bool:
    if logs is None:
        return bool(simd.any_between(encoded, 0.0, SAFE) | simd.any_above(encoded, 1 / SAFE))
    return False


def pad(encoded: Floats, logs: Logs) -> Floats:
    """A copy with zeros added to the last axis to make whole blocks."""
    padded = simd.padded(*encoded.shape)
    padded[..., : encoded.shape[-1]], padded[..., encoded.shape[-1] :] = encoded, -np.inf if logs else 0
    return padded


def log(values: Floats) -> Floats:
    """The logarithm, where zero is nothing to warn of."""
    with np.errstate(divide="ignore"):
        return np.log(values)


def encode(probabilities: Floats, logs: Logs) -> Floats:
    """An array of probabilities in the kernels' encoding."""
    return log(probabilities) if logs else np.where(probabilities > 0, np.maximum(probabilities, FLOOR), 0.0)


def encode_logarithms(logarithms: Floats, logs: Logs) -> Floats:
    """An array of log probabilities in the kernels' encoding."""
    return logarithms if logs else np.where(logarithms > -np.inf, np.maximum(np.exp(logarithms), FLOOR), 0.0)


def encode_scaled(logarithms: Floats, logs: Logs) -> tuple[Floats, Floats]:
    """Vectors of logarithms in the kernels' encoding, each with the log of the scale taken out of it."""
    scale = logarithms.max(axis=-1)
    scaled = logarithms - np.where(scale > -np.inf, scale, 0)[..., None]
    return pad(encode_logarithms(scaled, logs), logs), scale


@inner
def to_shares(logarithms: Floats, shares: Floats) -> float:
    """Fill in each one's plain share of their total (NaN if that is nothing), and give the total's log."""
    peak, total = -np.inf, 0.0
    for at in range(len(shares)):
        peak = max(peak, logarithms[at])
    for at in range(len(shares)):
        shares[at] = math.exp(logarithms[at] - peak)
        total += shares[at]
    for at in range(len(shares)):
        shares[at] /= total
    return peak + math.log(total) if peak > -np.inf else peak


@kernel
def _normalise(logarithms: Floats, shares: Floats, totals: Floats) -> None:
    for row in range(len(logarithms)):
        totals[row] = to_shares(logarithms[row], shares[row])


def normalise(logarithms: Floats) -> tuple[Floats, Floats]:
    """For ``[n, regimes, cells]``: the probabilities (NaN with no mass) and the log of each total."""
    count, regimes, cells = logarithms.shape
    shares, totals = np.empty((count, regimes * cells)), np.empty(count)
    _normalise(logarithms.ravel().reshape(shares.shape), shares, totals)
    return shares.reshape(logarithms.shape), totals
