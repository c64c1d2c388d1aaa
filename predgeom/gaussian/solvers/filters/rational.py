"""ARMA filters ``H = ar^-1 ma``.

Up to 512 states, the moments come from the state-space (innovations) form in ``innovations.py``.
One channel may have thousands of coefficients. Its AR part is then turned into partial autocorrelations by
the step-down recursion, which is the recursion of Durbin (1960) run backwards.
"""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from ....numerics import arrays, series
from ....numerics.arrays import EPS, UNDERFLOW, Complexes, Floats, Integers, entry_scales
from ....numerics.checks import within_limit
from ....numerics.schur import step_down, step_up
from ....numerics.statespace import Realization, reachable_part
from ....numerics.zeros import minimum_phase, on_circle, poles
from ...wold import Memory, Polynomials, WoldFilter
from .innovations import InnovationsForm
from .precise import PreciseForm

# The state-space form needs eigenvalues and QR factors, whose time grows as the cube of the states.
MOST_ARMA_STATES = 512
MOST_ARMA_ORDER = 2**16
# Above this order the step-down recursion is quicker for an autoregression than the state-space form.
_LONG_AUTOREGRESSION = 64
# A float64 result is kept if rounding errors in the coefficients move it by less than this share.
_AGREEMENT = 1e-9
# Stepping through more lags than this takes longer than repeated squaring in extended precision.
_MOST_STEPS = series.MOST_TERMS // 8


def _not_stationary(cause: str) -> ValueError:
    return ValueError(
        f"ar {cause}, so the process is not stationary. Every pole must lie inside the unit circle; "
        "a series with a unit root should be differenced first."
    )


class RationalFilter(WoldFilter):
    """``H = ar^-1 ma``, for monic polynomials without zeros inside the disc."""

    def __init__(self, ar: Floats, ma: Floats, cov: Floats) -> None:
        self.ar, self.ma, self.cov = ar, ma, cov

    def ma_weights(self, lags: Integers) -> Floats:
        return series.quotient_at(self.ar, self.ma, lags)

    def ar_weights(self, lags: Integers) -> Floats:
        return series.quotient_at(self.ma, self.ar, lags)

    def _predictor_structure(self) -> tuple[Complexes | None, int | None]:
        """The poles of the full-past predictor, and the Markov order."""
        return None, len(self.ar) - 1 if len(self.ma) == 1 else None

    @cached_property
    def memory(self) -> Memory:
        ar, ma = self.ar / arrays.unit_ratios(self.cov), self.ma / arrays.unit_ratios(self.cov)
        return Memory(
            series.decay_length(ma, ar), series.decay_length(ar, ma), (0.0,), *self._predictor_structure()
        )

    def outer(self, theta: Floats) -> Complexes:
        z, units = np.exp(1j * theta), arrays.unit_ratios(self.cov)
        below, above = series.evaluate(self.ar / units, z), series.evaluate(self.ma / units, z)
        return above / below if len(self.cov) == 1 else np.asarray(np.linalg.solve(below, above) * units)

    @property
    def polynomials(self) -> Polynomials:
        return self.ar, self.ma


def _is_too_far_to_step(monic: Floats, lags: Integers) -> bool:
    """Whether the last lag is beyond the limit on steps, and the recursion does not underflow before it."""
    is_far = lags[-1] > max(_MOST_STEPS, 16 * len(lags))
    return bool(is_far and np.abs(poles(monic)).max(initial=0) ** _MOST_STEPS > 0)


