"""The one place that chooses how a window's defect and the partial autocorrelations are computed.

The definition is ``V_L - Σ``, as in ``direct.context_defect``. That difference loses its digits when the
defect is small, and one solve takes time L³. So each kind of filter has a route that avoids both:

=========================== ================== ===========================================================
Filter                      Route              Why
=========================== ================== ===========================================================
Independent channels        ``EachPart``       The defects of the parts are the diagonal blocks
``x = S y``                 ``ChangeOfBasis``  The defect is that of y, multiplied by S on each side
Fractional noise            ``ClosedForm``     Hosking (1981) gives every partial autocorrelation
Other ARMA, to 512 states   ``KalmanFilter``   A window lacks only the state at its start
AR of order above 64        ``StepDown``       Its coefficients give its partial autocorrelations
Any other with short memory ``TailSum``        The gains from later lags soon become negligible
Any other                   ``SlowDecay``      They never do, so their sum must be found in another way
=========================== ================== ===========================================================
"""

import numpy as np

from ...numerics import fractional
from ...numerics.arrays import UNDERFLOW, Floats, Integers, adjoint, correlation
from ...numerics.levinson import longest_recursion
from ...numerics.records import remembered
from ...numerics.series import lookup
from ..wold import WoldFilter
from .filters.independent import DiagonalFilter, block_diagonal
from .filters.long_memory import FractionalFilter
from .filters.mixtures import ConstantMixture
from .filters.rational import HighOrderFilter, StateSpaceFilter
from .recursion_routes import Route, SlowDecay, TailSum


@remembered
def window_route(filter: WoldFilter) -> Route:
    """The route that the table gives. ``rational_filter`` has already sorted ARMA filters by size."""
    match filter:
        case DiagonalFilter():
            return EachPart(filter)
        case ConstantMixture():
            return ChangeOfBasis(filter)
        case FractionalFilter() if filter.memory.ma_terms == 1:
            return ClosedForm(filter)
        case StateSpaceFilter():
            return KalmanFilter(filter)
        case HighOrderFilter() if len(filter.ma) == 1:
            return StepDown(filter)
        case _ if not any(filter.memory.orders) and filter.memory.ar_terms <= longest_recursion(
            len(filter.cov)
        ):
            return TailSum(filter)
    return SlowDecay(filter)


class EachPart(Route):
    filter: DiagonalFilter

    @property
    def floor(self) -> float:
        return sum(window_route(part).floor for part in self.filter.parts)

    def defects(self, lengths: Integers) -> Floats:
        return block_diagonal(window_route(part).defects(lengths) for part in self.filter.parts)

    def total_defects(self, lengths: Integers) -> Floats:
        """Without the q x q matrices, which would fill the memory if there are many channels."""
        return np.asarray(sum(window_route(part).total_defects(lengths) for part in self.filter.parts))

    def pacf(self, lags: Integers) -> Floats:
        return block_diagonal(window_route(part).pacf(lags) for part in self.filter.parts)


class ChangeOfBasis(Route):
    filter: ConstantMixture

    @property
    def floor(self) -> float:
        largest_gain = float(np.linalg.norm(self.filter.matrix, 2)) ** 2
        return max(UNDERFLOW, largest_gain * window_route(self.filter.source).floor)

    def defects(self, lengths: Integers) -> Floats:
        matrix = self.filter.matrix
        return matrix @ window_route(self.filter.source).defects(lengths) @ matrix.T


class ClosedForm(Route):
    filter: FractionalFilter

    def defects(self, lengths: Integers) -> Floats:
        return fractional.context_defect(self.filter.d, lengths) * self.filter.cov

    def pacf(self, lags: Integers) -> Floats:
        return fractional.pacf(self.filter.d, lags) * np.eye(len(self.filter.cov))


class KalmanFilter(Route):
    """``filters/innovations.py`` gives a covariance matrix whose top left block is ``V_L - Σ``."""

    filter: StateSpaceFilter

    def defects(self, lengths: Integers) -> Floats:
        q = len(self.filter.cov)
        defects = self.filter.window_covariances(lengths)[:, :q, :q]
        return (defects + adjoint(defects)) / 2

    def pacf(self, lags: Integers) -> Floats:
        q, joint = len(self.filter.cov), self.filter.window_covariances(lags - 1)
        return correlation(joint[:, :q, q:], joint[:, :q, :q] + self.filter.cov, joint[:, q:, q:])


class StepDown(Route):
    filter: HighOrderFilter

    def defects(self, lengths: Integers) -> Floats:
        return self.filter.cov * np.expm1(lookup(self.filter.log_variances[:, None, None], lengths))

    def pacf(self, lags: Integers) -> Floats:
        return lookup(self.filter.ar_pacf[:, None, None], lags - 1)
