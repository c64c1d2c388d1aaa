"""Renewal processes: ones, separated by independent runs of zeros."""

from collections.abc import Callable
from dataclasses import field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse, special

from ..numerics.arrays import UNDERFLOW, Floats, Integers, tail_sums
from ..numerics.checks import finite_array, real_number, within_limit
from ..process import DEFAULT_ACCURACY, Accuracy, LossName
from .processes import SymbolicProcess
from .solvers.losses import LOSSES
from .solvers.operators import Operators, table_rank
from .words import Alphabet, Futures, impossible_past, slices

Curve = Callable[[Any], ArrayLike]
Ages = NDArray[Any]

# Without a tail_sum, the survival is added up over at most so many ages.
_LONGEST_TABLE = 2**22
# Beyond this, a heavy tail's ages are pooled in bands whose width is the age over this number.
_EXACT_AGES = 20_000


def _values(name: str, function: Curve, ages: Ages) -> Floats:
    """The user's function at these ages, whether or not it takes arrays."""
    with np.errstate(all="ignore"):
        try:
            values = np.broadcast_to(function(ages.astype(float)), ages.shape)
        except (TypeError, ValueError):
            values = np.array([function(int(age)) for age in ages])
    if not np.isfinite(values).all():
        raise ValueError(f"{name}({ages[np.argmin(np.isfinite(values))]:.0f}) is not finite.")
    return values.astype(float)


def _power(exponent: float, ages: Floats) -> Floats:
    return ages**-exponent


def _ratios(weights: Floats) -> Floats:
    """Each weight's share of the one before it."""
    return weights[..., 1:] / np.where(weights[..., :-1] > 0, weights[..., :-1], np.inf)


def _tabulated(survival: Curve | ArrayLike, tail_sum: Curve | None) -> Floats:
    """The survival from age 0, until it underflows or the table is full."""
    if callable(survival):
        size, table = 1024, np.ones(1)
        while len(table) < (_EXACT_AGES if tail_sum else _LONGEST_TABLE) and table[-1] > UNDERFLOW:
            ages = np.arange(len(table), size, dtype=float)
            table, size = np.append(table, _values("survival", survival, ages)), 4 * size
    else:
        table = np.append(finite_array("survival", survival), 0)
        if np.ndim(survival) != 1 or table[0] != 1 or tail_sum:
            raise ValueError(
                "A list of survival values must be flat, start with 1 for n = 0, and have no tail_sum."
            )
    if (wrong := (np.diff(table) > 1e-12 * table[:-1]) | (table[1:] < 0)).any():
        age = int(np.argmax(wrong)) + 1
        raise ValueError(
            f"survival({age}) is {table[age]:g}, but it must fall from 1 towards 0 and never rise."
        )
    return table


def _law(chance: Floats) -> Floats:
    return np.stack([1 - chance, chance], axis=-1)


