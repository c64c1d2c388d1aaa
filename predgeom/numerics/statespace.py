"""Linear states ``s' = A s + B x`` seen on the unit circle.

A point z of the circle is held as ``step = z - 1``, and a pole as its gap ``1 - λ``, so that
``1 - λz = gap - λ step`` keeps its digits near z = 1. Values on the circle have the angles last.
"""

import math

import numpy as np
from scipy import linalg

from .arrays import Complexes, Floats

_UNREACHED = 1e-13


class Resolvent:
    """Applies ``(I - zA)^-1`` at many z, through the triangular Schur form of A."""

    def __init__(self, transition: Floats) -> None:
        self.triangle, self.basis = np.zeros((2, 0, 0), complex)
        if len(transition):
            self.triangle, self.basis = linalg.schur(transition, "complex", check_finite=False)
        self.gaps = 1 - self.triangle.diagonal()

    def _solve(self, triangle: Complexes, right: np.ndarray, step: Complexes) -> Complexes:
        """Back substitution for an upper triangle, skipping the zeros of a delay line."""
        size = len(right)
        rows = np.empty((size, right.shape[1], len(step)), complex)
        flat, poles = rows.reshape(size, right.shape[1] * len(step)), triangle.diagonal()[:, None]
        reciprocals, z = 1 / ((1 - poles) - poles * step), 1 + step
        for k in range(size - 1, -1, -1):
            later = slice(k + 1, size) if size < 64 else k + 1 + np.flatnonzero(triangle[k, k + 1 :])
            np.dot(triangle[k, later], flat[later], out=flat[k])
            rows[k] *= z
            rows[k] += right[k, :, None]
            rows[k] *= reciprocals[k]
        return rows

    def states(self, drive: Floats, step: Complexes, readout: Floats | None = None) -> Complexes:
        """``readout (I - zA)^-1 drive``, of shape (rows, columns, angles)."""
        rows = self._solve(self.triangle, self.basis.conj().T @ drive, step)
        return combine(self.basis if readout is None else readout @ self.basis, rows)

    def outputs(self, readout: Floats, step: Complexes) -> Complexes:
        """The transpose of ``readout (I - zA)^-1``."""
        rows = self._solve(self.triangle.T[::-1, ::-1], (readout @ self.basis).T[::-1], step)
        return combine(self.basis.conj()[:, ::-1], rows)

    def orthonormal_states(self, drive: Floats, step: Complexes) -> Complexes:
        """Orthonormal complex functions with the same span as :meth:`states`, for a reachable pair.

        Each state is passed what an all-pass filter leaves of the input after the states before it
        (the Takenaka-Malmquist basis). Nothing is subtracted, so poles may crowd or repeat.
        """
        size, q = drive.shape
        rest = self.basis.conj().T @ drive
        passed = np.eye(q)[:, :, None] + 0 * step
        functions = np.empty((size, q, len(step)), complex)
        for k in range(size - 1, -1, -1):
            gap, pole, length = self.gaps[k], self.triangle[k, k], np.linalg.norm(rest[k])
            direction = rest[k] / length if length else np.eye(q)[0]
            entering, below = combine(direction[None], passed)[0], gap - pole * step
            functions[k] = np.sqrt(shortfall(gap)) / below * entering
            passed += direction.conj()[:, None, None] * (((step + gap.conj()) / below - 1) * entering)
            if q > 1 and k:
                block, along = self.triangle[:k, :k], rest[:k] @ direction.conj()
                forcing = (block - pole * np.eye(k)) @ along + self.triangle[:k, k] * length
                moved = linalg.solve_triangular(np.eye(k) - pole.conj() * block, forcing)
                rest = rest[:k] - np.outer(along, direction) + np.outer(moved, direction)
        return functions


def combine(matrix: np.ndarray, values: np.ndarray) -> Complexes:
    """A constant matrix applied to the first axis."""
    flat = values.reshape(len(values), math.prod(values.shape[1:]))
    return np.asarray(np.dot(matrix, flat).reshape(len(matrix), *values.shape[1:]))


def shortfall(gaps: Complexes) -> Floats:
    """``1 - |λ|²``."""
    return np.asarray(2 * gaps.real - np.abs(gaps) ** 2)


def geometric_gaps(largest: float, depth: float, spacing: float) -> Complexes:
    """Real poles that crowd towards 1, over ``depth`` e-folds of their gap."""
    return np.asarray(largest * np.exp(-np.arange(0, depth, spacing)), complex)


def real_orthonormal_basis(gaps: Complexes, step: Complexes) -> Complexes:
    """Orthonormal functions with real coefficients and these poles, which are closed under conjugation."""
    functions, passed = [], np.ones_like(step)
    for gap in gaps[gaps.imag >= 0]:
        below = gap - (1 - gap) * step
        if gap.imag:
            passed = passed / below / (gap.conj() - (1 - gap.conj()) * step)
            size = np.sqrt(shortfall(gap) / 2)
            functions += [size * abs(gap) * (2 + step) * passed, size * abs(2 - gap) * step * passed]
            passed = passed * (step + gap) * (step + gap.conj())
        else:
            functions.append(np.sqrt(shortfall(gap)) / below * passed)
            passed = passed * (step + gap) / below
    return np.array(functions).reshape(-1, len(step))


def reachable(transition: Floats, drive: Floats, tolerance: float = _UNREACHED) -> Floats:
    """An orthonormal basis of the states that the input can reach, by Arnoldi's process."""
    size = len(transition)
    basis, found = np.zeros((size, size)), 0
    sizes = np.linalg.norm(drive, axis=0)
    waiting = [(column, length) for column, length in zip(drive.T, sizes, strict=True)]
    scale = float(np.abs(transition).sum(axis=1).max(initial=0))
    while waiting and found < size:
        vector, reference = waiting.pop(0)
        for _ in range(2):
            vector = vector - (basis[:found] @ vector) @ basis[:found]
        if (length := np.linalg.norm(vector)) > tolerance * reference:
            basis[found] = vector / length
            waiting.append((transition @ basis[found], scale))
            found += 1
    return basis[:found].T


def without_idle_states(transition: Floats, drive: Floats) -> tuple[Floats, Floats]:
    """The reachable part of (A, B), whatever the units of its states."""
    # The largest gain along any path from the input is a state's natural unit; with no path it is idle.
    units, links = np.abs(drive).max(axis=1, initial=0), np.abs(transition)
    frontier = np.flatnonzero(units)
    while len(frontier):
        gains = (links[:, frontier] * units[frontier]).max(axis=1)
        frontier = np.flatnonzero((units == 0) & (gains > 0))
        units[frontier] = gains[frontier]
    live = np.flatnonzero(units)
    transition, drive = transition[np.ix_(live, live)], drive[live]
    bases = [(reachable(transition, drive), transition, drive)]
    if bases[0][0].shape[1] < len(live):
        scaled = transition * units[live] / units[live, None], drive / units[live, None]
        # A state that is merely small looks idle in one set of units, and not in both.
        if np.count_nonzero(transition - np.diag(transition.diagonal())) < len(live) ** 2 / 2:
            bases.append((reachable(*scaled), *scaled))
    basis, transition, drive = max(bases, key=lambda entry: entry[0].shape[1])
    if basis.shape[1] == len(live):
        return transition, drive
    return basis.T @ transition @ basis, basis.T @ drive
