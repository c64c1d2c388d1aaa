"""What every process promises, and the two questions that can be put to any of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .numerics.arrays import LARGEST_LAG, UNDERFLOW, Floats, Integers, Values, integer, integers, real_number

MOST_SAMPLES = 2**27
# Where a defect must be sampled, an error this small is accepted whatever the defect's size.
TINY_DEFECT = 1e-11

Slack = Callable[[Floats], Floats | float]


class Process(ABC):
    """A stationary process. Its underscored methods take sorted, distinct, checked lengths."""

    @abstractmethod
    def _context_defects(self, lengths: Integers) -> Floats:
        """The context defect at each length."""

    @abstractmethod
    def _log_defects(self, lengths: Integers) -> Floats:
        """The same under log loss, in bits."""

    def _rough_defects(self, lengths: Integers, log: bool, slack: Slack) -> Floats:
        """Defects that may each be wrong by their ``slack``, where that makes them easier to find."""
        return self._log_defects(lengths) if log else self._context_defects(lengths)

    @property
    @abstractmethod
    def _markov_order(self) -> int | None:
        """A window that is known to lose nothing, if there is one."""

    @property
    def defect_floor(self) -> float:
        """Context defects below this cannot be told from zero, and are reported as zero."""
        return UNDERFLOW


def _checked(process: object) -> Process:
    if not isinstance(process, Process):
        raise TypeError(
            f"process must be a process, such as pg.ARMA(ar=[0.5]), not {type(process).__name__}."
        )
    return process


def _is_log(loss: str) -> bool:
    if loss not in ("squared", "brier", "log"):
        raise ValueError(f'loss is {loss!r}; it must be "squared" (also called "brier") or "log".')
    return loss == "log"


def at_each(compute: Callable[[Integers], NDArray[Any]], wanted: Integers) -> Values:
    """Run ``compute`` once on the sorted, distinct integers, and arrange its rows like ``wanted``."""
    flat = wanted.ravel()
    if not flat.size:
        values = compute(np.ones(1, np.int64))[:0]
    elif (flat[1:] > flat[:-1]).all():
        values = compute(flat)
    else:
        distinct, places = np.unique(flat, return_inverse=True)
        values = compute(distinct)[places]
    return values.reshape(wanted.shape + values.shape[1:])[()]


def context_defect(
    process: Process, lengths: ArrayLike, *, loss: str = "squared", digits: int | None = None
) -> Values:
    r"""What a window of the last L values costs, against seeing the whole past (chapters 2 to 6).

    .. math:: \mathcal{E}(L) = E\,\|m^\star_t - E[x_{t+1} \mid x_{t-L+1}, \dots, x_t]\|^2

    Parameters
    ----------
    process
        Any process. With many channels the defect is summed over them. For symbols it is the Brier
        loss: the squared gap between the two forecast laws, summed over the alphabet.
    lengths
        A window length from 0 up, or an array of them. The result has the same shape.
    loss
        ``"log"`` gives the excess log loss instead, in bits.
    digits
        The significant digits that will do, from 1 to 6. Give it for a hidden Markov model whose words
        are too many to follow, which is otherwise refused.

    Examples
    --------
    >>> pg.context_defect(pg.ARMA(ma=[1.0]), [0, 1, 9]).round(6)
    array([1. , 0.5, 0.1])
    """
    checked, log, wanted = _checked(process), _is_log(loss), integers("lengths", lengths, 0)
    if digits is None:
        return at_each(checked._log_defects if log else checked._context_defects, wanted)
    if integer("digits", digits, 1) > 6:
        raise ValueError(f"digits is {digits}, but at most 6 can be asked for.")

    def slack(defects: Floats) -> Floats:
        return 10.0**-digits * np.abs(defects) + TINY_DEFECT

    return at_each(lambda each: checked._rough_defects(each, log, slack), wanted)


def context_length(process: Process, defect: float, *, loss: str = "squared") -> int:
    r"""The shortest window whose context defect is at most ``defect`` (chapter 4).

    .. math:: L_\delta = \min\{L \ge 0 : \mathcal{E}(L) \le \delta\}

    ``defect`` is in the units of :func:`context_defect`, with the same ``loss``.
    It may be 0 if some finite window loses nothing.

    Examples
    --------
    >>> pg.context_length(pg.ARMA(ma=[0.5]), 0.01)
    3
    """
    checked, log = _checked(process), _is_log(loss)
    target = real_number("defect", defect)
    if target < 0:
        raise ValueError(f"defect is {target:g}, but no window has a negative defect.")
    if target < checked.defect_floor and checked._markov_order is None:
        raise ValueError(
            f"defect is {target:g}, but no finite window is known to be exact for this process, and its "
            f"defects are resolved only down to {checked.defect_floor:.0e}. Ask for more than that."
        )
    # A defect that equals the target in exact arithmetic must not miss it by a rounding error.
    target *= 1 + 1e-13
    too_short, enough, stride = -1, None, 1
    while enough != too_short + 1:
        if enough is not None:
            stride = -(-(enough - too_short) // 32)
        elif too_short >= LARGEST_LAG:
            raise ValueError(f"defect is {target:g}, which needs a window of more than 2**53 lags.")
        elif too_short > 0:
            stride = too_short // 4
        lengths = too_short + stride * np.arange(1, 33)
        lengths = lengths if enough is None else lengths[lengths < enough]
        # All that matters is on which side of the target each defect lies.
        defects = checked._rough_defects(lengths, log, lambda found: np.abs(found - target))
        misses = int(np.argmin(np.append(defects > target, False)))
        too_short = int(lengths[misses - 1]) if misses else too_short
        enough = int(lengths[misses]) if misses < len(lengths) else enough
    return too_short + 1
