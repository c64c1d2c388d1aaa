"""Polynomials and power series with matrix coefficients, held as arrays of shape (terms, q, k)."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import signal
from scipy.linalg import lapack

from .arrays import EPS, UNDERFLOW, Complexes, Floats, Integers, adjoint
from .checks import within_limit

# The most terms of a series that are computed one by one, which takes about a second.
MOST_TERMS = 2**24
# A term below this share of the largest cannot change a sum in float64.
NEGLIGIBLE = 1e-18
# Long arrays are worked on in pieces of this many entries, to limit the memory.
_CHUNK = 2**20
# A convolution with more products than this is done by FFT.
_DIRECT_WORK = 3e8

Sequence = Callable[[Integers], Floats]


def padded(series: NDArray[Any], terms: int) -> NDArray[Any]:
    """The first ``terms`` coefficients, with zeros beyond the last."""
    result = np.zeros((terms, *series.shape[1:]), series.dtype)
    result[: len(series)] = series[:terms]
    return result


def trimmed(series: Floats, level: float = 0.0) -> Floats:
    """The series without its trailing coefficients of size at most ``level``."""
    large = np.flatnonzero(np.abs(series).max(axis=(1, 2)) > level)
    return series[: large[-1] + 1 if len(large) else 1]


def lookup(series: Floats, lags: Integers) -> Floats:
    """The coefficients at ``lags``, which are zero outside the array."""
    inside = (lags >= 0) & (lags < len(series))
    return np.where(inside[:, None, None], series[np.where(inside, lags, 0)], 0.0)


def one_sided(sequence: Sequence) -> Sequence:
    """A sequence that starts at lag 0, with zeros at the negative lags."""
    return lambda lags: sequence(np.maximum(lags, 0)) * (lags >= 0)[:, None, None]


def companion(monic: NDArray[Any]) -> NDArray[Any]:
    """The block matrix whose eigenvalues are the reciprocals of the zeros of ``det monic(z)``."""
    q = monic.shape[1]
    size = (len(monic) - 1) * q
    matrix = np.eye(size, k=q, dtype=monic.dtype)
    if size:
        matrix[:, :q] = -monic[1:].reshape(size, q)
    return matrix


def evaluate(series: NDArray[Any], z: Complexes) -> Complexes:
    """The polynomial at each of the points ``z``, by Horner's rule over blocks of terms."""
    width = int(np.sqrt(len(series))) if len(series) > 32 else 1
    blocks = padded(series, -(-len(series) // width) * width).reshape(-1, width, series[0].size)
    values = np.zeros((len(z), series[0].size), complex)
    step = _CHUNK // width
    for start in range(0, len(z), step):
        part, points = values[start : start + step], z[start : start + step, None]
        powers, stride = points ** np.arange(width), points**width
        for block in blocks[::-1]:
            part *= stride
            part += powers @ block if width > 1 else block
    return values.reshape(len(z), *series.shape[1:])


def divide(monic: Floats, numerator: Floats, terms: int) -> tuple[Floats, Floats]:
    """Long division: ``numerator = monic * quotient + z**terms * remainder``.

    This runs the recursion ``y[t] = numerator[t] - sum_j monic[j] y[t - j]`` in compiled code.
    """
    order, (_, q, columns) = len(monic) - 1, numerator.shape
    work = padded(numerator, max(terms + order, len(numerator), terms + 1))
    if not order or not terms or not columns:
        return work[:terms], work[terms:]
    if q == 1:
        start = np.zeros((order, 1, columns))
        work[:terms], carry = signal.lfilter([1.0], monic[:, 0, 0], work[:terms], axis=0, zi=start)
        work[terms : terms + order] += carry
        return work[:terms], work[terms:]

    # For matrices the recursion is a banded triangular system, solved a chunk at a time.
    stacked = monic.reshape(-1, q)
    pattern = np.array([padded(stacked[c:, c], len(stacked)) for c in range(q)])
    chunk = min(terms, max(_CHUNK // pattern.size, order))
    band = np.tile(pattern, (chunk, 1)).T
    for begin in range(0, terms, chunk):
        end = min(begin + chunk, terms)
        rows = work[begin:end].reshape(-1, columns)
        rows[:], _ = lapack.dtbtrs(band[:, : len(rows)], rows, uplo="L", diag="U")
        for lag in range(1, order + 1):
            first = max(end - lag, begin)
            work[first + lag : end + lag] -= monic[lag] @ work[first:end]
    return work[:terms], work[terms:]


def _expansion(monic: Floats, numerator: Floats, level: float) -> Iterator[Floats]:
    """Ever longer pieces of ``monic^-1 numerator``, until the rest is below ``level`` times its peak."""
    terms, peak = max(len(numerator), 256), 0.0
    while np.abs(numerator).max(initial=0) > level * peak:
        piece, numerator = divide(monic, numerator, terms)
        peak = max(peak, np.abs(piece).max())
        yield piece
        terms = min(2 * terms, max(_CHUNK // len(monic), len(monic)))


def quotient_at(monic: Floats, numerator: Floats, lags: Integers) -> Floats:
    """The coefficients of ``monic^-1 numerator`` at sorted ``lags``, zero at negative ones."""
    values, position = np.zeros((len(lags), *numerator.shape[1:])), 0
    for piece in _expansion(monic, numerator, UNDERFLOW):
        first, last = np.searchsorted(lags, [position, position + len(piece)])
        values[first:last] = piece[lags[first:last] - position]
        position += len(piece)
        if last == len(lags):
            break
        if position > MOST_TERMS:
            within_limit("For a sequence that decays this slowly, the lag", lags[-1], MOST_TERMS)
    return values


def decay_length(monic: Floats, numerator: Floats) -> int:
    """How many terms of ``monic^-1 numerator`` matter in float64; above MOST_TERMS if too many do."""
    position = length = 0
    peak = 0.0
    for piece in _expansion(monic, numerator, NEGLIGIBLE):
        peak = max(peak, np.abs(piece).max())
        length = position + len(trimmed(piece, NEGLIGIBLE * peak))
        position += len(piece)
        # A series that has not halved after a sixteenth of the limit cannot be negligible at the limit.
        if position > MOST_TERMS or (16 * position > MOST_TERMS and 2 * np.abs(piece[-1024:]).max() > peak):
            return MOST_TERMS + 1
    return length


def clusters(lags: Integers, width: int) -> list[Integers]:
    """Sorted lags in groups, split wherever the gap is wider than a filter of this many terms."""
    return np.split(lags, np.flatnonzero(np.diff(lags) > width + 64) + 1)


def _valid_convolution(long: Floats, short: Floats) -> Floats:
    # Direct sums keep the relative accuracy of a fast-decaying tail; the FFT is for when they cost too much.
    if (len(long) - len(short) + 1) * len(short) < _DIRECT_WORK:
        return np.convolve(long, short, "valid")
    return np.asarray(signal.oaconvolve(long, short, "valid"), dtype=float)


def convolve_at(sequence: Sequence, weights: Floats, lags: Integers, first: int = 0) -> Floats:
    """``sum_j sequence(n - first - j) weights[j]`` at each of the sorted lags n.

    ``sequence`` is asked only for the stretches that the lags need. If its values are 1 x 1, they
    multiply the whole matrix.
    """
    results = []
    for group in clusters(lags, len(weights)):
        within_limit("The stretch of lags to convolve", group[-1] - group[0] + len(weights), 4 * MOST_TERMS)
        values = sequence(np.arange(group[0] - len(weights) + 1, group[-1] + 1) - first)
        result = np.zeros((len(group), *weights.shape[1:]))
        for row, column in np.ndindex(weights.shape[1:]):
            pairs = [(values[:, 0, 0], weights[:, row, column])]
            if values.shape[1] > 1:
                pairs = list(zip(values[:, row].T, weights[:, :, column].T, strict=True))
            result[:, row, column] = sum(_valid_convolution(*pair)[group - group[0]] for pair in pairs)
        results.append(result)
    return np.concatenate(results)


def multiply(left: Floats, right: Floats) -> Floats:
    """The product of two polynomials."""
    return convolve_at(lambda lags: lookup(left, lags), right, np.arange(len(left) + len(right) - 1))


def covariance_of(gamma: Floats, times: Integers) -> Floats:
    """The covariance matrix of a process's values at these times, from its Γ at lags 0 and up."""
    size, both_sides = len(times) * gamma.shape[1], np.concatenate([gamma, adjoint(gamma[:0:-1])])
    return both_sides[np.subtract.outer(times, times)].transpose(0, 2, 1, 3).reshape(size, size)


def hankel_matrix(blocks: Floats) -> Floats:
    """The square matrix with ``blocks[i + j]`` as its block (i, j)."""
    size, q = (len(blocks) + 1) // 2, blocks.shape[1]
    return blocks[np.add.outer(np.arange(size), np.arange(size))].transpose(0, 2, 1, 3).reshape(size * q, -1)


def polynomial_inverse(blocks: Floats) -> Floats | None:
    """``T_0..T_n`` with ``S(z) T(z) = I``, if there are such matrices."""
    first, terms = np.linalg.inv(blocks[0]), (len(blocks) - 1) * (blocks.shape[1] - 1) + 1
    monic, identity = first @ blocks, np.eye(len(first))[None]
    monic[0] = identity
    inverse, remainder = divide(monic, identity, terms)
    # The same division with absolute values gives the scale of each coefficient's rounding error.
    sizes = -np.abs(first) @ np.abs(blocks)
    sizes[0] = identity
    bulk, bulk_remainder = divide(sizes, identity, terms)
    if (np.abs(remainder) > 64 * EPS * terms * bulk_remainder).any():
        return None
    return trimmed(np.where(np.abs(inverse) > 64 * EPS * terms * bulk, inverse, 0.0)) @ first
