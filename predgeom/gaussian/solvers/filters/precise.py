"""The moments of :mod:`.innovations` again, in decimal arithmetic with hundreds of digits.

This is for models whose answers float64 cannot hold: repeated roots near the
circle, or factors that almost cancel. With so many digits the textbook Kalman filter is accurate, and a lag
of 1e12 is reached by repeated squaring.
"""

from decimal import Context, Decimal, localcontext
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ....numerics.arrays import UNDERFLOW, Floats, Integers
from ....numerics.series import companion
from .innovations import InnovationsForm

Decimals = NDArray[np.object_]

# A step of the Kalman filter on so many states takes about 20 ms in decimals.
_MOST_DECIMAL_STATES = 40
# Rounding errors then lie below the smallest float, so a defect that is exactly zero comes out so.
_DIGITS = 360
_MANY_DIGITS = Context(prec=_DIGITS, Emin=-999_999, Emax=999_999)
# More steps than this are taken by repeated squaring.
_MOST_SINGLE_STEPS = 64


def _exact(array: Floats) -> Decimals:
    return np.asarray(np.frompyfunc(Decimal, 1, 1)(array))


def _solve(matrix: Decimals, right: Decimals) -> Decimals:
    size, rows = len(matrix), np.hstack([matrix, right])
    for k in range(size):
        pivot = k + int(np.argmax(np.abs(rows[k:, k])))
        rows[[k, pivot]] = rows[[pivot, k]]
        row = rows[k] / rows[k, k]
        rows -= np.outer(rows[:, k], row)
        rows[k] = row
    return rows[:, size:]


def _step(monic: Decimals, rows: Decimals) -> Decimals:
    """``companion(monic)`` times the state's rows, at the cost of a shift. Later rows are kept."""
    q = monic.shape[1]
    size = (len(monic) - 1) * q
    moved = -monic[1:].reshape(size, q) @ rows[:q]
    moved[: size - q] += rows[q:size]
    return np.vstack([moved, rows[size:]])


class PreciseForm:
    """The same as an :class:`InnovationsForm`, taking its coefficients as exact."""

    def __init__(self, form: InnovationsForm) -> None:
        self.ar, self.ma, self.cov = _exact(form.ar), _exact(form.ma), _exact(form.cov)
        self.q = len(form.cov)
        if (len(form.ar) - 1) * self.q > _MOST_DECIMAL_STATES:
            raise ValueError(
                "This model is too ill-conditioned for float64, and with more than "
                f"{_MOST_DECIMAL_STATES} states it is too large for extended precision. Move repeated roots "
                "away from the unit circle, cancel common factors, or ask for smaller lags."
            )

    @cached_property
    def _joint(self) -> Decimals:
        q = self.q
        with localcontext(_MANY_DIGITS):
            transition, gain = companion(self.ar), (self.ma - self.ar)[1:].reshape(-1, q)
            state, power = gain @ self.cov @ gain.T, transition
            while np.abs(power).max() > Decimal(10) ** (-_DIGITS // 2):
                if np.abs(power).max() > 1e100:
                    raise ValueError("ar has a pole on or outside the unit circle, to rounding.")
                state, power = state + power @ state @ power.T, power @ power
            cross = transition @ state[:, :q] + gain @ self.cov
            return np.block([[state, cross], [cross.T, state[:q, :q] + self.cov]])

    @cached_property
    def joint_factor(self) -> Floats:
        """As :attr:`InnovationsForm.joint_factor`, by a Cholesky factorisation that allows zero pivots."""
        rest, factor = self._joint, np.zeros(self._joint.shape)
        with localcontext(_MANY_DIGITS):
            for k in range(len(rest)):
                if rest[k, k] > self._joint[k, k] * Decimal(10) ** (-_DIGITS // 2):
                    column = rest[:, k] / Decimal(rest[k, k]).sqrt()
                    factor[:, k], rest = column, rest - np.outer(column, column)
        return factor

    def autocovariance(self, lags: Integers) -> Floats:
        """As :meth:`InnovationsForm.autocovariance`."""
        q, gamma = self.q, np.zeros((len(lags), self.q, self.q))
        gamma[lags == 0] = self._joint[-q:, -q:]
        cross, position = self._joint[:-q, -q:], 1
        with localcontext(_MANY_DIGITS):
            for index in np.flatnonzero(lags):
                gap, position = int(lags[index]) - position, int(lags[index])
                if gap > _MOST_SINGLE_STEPS:
                    cross, gap = np.linalg.matrix_power(companion(self.ar), gap) @ cross, 0
                for _ in range(gap):
                    cross = _step(self.ar, cross)
                gamma[index] = cross[:q]
                if not gamma[index].any() and not cross.astype(float).any():
                    break
        return gamma

    def _observe(self, joint: Decimals) -> Decimals:
        """One step of the Kalman filter's covariance."""
        q = self.q
        joint = joint - joint[:, :q] @ _solve(joint[:q, :q] + self.cov, joint[:q])
        return _step(self.ma, _step(self.ma, joint).T)

    def _observe_many(self, joint: Decimals, steps: int) -> Decimals:
        """Many steps, by adding up their information by repeated squaring."""
        q, identity = self.q, np.eye(len(joint), dtype=object)
        power = _step(self.ma, identity)
        information = identity[:, :q] @ _solve(self.cov, identity[:q])
        moved, total = identity, 0 * information
        for bit in reversed(f"{steps:b}"):
            if bit == "1":
                moved, total = power @ moved, total + moved.T @ information @ moved
            power, information = power @ power, information + power.T @ information @ power
        return moved @ _solve(identity + joint @ total, joint) @ moved.T

    def window_covariances(self, lengths: Integers) -> Floats:
        """As :meth:`InnovationsForm.window_covariances`."""
        q, joint, position = self.q, self._joint, 0
        ends = np.ix_(*[np.r_[:q, -q:0]] * 2)
        result = np.zeros((len(lengths), 2 * q, 2 * q))
        with localcontext(_MANY_DIGITS):
            for index, length in enumerate(lengths.tolist()):
                gap, position = length - position, length
                if gap > _MOST_SINGLE_STEPS:
                    joint, gap = self._observe_many(joint, gap), 0
                for _ in range(gap):
                    joint = self._observe(joint)
                result[index] = joint[ends]
                if np.abs(joint[:-q]).max() < UNDERFLOW * float(self.cov.max()):
                    result[index:, q:, q:] = result[index, q:, q:]
                    break
        return result + 0.0
