"""Fractional noise ``(1 - z)^-d e`` with unit innovations, where everything has a closed form (Hosking 1981).

Sequences come back with shape (lags, 1, 1), like those of any other process.
"""

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy import fft, special

from .arrays import Complexes, Floats, Integers

# From here on, four terms of Stirling's series are exact to rounding.
_STIRLING_FROM = 64
# Row k holds the Bernoulli polynomial that multiplies x^(-2k) in it.
_STIRLING = np.zeros((5, 10))
for _n in (3, 5, 7, 9):
    _STIRLING[_n // 2, : _n + 1] = special.binom(_n, range(_n + 1)) * special.bernoulli(_n)[::-1]
    _STIRLING[_n // 2] *= -2 / (_n * (_n - 1))
# Row k holds the coefficients of d², d⁴, ... that multiply x^(-2k-1) in Stirling's series for the log of
# v_L = Γ(L + 1) Γ(L + 1 - 2d) / Γ(L + 1 - d)², where x = L + 1/2 - d.
_LOG_VARIANCE = np.array(
    [[1, 0, 0, 0], [-1 / 2, 1, 0, 0], [7 / 16, -5 / 4, 1, 0], [-31 / 48, 49 / 24, -7 / 3, 1]]
) / [[1], [6], [15], [28]]


def _gamma_ratio(lags: Integers, top: float, bottom: float) -> Floats:
    """The product of ``(top + j) / (bottom + j)`` over j < k, for each k in ``lags``.

    A difference of log-gammas has errors in its last five digits that differ from lag to lag, which the
    Durbin-Levinson recursion would amplify.
    """
    steps = np.arange(_STIRLING_FROM)
    early = np.cumprod(np.append(1.0, (top + steps) / (bottom + steps)))
    shift = (top - bottom + 1) / 2
    series = _STIRLING @ shift ** np.arange(10)
    x = np.append(np.maximum(lags, _STIRLING_FROM), _STIRLING_FROM) + (top + bottom - 1) / 2
    late = x ** (top - bottom) * np.exp(polyval(1 / x**2, series))
    values = late[:-1] * (early[-1] / late[-1])
    near = lags < _STIRLING_FROM
    values[near] = early[lags[near]]
    return values[:, None, None]


def autocovariance(d: float, lags: Integers) -> Floats:
    """γ(k), for lags of either sign."""
    return float(special.gamma(1 - 2 * d) / special.gamma(1 - d) ** 2) * _gamma_ratio(np.abs(lags), d, 1 - d)


def weights(d: float, lags: Integers) -> Floats:
    """The coefficients of ``(1 - z)^-d``."""
    return _gamma_ratio(np.maximum(lags, 0), d, 1.0) * (lags >= 0)[:, None, None]


def outer(d: float, theta: Floats) -> Complexes:
    """``(1 - z)^-d`` on the circle, without the cancellation in 1 - z."""
    difference = -np.expm1(1j * theta)
    if d > 0 and not difference.all():
        raise ValueError(
            f"theta contains 0, where a process with d = {d:g} has a pole. Leave that angle out."
        )
    return np.asarray(np.abs(difference) ** -d * np.exp(-1j * d * np.angle(difference)))[:, None, None]


def phase(d: float, lags: Integers) -> Floats:
    """The Fourier coefficients of the phase function."""
    return np.asarray(np.sin(np.pi * d) / (np.pi * (d - lags)))[:, None, None]


def pacf(d: float, lags: Integers) -> Floats:
    """The partial autocorrelations."""
    return (d / (lags - d))[:, None, None]


def context_defect(d: float, lengths: Integers) -> Floats:
    """``v_L - 1``, where ``log v_L`` is the sum of ``-log(1 - α_n²)`` over n > L (Corollary 5.12).

    The terms up to lag 64 are added one by one, and Stirling's series gives the sum of the rest.
    """
    series = _LOG_VARIANCE @ (d * d) ** np.arange(1, 5)
    x = np.maximum(lengths, _STIRLING_FROM) + 0.5 - d
    gains = -np.log1p(-(pacf(d, np.arange(_STIRLING_FROM, 0, -1)).ravel() ** 2))
    up_to_64 = np.append(0.0, gains.cumsum())[np.maximum(_STIRLING_FROM - lengths, 0)]
    return np.asarray(np.expm1(polyval(1 / x**2, series) / x + up_to_64))[:, None, None]


def sample(d: float, paths: int, n: int, rng: np.random.Generator) -> Floats:
    """Exact paths by circulant embedding (Davies and Harte 1987), which is valid for every d."""
    if not d:
        return rng.standard_normal((paths, n))
    half = fft.next_fast_len(max(n - 1, 1), real=True)
    eigenvalues = fft.dct(autocovariance(d, np.arange(half + 1)).ravel(), type=1)
    amplitudes = np.sqrt(half * np.maximum(eigenvalues, 0))
    amplitudes[[0, -1]] *= np.sqrt(2)
    result, amplitudes = np.empty((paths, n)), np.repeat(amplitudes, 2)
    # A few paths at a time stay in the processor's cache.
    for rows in np.array_split(result, min(paths, -(-paths * half // 2**15))):
        noise = rng.standard_normal((len(rows), 2 * half + 2))
        noise *= amplitudes
        rows[:] = fft.irfft(noise.view(complex), overwrite_x=True)[:, :n]
    return result