class StateSpaceFilter(RationalFilter):
    """A rational filter with few enough states for its innovations form."""

    def __init__(self, ar: Floats, ma: Floats, cov: Floats) -> None:
        super().__init__(ar, ma, cov)
        for pole in poles(ar):
            if on_circle(ar, pole):
                raise _not_stationary("has a unit root, to rounding")
            if abs(pole) > 1:
                raise _not_stationary(f"has the pole {pole if pole.imag else pole.real:.6g}")
        terms = max(len(ar), len(ma), 2)
        self.form = InnovationsForm(series.padded(ar, terms), series.padded(ma, terms), cov)

    @cached_property
    def _precise(self) -> PreciseForm:
        return PreciseForm(self.form)

    def _in_enough_digits(
        self, compute: Callable[[InnovationsForm | PreciseForm], Floats], scale: Callable[[Floats], Floats]
    ) -> Floats:
        """``compute`` in float64 if a perturbed model agrees, relative to ``scale``; or else in decimals."""
        with np.errstate(all="ignore"):
            values = compute(self.form)
            if np.isfinite(values).all():
                allowed = _AGREEMENT * scale(values) + UNDERFLOW
                if (np.abs(values - compute(self.form.perturbed)) <= allowed).all():
                    return values
        return compute(self._precise)

    @cached_property
    def _variance(self) -> Floats:
        return self._in_enough_digits(
            lambda form: form.autocovariance(np.zeros(1, np.int64))[0], entry_scales
        )

    def autocovariance(self, lags: Integers) -> Floats:
        if _is_too_far_to_step(self.ar, lags):
            return self._precise.autocovariance(lags)
        scales = arrays.entry_scales(self._variance)
        return self._in_enough_digits(lambda form: form.autocovariance(lags), lambda _: scales)

    def _window_scales(self, joint: Floats) -> Floats:
        """The error in a channel's defect is judged against the sum of all, each in its own units."""
        q, sizes = len(self.cov), np.einsum("...ii->...i", joint).copy()
        sizes[:, :q] = np.outer(sizes[:, :q] @ (1 / np.diag(self.cov)), np.diag(self.cov))
        roots = np.sqrt(sizes + UNDERFLOW * np.tile(np.diag(self.cov), 2))
        return roots[:, :, None] * roots[:, None, :]

    def window_covariances(self, lengths: Integers) -> Floats:
        """As :meth:`InnovationsForm.window_covariances`, in as many digits as they need."""
        if _is_too_far_to_step(self.ma, lengths):
            return self._precise.window_covariances(lengths)
        return self._in_enough_digits(lambda form: form.window_covariances(lengths), self._window_scales)

    def _predictor_structure(self) -> tuple[Complexes | None, int | None]:
        # If the AR weights end at all, they end within as many lags as there are states.
        states = (len(self.form.ar) - 1) * len(self.cov)
        return poles(self.form.ma), None if series.divide(self.ma, self.ar, states + 1)[1].any() else states

    @cached_property
    def realization(self) -> Realization:
        q, units = len(self.cov), np.tile(np.sqrt(np.diag(self.cov)), len(self.form.ar) - 1)
        transition, gain = series.companion(self.form.ma), (self.form.ma - self.form.ar)[1:].reshape(-1, q)
        scaled = transition * units / units[:, None], gain / units[:, None], np.eye(q, len(units)) * units
        return reachable_part(Realization(*scaled))  # a companion form is always observable

    def sample(self, paths: int, n: int, rng: np.random.Generator) -> Floats:
        q = len(self.cov)
        if len(self.ar) == 1:
            return super().sample(paths, n, rng)
        with np.errstate(all="ignore"):
            factor = self.form.joint_factor
            variances = (factor[-q:] ** 2).sum(axis=1)
        if not np.allclose(variances, np.diag(self._variance), rtol=_AGREEMENT, atol=0):
            factor = self._precise.joint_factor
        start = (factor[:-q] @ rng.standard_normal((factor.shape[1], paths))).reshape(-1, q, paths)
        noise = np.linalg.cholesky(self.cov) @ rng.standard_normal((n, q, paths))
        drive = series.padded(start, n)
        for lag in np.flatnonzero(self.ma[:n].any(axis=(1, 2))):
            drive[lag:] += self.ma[lag] @ noise[: n - lag]
        return np.moveaxis(series.divide(self.ar, drive, n)[0], 2, 0)


class HighOrderFilter(RationalFilter):
    """One channel. ``log_variances[L]`` is the log of the AR part's error variance with L lags."""

    def __init__(self, ar: Floats, ma: Floats, cov: Floats) -> None:
        super().__init__(ar, ma, cov)
        self.ar_pacf = step_down(-ar[1:, 0, 0])
        if not (np.abs(self.ar_pacf) < 1).all():
            raise _not_stationary("has a pole on or outside the unit circle")
        self.log_variances = arrays.tail_sums(-np.log1p(-(self.ar_pacf**2))) if len(ar) > 1 else np.zeros(1)
        # The recursion amplifies rounding by the variance times the squared coefficients. Keep 8 digits.
        if self.log_variances[0] + np.log(EPS * (ar**2).sum()) > np.log(1e-8):
            raise _not_stationary(f"has a pole too near the unit circle for {len(ar) - 1} coefficients")

    @cached_property
    def _ar_numerator(self) -> Floats:
        """The polynomial whose quotient by ``ar`` is the AR part's autocovariance from lag 0 on."""
        gamma = step_up(self.ar_pacf)[:, None, None] * np.exp(self.log_variances[0])
        return series.multiply(self.ar, gamma)[: len(gamma)]

    def autocovariance(self, lags: Integers) -> Floats:
        def ar_part(signed: Integers) -> Floats:
            return arrays.at_each(partial(series.quotient_at, self.ar, self._ar_numerator), np.abs(signed))

        return series.convolve_at(
            ar_part, series.multiply(self.ma, self.ma[::-1]) * self.cov, lags, 1 - len(self.ma)
        )


def rational_filter(ar: Floats, ma: Floats, cov: Floats) -> RationalFilter:
    """The filter of ``ar(z) x = ma(z) e`` with ``Cov e = cov``, whether or not ``ma`` is invertible."""
    ar, ma, q = series.trimmed(ar), series.trimmed(ma), len(cov)
    within_limit("The number of AR coefficients", len(ar) - 1, MOST_ARMA_ORDER)
    within_limit("The number of MA coefficients", len(ma) - 1, MOST_ARMA_ORDER)
    states = (max(len(ar), len(ma)) - 1) * q
    if q > 1:
        within_limit("The model's order times its channels", states, MOST_ARMA_STATES)
    if len(ma) <= MOST_ARMA_STATES or not (np.abs(step_down(-ma[1:, 0, 0])) < 1).all():
        within_limit("The order of an MA part that is not invertible", len(ma) - 1, MOST_ARMA_STATES)
        ma, cov = minimum_phase(ma, cov)
    most_states = _LONG_AUTOREGRESSION if q == len(ma) == 1 else MOST_ARMA_STATES
    return StateSpaceFilter(ar, ma, cov) if states <= most_states else HighOrderFilter(ar, ma, cov)
