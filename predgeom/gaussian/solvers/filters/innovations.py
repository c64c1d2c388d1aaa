r"""An ARMA model in innovations form, and its second moments in float64, by a square-root Kalman filter.

The model is ``ar(z) x = ma(z) e``. Both polynomials are *monic*, which here means that their constant term
is I. The state obeys ``s[t+1] = A s[t] + K e[t]`` and ``x[t] = C s[t] + e[t]``,
where A is the companion matrix of ``ar``, ``K = ma - ar`` and C picks the first block. Run backwards,
from x to e, the same state moves by the companion matrix of ``ma``.
"""

from functools import cached_property

import numpy as np
from scipy import linalg

from ....numerics.arrays import EPS, UNDERFLOW, Floats, Integers, adjoint, triangular_root, whitening
from ....numerics.records import Record
from ....numerics.series import MOST_TERMS, NEGLIGIBLE, companion, divide, quotient_at

# A regression loses as many digits as its squared regressors are large, so a block of steps ends at this.
_BLOCK_INFORMATION = 1e3


def _gramian_factor(transition: Floats, start: Floats) -> Floats:
    """A square S with ``S S' = sum_j A^j start start' A'^j``, by doubling. It is NaN if that diverges."""
    size = len(transition)
    factor = np.hstack([start, np.zeros((size, size))])
    for _ in range(64):
        factor = triangular_root(np.hstack([factor, transition @ factor]).T).T
        transition = transition @ transition
        if not np.abs(transition).max(initial=0) > NEGLIGIBLE**2:
            # Rounding picks the signs in a QR, and a seed must give the same path on every processor.
            return np.where(np.diag(factor) < 0, -factor, factor)
    return np.full((size, size), np.nan)


def _posteriors(forecasts: Floats, before_window: Floats, whitener: Floats, offsets: Integers) -> Floats:
    """Cov of ``(forecasts[j] ξ, before_window ξ)`` for standard normal ξ, after j values of the window."""
    (steps, q, width), forecasts = forecasts.shape, forecasts[: offsets[-1] + 1]
    if (steps + 1) * q < width:
        # Only the directions that these rows span matter.
        basis = np.linalg.qr(np.vstack([*forecasts, before_window]).T).Q
        forecasts, before_window = forecasts @ basis, before_window @ basis
    seen = whitener @ forecasts[:-1]
    precision = np.cumsum(
        np.concatenate([np.eye(before_window.shape[1])[None], adjoint(seen) @ seen]), axis=0
    )
    rows = np.concatenate([forecasts[offsets], np.tile(before_window, (len(offsets), 1, 1))], axis=1)
    return rows @ np.linalg.solve(precision[offsets], adjoint(rows))


class InnovationsForm(Record):
    """``ar`` and ``ma`` have the same length, at least 2, and ``ma`` has no zero inside the disc."""

    ar: Floats
    ma: Floats
    cov: Floats

    @cached_property
    def perturbed(self) -> "InnovationsForm":
        """The same model with its coefficients moved by rounding errors, to see how far results move."""
        moves = np.random.default_rng(0).uniform(-3 * EPS, 3 * EPS, (2, *self.ar.shape))
        moves[:, 0] = 0
        return InnovationsForm(
            self.ar + self.ar * moves[0], self.ma + self.ma * moves[1], self.cov * (1 + EPS)
        )

    @cached_property
    def joint_factor(self) -> Floats:
        """A square root of the covariance of (the state after x, then x itself)."""
        q, root = len(self.cov), np.linalg.cholesky(self.cov)
        transition, drive = companion(self.ar), (self.ma - self.ar)[1:].reshape(-1, q) @ root
        state = _gramian_factor(transition, drive)
        return np.block([[transition @ state, drive], [state[:q], root]])

    def autocovariance(self, lags: Integers) -> Floats:
        """Γ at sorted lags from 0 up."""
        q = len(self.cov)
        moments = (self.joint_factor @ self.joint_factor[-q:].T).reshape(-1, q, q)
        gamma = quotient_at(self.ar, moments[:-1], lags - 1)
        gamma[lags == 0] = moments[-1]
        return gamma

    def window_covariances(self, lengths: Integers) -> Floats:
        """Cov of (the full-past forecast, the value before the window) given a window, at sorted lengths.

        A window lacks only the state at its start. Filtering by ``ar / ma`` turns the window
        into a linear regression on that state, so nothing is subtracted and tiny defects keep their digits.
        The top left block is the variance of the full-past forecast given the window, which is ``V_L - Σ``.
        """
        q, width = len(self.cov), len(self.joint_factor)
        state, before_window = self.joint_factor[:-q].reshape(-1, q, width), self.joint_factor[-q:]
        whitener = whitening(self.cov)
        result = np.zeros((len(lengths), 2 * q, 2 * q))
        position = done = 0
        steps = 64
        while done < len(lengths) and not np.abs(whitener @ state).max() < UNDERFLOW:
            if position > MOST_TERMS or not np.isfinite(state).all():
                return result + np.nan
            steps = min(steps, int(lengths[-1]) + 1 - position)
            forecasts, after = divide(self.ma, state, steps)
            regressors = whitener @ forecasts
            usable = int(np.count_nonzero(np.cumsum((regressors**2).sum(axis=(1, 2))) <= _BLOCK_INFORMATION))
            if max(usable, 1) < steps:
                steps = max(usable, 1)
                continue
            offsets = lengths[done : np.searchsorted(lengths, position + steps)] - position
            if len(offsets):
                result[done : done + len(offsets)] = _posteriors(forecasts, before_window, whitener, offsets)
            root = triangular_root(np.vstack([regressors.reshape(-1, width), np.eye(width)]))
            update = linalg.solve_triangular(root, np.eye(width), check_finite=False)
            state, before_window = after @ update, before_window @ update
            position, done = position + steps, done + len(offsets)
            steps = min(4 * steps, max(32, 2**19 // width**2))
        result[done:, q:, q:] = before_window @ before_window.T
        return result
