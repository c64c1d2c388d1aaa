"""Matrix functions sampled on the circle, held as (rows, columns, angles).

NumPy is several times quicker along one long last axis than over a stack of small matrices.
"""

import math

import numpy as np

from .arrays import Complexes, Floats


def product(left: Complexes, right: Complexes) -> Complexes:
    """The matrix product at each angle."""
    total: Complexes = left[:, :1] * right[0]
    for k in range(1, len(right)):
        total += left[:, k : k + 1] * right[k]
    return total


def solve(matrix: Complexes, right: Complexes) -> Complexes:
    """Gauss-Jordan without pivoting, which is safe when the Hermitian part is positive definite."""
    rows = np.concatenate([matrix, right], axis=1)
    for k in range(len(rows)):
        pivot_row = rows[k, k + 1 :] * (1 / rows[k, k])
        rows[:, k + 1 :] -= rows[:, k : k + 1] * pivot_row
        rows[k, k + 1 :] = pivot_row
    return rows[:, len(rows) :]


def real_rows(values: Complexes) -> Floats:
    """Each row as one real vector. For real coefficients, dot products are then inner products."""
    return np.ascontiguousarray(values).view(float).reshape(len(values), 2 * math.prod(values.shape[1:]))


def compress(symbol: Complexes, basis: Complexes, weights: Floats) -> Floats:
    """The Hankel matrix of the symbol's coefficients 0, 1, 2, ..., between the functions of ``basis``."""
    size, q = len(basis), len(symbol)
    plain, matrix = real_rows(basis), np.empty((size, q, size, q))
    for row, column in np.ndindex(q, q):
        matrix[:, row, :, column] = real_rows(basis.conj() * (symbol[row, column] * weights)) @ plain.T
    return matrix.reshape(size * q, size * q)
