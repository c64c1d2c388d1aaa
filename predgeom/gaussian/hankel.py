"""The Hankel operator ``[P_{i+j-1}]`` of the full-past predictor: its sections, singular values and rank."""

import math

import numpy as np

from ..numerics.arrays import Floats
from ..numerics.checks import integer, within_limit
from ..numerics.series import hankel_matrix
from ..numerics.statespace import UNREACHED, Realization, balanced_units, minimal
from .predictor import Predictor
from .processes import GaussianProcess, gaussian
from .solvers.hankel_operator import MOST_SECTION_ROWS, hankel_svd, truncated_realization
from .wold import WoldFilter

Source = GaussianProcess | Predictor


def _system(source: Source) -> WoldFilter | Realization:
    return source.realization if isinstance(source, Predictor) else gaussian(source).filter


def hankel_section(source: Source, size: int) -> Floats:
    r"""The block matrix :math:`[P_{i+j-1}]`, i and j from 1 to ``size`` (chapter 11).

    :math:`P_j` is the weight on the jth latest value, under a predictor or under a process's full-past
    predictor.

    >>> pg.hankel_section(pg.ARMA(ar=[0.5, 0.25]), 2) + 0
    array([[0.5 , 0.25],
           [0.25, 0.  ]])
    """
    size = integer("size", size, 1)
    channels = source.channels if isinstance(source, Predictor) else gaussian(source).channels
    within_limit("The number of rows", size * channels, MOST_SECTION_ROWS)
    if isinstance(source, Predictor):
        return hankel_matrix(source.realization.markov_parameters(2 * size - 1))
    return hankel_matrix(-source.filter.ar_weights(np.arange(1, 2 * size)))


def hankel_singular_values(process: Source, count: int) -> Floats:
    r"""The ``count`` largest singular values of the infinite matrix :math:`[P_{i+j-1}]` (chapter 10).

    They are accurate to about 1e-13 of the largest, and zero beyond the McMillan degree. If the
    spectrum has a zero, as it has for d < 0, the operator is unbounded and the call raises. In place of
    a process, this function, :func:`balanced_truncation` and :func:`mcmillan_degree` take
    a :class:`Predictor`. :func:`direct.hankel_singular_values` takes the SVD of a finite section.

    >>> pg.hankel_singular_values(pg.ARMA(ar=[0.5, -0.3, 0.2]), 4).round(4)
    array([0.7261, 0.1188, 0.0927, 0.    ])
    """
    count = integer("count", count, 1)
    values = hankel_svd(_system(process), count).significant_values(1e-14)[:count]
    return np.pad(values, (0, count - len(values)))


def balanced_truncation(process: Source, dim: int) -> Predictor:
    r"""The full-past predictor, cut down to the states of its ``dim`` largest Hankel values (Theorem 10.21).

    .. math:: \|P - R\|_\infty \le 2 \sum_{k > r} \eta_k

    >>> pg.balanced_truncation(pg.ARMA(ma=[0.5]), 1).poles.real.round(6)
    array([-0.5])
    """
    return Predictor(*truncated_realization(_system(process), integer("dim", dim)))


def mcmillan_degree(process: Source) -> float:
    r"""The fewest states that realise the full-past predictor (Theorem 11.8).

    .. math:: N_\star = \operatorname{rank}\, [P_{i+j-1}]

    It is an integer for a rational process, where factors that cancel to 11 digits count as cancelled,
    and infinite under long memory.

    >>> pg.mcmillan_degree(pg.ARMA(ar=[0.5, -0.3, 0.2])), pg.mcmillan_degree(pg.FARIMA(0.3))
    (3, inf)
    """
    system = _system(process)
    if isinstance(system, Realization):
        return len(minimal(balanced_units(system), UNREACHED).A)
    if any(system.memory.orders):
        return math.inf
    if system.realization is not None:
        return len(system.realization.A)
    if system.memory.markov_order is not None and process.channels == 1:
        return system.memory.markov_order
    raise ValueError(
        "The degree is known only for a process given by at most 512 states' worth of coefficients. "
        "See where its hankel_singular_values fall to rounding."
    )
