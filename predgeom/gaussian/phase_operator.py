"""The Hankel matrix of the phase coefficients, weighted by ``sqrt(w_i w_j)``, with w from ``(1 - z)^-1/2``.

Any compression onto orthonormal vectors gives valid bounds. Ours keeps the first rows and columns, and
follows a slow tail with the vectors ``sqrt(w_i) t^i``, whose generating functions and inner products are
powers of ``1 - tz``. A vector x is held as the function ``sum sqrt(w_i) x_i z^i`` on the circle.
"""

from functools import cached_property

import numpy as np

from ..numerics.arrays import Complexes, Floats, symmetric_root
from ..numerics.circle import compress, product, real_rows
from ..numerics.statespace import combine, geometric_gaps, real_orthonormal_basis, shortfall
from . import fractional
from .base import GaussianProcess

_INDEPENDENT = 1e-9


def _tail_gaps(process: GaussianProcess, head: int, most_states: int) -> Complexes:
    """The gaps 1 - t of the decay rates that outlast the first ``head`` lags."""
    shape, gaps = process._shape, np.zeros(0, complex)
    if shape.poles is not None:
        gaps = 1 - shape.poles[(np.abs(shape.poles) ** head > 1e-4) & (np.abs(shape.poles) < 1 - 1e-9)]
    if any(shape.orders):
        return np.append(gaps, geometric_gaps(6 / head, 11 + 5 * np.sqrt(most_states), 0.6))
    if shape.poles is None and shape.reach > head:
        return geometric_gaps(6 / head, np.log(6 * shape.reach / head), 0.6)
    return gaps


def _tail_functions(gaps: Complexes, weights: Floats, step: Complexes) -> tuple[Complexes, float]:
    """Orthonormal real combinations of the vectors' tails, and how much they amplify rounding."""
    heads = (1 - gaps[:, None]) ** np.arange(len(weights))
    values = (gaps[:, None] - (1 - gaps[:, None]) * step) ** -0.5
    values -= (heads * weights) @ (1 + step) ** np.arange(len(weights))[:, None]
    gram = (np.add.outer(gaps, gaps) - np.outer(gaps, gaps)) ** -0.5 - (heads * weights) @ heads.T
    rows = []
    for k in np.flatnonzero(gaps.imag >= 0):
        own, mate = np.eye(len(gaps))[[k, np.argmin(np.abs(gaps - gaps[k].conj()))]]
        rows += [own + mate, 1j * (own - mate)] if gaps[k].imag else [own]
    # Scaled by the whole vector's length, since that is what the subtractions above round against.
    real = np.array(rows) * np.abs(shortfall(gaps)) ** 0.25
    sizes, axes = np.linalg.eigh((real @ gram @ real.T).real)
    kept = sizes > _INDEPENDENT
    amplification = float(sizes[kept].min(initial=1)) ** -0.5
    return (axes[:, kept] / np.sqrt(sizes[kept])).T @ real @ values, amplification


def _range_gaps(process: GaussianProcess, head: int, tail: Complexes) -> Complexes:
    """The gaps of some poles among whose functions the Hankel operator's range lies, or nearly so."""
    poles, slow = process._shape.poles, tail[tail.imag == 0]
    if poles is None or not (np.abs(poles) < 1 - 1e-9).all():
        own = np.ones(head, complex)
    elif any(process._shape.orders):
        own = 1 - poles
    else:
        return 1 - poles
    return np.concatenate([own, geometric_gaps(0.8, np.log(head / 6), 0.6)[: len(slow)], slow])


def _phase_and_rounding(process: GaussianProcess, theta: Floats) -> tuple[Complexes, Floats]:
    """Over so short a step as this one, a second difference is all rounding."""
    below, values, above = (process._phase_function(theta * (1 + k * 1e-10)) for k in (-1, 0, 1))
    return values, np.linalg.norm(below - 2 * values + above, axis=(1, 2))


def _functions(head: int, tail: Complexes, step: Complexes) -> tuple[Complexes, float]:
    """The first ``head`` unit vectors and then the tails, and how much they amplify rounding."""
    weights = fractional.weights(0.5, np.arange(head)).ravel()
    units = np.sqrt(weights)[:, None] * (1 + step) ** np.arange(head)[:, None]
    if not len(tail):
        return units, 1.0
    tails, amplification = _tail_functions(tail, weights, step)
    return np.concatenate([units, tails]), amplification


class PhaseOperator:
    """The compression, good for bounds on up to ``most_states`` states.

    ``values`` are its singular values, each within ``error`` of those of an exact compression.
    """

    def __init__(self, process: GaussianProcess, most_states: int) -> None:
        shape, self.channels = process._shape, process.channels
        order = 0 if shape.poles is None else len(shape.poles) // self.channels
        head = min(max(min(shape.reach, 64), 2 * order, most_states + 8), max(1024 // self.channels, 8))
        tail = _tail_gaps(process, head, most_states)
        self._range_gaps = _range_gaps(process, head, tail)
        rule = process._rule.following(process._phase_function)
        self._rule = rule.resolving(np.concatenate([tail, self._range_gaps]), delay=2 * head)
        self._step = np.expm1(1j * self._rule.theta)

        phase, noise = _phase_and_rounding(process, self._rule.theta)
        self._phase = np.moveaxis(phase, 0, -1) / (1 + self._step)
        self._functions, amplification = _functions(head, tail, self._step)
        symbol = combine(symmetric_root(process._cov), self._phase)
        self.matrix = compress(symbol, self._functions, self._rule.weights)
        self._left, self.values, self._right = np.linalg.svd(self.matrix)

        rounding = max(1e-12, 1e-14 * amplification, 3 * np.sqrt(noise**2 @ self._rule.weights))
        self.error = float(np.sqrt(np.trace(process._cov)) * rounding)
        self.stretch = 1 + 1e-14 * amplification**2
        self._slack = 1e-9 + 10 * float(noise.max())

    @cached_property
    def _range(self) -> Complexes:
        return real_orthonormal_basis(self._range_gaps, self._step)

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
        # Projecting Hg can only shorten it, which errs on the safe side.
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
