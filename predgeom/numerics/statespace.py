"""Linear systems with a finite state: their outputs, transfer functions and minimal realizations.

A point z of the circle is held as ``z_minus_1``, and a pole λ as its *gap* ``1 - λ``, so that
``1 - λz = gap - λ (z - 1)`` keeps its digits near z = 1. Values on the circle have the angles last.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import linalg

from .arrays import Complexes, Floats
from .checks import within_limit
from .series import MOST_TERMS, divide, padded

# The Schur form of a larger matrix A takes more than a few seconds.
MOST_PREDICTOR_STATES = 1024
# A direction is not reached if its share of the input is below the first number. In a model's own
# realization the second is used, since factors that should cancel have passed through more rounding.
UNREACHED, _CANCELLED = 1e-13, 1e-11
# States are computed in pieces of about this many numbers, to limit the memory.
_CHUNK = 2**20


class Realization(NamedTuple):
    """``s_t = A s_(t-1) + B x_t``, with the output ``C s_t``."""

    A: Floats
    B: Floats
    C: Floats

    def transfer_function(self, theta: Floats) -> Complexes:
        """``C (I - zA)^-1 B`` at ``z = exp(iθ)``."""
        return Resolvent(self.A).transfer_function(self.B, self.C, np.expm1(1j * theta))

    def response(self, inputs: Floats, *, of_states: bool = False) -> Floats:
        """The outputs, or the states, for inputs of shape (n, q, k). The state starts at zero."""
        (dim, _), (n, _, columns) = self.B.shape, inputs.shape
        result, carry = np.zeros((n, dim if of_states else len(self.C), columns)), np.zeros((dim, columns))
        recursion, piece = np.array([np.eye(dim), -self.A]), max(_CHUNK // max(self.B.size, 1), 1)
        for start in range(0, n if dim else 0, piece):
            forcing = self.B @ inputs[start : start + piece]
            forcing[0] += carry
            states, (carry,) = divide(recursion, forcing, len(forcing))
            result[start : start + piece] = states if of_states else self.C @ states
        return result

    def markov_parameters(self, count: int) -> Floats:
        """The impulse response CB, CAB, CA²B, ..."""
        within_limit("count", count * len(self.C) ** 2, MOST_TERMS)
        return self.response(padded(np.eye(len(self.C))[None], count))


class Resolvent:
    """Applies ``(I - zA)^-1`` at many z, through the triangular Schur form of A."""

    def __init__(self, transition: Floats) -> None:
        self.triangle, self.basis = np.zeros((2, 0, 0), complex)
        if len(transition):
            self.triangle, self.basis = linalg.schur(transition, "complex", check_finite=False)
        self.gaps = 1 - self.triangle.diagonal()

    def _solve(self, triangle: Complexes, right: np.ndarray, z_minus_1: Complexes) -> Complexes:
        """Back substitution for an upper triangle, skipping the zeros of a delay line."""
        size = len(right)
        rows = np.empty((size, right.shape[1], len(z_minus_1)), complex)
        flat, poles = rows.reshape(size, right.shape[1] * len(z_minus_1)), triangle.diagonal()[:, None]
        reciprocals, z = 1 / ((1 - poles) - poles * z_minus_1), 1 + z_minus_1
        for k in range(size - 1, -1, -1):
            later = slice(k + 1, size) if size < 64 else k + 1 + np.flatnonzero(triangle[k, k + 1 :])
            np.dot(triangle[k, later], flat[later], out=flat[k])
            rows[k] *= z
            rows[k] += right[k, :, None]
            rows[k] *= reciprocals[k]
        return rows

    def states(self, drive: Floats, z_minus_1: Complexes, readout: Floats | None = None) -> Complexes:
        """``readout (I - zA)^-1 drive``, of shape (rows, columns, angles)."""
        rows = self._solve(self.triangle, self.basis.conj().T @ drive, z_minus_1)
        return combine(self.basis if readout is None else readout @ self.basis, rows)

    def transfer_function(self, drive: Floats, readout: Floats, z_minus_1: Complexes) -> Complexes:
        """The same, a few angles at a time."""
        pieces = np.array_split(z_minus_1, 1 + len(z_minus_1) * drive.size // (2 * _CHUNK))
        return np.concatenate([self.states(drive, piece, readout) for piece in pieces], axis=2)

    def outputs(self, readout: Floats, z_minus_1: Complexes) -> Complexes:
        """The transpose of ``readout (I - zA)^-1``."""
        rows = self._solve(self.triangle.T[::-1, ::-1], (readout @ self.basis).T[::-1], z_minus_1)
        return combine(self.basis.conj()[:, ::-1], rows)

    def orthonormal_states(self, drive: Floats, z_minus_1: Complexes) -> Complexes:
        """Orthonormal complex functions with the same span as :meth:`states`, for a reachable pair.

        Each state is passed what an all-pass filter leaves of the input after the states before it
        (the Takenaka-Malmquist basis). Nothing is subtracted, so poles may be close or repeated.
        """
        size, q = drive.shape
        rest = self.basis.conj().T @ drive
        passed = np.eye(q)[:, :, None] + 0 * z_minus_1
        functions = np.empty((size, q, len(z_minus_1)), complex)
        for k in range(size - 1, -1, -1):
            gap, pole, length = self.gaps[k], self.triangle[k, k], np.linalg.norm(rest[k])
            direction = rest[k] / length if length else np.eye(q)[0]
            entering, denominator = combine(direction[None], passed)[0], gap - pole * z_minus_1
            functions[k] = np.sqrt(stability_margins(gap)) / denominator * entering
            passed += direction.conj()[:, None, None] * (
                ((z_minus_1 + gap.conj()) / denominator - 1) * entering
            )
            if q > 1 and k:
                block, along = self.triangle[:k, :k], rest[:k] @ direction.conj()
                forcing = (block - pole * np.eye(k)) @ along + self.triangle[:k, k] * length
                moved = linalg.solve_triangular(np.eye(k) - pole.conj() * block, forcing)
                rest = rest[:k] - np.outer(along, direction) + np.outer(moved, direction)
        return functions


def combine(matrix: np.ndarray, values: np.ndarray) -> Complexes:
    """A constant matrix applied to the first axis."""
    flat = values.reshape(len(values), math.prod(values.shape[1:]))
    return np.dot(matrix, flat).reshape(len(matrix), *values.shape[1:])


def stability_margins(gaps: Complexes) -> Floats:
    """``1 - |λ|²`` for each pole, which is positive if the pole is stable."""
    return 2 * gaps.real - np.abs(gaps) ** 2


def geometric_gaps(largest: float, depth: float, spacing: float) -> Complexes:
    """Gaps of real poles, whose logs fall from that of ``largest`` by ``depth``, in steps of ``spacing``."""
    return np.asarray(largest * np.exp(-np.arange(0, depth, spacing)), complex)


def real_orthonormal_basis(gaps: Complexes, z_minus_1: Complexes) -> Complexes:
    """Orthonormal functions with real coefficients and these poles, which are closed under conjugation."""
    functions, passed = [], np.ones_like(z_minus_1)
    for gap in gaps[gaps.imag >= 0]:
        denominator = gap - (1 - gap) * z_minus_1
        if gap.imag:
            passed = passed / denominator / (gap.conj() - (1 - gap.conj()) * z_minus_1)
            size = np.sqrt(stability_margins(gap) / 2)
            functions += [
                size * abs(gap) * (2 + z_minus_1) * passed,
                size * abs(2 - gap) * z_minus_1 * passed,
            ]
            passed = passed * (z_minus_1 + gap) * (z_minus_1 + gap.conj())
        else:
            functions.append(np.sqrt(stability_margins(gap)) / denominator * passed)
            passed = passed * (z_minus_1 + gap) / denominator
    return np.array(functions).reshape(-1, len(z_minus_1))


def reachable_part(system: Realization, tolerance: float = _CANCELLED) -> Realization:
    """The system without the states that its input cannot reach. Arnoldi's process finds the others."""
    (transition, drive, readout), size = system, len(system.A)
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
    if found == size:
        return system
    basis = basis[:found].T
    return Realization(basis.T @ transition @ basis, basis.T @ drive, readout @ basis)


