"""The checks on a spectral density that a reader gives as a function."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ....numerics.arrays import EPS, Complexes, Floats, adjoint, entry_scales
from ....numerics.factor import PROBE_ANGLES, Density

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
