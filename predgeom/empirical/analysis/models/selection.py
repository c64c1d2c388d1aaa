"""The forms of model that are tried on a series, and model selection and averaging among them."""

from collections.abc import Iterator
from itertools import dropwhile, islice, product
from typing import NamedTuple

import numpy as np

from ....numerics.arrays import Floats
from ..seasons import SHORTEST_PERIOD
from .fitting import SEASONAL_ORDERS, Autoregression, Debiased, Factor, Fit, Multiplicative, cost_of_period
from .model import HIGH_ORDER, Model
from .tapered import TaperedSeries

# A model gets fewer draws if it has a high order or a long autocovariance, since each is then slow.
_MOST_DRAWS, _FEWEST_DRAWS, _MOST_DRAWN_LAGS, _MOST_DRAWN_VALUES = 160, 24, 2**11, 2**21
# With fewer seasons or rows than this, Whittle's likelihood is biased, and the debiased one is used.
_AMPLE_SEASONS, _AMPLE_ROWS = 24, 2000
AIC_PENALTY = 2.0


def bic_penalty(series: TaperedSeries) -> float:
    """The penalty for a parameter that picks the true form, if it is among those tried."""
    return float(np.log(series.size))


def interval_penalty(series: TaperedSeries) -> float:
    """A milder one, for the intervals: Hannan and Quinn's, which keeps larger models in doubt.

    Many channels have no MA part to stand for a tail of small lags, so those lags must come cheaper still.
    """
    return float(2 * np.log(np.log(max(series.size, 16)))) if series.q == 1 else 1.5


def _gains(series: TaperedSeries) -> Floats:
    """How much each lag in turn lowers minus twice the log likelihood."""
    return -series.size * np.diff(np.linalg.slogdet(series.recursion.variances)[1])


