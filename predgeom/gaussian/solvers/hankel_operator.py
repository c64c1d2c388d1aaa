"""The SVD of the full-past predictor's infinite Hankel matrix, and balanced truncation (Moore 1981).

If the predictor has few weights that matter, the matrix is finite. Otherwise it is compressed onto an
orthonormal basis of rational functions (a Takenaka-Malmquist basis) whose poles cover the predictor's own.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import signal
from scipy.sparse.linalg import LinearOperator, svds

from ...numerics import statespace
from ...numerics.arrays import Complexes, Floats
from ...numerics.checks import within_limit
from ...numerics.circle import compress, real_rows
from ...numerics.quadrature import Quadrature
from ...numerics.records import remembered
from ...numerics.series import MOST_TERMS, hankel_matrix
from ...numerics.statespace import MOST_PREDICTOR_STATES, Realization
from ..wold import Memory, WoldFilter
from .frequency_domain import ideal_transfer_function, spectrum_rule

MOST_SECTION_ROWS = 4096
# A dense SVD of more rows than this takes over a second.
_MOST_DENSE_ROWS = 1200
# The rounding errors in the singular values are never smaller than they are for a largest value of this.
_LEAST_SCALE = 1e-2
# Under a weaker long memory than this, the balanced truncation has poles nearer to 1 than float64 can hold.
_WEAKEST_ORDER = 0.02


class HankelSvd(NamedTuple):
    """The singular ``values``, and a ``system`` whose states are the leading right singular vectors."""

    values: Floats
    system: Realization

    def significant_values(self, share: float) -> Floats:
        """Those above this share of the largest."""
        return self.values[self.values > share * max(self.values[0], _LEAST_SCALE)]


def _in_rational_basis(
    transfer_function: Callable[[Floats], Complexes], rule: Quadrature, gaps: Complexes, q: int, count: int
) -> HankelSvd:
    """Compress the operator onto the functions with these poles. That is exact if they include its own."""
    within_limit("The size of the basis that these singular values need", len(gaps) * q, 2 * _MOST_DENSE_ROWS)
    rule = rule.refined_for_poles(np.tile(gaps, 2))
    z_minus_1 = np.expm1(1j * rule.theta)
    basis, symbol = statespace.real_orthonormal_basis(gaps, z_minus_1), transfer_function(rule.theta)
    # The symbol's value at z = 1 is treated apart. In the integrals it would cancel, with a loss of digits.
    constant, at_zero = symbol[..., :1].real * (rule.edges[0] > 0), (basis @ rule.weights).real
    matrix = compress(symbol - constant, basis, rule.weights)
    matrix += np.kron(np.outer(at_zero, at_zero), constant[..., 0])
    _, values, right = np.linalg.svd(matrix)
    coordinates = right[:count].reshape(-1, len(basis), q).transpose(0, 2, 1)
    states = statespace.combine(coordinates.reshape(-1, len(basis)), basis).reshape(-1, q, len(z_minus_1))
    weighted = real_rows(states * rule.weights)
    transition = np.eye(len(states)) + real_rows(states * z_minus_1.conj()) @ weighted.T
    return HankelSvd(
        values, Realization(transition, (states @ rule.weights).real, real_rows(symbol) @ weighted.T)
    )


def _from_weights(weights: Floats, count: int) -> HankelSvd:
    """For a predictor with finitely many weights, by a dense SVD or by Lanczos with FFT products."""
    terms, q = weights.shape[:2]
    if terms * q <= max(_MOST_DENSE_ROWS, 3 * count):
        within_limit("The number of rows", terms * q, MOST_SECTION_ROWS)
        _, values, right = np.linalg.svd(hankel_matrix(np.concatenate([weights, 0 * weights[1:]])))
    else:

        def apply(blocks: Floats, vector: Floats) -> Floats:
            sums = signal.fftconvolve(blocks, vector.reshape(terms, 1, q)[::-1], axes=0)
            return sums[terms - 1 :].sum(axis=2).ravel()

        operator = LinearOperator(
            (terms * q,) * 2,
            matvec=lambda vector: apply(weights, vector),
            rmatvec=lambda vector: apply(weights.transpose(0, 2, 1), vector),
            dtype=float,
        )
        _, values, right = (part[::-1] for part in svds(operator, count, rng=0))
    states = right[:count]
    readout = weights.transpose(1, 0, 2).reshape(q, -1) @ states.T
    return HankelSvd(values, Realization(states[:, q:] @ states[:, :-q].T, states[:, :q], readout))


def _long_memory_gaps(memory: Memory, count: int) -> Complexes:
    """Poles for singular vectors 1 to k = ``count``, whose time scales reach ``exp(π sqrt(2k / d))``."""
    d = min(order for order in memory.orders if order)
    # The log of the longest time scale. The other terms were tuned to give 13 digits.
    depth = min(np.pi * np.sqrt(2 * (count + 1) / d) + 16 / d ** (1 / 3) + np.log(memory.ar_terms), 40 / d)
    if depth > 500:
        raise ValueError(
            f"With d = {d:g}, {count} singular values need time scales beyond float64. Ask for fewer."
        )
    short_scales = np.linspace(1, 0.55, 8 + count // 3)
    return np.concatenate([short_scales, statespace.geometric_gaps(0.5, depth, 0.5 if count < 16 else 0.35)])


@remembered
def _of_filter(filter: WoldFilter, count: int) -> HankelSvd:
    memory = filter.memory
    if min(memory.orders) < 0 or memory.ar_terms > MOST_TERMS:
        cause = "d < 0" if min(memory.orders) < 0 else "an MA root on or next to the unit circle"
        raise ValueError(
            f"With {cause} the spectrum has a zero, so the Hankel operator is unbounded and has no singular "
            "values. Finite sections, best_predictor and state_bounds still work."
        )
    if memory.poles is not None and memory.ar_terms > max(len(memory.poles), 32):
        gaps = 1 - memory.poles
    elif any(memory.orders):
        gaps = np.ones(memory.ar_terms, complex)  # poles at 0 give the basis 1, z, z², ...
    else:
        return _from_weights(-filter.ar_weights(np.arange(1, memory.ar_terms + 2)), count)
    if any(memory.orders):
        gaps = np.append(gaps, _long_memory_gaps(memory, count))
    ideal = partial(ideal_transfer_function, filter)
    return _in_rational_basis(ideal, spectrum_rule(filter), gaps, len(filter.cov), count)


def hankel_svd(source: WoldFilter | Realization, count: int) -> HankelSvd:
    """The decomposition, with at least ``count`` values unless the rest are zero."""
    within_limit("count", count, 2 * MOST_PREDICTOR_STATES)
    if isinstance(source, WoldFilter):
        return _of_filter(source, count)
    gaps, rule = np.append(1 - np.linalg.eigvals(source.A), 1 + 0j), Quadrature(np.array([0, np.pi]))
    return _in_rational_basis(source.transfer_function, rule, gaps, len(source.C), count)


def truncated_realization(source: WoldFilter | Realization, dim: int) -> Realization:
    """The first ``dim`` states of the balanced realization, or all of them if there are fewer."""
    svd = hankel_svd(source, 8 * (dim // 8) + 8)  # rounded up, so that nearby sizes share one decomposition
    values, (a, b, c) = svd.significant_values(1e-13)[:dim], svd.system
    a, b, c = a[: len(values), : len(values)], b[: len(values)], c[:, : len(values)]
    if (statespace.stability_margins(1 - np.linalg.eigvals(a)) < 1e-14).any():
        raise ValueError(
            f"With {dim} states a pole is nearer to the unit circle than float64 can hold. Use fewer."
        )
    # Each state's largest input weight is made positive, so that every computer gives the same matrices.
    scale = np.sqrt(values) * np.where(b[np.arange(len(b)), np.abs(b).argmax(axis=1)] < 0, -1, 1)
    return Realization(a * scale[:, None] / scale, b * scale[:, None], c / scale)


def balanced_start(filter: WoldFilter, dim: int) -> list[tuple[Floats, Floats]]:
    """(A, B) of the balanced truncation with exactly ``dim`` states, in a list that is empty if it fails."""
    if any(0 < d < _WEAKEST_ORDER for d in filter.memory.orders):
        return []
    try:
        system = truncated_realization(filter, dim)
    except ValueError:
        return []
    return [(system.A, system.B)] if len(system.A) == dim else []