def minimal(system: Realization, tolerance: float = _CANCELLED) -> Realization:
    """The reachable and observable part. The observable states are those that the transpose reaches."""
    for _ in range(2):
        a, b, c = reachable_part(system, tolerance)
        system = Realization(a.T, c.T, b.T)
    return system


def balanced_units(system: Realization) -> Realization:
    """The system with its states and channels in units that make its entries similar in size."""
    (a, b, c), dim = system, len(system.A)
    whole = linalg.matrix_balance(np.block([[a, b], [c, np.zeros((len(c),) * 2)]]), permute=False)[0]
    return Realization(whole[:dim, :dim], whole[:dim, dim:], whole[dim:, :dim])


def without_unreached_states(transition: Floats, drive: Floats) -> tuple[Floats, Floats]:
    """The reachable part of (A, B), whatever the units of its states."""
    # The largest gain along any path from the input is a state's natural unit. With no path it is unreached.
    units, links = np.abs(drive).max(axis=1, initial=0), np.abs(transition)
    frontier = np.flatnonzero(units)
    while len(frontier):
        gains = (links[:, frontier] * units[frontier]).max(axis=1)
        frontier = np.flatnonzero((units == 0) & (gains > 0))
        units[frontier] = gains[frontier]
    live = np.flatnonzero(units)
    transition, drive, units = transition[np.ix_(live, live)], drive[live], units[live]
    no_output = np.zeros((0, len(live)))
    part = reachable_part(Realization(transition, drive, no_output), UNREACHED)
    is_sparse = np.count_nonzero(transition - np.diag(transition.diagonal())) < len(live) ** 2 / 2
    if len(part.A) < len(live) and is_sparse:
        # A state that is only small seems unreached in one set of units, but not in both.
        scaled = Realization(transition * units / units[:, None], drive / units[:, None], no_output)
        part = max(part, reachable_part(scaled, UNREACHED), key=lambda system: len(system.A))
    return part.A, part.B
