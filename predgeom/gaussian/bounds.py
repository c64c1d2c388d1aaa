"""The record in which every bound comes back."""

from dataclasses import dataclass

import numpy as np

from ..numerics.arrays import Values
from ..numerics.records import Record


@dataclass(frozen=True, eq=False, repr=False)
class Bounds(Record):
    """A quantity lies between ``lower`` and ``upper``, by the result named in ``source``.

    Where a theorem gives one side only, or its hypothesis fails, the other is 0 or infinity. From
    :func:`state_bounds`, ``source`` has one name for each lower bound (chapters 5 and 11).

    >>> bounds = pg.context_bounds(pg.ARMA(ar=[0.5]), 0)
    >>> print(bounds.lower.round(4), bounds.upper.round(4), bounds.source)
    0.25 0.3333 Theorem 5.13
    """

    lower: Values
    upper: Values
    source: Values


def at_most(upper: Values, source: str) -> Bounds:
    """An upper bound on something that cannot be negative."""
    return Bounds(np.zeros_like(upper)[()], upper, source)


def at_least(lower: Values, source: str) -> Bounds:
    """A lower bound alone."""
    return Bounds(lower, np.full_like(lower, np.inf)[()], source)
