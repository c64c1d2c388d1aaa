"""A fitted model as bare polynomials, which are light enough to draw by the hundred."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import fft

from ....gaussian.processes import ARMA, FARIMA, VARFIMA, VARMA, GaussianProcess
from ....numerics import fractional
from ....numerics.arrays import Complexes, Floats, adjoint, trace, whitening
from ....numerics.levinson import durbin_levinson

# The impulse response of a usable model has faded to this share of its peak within so many terms.
_FADED, LONGEST_RESPONSE = 1e-7, 2**18
# Above this order the package's exact routes for a process take seconds, and a direct recursion is used.
HIGH_ORDER = 64


class Model(NamedTuple):
    """``ar(z) (1 - z)^d x = ma(z) e`` with ``Cov e = cov``. Only one channel may have an MA part."""

    d: float
    ar: Floats
    ma: Floats
    cov: Floats

    @property
    def is_autoregression(self) -> bool:
        """Whether a finite window loses nothing."""
        return len(self.ma) == 1 and not self.d

    @property
    def order(self) -> int:
        """The longest lag of either polynomial."""
        return max(len(self.ar), len(self.ma)) - 1

    @property
    def degree(self) -> float:
        """A number of states that loses nothing."""
        return np.inf if self.d else self.order * len(self.cov)

    @property
    def whitener(self) -> Floats:
        """The matrix that makes the innovations uncorrelated, with unit variances."""
        return whitening(self.cov)

    def mixed(self, matrix: Floats) -> "Model":
        """The model of ``matrix @ x``."""
        ar = matrix @ self.ar @ np.linalg.inv(matrix)
        ar[0] = self.ar[0]
        return Model(self.d, ar, self.ma, matrix @ self.cov @ matrix.T)

    def process(self) -> GaussianProcess:
        """The same as one of the package's processes."""
        if len(self.cov) > 1:
            ar = -self.ar[1:]
            return VARFIMA(self.d, ar, cov=self.cov) if self.d else VARMA(ar, cov=self.cov)
        parts = 0 - self.ar[1:, 0, 0], self.ma[1:, 0, 0], float(self.cov[0, 0])
        return FARIMA(self.d, *parts) if self.d else ARMA(*parts)

    def short_autocovariance(self) -> Floats | None:
        """Γ without the long memory, from lag -m to m - 1, where it has faded. None if it does not fade."""
        size, root = 2 ** int(np.ceil(np.log2(max(64, 8 * self.order)))), np.linalg.cholesky(self.cov)
        while size * len(self.cov) <= LONGEST_RESPONSE:
            below, above = (fft.rfft(part, size, axis=0) for part in (self.ar, self.ma))
            transfer = above / below * root if len(root) == 1 else np.linalg.solve(below, root)
            response = np.abs(fft.irfft(transfer, axis=0)).max(axis=(1, 2))
            # The response of an unstable model runs backwards in time, and so shows at the far end.
            _, _, late, backwards = response.reshape(4, -1).max(axis=1) / response.max()
            if max(late, backwards) < _FADED:
                return fft.fftshift(fft.irfft(transfer @ adjoint(transfer), axis=0), axes=0)
            if backwards > 2 * late:
                break
            size *= 4 if late > np.sqrt(_FADED) else 2  # doubling the size squares what is left
        return None

    def autocovariance(self, short: Floats, last: int) -> Floats:
        """Γ at lags 0..last, from :meth:`short_autocovariance`."""
        lags = len(short) // 2
        if not self.d:
            return np.concatenate([short[lags:], np.zeros((last, *self.cov.shape))])[: last + 1]
        noise = fractional.autocovariance(self.d, np.arange(1 - lags, last + lags + 1))
        size = fft.next_fast_len(len(noise), real=True)
        gamma = fft.irfft(fft.rfft(noise, size, axis=0) * fft.rfft(short, size, axis=0), size, axis=0)
        return gamma[len(short) - 1 : len(noise)]

    def context_defects(self, short: Floats, last: int) -> Floats:
        """At lengths 0..last, as shares of the model's own innovation variance."""
        if not self.order:  # fractional noise has a closed form
            return fractional.context_defect(self.d, np.arange(last + 1)).ravel()
        exact_from = self.order if self.is_autoregression else last + 1
        variances = durbin_levinson(self.autocovariance(short, min(last, exact_from))).variances
        defects = np.zeros(last + 1)
        defects[:exact_from] = trace(np.linalg.inv(self.cov) @ variances[:exact_from]) / len(self.cov) - 1
        return defects


def symbols(models: list[Model], theta: Floats) -> Iterator[Complexes]:
    """Each model's full-past predictor on the circle, with the angles last."""
    # A seasonal model uses only a few of its lags.
    used = [np.flatnonzero(model.ar.any(axis=(1, 2))) for model in models]
    used_ma = [np.flatnonzero(model.ma) for model in models]
    powers = {lag: np.exp(1j * lag * theta) for lag in {0, 1}.union(*used, *used_ma)}
    log_difference, advance = np.log(-np.expm1(1j * theta)), powers[1].conj()
    for model, lags, ma_lags in zip(models, used, used_ma, strict=True):
        scalar = advance * np.exp(model.d * log_difference) if model.d else advance
        if len(model.ma) > 1:
            scalar = scalar / sum(model.ma[lag, 0, 0] * powers[lag] for lag in ma_lags)
        above = model.ar[lags].transpose(1, 2, 0) @ np.array([powers[lag] for lag in lags])
        yield model.ar[0, :, :, None] * advance - above * scalar
