"""Finding the seasons of a series: spikes in its autocorrelation, and lines in its periodogram."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import fft, ndimage, signal

from ...numerics.arrays import UNDERFLOW, Floats
from ...numerics.levinson import durbin_levinson, sample_autocovariance

MOST_SEASONS = 3
# A shorter period cannot be told from the first lags of an ARMA process, unless it makes a line.
SHORTEST_PERIOD = 4
_LONGEST_SPIKE = 8192
# A spike counts if it exceeds so many standard errors, and so much correlation.
_SPIKE_ERRORS, _SPIKE_HEIGHT = 4.5, 0.03
# A line needs so many cycles in the record. The periodogram has so many points to each Fourier frequency.
_FEWEST_CYCLES, _OVERSAMPLING = 2.5, 4
# At a given frequency, noise exceeds the median around it by this factor less than once in 1,000 times.
_CALENDAR_LINE = 20


def _clipped(x: Floats) -> Floats:
    """Two wild values would pass for a season as long as the distance between them."""
    limit = 3 * np.abs(x).mean()
    return x.clip(-limit, limit)


def _prewhitened(x: Floats) -> Floats:
    """The errors of an AR(2), which removes trends and keeps seasons."""
    weights = durbin_levinson(sample_autocovariance(x, range(3))).coefficients
    errors = _clipped(np.convolve(x, np.append(1, -weights), "valid"))
    return (errors - errors.mean()) / (errors.std() + UNDERFLOW)


def _first_spike(correlation: Floats, noise: float, *, is_first: bool) -> int | None:
    """The least lag at whose multiples these correlations stand above their neighbours, if there is one."""
    heights = np.pad(-np.diff(correlation, 2) / 2, (1, 3 * len(correlation)))
    lags = np.arange(SHORTEST_PERIOD if is_first else 2, len(correlation) - 1)
    # A season that lasts shows at its first three multiples.
    once, twice, thrice = heights[np.outer([1, 2, 3], lags)]
    scores = (once + twice + thrice) / np.sqrt(3) * (twice > 0.3 * once)
    scores *= (once if is_first else np.minimum(once, twice)) > 2 * noise
    if is_first:  # one that fades fast, or a seasonal MA part, shows at one lag, far above those near it
        near = np.abs(heights[np.abs(np.add.outer([-3, -2, 2, 3], lags))]).mean(axis=0)
        scores = np.maximum(scores, np.abs(once) * (np.abs(once) > np.maximum(4 * near, 5 * noise)))
    if scores.max(initial=0) < max(_SPIKE_ERRORS * noise, _SPIKE_HEIGHT):
        return None
    best = int(lags[np.argmax(scores * lags**-0.1)])
    for divisor in lags[(best % lags == 0) & (lags < best)]:
        if heights[divisor:best:divisor].mean() > 0.3 * heights[best] > 0:
            return int(divisor)
    return best


def _spikes(x: Floats) -> Iterator[int]:
    """Whole periods, each a multiple of the one before."""
    errors = _prewhitened(x)
    correlation = sample_autocovariance(errors, range(min(len(x) // 3 + 2, _LONGEST_SPIKE)))
    # A correlation is less certain if large errors come in clusters.
    variance = 1.5 * max(float(np.mean((errors[3:] * errors[:-3]) ** 2)), 1) / len(x)
    period, noise = 1, np.sqrt(variance)
    while multiple := _first_spike(correlation[::period], noise, is_first=period == 1):
        period *= multiple
        yield period
        if correlation[period] < 0:  # a seasonal MA part, which has no further spikes
            return
        # The part that repeats exactly adds no noise to the differences between its multiples.
        noise = np.sqrt(variance * (1 - correlation[period]) / (1 + correlation[period]))


class _Periodogram:
    """The ``power`` at ``cycles`` in the record, and its ``height`` above the median of its neighbours."""

    def __init__(self, x: Floats) -> None:
        self.rows, size = len(x), fft.next_fast_len(len(x), real=True)
        self.power = np.abs(fft.rfft(x * signal.windows.hann(len(x)), _OVERSAMPLING * size)) ** 2
        self.cycles = np.arange(len(self.power)) * len(x) / (_OVERSAMPLING * size)
        coarse = self.power[::_OVERSAMPLING] + 1e-20 * self.power.max()
        median = ndimage.median_filter(coarse, 31, mode="mirror")
        # A spectrum may fall steeply from frequency 0, so a slow line must stand above its own two sides.
        for k in range(2, min(16, len(coarse) - 6)):
            median[k] = max(median[k], np.median(coarse[k + 2 : k + 7]), np.median(coarse[: k - 1]) / 2)
        self.height = self.power / np.interp(self.cycles, self.cycles[::_OVERSAMPLING], median)
        self.height[self.cycles < _FEWEST_CYCLES] = 0

    def has_line(self, period: float) -> bool:
        """Whether there is a line at this period or at half of it."""
        cycles = np.array([1, 2]) * self.rows / period
        heights = np.interp(cycles, self.cycles, self.height, right=0)
        return bool(cycles[0] >= _FEWEST_CYCLES and heights.max() > _CALENDAR_LINE)

    def lines(self) -> Floats:
        """The periods of the peaks that chance cannot explain at any frequency, the strongest first."""
        peaks = signal.find_peaks(np.append(self.power, 0))[0]
        peaks = peaks[self.height[peaks] > 10 * np.log(self.rows)]
        peaks = peaks[self.power[peaks] > 0.01 * self.power[peaks].max(initial=0)]
        return self.rows / self.cycles[peaks[np.argsort(-self.power[peaks])]]


def _divides(short: float, long: float) -> bool:
    """Whether the shorter period is about the longer, or a harmonic of it."""
    return abs(long / short - max(round(long / short), 1)) < 0.15


def _with_line(seasons: list[float], line: float, rows: int, calendar: Sequence[float]) -> list[float]:
    """The seasons after a line at this period is taken into account."""
    if any(_divides(line, season) for season in seasons) or (seasons and line < SHORTEST_PERIOD):
        return seasons
    # The line may be a whole number of rows, or of a shorter season, within its resolution.
    unit = max((season for season in seasons if _divides(season, line) and line < 10 * season), default=1.0)
    if abs(line - unit * round(line / unit)) < 0.3 * line**2 / rows:
        line = unit * round(line / unit)
    # Periods of 4 and 6 are harmonics of one season, 12.
    for season in set(seasons) - set(calendar):
        for multiple in (line, 2 * line, 3 * line):
            if multiple < 4.5 * season and _divides(season, multiple) and (multiple == line or line % 1 == 0):
                return _with_line([other for other in seasons if other != season], multiple, rows, calendar)
    return [*seasons, line]


def find_seasons(x: Floats, calendar: Sequence[float] = ()) -> list[float]:
    """The periods of a series of shape (n, q), in rows. Those of the ``calendar`` need less evidence."""
    channels = [signal.detrend(column) for column in x.T]
    periodograms = [_Periodogram(_clipped(channel)) for channel in channels]
    spikes = [period for channel in channels for period in _spikes(channel)]
    seasons: list[float] = []
    for period in calendar:
        has_spike = any(abs(k * spike - period) < 1 for spike in spikes for k in (1, 2, 3))
        if period >= 2 and (has_spike or any(each.has_line(period) for each in periodograms)):
            seasons.append(period)
    for spike in spikes:
        # A half or a third of a season is a part of its shape, and no season of its own.
        is_part = {2 * spike, 3 * spike} & set(spikes) or any(
            _divides(spike, s) for s in {*calendar} & {*seasons}
        )
        if not is_part and spike not in seasons:
            seasons.append(float(spike))
    for line in (float(line) for each in periodograms for line in each.lines()):
        seasons = _with_line(seasons, line, len(x), calendar)
    return sorted(seasons[:MOST_SEASONS])
