"""A Gaussian process that is given by its spectral density."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..numerics.arrays import EPS, Complexes, Floats, adjoint, entry_scales
from ..numerics.factor import PROBE_ANGLES
from . import fractional
from .filtered import FilteredNoise
from .filters import FactoredFilter, Filter

_SINGULAR = 1e-13


def _alike(first: Complexes, second: Complexes) -> bool:
    return bool((np.abs(first - second) <= 1e-7 * entry_scales(first)).all())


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
    if not _alike(values, adjoint(values)):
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


@dataclass(frozen=True, eq=False, repr=False)
class Spectral(FilteredNoise):
    r"""A process given by its spectral density (chapter 5).

    .. math:: w(\theta) = |1 - e^{i\theta}|^{-2d}\, \mathtt{density}(\theta)

    The density is factored on a grid that is refined until it holds the factor. Short-memory defects
    below ``defect_floor``, typically 1e-25 of the variance, are reported as zero, and one above it has
    a relative error of at most about ``sqrt(defect_floor / defect)``.

    Parameters
    ----------
    density
        Maps ``(n,)`` angles in :math:`[-\pi, \pi]` to ``(n,)`` values or ``(n, q, q)`` Hermitian
        matrices. It must be smooth and positive, and take the conjugate value at :math:`-\theta`.
    d
        The order of long memory, strictly between -1/2 and 1/2.

    Examples
    --------
    >>> process = pg.Spectral(lambda theta: np.exp(np.cos(theta)))
    >>> pg.ma_weights(process, [0, 1, 2]).round(6)
    array([1.   , 0.5  , 0.125])
    """

    density: Callable[[Floats], ArrayLike]
    d: float = 0.0

    def __post_init__(self) -> None:
        if not callable(self.density):
            raise TypeError(f"density must be a function of the angle, not {type(self.density).__name__}.")
        self._store(d=fractional.order(self.d))
        if not _alike(self._checked(PROBE_ANGLES), self._checked(-PROBE_ANGLES).conj()):
            raise ValueError(
                "density(-theta) must be the conjugate of density(theta), as the process is real."
            )
        _ = self._filter

    def __repr__(self) -> str:
        return f"Spectral({getattr(self.density, '__name__', 'density')}, d={self.d:g})"

    def _checked(self, theta: Floats) -> Complexes:
        with np.errstate(all="ignore"):
            raw = np.asarray(self.density(theta))
        raw = np.broadcast_to(raw, theta.shape) if raw.ndim == 0 else raw
        values = raw[:, None, None] if raw.ndim == 1 else raw
        if values.ndim != 3 or values.shape[:2] != (len(theta), values.shape[2]):
            raise ValueError(f"density must map {theta.shape} angles to (n,) or (n, q, q), not {raw.shape}.")
        _require_positive(values, theta)
        return values.astype(complex)

    @cached_property
    def _filter(self) -> Filter:
        return FactoredFilter(self._checked)

    @property
    def _d(self) -> float:
        return self.d

    @cached_property
    def _scalar(self) -> bool:
        return np.ndim(self.density(PROBE_ANGLES)) < 3
