"""Spectral factorisation: from a density W on the circle to the outer h with W = h h*.

One channel takes the causal half of log W (the cepstrum). Many take the Newton iteration of Wilson (1972).
"""

from collections.abc import Callable

import numpy as np
from scipy import fft

from .arrays import EPS, Complexes, Floats, adjoint, whitening
from .circle import product, solve
from .levinson import durbin_levinson
from .series import evaluate, trimmed

Density = Callable[[Floats], Complexes]

_MOST_GRID_ENTRIES = 2**22
# The grid is fine enough when the factor's last coefficients are below the first share of its largest.
# If the density's own values have rounding errors, the second share is accepted.
_RESOLVED, _NOISY = 1e-13, 1e-10
# The order of the autoregression from which Wilson's iteration starts.
_STARTING_ORDER = 32
# The factor is checked at these angles. They are irrational multiples of π, and so are on no grid.
PROBE_ANGLES = np.pi * (np.arange(1, 17) * (np.sqrt(5) - 1) / 2 % 1)


def _causal_half(values: Complexes) -> Complexes:
    """The causal g with ``g + g* = values``."""
    half = values.shape[-1] - 1
    series = fft.irfft(values)
    series[..., 0] = np.tril(series[..., 0], -1) + np.diag(np.diag(series[..., 0])) / 2
    series[..., half] /= 2
    series[..., half + 1 :] = 0
    return np.asarray(fft.rfft(series), dtype=complex)


def _wilson(spectrum: Complexes) -> tuple[Complexes, Complexes]:
    """h and its inverse by Wilson's Newton iteration, from an autoregression with the same first lags."""
    q, half = len(spectrum), spectrum.shape[-1] - 1
    start = durbin_levinson(np.moveaxis(fft.irfft(spectrum)[..., : _STARTING_ORDER + 1], -1, 0))
    series = np.concatenate([np.eye(q)[None], -start.coefficients])
    series = whitening(start.variances[-1]) @ series
    inverse, previous = fft.rfft(np.moveaxis(series, 0, -1), 2 * half), np.inf
    identity = np.eye(q)[..., None]
    for _ in range(60):
        outer = product(spectrum, inverse.conj().swapaxes(0, 1))
        if previous < 1e-8:
            break
        residual = product(inverse, outer) - identity
        size = np.abs(residual.view(float)).max()
        if size < 64 * EPS or previous < min(size, 1e-6):
            break
        inverse, previous = solve(identity + _causal_half(residual), inverse), size
    return outer, inverse


def _factor_on_grid(spectrum: Complexes) -> tuple[Floats, Floats, float]:
    """The coefficients of h and of its inverse, from W at equally spaced angles from 0 to π inclusive.

    The third result is the size of the last coefficients that the grid can hold: the aliasing of
    those beyond is the error.
    """
    half = len(spectrum) - 1
    # The FFT runs over exp(-iθ), and the book's power series over exp(iθ).
    spectrum = np.ascontiguousarray(np.moveaxis(spectrum.conj(), 0, -1))
    if len(spectrum) == 1:
        outer = np.exp(_causal_half(np.log(spectrum.real).astype(complex)))
        factors: tuple[Complexes, Complexes] = outer, outer**-1
    else:
        factors = _wilson(spectrum)
    weights, inverse = (np.moveaxis(fft.irfft(factor), -1, 0) for factor in factors)
    # A seasonal factor has long runs of zeros, so the negative lags, where aliasing shows, are tested too.
    unresolved = max(
        np.abs(relative[half - half // 8 :]).max() / np.abs(relative).max()
        for relative in (np.tensordot(weights, inverse[0], (1, 1)), np.tensordot(inverse, weights[0], 1))
    )
    return weights[:half], inverse[:half], unresolved


def factorize(density: Density) -> tuple[Floats, Floats, Floats]:
    """The coefficients of H and of its inverse, and Σ, where ``W = H Σ H*`` and ``H(0) = I``.

    The grid doubles until it holds the factor, and the factor gives back W between the grid's points.
    """
    probe = density(PROBE_ANGLES)
    half, q, previous = 128, probe.shape[1], np.inf
    finest = 1 << (_MOST_GRID_ENTRIES // q**2).bit_length() - 2
    while half <= finest:
        weights, inverse, unresolved = _factor_on_grid(density(np.linspace(0, np.pi, half + 1)))
        # A tail that shrinks more slowly than the grid grows is the rounding in the density's values.
        if unresolved < _RESOLVED or previous < unresolved * half < _NOISY * half:
            whitener = evaluate(inverse, np.exp(1j * PROBE_ANGLES))
            if np.abs(whitener @ probe @ adjoint(whitener) - np.eye(q)).max() < 1e-7:
                root, inverse_root = weights[0], np.linalg.inv(weights[0])
                return (
                    weights[: _significant_terms(inverse_root @ weights)] @ inverse_root,
                    np.linalg.inv(inverse[0]) @ inverse[: _significant_terms(inverse @ root)],
                    root @ root.T,
                )
        previous = unresolved * half
        # The tail of a smooth factor falls geometrically, which says how much finer the grid must be.
        wanted = np.log(_RESOLVED) / np.log(np.clip(unresolved, _RESOLVED, 0.5))
        half = min(half << int(np.clip(np.ceil(np.log2(wanted)), 1, 4)), max(finest, 2 * half))
    raise ValueError(
        f"density is not smooth and positive enough to factor on {2 * finest:,} points: it has a jump, a "
        "kink, a zero or a very sharp peak. Give a pole at frequency 0 as d, and a rational spectrum as "
        "an ARMA."
    )


def _significant_terms(series: Floats) -> int:
    """How many coefficients are above the rounding errors, whose size the last coefficients show."""
    noise = max(2 * np.abs(series[-len(series) // 8 :]).max(), EPS * np.linalg.norm(series))
    return len(trimmed(series, float(noise)))
