"""The Hankel matrix of the phase coefficients, weighted by ``sqrt(w_i w_j)``, with w from ``(1 - z)^-1/2``.

Any compression onto orthonormal vectors gives valid bounds. Ours keeps the first rows and columns, and
approximates the rest, which may decay slowly, with the vectors ``sqrt(w_i) t^i``. Their generating functions
and inner products are powers of ``1 - tz``. A vector x is held as the function ``sum sqrt(w_i) x_i z^i``.
"""

from functools import cached_property

import numpy as np

from ...numerics import fractional
from ...numerics.arrays import Complexes, Floats, symmetric_root
from ...numerics.circle import compress, product, real_rows
from ...numerics.statespace import combine, geometric_gaps, real_orthonormal_basis, stability_margins
from ..wold import WoldFilter
from .frequency_domain import spectrum_rule

# Combinations of tail vectors with a squared length below this are dropped, as they would amplify rounding.
_INDEPENDENT = 1e-9
# A pole nearer to the circle than this is taken to be on it.
_ON_THE_CIRCLE = 1e-9
# Successive time scales of the tail vectors differ by this much in their logs.
_SPACING = 0.6


def _tail_gaps(filter: WoldFilter, head: int, most_states: int) -> Complexes:
    """The gaps 1 - t of the decay rates that still matter after the first ``head`` lags."""
    memory, gaps = filter.memory, np.zeros(0, complex)
    if memory.poles is not None:
        moduli = np.abs(memory.poles)
        gaps = 1 - memory.poles[(moduli**head > 1e-4) & (moduli < 1 - _ON_THE_CIRCLE)]
    if any(memory.orders):
        return np.append(gaps, geometric_gaps(6 / head, 11 + 5 * np.sqrt(most_states), _SPACING))
    if memory.poles is None and memory.ar_terms > head:
        return geometric_gaps(6 / head, np.log(6 * memory.ar_terms / head), _SPACING)
    return gaps


def _tail_functions(gaps: Complexes, weights: Floats, z_minus_1: Complexes) -> tuple[Complexes, float]:
    """Orthonormal real combinations of the vectors' tails, and how much they amplify rounding."""
    heads = (1 - gaps[:, None]) ** np.arange(len(weights))
    values = (gaps[:, None] - (1 - gaps[:, None]) * z_minus_1) ** -0.5
    values -= (heads * weights) @ (1 + z_minus_1) ** np.arange(len(weights))[:, None]
    gram = (np.add.outer(gaps, gaps) - np.outer(gaps, gaps)) ** -0.5 - (heads * weights) @ heads.T
    rows = []
    for k in np.flatnonzero(gaps.imag >= 0):
        own, partner = np.eye(len(gaps))[[k, np.argmin(np.abs(gaps - gaps[k].conj()))]]
        rows += [own + partner, 1j * (own - partner)] if gaps[k].imag else [own]
    # The rounding errors above are relative to the whole vector's length, so each is scaled by that.
    real = np.array(rows) * np.abs(stability_margins(gaps)) ** 0.25
    sizes, axes = np.linalg.eigh((real @ gram @ real.T).real)
    kept = sizes > _INDEPENDENT
    amplification = float(sizes[kept].min(initial=1)) ** -0.5
    return (axes[:, kept] / np.sqrt(sizes[kept])).T @ real @ values, amplification


def _range_gaps(filter: WoldFilter, head: int, tail: Complexes) -> Complexes:
    """The gaps of some poles among whose functions the Hankel operator's range lies, or nearly so."""
    poles, real_gaps = filter.memory.poles, tail[tail.imag == 0]
    if poles is None or not (np.abs(poles) < 1 - _ON_THE_CIRCLE).all():
        own = np.ones(head, complex)
    elif any(filter.memory.orders):
        own = 1 - poles
    else:
        return 1 - poles
    return np.concatenate([own, geometric_gaps(0.8, np.log(head / 6), _SPACING)[: len(real_gaps)], real_gaps])


def _phase_and_rounding(filter: WoldFilter, theta: Floats) -> tuple[Complexes, Floats]:
    """The phase, and the size of its rounding errors, which a second difference over a tiny step shows."""
    below, values, above = (filter.phase(theta * (1 + k * 1e-10)) for k in (-1, 0, 1))
    return values, np.linalg.norm(below - 2 * values + above, axis=(1, 2))


