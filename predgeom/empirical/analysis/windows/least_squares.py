"""Least-squares forecasts from windows of every length, by one Cholesky factor of the normal equations.

A forecast is made at an *origin* t. The regressors are a constant, ``x[t]``, and the changes
``x[t] - x[t-1]``, ``x[t-1] - x[t-2]``, ... in order of age, and the targets are ``x[t+h] - x[t]``. This is
the form of Dickey and Fuller (1979). Its first 1 + L q regressors give the same forecasts as a constant
and the last L values, but rounding does less harm when the series has a trend.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, linalg
from scipy.linalg import blas, lapack

from ....numerics.arrays import UNDERFLOW, Floats, Integers, adjoint

# This share of each regressor's sum of squares is added to it, so that an exact recurrence can be solved.
_RIDGE = 1e-11
_ROWS_AT_ONCE = 1024


def _sliding_products(weights: Floats, values: Floats) -> Floats:
    """Entry k is ``sum_t outer(weights[t], values[t + k])``, for every k that fits. By FFTs of pieces."""
    count = len(values) - len(weights) + 1
    piece = min(len(weights), max(4 * count, _ROWS_AT_ONCE))
    size, spare = fft.next_fast_len(piece + count - 1, real=True), ((0, -len(weights) % piece), (0, 0))
    left = np.pad(weights, spare).reshape(-1, piece, weights.shape[1]).swapaxes(1, 2)
    right = sliding_window_view(np.pad(values, spare), piece + count - 1, axis=0)[::piece]
    spectra = fft.rfft(left, size).conj().transpose(2, 1, 0) @ fft.rfft(right, size).transpose(2, 0, 1)
    return fft.irfft(spectra, size, axis=0)[:count]


def _lagged_products(values: Floats, used: Floats, first_row: Floats, first_column: Floats) -> Floats:
    """``P[i, j] = sum_t used[t] outer(v[t - i], v[t - j])``, from its first row and column.

    ``P[i + 1, j + 1]`` is ``P[i, j]`` with every t moved back by one. The two differ only by the terms at
    the ends of each run of used rows, so the cost does not depend on the length of the runs. The rows of
    P count back from the last target, and its columns count back from the origin.
    """
    rows, columns, q = len(first_column), len(first_row), values.shape[1]
    signs = np.diff(used, prepend=0, append=0)[:, None]
    stretches = sliding_window_view(values, rows, axis=0)[:, :, ::-1].swapaxes(1, 2)
    products, ends = np.zeros((rows * q, columns * q)), np.flatnonzero(signs)
    for some in np.split(ends, range(_ROWS_AT_ONCE, len(ends), _ROWS_AT_ONCE)):
        terms = stretches[some].reshape(len(some), -1)
        products[q:, q:] += terms[:, :-q].T @ (signs[some] * terms[:, -columns * q : -q])
    blocks = products.reshape(rows, q, columns, q)
    blocks[0], blocks[:, :, 0] = first_row.swapaxes(0, 1), first_column
    for row in range(1, rows):
        blocks[row, :, 1:] += blocks[row - 1, :, :-1]
    return products


class NormalEquations(NamedTuple):
    """Sums over some origins: regressors times regressors, regressors times targets, and targets squared.

    ``cross`` has shape (1 + lags q, steps, q), and ``squares`` has shape (steps, q, q).
    """

    gram: Floats
    cross: Floats
    squares: Floats

    def without(self, part: "NormalEquations") -> "NormalEquations":
        """The sums over the origins that are not in ``part``."""
        return NormalEquations(*(whole - some for whole, some in zip(self, part, strict=True)))


def normal_equations(x: Floats, origins: Integers, lags: int, steps: Integers) -> NormalEquations:
    """For a series of shape (n, q) and two or more lags. The origins rise, from ``lags - 1`` or later."""
    q, first, stop, ahead = x.shape[1], origins[0], origins[-1] + 1, int(steps[-1])
    used = np.bincount(origins - first).astype(float)
    around = x[first - lags + 1 : stop + ahead]
    changes = np.diff(around, axis=0, prepend=around[:1])  # the row of zeros in front is never in a sum
    now, past = slice(lags - 1, lags - 1 + len(used)), lags - 1

    level = np.column_stack([np.ones(len(used)), x[first:stop]])
    factors = used[:, None] * np.hstack([level, changes[now], changes[-len(used) :]])
    by_level, by_latest, by_last_target = np.split(
        _sliding_products(factors, changes[1:])[::-1], [1 + q, 1 + 2 * q], axis=1
    )
    products = _lagged_products(changes, used, by_last_target[ahead:], adjoint(by_latest))
    by_level = by_level.swapaxes(1, 2).reshape(-1, 1 + q)

    gram = np.empty((1 + lags * q, 1 + lags * q))
    gram[: 1 + q, : 1 + q] = level.T @ factors[:, : 1 + q]
    gram[1 + q :, : 1 + q], gram[: 1 + q, 1 + q :] = by_level[ahead * q :], by_level[ahead * q :].T
    gram[1 + q :, 1 + q :] = products[ahead * q :]
    coming = np.hstack([by_level[: ahead * q], products[: ahead * q]]).reshape(ahead, q, 1 + q + past * q)
    cross = np.cumsum(coming[::-1], axis=0)[steps - 1].transpose(2, 0, 1)
    targets = (used[:, None] * (x[first + step : stop + step] - x[first:stop]) for step in steps)
    return NormalEquations(gram, np.ascontiguousarray(cross), np.array([each.T @ each for each in targets]))


class NestedWindows:
    """The least-squares fits of every window length to these equations.

    The Cholesky factor makes each regressor orthogonal to those before it. The weights of the
    orthogonalised regressors then do not depend on how many of them are kept.
    """

    def __init__(self, equations: NormalEquations, whole: NormalEquations | None = None) -> None:
        """Sums that are what remains of a ``whole`` have rounding errors as large as its own."""
        gram, cross, self._squares = equations
        self.q, sizes, ridged = cross.shape[2], np.diag((whole or equations).gram), gram.copy()
        ridge = _RIDGE * np.maximum(sizes, 1e-2 * sizes[1 + self.q :].max()) + UNDERFLOW
        np.fill_diagonal(ridged, np.diag(gram) + ridge)
        self.root = linalg.cholesky(ridged.T, lower=True, overwrite_a=True, check_finite=False)
        self.weights = self._orthogonalised(cross)
        # With no lags the forecast is a mean, and so the weight of x[t] in the target is taken back.
        self._mean = (cross[0] + gram[0, 1 : 1 + self.q]) / gram[0, 0]

    def _orthogonalised(self, cross: Floats) -> Floats:
        solved = linalg.solve_triangular(
            self.root, cross.reshape(len(cross), -1), lower=True, check_finite=False
        )
        return solved.reshape(cross.shape)

    def squared_errors(self, scored: NormalEquations, step_weights: Floats) -> Floats:
        """The sums of ``outer(error, error)`` over the origins of ``scored``, for 0, 1, 2, ... lags.

        Each row of ``step_weights`` is one way to average the steps. The shape is (ways, lags + 1, q, q).
        """
        q, (gram, cross, squares), weights = self.q, scored, self.weights
        overlaps = lapack.dsygst(gram.T, self.root, lower=1)[0]  # of the orthogonalised regressors
        overlaps[np.diag_indices(len(gram))] /= 2
        fitted = blas.dtrmm(1.0, overlaps, weights.reshape(len(gram), -1), lower=1).reshape(weights.shape)
        slopes = 2 * (fitted - self._orthogonalised(cross))
        gains = np.array([adjoint(weights * way[:, None]) @ slopes for way in step_weights])
        errors = np.cumsum(gains, axis=1)[:, ::q] + np.tensordot(step_weights, squares, 1)[:, None]

        mean_only = np.concatenate([self._mean[:, None], np.tile(-np.eye(q), (len(squares), 1, 1))], axis=1)
        slopes = gram[: 1 + q, : 1 + q] @ mean_only - 2 * cross[: 1 + q].swapaxes(0, 1)
        errors[:, 0] = np.tensordot(step_weights, squares + adjoint(mean_only) @ slopes, 1)
        return (errors + adjoint(errors)) / 2

    def fitted_errors(self, step: int) -> Floats:
        """The same on the fit's own origins, for the step at this place in the horizon."""
        first = self.weights[:, step]
        errors = (self._squares[step] - np.cumsum(first[:, :, None] * first[:, None], axis=0))[:: self.q]
        spread = self.root[1 : 1 + self.q, 1 : 1 + self.q].T + first[1 : 1 + self.q]
        errors[0] = errors[1] + spread.T @ spread
        return errors

    def coefficients(self, lags: int, steps: slice | np.ndarray) -> tuple[Floats, Floats]:
        """The intercepts of these steps, of shape (steps, q), and the weights, (steps, lags, q, q)."""
        q, size = self.q, 1 + lags * self.q
        if not lags:
            return self._mean[steps], np.zeros((len(self._mean[steps]), 0, q, q))
        orthogonal = self.weights[:size, steps].reshape(size, -1)
        solved = linalg.solve_triangular(self.root[:size, :size], orthogonal, lower=True, trans="T")
        weights = _on_values(solved[1:], q).reshape(lags, q, -1, q).transpose(2, 0, 3, 1)
        weights[:, 0] += np.eye(q)
        return solved[0].reshape(-1, q), weights

    def weight_covariance(self, lags: int) -> Floats:
        """The covariance of one target's weights, lag by lag and channel by channel, for unit errors."""
        size = 1 + lags * self.q
        inverse_root = lapack.dtrtri(self.root[:size, :size], lower=1)[0]
        factor = _on_values(inverse_root.T[1:], self.q)
        return factor @ factor.T


def _on_values(weights: Floats, q: int) -> Floats:
    """From the weights of ``x[t]`` and of the changes, down the rows, to those of x[t], x[t-1], ..."""
    result = weights.copy()
    result[q:] *= -1
    result[:-q] += weights[q:]
    return result
