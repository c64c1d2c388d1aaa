"""The Hankel operator ``[P_{i+j-1}]`` of the full-past predictor: its sections, singular values and rank."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import signal
from scipy.sparse.linalg import LinearOperator, svds

from ..numerics.arrays import Complexes, Floats, integer, within_limit
from ..numerics.circle import compress, real_rows
from ..numerics.quadrature import Rule
from ..numerics.series import MOST_TERMS, hankel_matrix
from ..numerics.statespace import combine, geometric_gaps, reachable, real_orthonormal_basis, shortfall
from .base import GaussianProcess, Shape, gaussian
from .predictor import MOST_STATES, Predictor

MOST_SECTION_ROWS = 4096
_MOST_DENSE = 1200

Source = GaussianProcess | Predictor


def hankel_section(source: Source, size: int) -> Floats:
    r"""The block matrix :math:`[P_{i+j-1}]`, i and j from 1 to ``size`` (chapter 11).

    :math:`P_j` is the weight on the jth latest value, under a predictor or under a process's full-past
    predictor.

    >>> pg.hankel_section(pg.ARMA(ar=[0.5, 0.25]), 2) + 0
    array([[0.5 , 0.25],
           [0.25, 0.  ]])
    """
    size = integer("size", size, 1)
    channels = source.channels if isinstance(source, Predictor) else gaussian(source).channels
    within_limit("The number of rows", size * channels, MOST_SECTION_ROWS)
    if isinstance(source, Predictor):
        return hankel_matrix(source._markov_parameters(2 * size - 1))
    return hankel_matrix(-source._ar_weights(np.arange(1, 2 * size)))


class _Balanced(NamedTuple):
    """Singular values, and the leading states of a realisation, balanced up to their scales."""

    values: Floats
    A: Floats
    B: Floats
    C: Floats


def _in_rational_basis(source: Source, gaps: Complexes, count: int) -> _Balanced:
    """Compress the operator onto the functions with these poles. That is exact if they include its own."""
    q = source.channels
    within_limit("The size of the basis that these singular values need", len(gaps) * q, 2 * _MOST_DENSE)
    start = Rule(np.array([0, np.pi])) if isinstance(source, Predictor) else source._rule
    rule = start.resolving(np.tile(gaps, 2))
    step = np.expm1(1j * rule.theta)
    basis, symbol = real_orthonormal_basis(gaps, step), source._symbol(rule.theta)
    # Taking the value at z = 1 out of every entry leaves the slowest functions nothing to cancel.
    constant, at_zero = symbol[..., :1].real * (rule.edges[0] > 0), (basis @ rule.weights).real
    matrix = compress(symbol - constant, basis, rule.weights)
    matrix += np.kron(np.outer(at_zero, at_zero), constant[..., 0])
    _, values, right = np.linalg.svd(matrix)
    mixtures = right[:count].reshape(-1, len(basis), q).transpose(0, 2, 1)
    states = combine(mixtures.reshape(-1, len(basis)), basis).reshape(-1, q, len(step))
    weighted = real_rows(states * rule.weights)
    transition = np.eye(len(states)) + real_rows(states * step.conj()) @ weighted.T
    return _Balanced(values, transition, (states @ rule.weights).real, real_rows(symbol) @ weighted.T)


def _from_weights(weights: Floats, count: int) -> _Balanced:
    """For a predictor with finitely many weights, by a dense SVD or by Lanczos with FFT products."""
    terms, q = weights.shape[:2]
    if terms * q <= max(_MOST_DENSE, 3 * count):
        within_limit("The number of rows", terms * q, MOST_SECTION_ROWS)
        _, values, right = np.linalg.svd(hankel_matrix(np.concatenate([weights, 0 * weights[1:]])))
    else:

        def apply(blocks: Floats, vector: Floats) -> Floats:
            sums = signal.fftconvolve(blocks, vector.reshape(terms, 1, q)[::-1], axes=0)
            return np.asarray(sums[terms - 1 :].sum(axis=2).ravel())

        operator = LinearOperator(
            (terms * q,) * 2,
            matvec=lambda vector: apply(weights, vector),
            rmatvec=lambda vector: apply(weights.transpose(0, 2, 1), vector),
            dtype=float,
        )
        _, values, right = (part[::-1] for part in svds(operator, count, rng=0))
    states = right[:count]
    readout = weights.transpose(1, 0, 2).reshape(q, -1) @ states.T
    return _Balanced(values, states[:, q:] @ states[:, :-q].T, states[:, :q], readout)


def _balanced(source: Source, count: int) -> _Balanced:
    """The operator's decomposition, with at least ``count`` values unless the rest are zero."""
    within_limit("count", count, 2 * MOST_STATES)
    if isinstance(source, Predictor):
        return _in_rational_basis(source, np.append(1 - source.poles, 1), count)
    return gaussian(source)._remembered(("balanced", count), lambda: _of_process(source, count))