def _functions(head: int, tail: Complexes, z_minus_1: Complexes) -> tuple[Complexes, float]:
    """The first ``head`` unit vectors and then the tails, and how much they amplify rounding."""
    weights = fractional.weights(0.5, np.arange(head)).ravel()
    units = np.sqrt(weights)[:, None] * (1 + z_minus_1) ** np.arange(head)[:, None]
    if not len(tail):
        return units, 1.0
    tails, amplification = _tail_functions(tail, weights, z_minus_1)
    return np.concatenate([units, tails]), amplification


class PhaseOperator:
    """The compression, good for bounds on up to ``most_states`` states.

    ``values`` are its singular values, each within ``error`` of those of an exact compression.
    Rounding may have lengthened the vectors, so a bound must be divided by ``norm_allowance``.
    """

    def __init__(self, filter: WoldFilter, most_states: int) -> None:
        memory, self.channels = filter.memory, len(filter.cov)
        order = 0 if memory.poles is None else len(memory.poles) // self.channels
        head = min(max(min(memory.ar_terms, 64), 2 * order, most_states + 8), max(1024 // self.channels, 8))
        tail = _tail_gaps(filter, head, most_states)
        self._range_gaps = _range_gaps(filter, head, tail)
        rule = spectrum_rule(filter).refined_for(filter.phase)
        self._rule = rule.refined_for_poles(np.concatenate([tail, self._range_gaps]), delay=2 * head)
        self._z_minus_1 = np.expm1(1j * self._rule.theta)

        phase, noise = _phase_and_rounding(filter, self._rule.theta)
        self._phase = np.moveaxis(phase, 0, -1) / (1 + self._z_minus_1)
        self._functions, amplification = _functions(head, tail, self._z_minus_1)
        symbol = combine(symmetric_root(filter.cov), self._phase)
        self.matrix = compress(symbol, self._functions, self._rule.weights)
        self._left, self.values, self._right = np.linalg.svd(self.matrix)

        rounding = max(1e-12, 1e-14 * amplification, 3 * np.sqrt(noise**2 @ self._rule.weights))
        self.error = float(np.sqrt(np.trace(filter.cov)) * rounding)
        self.norm_allowance = 1 + 1e-14 * amplification**2
        self._slack = 1e-9 + 10 * float(noise.max())

    @cached_property
    def _range(self) -> Complexes:
        return real_orthonormal_basis(self._range_gaps, self._z_minus_1)

    def leading(self, size: int) -> tuple[Floats, Floats]:
        """The operator between its ``size`` leading left and right vectors a and b, and their cost.

        The cost is the quadratic form ``‖g‖² - ‖Hg‖²`` in the coefficients of ``g = sum c_ij a_i * b_j``, or
        a little more. Beyond the operator's rank the vectors are the first unit vectors.
        """
        q, rank = len(self._phase), min(size, int(np.count_nonzero(self.values > 100 * self.error)))
        spare = np.eye(len(self.matrix), size - rank)
        left, right = (
            np.linalg.qr(np.hstack([part[:, :rank], spare])).Q for part in (self._left, self._right.T)
        )
        a, b = (
            combine(part.reshape(-1, q * size).T, self._functions).reshape(q, size, -1).swapaxes(0, 1)
            for part in (left, right)
        )
        weights, pairs = self._rule.weights, (size * size, -1)
        grams = [np.einsum("icn,jcn->ijn", part, part.conj()) for part in (a, b)]
        norms = real_rows((grams[0] * weights).reshape(pairs)) @ real_rows(grams[1].conj().reshape(pairs)).T
        norms = norms.reshape((size,) * 4).transpose(0, 2, 1, 3).reshape(pairs)
        # Projecting Hg can only shorten it, so the cost is overstated and the bound stays valid.
        turned = product(b.conj(), self._phase.swapaxes(0, 1)) * weights
        basis = real_rows(self._range)
        images = np.array(
            [
                real_rows((row.conj()[None, :, None] * turned[:, None]).reshape(-1, len(weights))) @ basis.T
                for row in a
            ]
        )
        images = images.reshape(pairs)
        return left.T @ self.matrix @ right, norms - images @ images.T + self._slack * np.eye(size * size)
