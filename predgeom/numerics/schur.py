"""Partial autocorrelations of one channel by the superfast Schur algorithm (Ammar and Gragg 1988).

The recursion carries two series, ``u = γ0 + γ1 z + ...`` and ``v = γ1 + γ2 z + ...``. One step is
``α = v0 / u0``, ``u <- u - α v``, ``v <- (v - α u) / z``. Any h steps together act as

    z^h (u', v') = (ã u + b̃ v, b u + a v),    ã(z) = z^h a(1/z),

for two polynomials a and b, so half of the steps can be applied to the rest by FFT. The time is then
O(L log² L).
"""

import numpy as np
from scipy import fft, signal
from scipy.linalg import blas, lapack

from .arrays import EPS, Floats

# Up to this many steps, one dense Cholesky factorisation is quicker than splitting further.
_LEAF = 128
# The FFT's error scales with the variance that enters it. Where the variance falls by more than
# this, the steps that make it fall are taken one by one.
_SAFE_FALL = 1e3
# The limit on such single steps times the number of lags, which is about ten seconds of work.
_MOST_SINGLE_STEP_WORK = 2**33


class _BreakdownError(Exception):
    """A partial autocorrelation left (-1, 1) after this many good steps."""

    def __init__(self, steps: int) -> None:
        self.steps = steps


def not_positive_definite(lag: int) -> ValueError:
    """The error for a sequence that no process has."""
    return ValueError(
        f"autocovariance is not positive definite at lag {lag}, so no process has it. "
        "If it comes from data, divide every lag by n, as sample_autocovariance does."
    )


def exactly_predictable(lag: int) -> ValueError:
    """The error for a sequence whose prediction error vanishes."""
    return ValueError(
        f"autocovariance describes a series that is exactly predictable from {lag} "
        f"lag{'s' * (lag > 1)}, to rounding. Pass lags 0 to {lag - 1} only, or add noise to lag 0."
    )


def _leaf(pair: Floats, pacf: Floats, done: int) -> Floats:
    """A few steps at once, through the Cholesky factor of the autocorrelation that (u, v) stands for."""
    u, v = pair
    steps = len(u)
    # A lower triangular Toeplitz matrix, as a view of its first column.
    store = np.zeros(2 * steps - 1)
    column, toeplitz = store[steps - 1 :], np.ndarray((steps, steps), float, store, 8 * (steps - 1), (8, -8))
    column[:] = u
    column[1:] -= v[:-1]
    rho = blas.dtrsv(toeplitz, v, lower=1)
    column[0], column[1:] = 1.0, rho[:-1]
    factor, failed = lapack.dpotrf(toeplitz, lower=1, clean=0)
    if failed:
        raise _BreakdownError(done + failed - 2)
    whitened = blas.dtrsv(factor, rho, lower=1)
    alphas = pacf[done : done + steps] = whitened / factor.diagonal()
    if not np.abs(alphas).max() < 1:
        raise _BreakdownError(done + int(np.argmin(np.abs(alphas) < 1)))
    transfer = np.empty((2, steps))
    a, b = transfer
    a[0], a[1:] = 1.0, -blas.dtrsv(factor, whitened, lower=1, trans=1)[:-1]
    b[:] = -np.convolve(a, rho)[:steps]
    a[1:] -= b[:-1]
    return transfer


def _superfast(pair: Floats, size: int, pacf: Floats, done: int = 0) -> Floats:
    """Write the steps' α into ``pacf`` and return (a, b). ``size`` is the FFT length at this level."""
    steps, half = pair.shape[1], size // 2
    if steps <= _LEAF:
        return _leaf(pair, pacf, done)
    if steps <= half:
        return _superfast(pair, half, pacf, done)
    first = _superfast(pair[:, :half], half, pacf, done)
    series = np.zeros((4, size))
    series[:2, :half], series[2:, :steps] = first, pair
    spectra = np.fft.rfft(series)
    mirrored = spectra[:2].conj()
    mirrored[:, 1::2] *= -1
    a, b, u, v = spectra
    rest = np.fft.irfft(np.array([mirrored[0] * u + mirrored[1] * v, b * u + a * v]))[:, half:steps]
    second = np.fft.rfft(_superfast(rest, half, pacf, done + half), size)
    return np.fft.irfft(second[0] * spectra[:2] + second[1] * mirrored[::-1])[:, :steps]


