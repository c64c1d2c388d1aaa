"""One local search for the best state, by variable projection (Golub and Pereyra 1973).

For given (A, B) the best readout C is a linear least-squares problem, and is solved exactly. Damped
Gauss-Newton steps (Levenberg-Marquardt) then move (A, B).

(A, B) is kept input-normal, so that the states are orthonormal for white noise and ``[A B]`` is the
top of an orthogonal matrix. The rows that complete it give r q directions in which to move, one for
each degree of freedom, and they serve real, complex and repeated poles alike.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from ...numerics.arrays import Complexes, Floats
from ...numerics.circle import product, real_rows
from ...numerics.statespace import Realization, Resolvent, combine, stability_margins
from .frequency_domain import Problem

# No pole comes nearer to the unit circle than this, since float64 could not hold its distance.
SMALLEST_GAP = 2e-14
# This value of ρ in ``numerics/quadrature.py`` gives eight digits, which is enough while searching.
_QUADRATURE_ELLIPSE = 1.8
# A descent ends when a step is predicted to gain less than this share of the defect.
_CONVERGED = 1e-7
# The longest step, as a share of a pole's distance from the circle.
_LONGEST = 0.7
# It also ends after so many steps in a row that fail, each with more damping than the last.
_MOST_FAILURES = 12
# The damping is multiplied by the first number after a failure, and divided by the second after a good step.
_MORE_DAMPING, _LESS_DAMPING, _DAMPING_AFTER_FAILURE = 6, 5, 0.05
# The step is tried again at the minimum of a fitted parabola, if that changes its length by this share.
_WORTH_RETRYING = 0.35


def _input_normal(transition: Floats, drive: Floats) -> tuple[Floats, Floats, Floats] | None:
    """An equivalent input-normal pair in Schur form, and each state's ``1 - |λ|²``; None if there is none."""
    triangle, _, real, imaginary, basis, _, failed = lapack.dgees(lambda *_: 0, transition)
    margins = stability_margins(1 - (real + 1j * imaginary))
    if failed or not margins.min() > 2 * SMALLEST_GAP:
        return None
    drive, identity = basis.T @ drive, np.eye(len(triangle))
    # The Gramian, by way of the equivalent equation in continuous time.
    *_, mapped, _ = lapack.dgesv(triangle + identity, np.hstack([triangle - identity, drive]))
    continuous, forcing = mapped[:, : len(triangle)], mapped[:, len(triangle) :]
    gramian, scale, _ = lapack.dtrsyl(continuous, continuous, -2 * forcing @ forcing.T, tranb="T")
    # Factoring it backwards gives an upper triangular root, which keeps A in Schur form.
    root, failed = lapack.dpotrf(gramian[::-1, ::-1] / scale, lower=1)
    if failed:
        return None
    root = root[::-1, ::-1]
    normal, _ = lapack.dtrtrs(root, np.hstack([triangle @ root, drive]))
    return normal[:, : len(triangle)], normal[:, len(triangle) :], margins


class Fit:
    """A state, its best readout and its defect."""

    def __init__(self, problem: Problem, transition: Floats, drive: Floats, margins: Floats) -> None:
        self.A, self.B, self.margins = transition, drive, margins
        self.resolvent = Resolvent(transition)
        self.problem = problem.refined_for_poles(self.resolvent.gaps, _QUADRATURE_ELLIPSE)
        self.states = product(self.resolvent.states(drive, self.problem.z_minus_1), self.problem.factor)
        self.span, triangle = np.linalg.qr(real_rows(self.states).T)
        ideal = real_rows(self.problem.ideal)
        coordinates = ideal @ self.span
        self.C = np.linalg.solve(triangle, coordinates.T).T
        self.system = Realization(self.A, self.B, self.C)
        self.residual = ideal - coordinates @ self.span.T
        self.defect = float(np.vdot(self.residual, self.residual))

    @classmethod
    def of(cls, problem: Problem, transition: Floats, drive: Floats) -> "Fit | None":
        """The fit of this state, unless it is unstable or has a part that the input does not reach."""
        normal = _input_normal(transition, drive) if np.isfinite(transition).all() else None
        return normal and cls(problem, *normal)

    @cached_property
    def complement(self) -> Floats:
        """The q rows that complete ``[A B]`` to an orthogonal matrix."""
        return np.linalg.qr(np.hstack([self.A, self.B]).T, "complete").Q[:, len(self.A) :].T

    @cached_property
    def all_pass_output(self) -> Complexes:
        """The output that those rows give. It has the input's amplitude at every frequency (it is all-pass).

        A further state that it drives is orthogonal to the present ones.
        """
        inputs = np.concatenate([self.states * (1 + self.problem.z_minus_1), self.problem.factor])
        return combine(self.complement, inputs)

    def jacobian(self) -> Floats:
        """The forecast's derivative in each direction, less its part in the span of the states."""
        outputs = (
            self.resolvent.outputs(self.C, self.problem.z_minus_1) * np.sqrt(self.margins)[:, None, None]
        )
        changes = outputs[:, None, :, None] * self.all_pass_output[None, :, None]
        rows = real_rows(changes.reshape(-1, *self.all_pass_output.shape[1:]))
        return (rows - (rows @ self.span) @ self.span.T).reshape(self.B.size, -1)

    def _moved(self, direction: Floats) -> "Fit | None":
        change = (direction.reshape(self.B.shape) * np.sqrt(self.margins)[:, None]) @ self.complement
        return Fit.of(self.problem, self.A + change[:, : len(self.A)], self.B + change[:, len(self.A) :])

    def descent(self) -> Iterator["Fit"]:
        """The fit after each step. Each has a smaller defect than the last."""
        fit, damping = self, 0.1
        while fit.defect > 0:
            jacobian = fit.jacobian()
            curvatures, axes = np.linalg.eigh(jacobian @ jacobian.T)
            downhill = axes.T @ (jacobian @ fit.residual.ravel())
            for _ in range(_MOST_FAILURES):
                move = downhill / (np.maximum(curvatures, 0) + damping * fit.defect)
                move *= min(1, _LONGEST / max(np.abs(axes @ move).max(), 1e-300))
                predicted = 2 * move @ downhill - move**2 @ curvatures
                if predicted < _CONVERGED * fit.defect:
                    return
                trial = fit._moved(axes @ move)
                if trial and trial.defect < fit.defect:
                    break
                damping = max(_MORE_DAMPING * damping, _DAMPING_AFTER_FAILURE)
            else:
                return
            # Along the step the defect is nearly a parabola, whose minimum may be further or nearer.
            slope, gained = 2 * move @ downhill, fit.defect - trial.defect
            multiple = slope / max(2 * (slope - gained), slope / 4)
            if abs(multiple - 1) > _WORTH_RETRYING:
                further = fit._moved(multiple * (axes @ move))
                trial = further if further and further.defect < trial.defect else trial
            fit, damping = (
                trial,
                max(damping / _LESS_DAMPING, 1e-9) if gained > predicted / 4 else 2 * damping,
            )
            yield fit