class Renewal(SymbolicProcess):
    r"""Ones separated by independent runs of zeros, where ``survival(n) = P(run >= n)`` (chapter 20).

    With S for the survival, the chance of a 1 after a 1 and n zeros is

    .. math:: P(1 \mid 1\,0^n) = 1 - S(n + 1) / S(n)

    Parameters
    ----------
    survival
        A function of n = 1, 2, ..., or a list of its values from n = 0, after which it is zero. At 0
        it is 1. If ``survival(1) < 1`` then two ones can be adjacent.
    tail_sum
        The function ``n -> survival(n) + survival(n + 1) + ...``. It is needed when the tail is too heavy
        to add up, and both functions must then be smooth beyond n = 20,000.

    Examples
    --------
    >>> round(pg.Renewal(lambda n: 0.5**n).word_probability("0110"), 6)
    0.0625
    """

    survival: Curve | ArrayLike
    tail_sum: Curve | None = None
    _table: Floats = field(init=False, repr=False)
    _table_tails: Floats = field(init=False, repr=False)

    def __post_init__(self) -> None:
        table = _tabulated(self.survival, self.tail_sum)
        self._store(_table=np.minimum.accumulate(table)[: np.count_nonzero(table > UNDERFLOW) + 1])
        self._store(_table_tails=tail_sums(self._table))
        if self.tail_sum and self._has_long_tail:
            ages = np.array([1.0, 2.0, 10.0, 1000.0])
            sums = self._tail(ages)
            if not np.allclose(
                sums - self._tail(ages + 1), self._survival(ages), rtol=1e-6, atol=1e-12 * sums[0]
            ):
                raise ValueError("tail_sum(n) - tail_sum(n + 1) must equal survival(n), but does not.")
        elif table[-1] * len(table) > 1e-15:
            raise ValueError(
                f"survival is still {table[-1]:.3g} at n = {len(table) - 1:,}, so its sum cannot be found "
                "by adding. Give tail_sum, or use Renewal.power_law. If the sum is infinite, there is no "
                "stationary process."
            )

    @classmethod
    def power_law(cls, exponent: float) -> "Renewal":
        """The heavy tail ``survival(n) = n**-exponent``, for an exponent above 1 (chapter 20).

        >>> round(pg.Renewal.power_law(2).word_probability("1"), 3)
        0.378
        """
        power = real_number("exponent", exponent, 1)
        return cls(partial(_power, power), partial(special.zeta, power))

    def __repr__(self) -> str:
        opening = ", ".join(f"{value:.4g}" for value in self._survival(np.arange(4.0)))
        return f"Renewal(survival {opening}, ...)"

    @property
    def alphabet(self) -> Alphabet:
        """The symbols 0 and 1."""
        return (0, 1)

    @property
    def _has_long_tail(self) -> bool:
        """Whether the survival goes on beyond the table."""
        return bool(self._table[-1] > UNDERFLOW)

    def _survival(self, ages: Ages) -> Floats:
        values = self._table[np.minimum(ages, len(self._table) - 1).astype(int)]
        far = ages >= len(self._table)
        if far.any() and callable(self.survival):
            values[far] = _values("survival", self.survival, ages[far]) if self._has_long_tail else 0
        return values

    def _run_chances(self, ones: Integers) -> Floats:
        """The chance of each run of zeros between ones at these places."""
        runs = np.diff(ones) - 1.0
        return self._survival(runs) - self._survival(runs + 1)

    def _check_table_reaches(self, ages: Ages) -> None:
        """Refuse ages at which the part of the sum beyond the table is no longer negligible."""
        beyond = self._table[-1] * len(self._table)
        if self._has_long_tail and (self._survival(ages) * ages < 1e8 * beyond)[ages > 0].any():
            raise ValueError(
                f"For a run of {ages.max():,.0f} zeros, this survival function needs its tail_sum."
            )

    def _tail(self, ages: Ages) -> Floats:
        """The sum of the survival from each age on."""
        if self.tail_sum and self._has_long_tail:
            return _values("tail_sum", self.tail_sum, np.maximum(ages, 1)) + (ages == 0)
        self._check_table_reaches(ages)
        return self._table_tails[np.minimum(ages, len(self._table)).astype(int)]

    def _waiting(self, past: Integers, length: int) -> Floats:
        """The chance of at least 0, 1, ..., ``length`` more zeros after this past."""
        ones = np.flatnonzero(past)
        chances = np.append(self._survival(ones[:1]), self._run_chances(ones))
        if not chances.all():
            raise impossible_past(int(ones[np.argmin(chances > 0)]) + 1)
        age = len(past) - 1 - (ones[-1] if len(ones) else -1)
        weights = (self._survival if len(ones) else self._tail)(age + np.arange(length + 1.0))
        if not weights[0]:
            raise impossible_past(len(past))
        return weights / weights[0]

    def probability_after(self, word: Integers, past: Integers) -> float:
        ones = np.flatnonzero(word)
        waiting = self._waiting(past, int(ones[0]) + 1 if len(ones) else len(word))
        if not len(ones):
            return float(waiting[-1])
        last_run = self._survival(len(word) - 1.0 - ones[-1:])[0]
        return float((waiting[-2] - waiting[-1]) * self._run_chances(ones).prod() * last_run)

    def futures_after(self, pasts: list[Integers], length: int) -> Futures:
        # One state for each past that has seen no new 1 yet, and then one for each age.
        within_limit("For a renewal process, the length of the future", length, 1024)
        count = len(pasts)
        waiting = _ratios(np.array([self._waiting(past, length) for past in pasts]))
        ageing = _ratios(self._survival(np.arange(length + 2.0)))
        states = np.arange(count + length + 1)

        def step(t: int) -> list[Any]:
            stay, shape = np.append(waiting[:, t], ageing), (len(states),) * 2
            older = np.minimum(states + (states >= count), states[-1])
            return [
                sparse.csr_array((stay, (states, older)), shape),
                sparse.csr_array((1 - stay, (states, np.full_like(states, count))), shape),
            ]

        return Futures(np.eye(count, len(states)), step, np.ones(len(states)))

    def window_defects(
        self, lengths: Integers, loss: LossName, accuracy: Accuracy = DEFAULT_ACCURACY
    ) -> Floats:
        # A window of L zeros pools all ages from L on. The defect is the sum of the gains from
        # telling each age apart from all the older ones.
        ages = np.arange(len(self._table), dtype=float)
        if self.tail_sum and self._has_long_tail:
            bands = np.log(1e9 * max(lengths[-1], 1) / _EXACT_AGES) * _EXACT_AGES
            far = np.floor(_EXACT_AGES * np.exp(np.arange(bands) / _EXACT_AGES))
            ages = np.union1d(np.append(ages[:_EXACT_AGES], lengths), far)
            tails = self._tail(ages)
        else:
            self._check_table_reaches(lengths[-1:])
            tails = self._table_tails[:-1]
        alive = self._survival(ages)
        ages, alive, tails = (part[alive > 0] for part in (ages, alive, tails))
        # The chance of a 1 is ``own`` within one band of ages, and ``pooled`` over all from that band on.
        ended, pooled = -np.diff(alive, append=0), alive / tails
        masses = np.where(np.diff(ages, append=ages[-1] + 1) == 1, alive, -np.diff(tails, append=0))
        own = np.minimum(ended / np.where(masses > 0, masses, np.inf), 1)
        gains = masses * LOSSES[loss](_law(own), _law(pooled))
        gains[:-1] += tails[1:] * LOSSES[loss](_law(pooled[1:]), _law(pooled[:-1]))
        gains[tails < 1e20 * UNDERFLOW] = 0  # these come from cutting the table where it underflows
        places = np.minimum(np.searchsorted(ages, lengths), len(ages) - 1)
        return tail_sums(gains[:-1])[places] / tails[0]

    @property
    def markov_order(self) -> int | None:
        return len(self._table) if self._table[-1] == 0 else None

    def table_rank(self, past_length: int, future_length: int) -> int:
        # Words of this length cannot tell the older ages apart, so a finite chain makes the same ones.
        oldest = min(past_length + future_length, int(np.count_nonzero(self._table)) - 1)
        within_limit("For a renewal process, the two lengths together", oldest, 256)
        ages = np.arange(oldest + 1)
        weights = np.append(self._survival(ages[:-1]), self._tail(ages[-1:]))
        stay = np.append(_ratios(self._survival(ages)), _ratios(self._tail(oldest + np.arange(2.0))))
        matrices = np.zeros((2, len(ages), len(ages)))
        matrices[0, ages, np.minimum(ages + 1, oldest)], matrices[1, :, 0] = stay, 1 - stay
        return table_rank(
            Operators(matrices, weights / weights.sum(), np.ones(len(ages))), past_length, future_length
        )

    def draw_codes(self, n: int, rng: np.random.Generator) -> Integers:
        # Negated, the survival is sorted. It is filled a slice at a time to spare memory.
        rising = np.empty(n + 1 if self._has_long_tail else min(n + 1, len(self._table)))
        for part in slices(0, len(rising), 2**16):
            rising[part] = -self._survival(np.arange(part.start, part.stop, dtype=float))
        mean_gap = self._tail(np.zeros(1))[0]
        position = np.count_nonzero(np.cumsum(rising) >= -rng.random() * mean_gap)
        codes = np.zeros(n, np.int64)
        while position < n:
            codes[position] = 1
            ones = position + np.cumsum(np.searchsorted(rising, -rng.random(n // 4 + 16)))
            codes[ones[: np.searchsorted(ones, n)]], position = 1, ones[-1]
        return codes
