"""From data to autocovariances, and from those to the best window predictors.

The recursion is that of Levinson and Durbin (Durbin 1960), and for many channels that of Whittle (1963).
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft
from scipy.linalg import lapack

from .arrays import EPS, Floats, Values, adjoint, correlation, entry_scales
from .checks import covariance_matrix, finite_array, integers, within_limit
from .records import Record
from .schur import exactly_predictable, not_positive_definite, schur

# The recursion takes about ten seconds for this many lags of one channel, or lags times channels of many.
MOST_SCALAR_LAGS, MOST_BLOCK_ROWS = 2**22, 2**16


def longest_recursion(channels: int) -> int:
    """The most lags that the package runs the recursion for by its own choice."""
    return MOST_SCALAR_LAGS // 4 if channels == 1 else MOST_BLOCK_ROWS // 2 // channels


class Recursion(Record):
    """What :func:`durbin_levinson` finds (chapter 5). With q channels each entry is a q x q matrix.

    Attributes
    ----------
    pacf
        The partial autocorrelations at lags 1..L.
    variances
        The error variances of the best predictors from 0..L lags.
    coefficients
        The weights of the best predictor from L lags, the latest observation's first.
    backward_variances
        The error variances for guessing the value just before the window.
    backward_coefficients
        Those weights, the nearest observation's first. With one channel both equal the forward ones.

    Examples
    --------
    >>> pg.durbin_levinson([2.0, 1.0]).coefficients
    array([0.5])
    """

    pacf: Floats
    variances: Floats
    coefficients: Floats
    backward_variances: Floats
    backward_coefficients: Floats


def _scalar(autocovariance: Floats) -> Recursion:
    pacf, coefficients = schur(autocovariance)
    variances = np.cumprod(np.concatenate([autocovariance[:1], (1 - pacf) * (1 + pacf)]))
    return Recursion(pacf, variances, coefficients, variances, coefficients)


def _block(autocovariance: Floats) -> Recursion:
    """Whittle's recursion. Each filter is one tall array, so that a step is three matrix products."""
    length, q = len(autocovariance) - 1, autocovariance.shape[1]
    descending = autocovariance[:0:-1].reshape(-1, q)
    forward, backward = np.zeros((2, (length + 1) * q, q))
    forward[:q] = backward[-q:] = np.eye(q)
    variances, backward_variances = np.zeros((2, length + 1, q, q))
    variances[0] = backward_variances[0] = autocovariance[0]
    crosses = np.zeros((length, q, q))
    for order in range(length):
        rows = (order + 1) * q
        old_forward, old_backward = forward[:rows], backward[-rows:]
        cross = np.dot(old_forward.T, descending[-rows:], out=crosses[order])
        _, gain, failed = lapack.dposv(backward_variances[order], cross.T)
        _, backward_gain, also_failed = lapack.dposv(variances[order], cross)
        if failed or also_failed:
            variances = variances[: order + 1]
            break
        forward_change = np.dot(old_backward, gain)
        backward[-rows - q : -q] -= np.dot(old_forward, backward_gain)
        forward[q : rows + q] -= forward_change
        np.subtract(variances[order], np.dot(cross, gain), out=variances[order + 1])
        np.subtract(
            backward_variances[order], np.dot(cross.T, backward_gain), out=backward_variances[order + 1]
        )
    _require_positive(variances, len(variances) <= length)
    return Recursion(
        correlation(crosses, variances[:-1], backward_variances[:-1]),
        (variances + adjoint(variances)) / 2,
        -adjoint(forward[q:].reshape(-1, q, q)),
        (backward_variances + adjoint(backward_variances)) / 2,
        -adjoint(backward[:-q].reshape(-1, q, q))[::-1],
    )


def _require_positive(variances: Floats, broke_down: bool) -> None:
    scaled, rounding = variances / entry_scales(variances[0]), 256 * EPS * len(variances[0])
    if broke_down or np.linalg.eigvalsh(scaled[-1])[0] <= rounding:
        least = np.linalg.eigvalsh(scaled)[:, 0]
        lag = int(np.argmax(np.append(least[:-1] <= rounding, True)))
        raise not_positive_definite(lag) if least[lag] < -rounding else exactly_predictable(lag)


