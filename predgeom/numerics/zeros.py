"""Where the zeros of a matrix polynomial lie with respect to the unit circle."""

import numpy as np
from scipy import signal

from .arrays import EPS, Complexes, Floats, adjoint, trace
from .series import companion, evaluate


def poles(monic: Floats) -> Complexes:
    """The reciprocals of the zeros of ``det monic(z)``, largest first."""
    values = np.linalg.eigvals(companion(monic)).astype(complex)
    return values[np.argsort(-np.abs(values), kind="stable")]


def _singular_to_rounding(monic: Floats, z: Complexes) -> bool:
    """Could rounding the coefficients make ``monic`` singular at every one of these points?"""
    try:
        inverses = np.linalg.inv(evaluate(monic, z))
    except np.linalg.LinAlgError:
        return len(z) == 1 or all(_singular_to_rounding(monic, point) for point in z[:, None])
    return bool((4 * EPS * trace(np.abs(inverses) @ np.abs(monic).sum(axis=0)) > 1).all())


def on_circle(monic: Floats, pole: complex) -> bool:
    """Is this pole on the unit circle, as far as float64 can tell?

    A k-fold zero is computed only to ``eps**(1/k)``, so its distance says little. The test is
    whether the polynomial vanishes, to rounding, all the way from the zero to the circle.
    """
    if abs(abs(pole) - 1) < 4 * EPS * len(monic):
        return True
    if not 0.5 < abs(pole) < 2:
        return False
    return _singular_to_rounding(monic, abs(pole) ** np.array([0.31, 0.58, 0.83, 1.0]) / pole)


def has_zero_on_circle(monic: Floats) -> bool:
    """Whether ``det monic(z)`` vanishes anywhere on the unit circle, to rounding."""
    return any(on_circle(monic, pole) for pole in poles(monic))


def zeros_inside(monic: Floats) -> list[complex]:
    """The zeros of ``det monic(z)`` that are inside the unit circle by more than rounding."""
    return _in_leja_order([1 / pole for pole in poles(monic) if abs(pole) > 1 and not on_circle(monic, pole)])


def reflected(factor: Complexes, zero: complex) -> tuple[Complexes, Complexes]:
    """The series with this zero moved out of the disc and the same spectrum, and the rotation used.

    The columns are rotated until the last vanishes at the zero. Its factor ``z - zero`` is then swapped
    for ``1 - conj(zero) z``, which has the same modulus on the circle.
    """
    rotation = adjoint(np.linalg.svd(evaluate(factor, np.array([zero]))[0]).Vh)
    factor = factor @ rotation
    quotient = signal.lfilter([0, 1], [1, -zero], factor[::-1, :, -1], axis=0)[::-1]
    factor[:, :, -1] = quotient - np.conj(zero) * np.roll(quotient, 1, axis=0)
    return factor, rotation


def minimum_phase(monic: Floats, cov: Floats) -> tuple[Floats, Floats]:
    """The moving average with the same spectrum and no zero inside the disc, and its noise covariance."""
    inside = zeros_inside(monic)
    if not inside:
        return monic, cov
    units = np.sqrt(np.diag(cov))[:, None]
    factor = (monic @ np.linalg.cholesky(cov) / units).astype(complex)
    for zero in inside:
        factor, _ = reflected(factor, zero)
    factor *= units
    outer = (factor @ np.linalg.inv(factor[0])).real
    outer[0] = monic[0]
    return outer, (factor[0] @ adjoint(factor[0])).real


def _in_leja_order(zeros: list[complex]) -> list[complex]:
    """Leja's order: each zero as far as can be from those before it, so that no partial product is large."""
    left, ordered = np.array(zeros), []
    distance = np.zeros(len(left))
    while len(left):
        best = int(np.argmax(distance))
        ordered.append(complex(left[best]))
        left, distance = np.delete(left, best), np.delete(distance, best)
        distance += np.log(np.abs(left - ordered[-1]) + EPS)
    return ordered
