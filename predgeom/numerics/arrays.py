"""Array types, and small operations on stacks of matrices."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Complexes = NDArray[np.complex128]
Integers = NDArray[np.int64]
# A result that is a number or an array, depending on the shape of the user's argument.
Values = Any
Seed = int | np.random.Generator | np.random.SeedSequence | None

EPS = float(np.finfo(float).eps)
# Numbers below this are near the end of float64's range, and are treated as zero.
UNDERFLOW = 1e-300


def at_each(compute: Callable[[Integers], NDArray[Any]], wanted: Integers) -> Values:
    """Run ``compute`` once on the sorted, distinct integers, and arrange its rows like ``wanted``."""
    flat = wanted.ravel()
    if not flat.size:
        values = compute(np.ones(1, np.int64))[:0]
    elif (flat[1:] > flat[:-1]).all():
        values = compute(flat)
    else:
        distinct, places = np.unique(flat, return_inverse=True)
        values = compute(distinct)[places]
    return values.reshape(wanted.shape + values.shape[1:])[()]


def squeezed(matrices: NDArray[Any], is_scalar: bool) -> Values:
    """A stack of matrices, without its last two axes if they stand for scalars."""
    return matrices[..., 0, 0][()] if is_scalar else matrices


def adjoint(matrices: NDArray[Any]) -> NDArray[Any]:
    """The conjugate transpose of each matrix in a stack."""
    return np.swapaxes(matrices, -1, -2).conj()


def trace(matrices: NDArray[Any]) -> Floats:
    """The real trace of each matrix in a stack."""
    return np.einsum("...ii", matrices).real


def triangular_root(rows: Floats) -> Floats:
    """The upper triangular R with ``R' R = rows' rows``, found without squaring."""
    return np.asarray(np.linalg.qr(rows, mode="r"))


def entry_scales(covariances: NDArray[Any]) -> Floats:
    """The most that each entry can be: the product of its two channels' standard deviations."""
    deviations = np.sqrt(np.einsum("...ii->...i", covariances).real)
    return deviations[..., :, None] * deviations[..., None, :]


def unit_ratios(covariance: Floats) -> Floats:
    """The units of a matrix that maps channels to channels: entry (i, j) is σ_i / σ_j."""
    deviations = np.sqrt(np.diag(covariance))
    return deviations[:, None] / deviations


def whitening(covariances: NDArray[Any]) -> NDArray[Any]:
    """The lower triangular M with ``M covariance M* = I``, for each matrix in a stack."""
    factors = np.linalg.cholesky(covariances)
    units = np.abs(factors).max(axis=-1, keepdims=True)  # so that the pivots do not depend on the units
    return np.linalg.inv(factors / units) / units.mT


def polar_rotation(matrices: NDArray[Any]) -> NDArray[Any]:
    """The unitary U in the polar decomposition ``matrix = positive definite @ U``, for each in a stack."""
    # With the largest rows first, the SVD finds the small singular vectors too, whatever the rows' units.
    order = np.argsort(-np.abs(matrices).max(axis=-1, keepdims=True), axis=-2)
    basis, triangle = np.linalg.qr(adjoint(np.take_along_axis(matrices, order, axis=-2)))
    left, _, right = np.linalg.svd(triangle)
    return np.take_along_axis(adjoint(basis @ left @ right), np.argsort(order, axis=-2), axis=-2)


def symmetric_root(covariances: Floats) -> Floats:
    """The symmetric square roots. Each is a Cholesky factor, rotated."""
    if covariances.shape[-1] == 1:
        return np.sqrt(covariances)
    factors = np.linalg.cholesky(covariances)
    return factors @ adjoint(polar_rotation(factors))


def inverse_symmetric_root(covariances: Floats) -> Floats:
    """Their inverses. Inverting a root itself would lose the channels that have small units."""
    if covariances.shape[-1] == 1:
        return 1 / np.sqrt(covariances)
    return polar_rotation(np.linalg.cholesky(covariances)) @ whitening(covariances)


def correlation(cross: Floats, left: Floats, right: Floats) -> Floats:
    """``left^(-1/2) cross right^(-1/2)``, with symmetric roots, for stacks of matrices."""
    return inverse_symmetric_root(left) @ cross @ adjoint(inverse_symmetric_root(right))


def tail_sums(terms: Floats) -> Floats:
    """``terms[k:].sum(axis=0)`` for k = 0..len(terms), the smallest terms first."""
    return np.cumsum(np.concatenate([np.zeros_like(terms[:1]), terms[::-1]]), axis=0)[::-1]
