"""A linear predictor's defect as a least-squares problem on the unit circle (Theorems 7.6 and 10.7).

In terms of the innovations, the full-past forecast is the function ``F = (h - h(0)) / z``, where h is the
outer factor. A predictor with transfer function R forecasts ``R h``. Its defect is the mean of
``|F - R h|²`` over the circle, which Gauss quadrature turns into a finite sum of squares.
"""

from functools import cached_property

import numpy as np

from ...numerics.arrays import Complexes, Floats
from ...numerics.circle import product, real_rows
from ...numerics.quadrature import TO_ROUNDING, Quadrature
from ...numerics.records import remembered
from ...numerics.statespace import Realization, Resolvent, without_unreached_states
from ..wold import WoldFilter

# In the regression for a readout, a combination of the states that is smaller than this is rounding.
_DEPENDENT = 1e-13


@remembered
def spectrum_rule(filter: WoldFilter) -> Quadrature:
    """A quadrature rule that is fine enough for the outer factor."""
    if any(orders := filter.memory.orders):
        start = Quadrature.for_powers_at_zero([-2 * d for d in orders])
    else:
        start = Quadrature(np.array([0, 0.5, 1.5, np.pi]))
    root, units = np.linalg.cholesky(filter.cov), np.sqrt(np.diag(filter.cov))[:, None]
    return start.refined_for(lambda theta: filter.outer(theta) @ root / units)


def ideal_transfer_function(filter: WoldFilter, theta: Floats) -> Complexes:
    """That of the full-past predictor, ``P = (I - H^-1) / z``, with the angles last."""
    values = np.eye(len(filter.cov)) - filter.inverse_outer(theta)
    return np.moveaxis(values, 0, -1) * np.exp(-1j * theta)


class Problem:
    """``F ≈ R h`` at the nodes of a rule. Values carry the roots of its weights, and have the angles last."""

    def __init__(self, filter: WoldFilter, rule: Quadrature | None = None) -> None:
        self.filter, self.rule = filter, rule or spectrum_rule(filter)

    def refined_for_poles(self, gaps: Complexes, margin: float = TO_ROUNDING) -> "Problem":
        """The same problem, on a rule that is fine enough for a predictor with the poles ``1 - gaps``."""
        rule = self.rule.refined_for_poles(gaps, margin)
        return self if rule is self.rule else Problem(self.filter, rule)

    @cached_property
    def z_minus_1(self) -> Complexes:
        return np.expm1(1j * self.rule.theta)

    @cached_property
    def factor(self) -> Complexes:
        """The outer factor h."""
        values = np.moveaxis(self.filter.outer(self.rule.theta) @ np.linalg.cholesky(self.filter.cov), 0, -1)
        return np.ascontiguousarray(values * np.sqrt(self.rule.weights))

    @cached_property
    def ideal(self) -> Complexes:
        """The full-past forecast F."""
        at_zero = np.linalg.cholesky(self.filter.cov)[..., None] * np.sqrt(self.rule.weights)
        return (self.factor - at_zero) / (1 + self.z_minus_1)


def forecast_defect(filter: WoldFilter, system: Realization) -> float:
    """The mean of ``|F - R h|²``. The residual is formed before it is squared, so nothing cancels."""
    resolvent = Resolvent(system.A)
    problem = Problem(filter).refined_for_poles(resolvent.gaps)
    residual = problem.ideal - product(
        resolvent.transfer_function(system.B, system.C, problem.z_minus_1), problem.factor
    )
    return float(np.vdot(residual, residual).real)


def projection_defect(filter: WoldFilter, transition: Floats, drive: Floats) -> float:
    """The squared distance from F to the span of the states."""
    transition, drive = without_unreached_states(transition, drive)
    resolvent = Resolvent(transition)
    problem = Problem(filter).refined_for_poles(resolvent.gaps)
    # The orthonormal states have complex coefficients, so the lower half of the circle is needed too.
    halves = problem.z_minus_1, problem.factor, problem.ideal
    z_minus_1, factor, ideal = (np.append(half, half.conj(), -1) for half in halves)
    states = product(resolvent.orthonormal_states(drive, z_minus_1), factor)
    span = np.linalg.qr(states.reshape(len(states), ideal[0].size).T).Q
    residual = ideal.reshape(len(ideal), -1).T
    for _ in range(2):  # the second projection removes the rounding errors of the first
        residual = residual - span @ (span.conj().T @ residual)
    return float(np.vdot(residual, residual).real / 2)


def least_squares_readout(filter: WoldFilter, transition: Floats, drive: Floats) -> Floats:
    """The coefficients C of the regression of F on the states."""
    resolvent = Resolvent(transition)
    problem = Problem(filter).refined_for_poles(resolvent.gaps)
    states = real_rows(product(resolvent.states(drive, problem.z_minus_1), problem.factor))
    sizes = np.linalg.norm(states, axis=1)
    sizes[sizes == 0] = 1
    weights = np.linalg.lstsq((states / sizes[:, None]).T, real_rows(problem.ideal).T, rcond=_DEPENDENT)[0]
    return weights.T / sizes
