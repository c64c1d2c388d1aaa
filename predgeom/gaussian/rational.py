"""Filters that are a ratio of two polynomials."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ..numerics.arrays import (
    EPS,
    UNDERFLOW,
    Complexes,
    Floats,
    Integers,
    adjoint,
    correlation,
    entry_scales,
    tail_sums,
    within_limit,
)
from ..numerics.innovations import InnovationsForm
from ..numerics.precise import PreciseForm
from ..numerics.schur import step_down, step_up
from ..numerics.series import (
    MOST_TERMS,
    companion,
    convolve_at,
    decay_length,
    divide,
    evaluate,
    lookup,
    multiply,
    padded,
    quotient_at,
    trimmed,
)
from ..numerics.statespace import reachable
from ..numerics.zeros import minimum_phase, on_circle, poles
from .base import Realization
from .filters import Filter
from .windows import Windows

MOST_STATES = 512
MOST_AR_TERMS = 2**16
_LONG_AUTOREGRESSION = 64
# A float64 result stands if rounding errors in the coefficients move it by less than this.
_AGREEMENT = 1e-9
_CANCELLED = 1e-11


def _not_stationary(cause: str) -> ValueError:
    return ValueError(
        f"ar {cause}, so the process is not stationary. Every pole must lie inside the unit circle; "
        "a series with a unit root should be differenced first."
    )


class RationalFilter(Filter):
    """``H = ar^-1 ma``, for monic polynomials without zeros inside the disc."""

    def __init__(self, ar: Floats, ma: Floats, cov: Floats) -> None:
        self.ar, self.ma, self.cov, self.polynomials = ar, ma, cov, (ar, ma)

    def ma_weights(self, lags: Integers) -> Floats:
        return quotient_at(self.ar, self.ma, lags)

    def ar_weights(self, lags: Integers) -> Floats:
        return quotient_at(self.ma, self.ar, lags)

    def _reach(self, monic: Floats, numerator: Floats) -> int:
        units = np.sqrt(np.diag(self.cov))
        return decay_length(monic * units / units[:, None], numerator * units / units[:, None])

    @cached_property
    def ma_reach(self) -> int:
        return self._reach(self.ar, self.ma)

    @cached_property
    def ar_reach(self) -> int:
        return self._reach(self.ma, self.ar)

    def outer(self, theta: Floats) -> Complexes:
        z = np.exp(1j * theta)
        below, above = evaluate(self.ar, z), evaluate(self.ma, z)
        return above / below if len(self.cov) == 1 else np.linalg.solve(below, above).astype(complex)


class StateFilter(RationalFilter):
    """A rational filter with few enough states for its innovations form."""

    def __init__(self, ar: Floats, ma: Floats, cov: Floats) -> None:
        super().__init__(ar, ma, cov)
        for pole in poles(ar):
            if on_circle(ar, pole):
                raise _not_stationary("has a unit root, to rounding")
            if abs(pole) > 1:
                raise _not_stationary(f"has the pole {pole if pole.imag else pole.real:.6g}")
        terms = max(len(ar), len(ma), 2)
        self.form = InnovationsForm(padded(ar, terms), padded(ma, terms), cov)

    @cached_property
    def _nudged(self) -> InnovationsForm:
        return self.form.nudged()

    @cached_property
    def _precise(self) -> PreciseForm:
        return PreciseForm(self.form)

    def _trusted(
        self, compute: Callable[[InnovationsForm | PreciseForm], Floats], scale: Callable[[Floats], Floats]
    ) -> Floats:
        """``compute`` in float64 if a nudged model agrees, to within ``scale``; otherwise in many digits."""
        with np.errstate(all="ignore"):
            values = compute(self.form)
            if np.isfinite(values).all():
                allowed = _AGREEMENT * scale(values) + UNDERFLOW
                if (np.abs(values - compute(self._nudged)) <= allowed).all():
                    return values
        return compute(self._precise)

    @cached_property
    def variance(self) -> Floats:
        """Γ(0)."""
        lag_zero = np.zeros(1, np.int64)
        return self._trusted(lambda form: form.autocovariance(lag_zero)[0], entry_scales)

    def _out_of_reach(self, monic: Floats, lags: Integers) -> bool:
        """Would stepping to the last lag take too long, with no underflow to end it sooner?"""
        steps = MOST_TERMS // 8
        return bool(
            lags[-1] > max(steps, 16 * len(lags)) and np.abs(poles(monic)).max(initial=0) ** steps > 0
        )

    def autocovariance(self, lags: Integers) -> Floats:
        if self._out_of_reach(self.ar, lags):
            return self._precise.autocovariance(lags)
        return self._trusted(lambda form: form.autocovariance(lags), lambda _: entry_scales(self.variance))

    def _window_scale(self, joint: Floats) -> Floats:
        """Each channel's defect is held to the size of all of them, in units of its innovation."""
        q, sizes = len(self.cov), np.einsum("...ii->...i", joint).copy()
        sizes[:, :q] = np.outer(sizes[:, :q] @ (1 / np.diag(self.cov)), np.diag(self.cov))
        roots = np.sqrt(sizes + UNDERFLOW * np.tile(np.diag(self.cov), 2))
        return np.asarray(roots[:, :, None] * roots[:, None, :])

    def windows(self, lengths: Integers) -> Windows:
        if self._out_of_reach(self.ma, lengths):
            joint = self._precise.window_covariances(lengths)
        else:
            joint = self._trusted(lambda form: form.window_covariances(lengths), self._window_scale)
        q = len(self.cov)
        defect = (joint[:, :q, :q] + adjoint(joint[:, :q, :q])) / 2
        return Windows(defect, correlation(joint[:, :q, q:], defect + self.cov, joint[:, q:, q:]))

    @property
    def defect_floor(self) -> float:
        return UNDERFLOW

    @cached_property
    def markov_order(self) -> int | None:
        # If the inverse filter ever ends, it has ended by the number of states.
        states = (len(self.form.ar) - 1) * len(self.cov)
        return None if divide(self.ma, self.ar, states + 1)[1].any() else states

    @property
    def predictor_poles(self) -> Complexes:
        return poles(self.form.ma)

    def realization(self) -> Realization:
        q, units = len(self.cov), np.tile(np.sqrt(np.diag(self.cov)), len(self.form.ar) - 1)
        transition, gain = companion(self.form.ma), (self.form.ma - self.form.ar)[1:].reshape(-1, q)
        transition, gain = transition * units / units[:, None], gain / units[:, None]
        readout, basis = np.eye(q, len(units)) * units, reachable(transition, gain, _CANCELLED)
        if basis.shape[1] == len(units):
            return transition, gain, readout
        return basis.T @ transition @ basis, basis.T @ gain, readout @ basis

    def sample(self, d: float, paths: int, n: int, rng: np.random.Generator) -> Floats:
        q = len(self.cov)
        if d or len(self.ar) == 1:
            return super().sample(d, paths, n, rng)
        with np.errstate(all="ignore"):
            fast = self.form.joint_factor
            sound = np.allclose((fast[-q:] ** 2).sum(axis=1), np.diag(self.variance), rtol=_AGREEMENT, atol=0)
        factor = (fast if sound else self._precise.joint_factor)[:-q]
        start = (factor @ rng.standard_normal((factor.shape[1], paths))).reshape(-1, q, paths)
        noise = np.linalg.cholesky(self.cov) @ rng.standard_normal((n, q, paths))
        drive = padded(start, n)
        for lag in np.flatnonzero(self.ma[:n].any(axis=(1, 2))):
            drive[lag:] += self.ma[lag] @ noise[: n - lag]
        return np.moveaxis(divide(self.ar, drive, n)[0], 2, 0)