def _fft_size(steps: int) -> int:
    """A fast length, at least ``steps``, that halves evenly down to a leaf."""
    leaves = 1 << ((steps - 1) // _LEAF).bit_length()
    return int(fft.next_fast_len(-(-steps // leaves), real=True)) * leaves


def _single_steps(pair: Floats, pacf: Floats, steps: int) -> tuple[Floats, Floats]:
    """The first steps one at a time. Returns what is left of (u, v), and the prediction-error filter."""
    u, v = pair.copy()
    error_filter = np.zeros(steps + 1)
    error_filter[0] = 1.0
    rotation = np.zeros(5)
    for lag in range(1, steps + 1):
        alpha = pacf[lag - 1] = v[0] / u[0]
        error_filter[1 : lag + 1] -= alpha * error_filter[lag - 1 :: -1]
        variance = u[0] * (1 - alpha) * (1 + alpha)
        rounding = 16 * EPS * pair[0, 0] * (error_filter[: lag + 1] @ error_filter[: lag + 1])
        if variance <= rounding:
            real = abs(alpha) > 2 or variance < -rounding
            raise not_positive_definite(lag) if real else exactly_predictable(lag)
        rotation[2:4] = -alpha
        u, v = blas.drotm(u, v, rotation, overwrite_x=1, overwrite_y=1)
        u, v = u[:-1], v[1:]
    return np.array([u, v]), error_filter


def schur(autocovariance: Floats) -> tuple[Floats, Floats]:
    """The partial autocorrelations at lags 1..L, and the coefficients of the order-L predictor."""
    pair = np.array([autocovariance[:-1], autocovariance[1:]]) / autocovariance[0]
    length = pair.shape[1]
    pacf, head = np.empty(length), 0
    while True:
        rest, error_filter = _single_steps(pair, pacf, head) if head else (pair, np.ones(1))
        if head == length:
            return pacf, -error_filter[1:]
        try:
            with np.errstate(all="ignore"):
                a, b = _superfast(rest, _fft_size(length - head), pacf, head)
        except _BreakdownError as breakdown:
            head = min(length, max(breakdown.steps + 2, 2 * head))
            if head * length > _MOST_SINGLE_STEP_WORK:
                raise not_positive_definite(breakdown.steps + 1) from None
            continue
        kept = 1 - pacf[head:] ** 2
        if kept.prod() > 1 / _SAFE_FALL:
            break
        risky = int(np.count_nonzero(np.cumprod(kept[::-1]) < _SAFE_FALL ** (-1 / 3)))
        if (head + risky) * length > _MOST_SINGLE_STEP_WORK:
            break
        head += risky
    if head:
        a, b = signal.convolve(a, error_filter), signal.convolve(b, error_filter[::-1])
    coefficients = -b
    coefficients[:-1] -= a[1:]
    return pacf, coefficients


def step_down(coefficients: Floats) -> Floats:
    """The partial autocorrelations of an autoregression; they stop at one outside (-1, 1), if any."""
    work, pacf = coefficients.copy(), np.zeros(len(coefficients))
    for order in range(len(work) - 1, -1, -1):
        alpha = pacf[order] = work[order]
        if not abs(alpha) < 1:
            break
        if order:
            work = blas.daxpy(work[order - 1 :: -1].copy(), work[:order], a=alpha)
            work *= 1 / ((1 - alpha) * (1 + alpha))
    return pacf


def step_up(pacf: Floats) -> Floats:
    """The autocorrelations at lags 0..L that have these partial autocorrelations."""
    length = len(pacf)
    coefficients, backwards, variance = np.zeros(length), np.ones(length + 1), 1.0
    for order, alpha in enumerate(pacf):
        known = coefficients[:order]
        backwards[length - order - 1] = alpha * variance + known @ backwards[length - order : length]
        known -= alpha * known[::-1]
        coefficients[order] = alpha
        variance *= (1 - alpha) * (1 + alpha)
    return backwards[::-1]
