"""What every process promises, and the two questions that can be put to any of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .numerics.arrays import UNDERFLOW, Floats, Integers, Values, at_each
from .numerics.checks import LARGEST_LAG, instance_of, integer, integers, real_number

LossName = Literal["squared", "log"]
Tolerance = Callable[[Floats], Floats]

# An error this small is accepted whatever the number of digits that is asked for.
TINY_DEFECT = 1e-11
# Each round of the search for a context length tries so many lengths.
_TRIED_LENGTHS = 32


class Accuracy(NamedTuple):
    """For defects that must be estimated by sampling: the errors that are allowed, given the defects.

    The error ``aimed`` for is met if a few seconds of work can meet it. One above ``accepted`` is refused.
    """

    aimed: Tolerance
    accepted: Tolerance


def _to_digits(digits: int) -> Tolerance:
    return lambda defects: 10.0**-digits * np.abs(defects) + TINY_DEFECT


DEFAULT_ACCURACY = Accuracy(_to_digits(6), lambda defects: np.maximum(0.01 * np.abs(defects), 1e-6))


class Process(ABC):
    """A stationary process, as :func:`context_defect` and :func:`context_length` see it."""

    @abstractmethod
    def window_defects(
        self, lengths: Integers, loss: LossName, accuracy: Accuracy = DEFAULT_ACCURACY
    ) -> Floats:
        """The context defect at sorted, distinct lengths. Exact methods ignore ``accuracy``."""

    @property
    @abstractmethod
    def markov_order(self) -> int | None:
        """A window length that is known to lose nothing, if there is one. A shorter one may do too."""

    @property
    def defect_floor(self) -> float:
        """Context defects below this cannot be told from zero, and are reported as zero."""
        return UNDERFLOW


def _checked(process: object) -> Process:
    return instance_of("process", process, Process, "a process, such as pg.ARMA or pg.FilteredNoise")


def _loss_name(loss: str) -> LossName:
    if loss not in ("squared", "brier", "log"):
        raise ValueError(f'loss is {loss!r}; it must be "squared" (also called "brier") or "log".')
    return "log" if loss == "log" else "squared"


def context_defect(
    process: Process, lengths: ArrayLike, *, loss: str = "squared", digits: int | None = None
) -> Values:
    r"""What a window of the last L values costs, against seeing the whole past (chapters 2 to 6).

    .. math:: \mathcal{E}(L) = E\,\|m^\star_t - E[x_{t+1} \mid x_{t-L+1}, \dots, x_t]\|^2

    :func:`direct.context_defect` and :func:`direct.symbol_defect` compute it from this definition.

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
        The significant digits that are required, from 1 to 6. It matters only for a hidden Markov model
        whose words are too many to list. By default such a defect has six digits if a few seconds of
        work can give them, and is otherwise within 1% or 1e-6.

    Examples
    --------
    >>> pg.context_defect(pg.ARMA(ma=[1.0]), [0, 1, 9]).round(6)
    array([1. , 0.5, 0.1])
    """
    checked, name, wanted = _checked(process), _loss_name(loss), integers("lengths", lengths, 0)
    if digits is not None and integer("digits", digits, 1) > 6:
        raise ValueError(f"digits is {digits}, but at most 6 can be asked for.")
    accuracy = DEFAULT_ACCURACY if digits is None else Accuracy(required := _to_digits(digits), required)
    return at_each(lambda each: checked.window_defects(each, name, accuracy), wanted)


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
    checked, name = _checked(process), _loss_name(loss)
    target = real_number("defect", defect)
    if target < 0:
        raise ValueError(f"defect is {target:g}, but no window has a negative defect.")
    if target < checked.defect_floor and checked.markov_order is None:
        raise ValueError(
            f"defect is {target:g}, but no finite window is known to be exact for this process, and its "
            f"defects are resolved only down to {checked.defect_floor:.0e}. Ask for more than that."
        )
    # A defect that equals the target in exact arithmetic must not miss it by a rounding error.
    target *= 1 + 1e-13
    # It matters only on which side of the target a defect lies. One within 1% of it may count as either.
    accuracy = Accuracy(
        lambda found: abs(found - target), lambda found: np.maximum(abs(found - target), target / 100)
    )
    # Defects never rise, so this is a bisection, with many lengths tried in each round.
    too_short, enough, stride = -1, None, 1
    while enough != too_short + 1:
        if enough is not None:
            stride = -(-(enough - too_short) // _TRIED_LENGTHS)
        elif too_short >= LARGEST_LAG:
            raise ValueError(f"defect is {target:g}, which needs a window of more than 2**53 lags.")
        elif too_short > 0:
            stride = too_short // 4
        lengths = too_short + stride * np.arange(1, _TRIED_LENGTHS + 1)
        lengths = lengths if enough is None else lengths[lengths < enough]
        defects = checked.window_defects(lengths, name, accuracy)
        misses = int(np.argmin(np.append(defects > target, False)))
        too_short = int(lengths[misses - 1]) if misses else too_short
        enough = int(lengths[misses]) if misses < len(lengths) else enough
    return too_short + 1
