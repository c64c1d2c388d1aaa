"""The checks on a spectral density or a Wold filter that a reader has written."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ....numerics import series
from ....numerics.arrays import EPS, Complexes, Floats, adjoint, entry_scales, unit_ratios
from ....numerics.checks import covariance_matrix, instance_of
from ....numerics.factor import PROBE_ANGLES, Density
from ...wold import WoldFilter

# A coherence matrix with an eigenvalue below this is singular, to rounding.
_SINGULAR = 1e-13
# Two values of a density that agree to this share are taken to be equal.
_EQUAL = 1e-7


def _agree(first: Complexes, second: Complexes) -> bool:
    return bool((np.abs(first - second) <= _EQUAL * entry_scales(first)).all())


def _require_positive(values: Complexes, theta: Floats) -> None:
    def refuse(wrong: ArrayLike, what: str) -> None:
        if np.any(wrong):
            raise ValueError(
                f"density is {what} at theta = {theta[np.argmax(wrong)]:.6g}. It must be finite and "
                "positive definite; give a pole or a zero at frequency 0 as d."
            )

    refuse(~np.isfinite(values).all(axis=(1, 2)), "not finite")
    powers = np.einsum("nii->ni", values).real
    refuse((powers < 0).any(axis=1), "negative")
    refuse((powers <= EPS**1.5 * powers.max(axis=0, initial=0)).any(axis=1), "zero")
    if not _agree(values, adjoint(values)):
        raise ValueError("density must be real, or for many channels Hermitian, at every angle.")
    if values.shape[1] > 1:
        coherence = values / entry_scales(values)
        try:
            np.linalg.cholesky(coherence - _SINGULAR * np.eye(values.shape[1]))
        except np.linalg.LinAlgError:
            eigenvalues = np.linalg.eigvalsh(coherence)
            refuse(eigenvalues[:, 0] < -_SINGULAR, "negative in one direction")
            ranks = (eigenvalues > 2 * _SINGULAR).sum(axis=1)
            refuse(ranks == ranks.min(), f"of rank {ranks.min()}")


def _values(density: Callable[[Floats], ArrayLike], theta: Floats) -> Complexes:
    with np.errstate(all="ignore"):
        raw = np.asarray(density(theta))
    raw = np.broadcast_to(raw, theta.shape) if raw.ndim == 0 else raw
    values = raw[:, None, None] if raw.ndim == 1 else raw
    if values.ndim != 3 or values.shape[:2] != (len(theta), values.shape[2]):
        raise ValueError(f"density must map {theta.shape} angles to (n,) or (n, q, q), not {raw.shape}.")
    _require_positive(values, theta)
    return values.astype(complex)


def checked_density(density: Callable[[Floats], ArrayLike]) -> Density:
    """The same function with values of shape (n, q, q), which are checked at every call."""
    if not _agree(_values(density, PROBE_ANGLES), _values(density, -PROBE_ANGLES).conj()):
        raise ValueError("density(-theta) must be the conjugate of density(theta), as the process is real.")
    return partial(_values, density)


def checked_filter(given: WoldFilter) -> WoldFilter:
    """A copy of the filter, which later changes to the original cannot reach."""
    copy = deepcopy(instance_of("short_memory", given, WoldFilter, "a pg.WoldFilter"))
    vars(copy)["cov"] = cov = covariance_matrix("The filter's cov", getattr(copy, "cov", ()))
    for method in (copy.ma_weights, copy.ar_weights):
        first, later = method(np.arange(3)), method(np.arange(1, 3))
        if getattr(first, "shape", None) != (3, *cov.shape) or not np.array_equal(first[1:], later, True):
            raise ValueError(
                f"{method.__name__} must return a NumPy array with the weight at each of the lags that it is "
                f"given. For three lags its shape must be {(3, *cov.shape)}, but it returned {first!r:.60}."
            )
    terms, units = copy.memory.ar_terms + copy.memory.ma_terms, unit_ratios(cov)
    if terms > series.MOST_TERMS or any(copy.memory.orders):
        raise ValueError("The filter's weights decay too slowly. For long memory, give its order as d.")
    ma, ar = copy.ma_weights(np.arange(terms)) / units, copy.ar_weights(np.arange(terms)) / units
    errors = series.multiply(ar, ma)[:terms] - series.padded(np.eye(len(cov))[None], terms)
    are_inverses = np.abs(errors).max() <= _EQUAL * np.abs(ma).max() * np.abs(ar).max()
    if not are_inverses or not np.allclose(ma[0], np.eye(len(cov)), rtol=0, atol=_EQUAL):
        raise ValueError("ma_weights must start with the identity, and ar_weights must be their inverse.")
    return copy
