"""What Whittle's likelihood needs of a series: its tapered autocovariances and pooled periodogram."""

from functools import cached_property

import numpy as np
from scipy import fft, signal

from ....numerics.arrays import Complexes, Floats
from ....numerics.levinson import Recursion, durbin_levinson, sample_autocovariance
from ...forecasts import filtered

# The most lags that a model may have: for one channel, and lags times channels for many.
_LONGEST, _MOST_VECTOR_STATES = 2048, 512
# A seasonal spectrum has a peak at each harmonic, and needs so many pools for each row of its period.
_POOLS_PER_LAG = 16
# White noise with this share of the variance keeps the equations solvable if a channel is exactly periodic.
_NOISE_FLOOR = 1e-10


def _taper(rows: int, share: float) -> Floats:
    """Weights that fade out the ends of a record, with a mean square of 1."""
    taper = signal.windows.tukey(rows + 2, share)[1:-1]
    return taper / np.sqrt(np.mean(taper**2))


def _predictability(x: Floats) -> float:
    """The largest ratio of a channel's variance to its innovation variance, by Kolmogorov's formula."""
    power = np.abs(fft.rfft(_taper(len(x), 1.0)[:, None] * x, axis=0)[1:]) ** 2 + 1e-300
    return float((power.mean(axis=0) / np.exp(np.log(power).mean(axis=0) + np.euler_gamma)).max())


def _pool_edges(rows: int, periods: list[int]) -> np.ndarray:
    """Where the pools of frequencies start. They are single at first, where a spectrum may be steep."""
    count = rows // 2
    pools = max(512, 8 * int(np.sqrt(rows)), *(_POOLS_PER_LAG * period for period in periods))
    even = np.linspace(0, count, min(count, pools) + 1)
    return np.union1d(even.astype(int), np.geomspace(1, even[1] * 32, 256).astype(int).clip(max=count))


class TaperedSeries:
    """A stationary series of shape (n, q), of which the ``known`` rows were not filled in.

    Its frequencies are pooled. For each pool, ``weights`` holds its share of the circle, ``theta`` its
    middle, and ``log_difference`` the value of ``log |1 - z|²`` there.
    """

    def __init__(self, x: Floats, known: np.ndarray, periods: list[int]) -> None:
        self.x, self.known, self.periods, (self.n, self.q) = x, known, periods, x.shape
        # The higher the spectrum's peaks, the more they leak into its troughs, and the more taper it needs.
        self._taper = _taper(self.n, float(np.clip(0.2 * np.log10(_predictability(x)), 0.1, 1)))
        self.mean = self._taper @ x / self._taper.sum()
        self._data = self._taper[:, None] * (x - self.mean)
        most = _LONGEST if self.q == 1 else _MOST_VECTOR_STATES // self.q
        self.longest = min(self.n // (4 * self.q), most)
        self.autocovariance: Floats = sample_autocovariance(self._data, np.arange(self.longest + 1))
        self.autocovariance[0] += _NOISE_FLOOR * np.eye(self.q)
        if not known.all():  # a filled row has no innovation, and would make the series look calmer
            squares, scored = self.rough_errors**2, known[-len(self.rough_errors) :]
            scale = squares[scored].mean() / squares.mean()
            self._data, self.autocovariance = self._data * np.sqrt(scale), self.autocovariance * scale

        self._edges = _pool_edges(self.n, periods)
        # Each frequency stands for its mirror image too, except the last of an even record.
        self._shares = np.append(np.full(self.n // 2 - 1, 2.0), 1.0 + self.n % 2) / self.n
        self.weights: Floats = self._pooled(np.ones(self.n // 2))
        self.theta: Floats = self._pooled(np.arange(1, self.n // 2 + 1) * 2 * np.pi / self.n) / self.weights
        self.log_difference: Floats = 2 * np.log(2 * np.sin(self.theta / 2))

    @cached_property
    def recursion(self) -> Recursion:
        """The best windows of every length up to ``longest``."""
        return durbin_levinson(self.autocovariance)

    @cached_property
    def rough_errors(self) -> Floats:
        """The errors of a short window, from the first row for which it is full."""
        order = min(self.longest, int(np.log(self.n)))
        weights = durbin_levinson(self.autocovariance[: order + 1]).coefficients
        return (self.x[1:] - filtered(weights, self.x)[:-1])[order:]

    @cached_property
    def effective_rows(self) -> float:
        """How many independent rows the record is worth, if its large errors come in clusters."""
        squares = self.rough_errors[self.known[-len(self.rough_errors) :]] ** 2
        squares /= squares.mean(axis=0)
        products = np.mean([(squares[k:] * squares[:-k]).mean() for k in range(1, 6)])
        return float(self.known.sum() / max(1.0, products))

    @cached_property
    def size(self) -> float:
        """The same after the taper."""
        return float(self.effective_rows / np.mean(self._taper**4))

    def _pooled(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values * self._shares, self._edges[:-1], axis=-1)

    @cached_property
    def power(self) -> Complexes:
        """The periodogram's mass in each pool, of shape (q, q, pools)."""
        spectra = fft.rfft(self._data.T)[:, 1:] / np.sqrt(self.n)
        return np.array([self._pooled(row * spectra.conj()) for row in spectra])

    def whittle_loss(self, log_shape: Floats) -> tuple[float, Floats]:
        """Minus twice the log likelihood of a row of one channel, at the best scale, and its gradient."""
        whitened, circle = self.power[0, 0].real * np.exp(-log_shape), self.weights.sum()
        loss = circle * np.log(whitened.sum()) + self.weights @ log_shape
        return float(loss), self.weights - circle * whitened / whitened.sum()

    @cached_property
    def _taper_overlaps(self) -> Floats:
        return signal.fftconvolve(self._taper, self._taper[::-1])[self.n - 1 :] / self.n

    def expected_power(self, short: Floats) -> Floats:
        """The mean height of one channel's periodogram in each pool, given Γ at lags -m to m - 1."""
        gamma = short[len(short) // 2 :][: self.n]
        spectrum = 2 * fft.rfft(gamma * self._taper_overlaps[: len(gamma)], self.n).real - gamma[0]
        return np.asarray(self._pooled(spectrum[1:]) / self.weights).clip(1e-14 * gamma[0])

    def differenced(self, d: float, order: int) -> Floats:
        """The autocovariances of ``(1 - z)^d x`` at lags 0..order."""
        waves = np.exp(d * self.log_difference + 1j * np.outer(np.arange(order + 1), self.theta))
        return np.moveaxis((self.power @ waves.T).real, 2, 0)