def _long_memory_gaps(shape: Shape, count: int) -> Complexes:
    """Singular value k lives on time scales out to about ``exp(π sqrt(2k / d))``."""
    d = min(order for order in shape.orders if order)
    depth = min(np.pi * np.sqrt(2 * (count + 1) / d) + 16 / d ** (1 / 3) + np.log(shape.reach), 40 / d)
    if depth > 500:
        raise ValueError(
            f"With d = {d:g}, {count} singular values need time scales beyond float64. Ask for fewer."
        )
    fast = np.linspace(1, 0.55, 8 + count // 3)
    return np.concatenate([fast, geometric_gaps(0.5, depth, 0.5 if count < 16 else 0.35)])


def _of_process(process: GaussianProcess, count: int) -> _Balanced:
    shape = process._shape
    if min(shape.orders) < 0 or shape.reach > MOST_TERMS:
        cause = "d < 0" if min(shape.orders) < 0 else "an MA root on or next to the unit circle"
        raise ValueError(
            f"With {cause} the spectrum has a zero, so the Hankel operator is unbounded and has no singular "
            "values. Finite sections, best_predictor and state_bounds still work."
        )
    if shape.poles is not None and shape.reach > max(len(shape.poles), 32):
        gaps = 1 - shape.poles
    elif any(shape.orders):
        gaps = np.ones(shape.reach, complex)
    else:
        return _from_weights(-process._ar_weights(np.arange(1, shape.reach + 2)), count)
    if any(shape.orders):
        gaps = np.append(gaps, _long_memory_gaps(shape, count))
    return _in_rational_basis(process, gaps, count)


def hankel_singular_values(process: Source, count: int) -> Floats:
    r"""The ``count`` largest singular values of the infinite matrix :math:`[P_{i+j-1}]` (chapter 10).

    They are accurate to about 1e-13 of the largest, and zero beyond the McMillan degree. If the
    spectrum has a zero, as it has for d < 0, the operator is unbounded and the call raises. In place of
    a process, this function, :func:`balanced_truncation` and :func:`mcmillan_degree` take
    a :class:`Predictor`.

    >>> pg.hankel_singular_values(pg.ARMA(ar=[0.5, -0.3, 0.2]), 4).round(4)
    array([0.7261, 0.1188, 0.0927, 0.    ])
    """
    count = integer("count", count, 1)
    values = _balanced(process, count).values[:count]
    values = np.where(values > 1e-14 * max(values[0], 1e-2), values, 0.0)
    return np.pad(values, (0, count - len(values)))


def balanced_truncation(process: Source, dim: int) -> Predictor:
    r"""The full-past predictor, cut down to the states of its ``dim`` largest Hankel values (Theorem 10.21).

    .. math:: \|P - R\|_\infty \le 2 \sum_{k > r} \eta_k

    >>> pg.balanced_truncation(pg.ARMA(ma=[0.5]), 1).poles.real.round(6)
    array([-0.5])
    """
    dim = integer("dim", dim)
    # Truncations of nearby sizes share one decomposition.
    values, a, b, c = _balanced(process, 8 * (dim // 8) + 8)
    kept = np.count_nonzero(values[:dim] > 1e-13 * max(values[0], 1e-2))
    a, b, c = a[:kept, :kept], b[:kept], c[:, :kept]
    if (shortfall(1 - np.linalg.eigvals(a)) < 1e-14).any():
        raise ValueError(
            f"With {dim} states a pole is nearer to the unit circle than float64 can hold. Use fewer."
        )
    # Each state's sign is fixed by its largest input weight, so that every machine gives the same matrices.
    scale = np.sqrt(values[:kept]) * np.where(b[np.arange(kept), np.abs(b).argmax(axis=1)] < 0, -1, 1)
    return Predictor(a * scale[:, None] / scale, b * scale[:, None], c / scale)


def balanced_states(process: GaussianProcess, dim: int) -> Iterator[tuple[Floats, Floats]]:
    """The state of the balanced truncation, where that exists and can be had quickly."""
    # The time scales of a faint long memory reach far beyond any pole that float64 can hold.
    if any(0 < d < 0.02 for d in process._shape.orders):
        return
    try:
        predictor = balanced_truncation(process, dim)
    except ValueError:
        return
    if predictor.dim == dim:
        yield predictor.A, predictor.B


def mcmillan_degree(process: Source) -> float:
    r"""The fewest states that realise the full-past predictor (Theorem 11.8).

    .. math:: N_\star = \operatorname{rank}\, [P_{i+j-1}]

    It is an integer for a rational process, where factors that cancel to 11 digits count as cancelled,
    and infinite under long memory.

    >>> pg.mcmillan_degree(pg.ARMA(ar=[0.5, -0.3, 0.2])), pg.mcmillan_degree(pg.FARIMA(0.3))
    (3, inf)
    """
    if isinstance(process, Predictor):
        basis = reachable(process.A, process.B)
        return len(reachable(basis.T @ process.A.T @ basis, (process.C @ basis).T).T)
    if any(gaussian(process)._shape.orders):
        return math.inf
    if process._realization is not None:
        return len(process._realization[0])
    if process._markov_order is not None and process.channels == 1:
        return process._markov_order
    raise ValueError(
        "The degree is known only for a process given by at most 512 states' worth of coefficients. "
        "See where its hankel_singular_values fall to rounding."
    )


def exact_predictor(process: GaussianProcess, dim: int) -> Predictor | None:
    """The full-past predictor itself, if it is stable and needs at most ``dim`` states."""
    realization = process._realization
    if realization is not None and len(realization[0]) <= dim and process._shape.reach <= MOST_TERMS:
        return Predictor(*realization)
    order = process._markov_order
    if order is not None and order * process.channels <= min(dim, MOST_STATES):
        return Predictor.from_weights(-process._ar_weights(np.arange(order + 1))[1:])
    return None
