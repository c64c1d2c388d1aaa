"""The tuned lower bound of chapter 15: a search for the sequences that certify the most.

Take m > r pairs of sequences such that the symmetric part of ``u_k' H v_l`` is ``n_k δ_kl``, where n_k = 1
for the first r + 1 and at most 1 after. Then no r-state predictor has a defect below
``(n_(r+1) + ... + n_m) / λ``, where λ is the largest ratio of the cost of ``g_X = sum X_kl u_k * v_l`` to
``sum n_k X_kl²`` over symmetric X. Only projections of rank m - r matter, so we may add to the cost
``tr(M X²) - tr(M X) tr(X) / (m - r)``, which vanishes on them whatever the multiplier M.
Every choice gives a valid bound, so a poor search gives a weak bound, and never a false one.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special
from scipy.linalg import blas

from ...numerics.arrays import Floats
from .phase_operator import PhaseOperator

# Tuning takes about a second at the first size. The untuned bound needs 100 MB at the second.
MOST_TUNED_STATES, MOST_CERTIFIED_STATES = 16, 32
# Pairs beyond r + 1: usually two, and up to five if later singular values are above 0.7 of number r + 1.
_EXTRA_PAIRS, _MOST_EXTRA_PAIRS, _NEARLY_TIED = 2, 5, 0.7
# With one channel and more states than this, extra pairs help only if singular values are nearly tied.
_FEW_STATES = 4
# The sequences are combinations of singular vectors: one for each pair, some more, and some for each channel.
_SPARE_VECTORS, _SPARE_PER_CHANNEL, _AMPLE_VECTORS = 7, 4, 22
# The largest ratio λ is replaced by a p-norm of all the ratios, which is smooth, with each of these p.
_NORM_ORDERS = (12, 60, 400)
# The limits, for each p, on the BFGS steps and on the steps times the unknowns.
_MOST_STEPS, _MOST_WORK = 400, 16_000
# The multiplier is scaled by this, so that the objective is about as curved in it as in the sequences.
_MULTIPLIER_UNIT = 0.3


def _bfgs(
    objective: Callable[[Floats], tuple[float, Floats]], x: Floats, inverse_hessian: Floats, steps: int
) -> tuple[Floats, Floats]:
    """BFGS with a Wolfe line search. L-BFGS stalls on peaked spectra, and SciPy's BFGS step is cubic."""
    value, gradient = objective(x)
    for _ in range(steps):
        direction = -blas.dsymv(1.0, inverse_hessian, gradient)
        if (slope := gradient @ direction) > -1e-7:
            break
        short, length, long = 0.0, min(1.0, 1 / float(np.linalg.norm(direction))), np.inf
        for _ in range(20):
            new_value, new_gradient = objective(x + length * direction)
            if new_value > value + 1e-4 * length * slope:
                long = length
            elif new_gradient @ direction < 0.9 * slope:
                short = length
            else:
                break
            length = min(2 * length, short + 0.3 * (long - short))
        else:
            break
        step, change = length * direction, new_gradient - gradient
        x, value, gradient = x + step, new_value, new_gradient
        expected, curvature = blas.dsymv(1.0, inverse_hessian, change), step @ change
        partner = (1 + change @ expected / curvature) / 2 * step - expected
        inverse_hessian = blas.dsyr2(1 / curvature, step, partner, a=inverse_hessian, overwrite_a=True)
    return x, inverse_hessian


