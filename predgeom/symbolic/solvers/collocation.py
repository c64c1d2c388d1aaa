"""Context defects by Chebyshev collocation of the transition operator of the beliefs.

Beliefs form a Markov process (Blackwell 1957). Its operator maps a function f of the belief to the mean of f
after one more symbol. Here f is held as its values on a grid.

The grid uses stick-breaking coordinates: the first state's share, the second's share of the rest, and so on.
It is a Chebyshev grid in the log-odds of those shares, on a box that each symbol maps into itself.
"""

from itertools import product

import numpy as np
from numpy.polynomial import chebyshev
from scipy import linalg, special
from scipy.sparse.linalg import LinearOperator, gmres

from ...numerics.arrays import UNDERFLOW, Floats, Integers
from .losses import Loss
from .operators import Operators, values_or_zero

# The points along each axis of ever finer grids, by the number of states.
GRID_SIZES = {2: (48, 64, 128, 256, 400), 3: (18, 24, 32, 44, 56), 4: (8, 10, 12, 14), 5: (5, 6, 7)}
# The operator is applied at most so many times, once for each lag.
_MOST_STEPS = 20_000


def _shares(beliefs: Floats) -> Floats:
    rest = np.cumsum(beliefs[:, ::-1], axis=1)[:, :0:-1]
    return beliefs[:, :-1] / np.where(rest > 0, rest, 1)


def _beliefs(shares: Floats) -> Floats:
    ones = np.ones((len(shares), 1))
    return np.hstack([shares, ones]) * np.hstack([ones, np.cumprod(1 - shares, axis=1)])


def _interpolated(values: Floats, weights: Floats) -> Floats:
    """Values on the grid, read at other beliefs one axis at a time, so that no large matrix is formed."""
    _, beliefs, points = weights.shape
    rows = weights[0] @ values.reshape(points, -1)
    for along in weights[1:]:
        rows = along[:, None] @ rows.reshape(beliefs, points, -1)
    return rows.ravel()


class Collocation:
    """The defects under one loss, with functions of the belief held as their values on one grid."""

    def __init__(self, operators: Operators, loss: Loss, points: int) -> None:
        axes = len(operators.start) - 1
        box = np.array([np.zeros(axes), np.ones(axes)])
        for _ in range(8):
            images = _shares(operators.children(_beliefs(np.array(list(product(*box.T)))))[0])
            box = np.clip([images.min(axis=0) - 1e-9, images.max(axis=0) + 1e-9], 0, 1)
        # A share that reaches 0 or 1 has no log-odds, so its range is first made a little narrower.
        self._margin = 0.02 * (np.minimum(box[0], 1 - box[1]) < 1e-6)
        self._low, self._high = self._odds(box)
        nodes = chebyshev.chebpts1(points)
        self._to_series = np.linalg.inv(chebyshev.chebvander(nodes, points - 1))
        odds = self._low + (self._high - self._low) * (1 + np.array(list(product(nodes, repeat=axes)))) / 2
        grid = _beliefs(special.expit(odds) * (1 + 2 * self._margin) - self._margin)

        images, self._chances, self._parents = operators.children(grid)
        self._at_images, self._linear = self._weights(images), linalg.orth(grid)
        # The gain from the first symbol: a function's mean after it, less its value at the stationary law.
        firsts, chances, _ = operators.children(operators.start[None])
        self._at_start, self._gain = (
            self._weights(np.vstack([firsts, operators.start])),
            np.append(chances, -1),
        )
        # With T for the operator, solve (I - T) f = loss. The loss is that of ignoring the past, and f is
        # its sum over all later steps. The defect of L lags is the gain in f after L more steps.
        unsummed = LinearOperator((len(grid),) * 2, lambda values: values - self._step(values), dtype=float)
        losses = loss(operators.forecast(grid), operators.forecast(operators.start))
        self._summed_loss, failed = gmres(
            unsummed, self._without_linear_part(losses), rtol=1e-13, restart=200, maxiter=2
        )
        self._summed_loss *= np.nan if failed else 1
        self._found: list[float] = []

    def _odds(self, shares: Floats) -> Floats:
        return special.logit((shares + self._margin) / (1 + 2 * self._margin))

    def _weights(self, beliefs: Floats) -> Floats:
        """For each axis, the matrix that interpolates along it at these beliefs."""
        places = 2 * (self._odds(_shares(beliefs)) - self._low) / (self._high - self._low) - 1
        series = chebyshev.chebvander(np.clip(places, -1, 1).T, len(self._to_series) - 1)
        return series @ self._to_series

    def _without_linear_part(self, values: Floats) -> Floats:
        """A linear function's mean never changes, so dropping that part leaves only what makes a defect."""
        return values - self._linear @ (values @ self._linear)

    def _step(self, values: Floats) -> Floats:
        means = np.bincount(self._parents, self._chances * _interpolated(values, self._at_images))
        return self._without_linear_part(means.astype(float))

    def defects(self, lengths: Integers) -> Floats:
        """What all the symbols beyond each length would still gain; NaN if this grid cannot tell."""
        found = self._found
        while len(found) <= lengths[-1] and (not found or abs(found[-1]) > UNDERFLOW):
            if len(found) > _MOST_STEPS or not np.abs(self._summed_loss).max() < 1e100:
                return np.full(len(lengths), np.nan)
            found.append(float(self._gain @ _interpolated(self._summed_loss, self._at_start)))
            self._summed_loss = self._step(self._summed_loss)
        values = values_or_zero(found, lengths)
        return np.where(np.abs(values) > UNDERFLOW, values, 0.0)