def _autoregressions(series: TaperedSeries) -> Iterator[Fit]:
    """Those of the low orders that some criterion could choose. The measured windows stand for the rest."""
    longest = np.clip(series.n // (10 * series.q), 1, HIGH_ORDER)
    gains = np.cumsum(np.append(0, _gains(series)[:longest]))
    orders = {0}
    for penalty in (AIC_PENALTY, interval_penalty(series), bic_penalty(series)):
        scores = penalty * series.q**2 * np.arange(len(gains)) - gains
        orders |= set(np.argsort(scores, kind="stable")[: 1 if penalty == AIC_PENALTY else 4].tolist())
    return (Autoregression(series, range(1, order + 1)) for order in sorted(orders))


def _periods(series: TaperedSeries) -> list[int]:
    """The seasons that were found. If there are none, one distant lag whose PACF stands out."""
    gains, q = _gains(series), series.q
    if series.periods or len(gains) < SHORTEST_PERIOD:
        return series.periods
    plain_order = np.argmax(np.cumsum(np.append(0, gains - bic_penalty(series) * q**2)))
    lags = np.arange(SHORTEST_PERIOD, len(gains) + 1)
    # A useless lag gains q² on average, and with many channels that varies more.
    surplus = gains[lags - 1] - q**2 - 4 * (q - 1) - cost_of_period(lags)
    lag, sizes = int(lags[np.argmax(surplus)]), (series.rough_errors**2).sum(axis=1)
    # Two wild values that happen to lie so far apart are no season.
    products = sizes[lag:] * sizes[:-lag]
    return [lag] * bool(surplus.max() > 0 and lag > plain_order and products.max() < 0.5 * products.sum())


def _seasonal_vector_fits(series: TaperedSeries) -> Iterator[Fit]:
    """A few first lags, repeated after each season."""
    periods = tuple(period for period in _periods(series) if period + 3 <= series.longest)
    for order, repeats in product(range(4), range(1, 4) if periods else ()):
        starts = {0, *(k * period for period in periods for k in range(1, repeats + 1))}
        lags = {start + lag for start in starts for lag in range(order + 1)} - {0}
        yield Autoregression(series, sorted(lag for lag in lags if lag <= series.longest), periods)


def _yule_walker_start(series: TaperedSeries) -> Floats:
    return np.pad(series.recursion.pacf[:2, 0, 0].clip(-0.99, 0.99), (1, 2))


def _arma_fits(series: TaperedSeries) -> Iterator[Fit]:
    """ARMA up to (2, 2), and FARIMA up to (2, d, 0) and (1, d, 1). Each starts from those inside it."""
    # White noise, and a slow AR(1) under noise, which the other starts are apt to miss.
    starts = [np.zeros(5), np.array([0, 0.95, 0, 0.85, 0]), _yule_walker_start(series)]
    orders = [(False, *pair) for pair in product((0, 1, 2), (1, 2))]
    orders += [(True, *pair) for pair in ((0, 0), (1, 0), (0, 1), (2, 0), (1, 1))]
    solved: dict[tuple[int, ...], Floats] = {}
    for fractional, ar, ma in orders:
        inside = [
            solved[key] for key in ((fractional, ar - 1, ma), (fractional, ar, ma - 1)) if key in solved
        ]
        fit = Multiplicative(series, (Factor(1, ar, ma),), starts + inside, fractional=fractional)
        solved[fractional, ar, ma] = fit.unknowns
        yield fit


def _seasonal_arma_fits(series: TaperedSeries) -> list[Multiplicative]:
    """A stepwise search: the orders of each season in turn beside an ARMA(2, 1), then the first orders."""

    def score(fit: Fit) -> float:
        return fit.score(interval_penalty(series))

    def each_season(form: type[Multiplicative], fit: Multiplicative, place: int) -> list[Multiplicative]:
        before = fit.unknowns[: 1 + 4 * place]
        # The present orders, no season, or one that changes slowly.
        starts = [fit.unknowns, before, np.append(before, [0.6, 0, 0.4, 0])]
        lasts = (Factor(periods[place - 1], *orders) for orders in SEASONAL_ORDERS)
        return [form(series, (*fit.factors[:place], last), starts) for last in lasts]

    if not (periods := _periods(series)):
        return []
    best, fits = Multiplicative(series, (Factor(1, 2, 1),), [_yule_walker_start(series)]), []
    for place in range(1, len(periods) + 1):
        fits += (tried := each_season(Multiplicative, best, place))
        best = min(tried, key=score)
    for ar, ma in ((0, 0), (1, 0), (0, 1), (1, 1), (2, 0), (0, 2)):
        fits.append(Multiplicative(series, (Factor(1, ar, ma), *best.factors[1:]), [best.unknowns]))
    if series.n >= max(_AMPLE_SEASONS * max(periods), _AMPLE_ROWS):
        return fits
    best = min(fits, key=score)
    return each_season(Debiased, best, len(best.factors) - 1)


def candidates(series: TaperedSeries) -> list[Fit]:
    """Every form, fitted."""
    if series.q == 1:
        return [*_autoregressions(series), *_arma_fits(series), *_seasonal_arma_fits(series)]
    fractional = (Autoregression(series, range(1, order + 1), fractional=True) for order in range(3))
    return [*_autoregressions(series), *fractional, *_seasonal_vector_fits(series)]


def ranked(fits: list[Fit], penalty: float) -> list[Fit]:
    """The fits from best to worst, beginning with the best that is stable. White noise always is."""
    order = sorted(fits, key=lambda fit: fit.score(penalty))
    return list(dropwhile(lambda fit: fit.short is None, order))


def weights(fits: list[Fit]) -> Floats:
    """How plausible each fit is. They sum to 1."""
    scores = np.array([fit.score(interval_penalty(fit.series)) for fit in fits])
    odds = np.exp((scores.min() - scores) / 2)
    return odds / odds.sum()


class Draw(NamedTuple):
    """A ``model`` near that of the ``fit``, and its short-memory autocovariance."""

    fit: Fit
    model: Model
    short: Floats


def _draws(fit: Fit, pairs: int) -> Iterator[Draw]:
    """Opposite pairs, which keep the draws centred on the estimate, less those that are out of bounds."""
    rng, size = np.random.default_rng(0), fit.parameters
    for _ in range(pairs):
        normals = rng.normal(size=size)
        for model in filter(None, map(fit.draw, (normals, -normals))):
            if (short := model.short_autocovariance()) is not None:
                yield Draw(fit, model, short)


def plausible_models(fits: list[Fit]) -> Iterator[Draw]:
    """Seeded draws from all the fits, by their weights."""
    short = fits[0].model.short_autocovariance()
    by_size = 0 if short is None else _MOST_DRAWN_VALUES // short.size
    total = np.clip(min(by_size, _MOST_DRAWN_LAGS // (fits[0].model.order + 1)), _FEWEST_DRAWS, _MOST_DRAWS)
    counts = np.diff(np.round(np.cumsum(np.append(0, weights(fits))) * total)).astype(int)
    for fit, count in zip(fits, counts, strict=True):
        yield from islice(_draws(fit, 3 * count), count)