class LongFilter(RationalFilter):
    """One channel with thousands of coefficients, whose AR part is worked through its PACF."""

    def __init__(self, ar: Floats, ma: Floats, cov: Floats) -> None:
        super().__init__(ar, ma, cov)
        self.pacf = step_down(-ar[1:, 0, 0])
        if not (np.abs(self.pacf) < 1).all():
            raise _not_stationary("has a pole on or outside the unit circle")
        self.log_variances = tail_sums(-np.log1p(-(self.pacf**2))) if len(self.pacf) else np.zeros(1)
        if self.log_variances[0] + np.log(EPS * (ar**2).sum()) > np.log(1e-8):
            raise _not_stationary(f"has a pole too near the unit circle for {len(ar) - 1} coefficients")

    @cached_property
    def _ar_numerator(self) -> Floats:
        """The polynomial whose quotient by ``ar`` is the AR part's autocovariance from lag 0 on."""
        gamma = step_up(self.pacf)[:, None, None] * np.exp(self.log_variances[0])
        return multiply(self.ar, gamma)[: len(gamma)]

    def autocovariance(self, lags: Integers) -> Floats:
        def ar_part(signed: Integers) -> Floats:
            sizes, places = np.unique(np.abs(signed), return_inverse=True)
            return quotient_at(self.ar, self._ar_numerator, sizes)[places]

        return convolve_at(ar_part, multiply(self.ma, self.ma[::-1]) * self.cov, lags, 1 - len(self.ma))


class LongAutoregression(LongFilter):
    """With no MA part, that PACF is the process's own."""

    def windows(self, lengths: Integers) -> Windows:
        defect = self.cov * np.expm1(lookup(self.log_variances[:, None, None], lengths))
        return Windows(defect, lookup(self.pacf[:, None, None], lengths))

    @property
    def defect_floor(self) -> float:
        return UNDERFLOW

    @property
    def markov_order(self) -> int:
        return len(self.pacf)


def rational_filter(ar: Floats, ma: Floats, cov: Floats) -> RationalFilter:
    """The filter of ``ar(z) x = ma(z) e`` with ``Cov e = cov``, whether or not ``ma`` is invertible."""
    ar, ma, q = trimmed(ar), trimmed(ma), len(cov)
    within_limit("The number of AR coefficients", len(ar) - 1, MOST_AR_TERMS)
    within_limit("The number of MA coefficients", len(ma) - 1, MOST_AR_TERMS)
    states = (max(len(ar), len(ma)) - 1) * q
    if q > 1:
        within_limit("The model's order times its channels", states, MOST_STATES)
    if len(ma) <= MOST_STATES or not (np.abs(step_down(-ma[1:, 0, 0])) < 1).all():
        within_limit("The order of an MA part that is not invertible", len(ma) - 1, MOST_STATES)
        ma, cov = minimum_phase(ma, cov)
    if q == 1 and len(ma) == 1 and states > _LONG_AUTOREGRESSION:
        return LongAutoregression(ar, ma, cov)
    return StateFilter(ar, ma, cov) if states <= MOST_STATES else LongFilter(ar, ma, cov)