class _Certificate:
    def __init__(self, operator: PhaseOperator, dim: int, pairs: int, size: int) -> None:
        self.dim, self.pairs, self.size, self.error = dim, pairs, size, operator.error
        values = operator.values[:size]
        # In these units the singular vectors, paired, are a good start, and all directions are alike.
        self.scale = np.sqrt(values[dim] / np.maximum(values, values[pairs - 1]))
        pairing, cost = operator.leading(size)
        both = np.outer(self.scale, self.scale)
        self.pairing, self.cost = pairing * both / values[dim], cost * np.outer(both, both)
        self.unit = values[dim]
        shares = np.minimum(values[dim + 1 : pairs] / values[dim], 0.95) ** 2
        self.start = np.concatenate(
            [np.eye(size, pairs).ravel()] * 2 + [np.zeros(pairs * pairs), special.logit(shares)]
        )
        self.rows, self.columns = np.triu_indices(pairs)
        entries = np.eye(pairs)[self.rows, :, None] * np.eye(pairs)[self.columns, None]
        self.basis = (entries + entries.mT) / np.sqrt(1 + (self.rows == self.columns))[:, None, None]
        self.best = 0.0

    def objective(self, x: Floats, order: float) -> tuple[float, Floats]:
        """Minus the log of the bound, and its gradient. ``by_x`` is the derivative with respect to x."""
        size, pairs, count, rank = self.size, self.pairs, len(self.basis), self.pairs - self.dim
        vectors, square, logits = np.split(x, [2 * size * pairs, (2 * size + pairs) * pairs])
        (raw, right), free = vectors.reshape(2, size, pairs), square.reshape(pairs, pairs)
        n = np.append(np.ones(self.dim + 1), special.expit(np.maximum(logits, -30)))
        roots, both, total = np.sqrt(n), n[self.rows] + n[self.columns], n[self.dim :].sum()
        # The skew part of ``free`` goes into the pairing, and its symmetric part is the multiplier.
        inverse, twist = np.linalg.inv(right.T @ self.pairing.T @ raw), np.eye(pairs) + free - free.T
        paired, units = raw @ inverse, _MULTIPLIER_UNIT * np.outer(roots, roots)
        u, v, multiplier = paired @ twist * roots, right * roots, (free + free.T) * units
        basis = self.basis / np.sqrt(both)[:, None, None]  # orthonormal for sum n_k X_kl²
        flat, traces = basis.reshape(count, -1), np.trace(basis, axis1=1, axis2=2) / rank
        g = (u @ basis @ v.T).reshape(count, -1)
        costs, cross = g @ self.cost, np.outer(flat @ multiplier.ravel(), traces)
        form = costs @ g.T + (multiplier @ basis).reshape(count, -1) @ flat.T - (cross + cross.T) / 2
        ratios, axes = np.linalg.eigh(form)

        unpaired = u.T @ self.pairing @ v - np.diag(n)
        rounding = rank * self.error / self.unit * np.linalg.norm(u) * np.linalg.norm(v)
        rounding += rank * np.linalg.norm(unpaired + unpaired.T)
        largest = ratios[-1] + 1e-14 * np.abs(multiplier).sum() / n.min()
        self.best = max(self.best, self.unit**2 * max(total - rounding, 0) ** 2 / total / largest)

        powers = np.maximum(ratios / ratios[-1], 0) ** (order - 1)
        mass = powers @ ratios / ratios[-1]
        by_form = (axes * (powers / mass / ratios[-1])) @ axes.T
        by_g, mixed = 2 * (by_form @ costs).reshape(-1, size, size), (by_form @ flat).reshape(basis.shape)
        by_u, by_v = (by_g @ v @ basis).sum(axis=0), (by_g.mT @ u @ basis).sum(axis=0)
        by_multiplier = (mixed @ basis).sum(axis=0) - (traces @ by_form @ flat).reshape(pairs, pairs)
        by_both = -(by_form * form).sum(axis=1) / both
        by_log_n = (by_u * u + by_v * v).sum(axis=0) / 2 + (by_multiplier * multiplier).sum(axis=0)
        by_log_n += n * (np.bincount(self.rows, by_both) + np.bincount(self.columns, by_both) - 1 / total)
        by_paired, by_twist = by_u * roots @ twist.T, paired.T @ by_u * roots
        by_raw = (by_paired - self.pairing @ right @ paired.T @ by_paired) @ inverse.T
        by_right = by_v * roots - self.pairing.T @ paired @ by_paired.T @ paired
        by_free = by_twist - by_twist.T + 2 * by_multiplier * units
        parts = by_raw, by_right, by_free, (by_log_n * (1 - n))[self.dim + 1 :]
        value = np.log(ratios[-1] / total) + np.log(mass) / order
        return float(value), np.concatenate([part.ravel() for part in parts])


def _tuned(operator: PhaseOperator, dim: int, pairs: int) -> float:
    size = min(pairs + _SPARE_VECTORS + _SPARE_PER_CHANNEL * (operator.channels - 1), _AMPLE_VECTORS)
    size = min(max(size, pairs + _SPARE_VECTORS), len(operator.values))
    certificate = _Certificate(operator, dim, pairs, size)
    x = certificate.start
    inverse_hessian, steps = np.eye(len(x), order="F") / 10, min(_MOST_WORK // len(x), _MOST_STEPS)
    for order in _NORM_ORDERS:
        smoothed = partial(certificate.objective, order=order)
        x, inverse_hessian = _bfgs(smoothed, x, inverse_hessian, steps)
    return certificate.best


def certified(operator: PhaseOperator, dim: int) -> float:
    """The best bound found for ``dim`` states; 0 where singular value ``dim + 1`` is lost in rounding."""
    values = operator.values
    if dim >= min(len(values), MOST_CERTIFIED_STATES + 1) or values[dim] < 1e3 * operator.error:
        return 0.0
    if dim > MOST_TUNED_STATES:
        certificate = _Certificate(operator, dim, dim + 1, dim + 1)
        certificate.objective(certificate.start, _NORM_ORDERS[0])
        return certificate.best / operator.norm_allowance
    later = values[dim + 1 :][values[dim + 1 :] > max(values[dim] / 30, 500 * operator.error)]
    tied = min(int(np.count_nonzero(later > _NEARLY_TIED * values[dim])), _MOST_EXTRA_PAIRS)
    extras = {max(tied, min(_EXTRA_PAIRS, len(later)))}
    if operator.channels == 1:  # the multiplier is strongest with no extra pairs, which is often enough
        extras = {0, *extras} if tied or dim <= _FEW_STATES else {0}
    return max(_tuned(operator, dim, dim + 1 + extra) for extra in extras) / operator.norm_allowance