def durbin_levinson(autocovariance: ArrayLike) -> Recursion:
    r"""The best linear predictors from windows of 0, 1, ..., L lags (chapters 5 and 9).

    Each new lag multiplies the error variance by :math:`1 - \alpha_L^2`, where :math:`\alpha_L` is
    the partial autocorrelation. One channel takes :math:`O(L \log^2 L)` time, many take
    :math:`O(L^2)`, and memory is linear in L. :func:`direct.best_window` makes a dense solve instead.

    Parameters
    ----------
    autocovariance
        Lags 0..L, of shape ``(L + 1,)`` or ``(L + 1, q, q)``, where
        :math:`\Gamma(k) = E[x_{t+k} x_t^T]`.

    Examples
    --------
    >>> pg.durbin_levinson([2.0, 1.0, 0.0]).variances.round(4)
    array([2.    , 1.5   , 1.3333])
    """
    gamma = finite_array("autocovariance", autocovariance)
    if not gamma.size or gamma.ndim not in (1, 3):
        raise ValueError(f"autocovariance must have shape (L + 1,) or (L + 1, q, q), not {gamma.shape}.")
    if gamma.shape[1:] in ((), (1, 1)):
        within_limit("The number of lags", len(gamma) - 1, MOST_SCALAR_LAGS)
        if gamma.flat[0] <= 0:
            raise ValueError(f"autocovariance[0] is {gamma.flat[0]:g}, but a variance must be positive.")
        found = _scalar(gamma.ravel())
        return (
            found if gamma.ndim == 1 else Recursion(*(part[:, None, None] for part in vars(found).values()))
        )
    covariance_matrix("autocovariance[0]", gamma[0])
    within_limit("Lags times channels", (len(gamma) - 1) * gamma.shape[1], MOST_BLOCK_ROWS)
    return _block(gamma)


def sample_autocovariance(series: ArrayLike, lags: ArrayLike) -> Values:
    r"""Estimate :math:`\Gamma(k)` by :math:`\frac1n \sum_t (x_{t+k} - \bar x)(x_t - \bar x)^T` (chapter 4).

    Dividing by n at every lag keeps the sequence positive definite.

    Parameters
    ----------
    series
        Shape ``(n,)``, or ``(n, q)`` with time down the rows.
    lags
        An integer or an array of them, each smaller than n in size. For lags 0..L pass ``range(L + 1)``.

    Examples
    --------
    >>> pg.sample_autocovariance([1, 2, 0, -2, -1, 0], [0, 1]).round(4)
    array([1.6667, 0.6667])
    """
    data, wanted = finite_array("series", series), integers("lags", lags)
    if data.ndim not in (1, 2) or len(data) < 2 or not data.size:
        raise ValueError(f"series must have shape (n,) or (n, q) with n >= 2, not {data.shape}.")
    channels = np.ascontiguousarray(data.reshape(len(data), -1).T)
    q, n = channels.shape
    if q > n:
        raise ValueError(f"series has {n} rows and {q} channels; time must run down the rows.")
    constant = np.ptp(channels, axis=1) <= 4 * EPS * np.abs(channels).max(axis=1)
    if constant.any():
        which = "series" if data.ndim == 1 else f"column {np.argmax(constant)} of series"
        raise ValueError(f"{which} is constant, so it has no correlations to estimate.")
    sizes = np.abs(wanted).ravel()
    longest = int(sizes.max(initial=0))
    if longest >= n:
        raise ValueError(f"lags reaches {longest}, but a series of {n} values has lags up to {n - 1} only.")
    centred = channels - channels.mean(axis=1, keepdims=True)
    if len(sizes) <= 64:
        sums = np.array([centred[:, k:] @ centred[:, : n - k].T for k in sizes]).reshape(-1, q, q)
    else:
        size = fft.next_fast_len(n + longest, real=True)
        spectra = fft.rfft(centred, size)
        sums = np.stack([fft.irfft(row * spectra.conj(), size)[:, sizes].T for row in spectra], axis=1)
    gamma = np.where(wanted.reshape(-1, 1, 1) < 0, adjoint(sums), sums) / n
    return gamma.reshape(wanted.shape + (q, q) * (data.ndim - 1))[()]
