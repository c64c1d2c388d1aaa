"""Sharing a budget of lags among independent channels (chapter 12).

It is a knapsack problem, solved by dynamic programming. A Lagrange multiplier (Everett 1963) first rules out
most of the sizes.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from ..numerics.arrays import Floats, Integers, Values
from ..numerics.checks import finite_array, integer, real_number, within_limit
from ..numerics.records import Record
from .mixing import Independent
from .processes import GaussianProcess, one_channel

# The limits on the table's entries, which take 256 MB, and on the comparisons, which take about 20 s.
MOST_TABLE_ENTRIES, _MOST_WORK = 2**25, 2**34


class Allocation(Record):
    """How many ``lags`` each channel gets, and the total ``defect`` that is left (chapter 12).

    >>> pg.allocate([pg.ARMA(ar=[0.5]), pg.ARMA()], 1).lags
    array([1, 0])
    """

    lags: Values
    defect: float


def _curve(channel: GaussianProcess | ArrayLike, budget: int) -> Floats:
    if isinstance(channel, GaussianProcess):
        return one_channel(channel).window_defects(np.arange(budget + 1), "squared")
    curve = finite_array("A defect curve", channel)
    if curve.ndim != 1 or not len(curve) or (curve < 0).any():
        raise ValueError(
            "Each channel must be a process, or a list of its defects (none negative) at sizes 0, 1, ..."
        )
    return curve[: budget + 1]


def _candidates(curves: list[Floats], budget: int) -> list[Integers]:
    """For each channel, the sizes that can be part of an optimal allocation.

    Put a price on each lag, such that the channels' own choices just fit the budget. The budget that
    they leave unspent then limits how far above its own best any channel can be in the optimum.
    """
    sizes = [np.flatnonzero(curve < np.append(np.inf, np.minimum.accumulate(curve)[:-1])) for curve in curves]

    def charges(price: float) -> list[Floats]:
        return [curve[useful] + price * useful for curve, useful in zip(curves, sizes, strict=True)]

    def spent(price: float) -> int:
        return sum(int(useful[charge.argmin()]) for useful, charge in zip(sizes, charges(price), strict=True))

    # Bisection on the log of the price.
    low, high = np.log(1e-308), np.log(2 * max(curve[0] for curve in curves) + 1e-300)
    for _ in range(32):
        middle = (low + high) / 2
        low, high = (low, middle) if spent(np.exp(middle)) <= budget else (middle, high)
    price = float(np.exp(high))
    found = charges(price)
    slack = price * (budget - spent(price)) + 1e-12 * sum(charge.min() for charge in found)
    return [useful[charge <= charge.min() + slack] for useful, charge in zip(sizes, found, strict=True)]


def allocate(channels: Iterable[GaussianProcess | ArrayLike] | GaussianProcess, budget: int) -> Allocation:
    r"""The windows, one for each channel, that use ``budget`` lags in all and lose the least (chapter 12).

    .. math:: \min \Big\{ \sum_i \mathcal{E}_i(L_i) : L_i \ge 0,\ \sum_i L_i = \mathtt{budget} \Big\}

    The answer is exact, by dynamic programming, whether or not the curves are convex.

    Parameters
    ----------
    channels
        Processes with one channel each, or the result of :func:`independent`. In place of a process
        you may give its defects at sizes 0, 1, 2, ..., say for states in place of lags; such a channel
        gets no more than it can use.
    budget
        The total number of lags.

    Examples
    --------
    >>> pg.allocate([pg.ARMA(ar=[0, 0, 0, 0.9]), pg.ARMA(ma=[0.8])], 5)
    Allocation(lags=[4, 1], defect=0.249756)
    """
    if isinstance(channels, GaussianProcess):
        channels = channels.parts if isinstance(channels, Independent) else [channels]
    parts, budget = list(channels), integer("budget", budget)
    if not parts:
        raise ValueError("channels is empty; give at least one process.")
    within_limit("Channels times budget", len(parts) * budget, MOST_TABLE_ENTRIES)
    curves = [_curve(part, budget) for part in parts]
    options = _candidates(curves, budget)
    within_limit("The number of choices to compare", sum(map(len, options)) * budget, _MOST_WORK)

    # tables[i][b] is the least defect of the first i channels with at most b lags.
    tables = [np.zeros(budget + 1)]
    for curve, sizes in zip(curves, options, strict=True):
        table = np.full(budget + 1, np.inf)
        for size in sizes:
            np.minimum(table[size:], tables[-1][: budget + 1 - size] + curve[size], out=table[size:])
        tables.append(table)
    lags, left = np.zeros(len(parts), np.int64), budget
    for index in reversed(range(len(parts))):
        sizes = options[index][options[index] <= left]
        lags[index] = sizes[np.argmin(tables[index][left - sizes] + curves[index][sizes])]
        left -= int(lags[index])
    # Lags that gain nothing go to the process with the largest defect, so that the budget is spent.
    if takers := [index for index, part in enumerate(parts) if isinstance(part, GaussianProcess)]:
        lags[max(takers, key=lambda index: curves[index][lags[index]])] += left
    return Allocation(lags, float(sum(curve[size] for curve, size in zip(curves, lags, strict=True))))


def _positive(name: str, values: ArrayLike, high: float = np.inf) -> Floats:
    array = finite_array(name, values)
    if array.ndim != 1 or not len(array):
        raise ValueError(
            f"{name} must be a list with one number for each channel, not of shape {array.shape}."
        )
    for index in (array.argmin(), array.argmax()):
        real_number(f"{name}[{index}]", array[index], 0, high)
    return array


def power_law_allocation(constants: ArrayLike, exponent: float, budget: float) -> Allocation:
    r"""The best real-valued shares when :math:`\mathcal{E}_i(L) = M_i L^{-s}` (Theorem 12.6).

    Each channel's share is in proportion to :math:`M_i^{1/(s+1)}`. For long memory, s = 1 and
    :math:`M_i = \sigma_i^2 d_i^2` (Corollary 12.7).

    >>> pg.power_law_allocation([0.01, 0.16], 1, 100)
    Allocation(lags=[20, 80], defect=0.0025)
    """
    s, total = real_number("exponent", exponent, 0), real_number("budget", budget, 0)
    weights = _positive("constants", constants) ** (1 / (s + 1))
    return Allocation(total * weights / weights.sum(), float(weights.sum() ** (s + 1) * total**-s))


def exponential_allocation(constants: ArrayLike, rates: ArrayLike, budget: float) -> Allocation:
    r"""The best real-valued shares when :math:`\mathcal{E}_i(L) = M_i \rho_i^{2L}` (Theorem 12.8).

    Once every channel is served, each further lag is split in proportion to the time scales
    :math:`-1 / (2 \log \rho_i)`, and the defect falls by a factor e for each sum of them.

    >>> pg.exponential_allocation([1, 1], [0.5, 0.5], 4)
    Allocation(lags=[2, 2], defect=0.125)
    """
    sizes, scales = _positive("constants", constants), -0.5 / np.log(_positive("rates", rates, 1))
    if len(sizes) != len(scales):
        raise ValueError(f"There are {len(sizes)} constants but {len(scales)} rates.")
    total = real_number("budget", budget, 0)
    served, levels = np.ones(len(sizes), bool), np.log(sizes / scales)
    while True:
        water = (scales[served] @ levels[served] - total) / scales[served].sum()
        if (levels[served] >= water).all():
            lags = scales * np.maximum(levels - water, 0)
            return Allocation(lags, float(sizes @ np.exp(-lags / scales)))
        served &= levels >= water
