"""Independent channels, their mixtures, and what carries over to a mixture (chapters 12 to 14)."""

import numpy as np
from numpy.typing import ArrayLike

from ..numerics.arrays import Floats
from ..numerics.checks import finite_array, within_limit
from ..numerics.series import polynomial_inverse, trimmed
from .predictor import Predictor, linear
from .processes import GaussianProcess, gaussian
from .solvers.filters.independent import DiagonalFilter
from .solvers.filters.mixtures import mixed_filter
from .solvers.filters.rational import MOST_ARMA_STATES

# A mixing matrix with a larger condition number, in the best units, leaves too few digits.
_LARGEST_CONDITION = 1e7


class Independent(GaussianProcess):
    """What :func:`independent` returns."""

    parts: tuple[GaussianProcess, ...]

    def __post_init__(self) -> None:
        self._store(filter=DiagonalFilter([part.filter for part in self.parts]), is_scalar=False)


class Mixed(GaussianProcess):
    """What :func:`mix` returns."""

    source: GaussianProcess
    matrices: Floats

    def __post_init__(self) -> None:
        self._store(filter=mixed_filter(self.source.filter, self.matrices), is_scalar=self.source.is_scalar)


def independent(*channels: GaussianProcess) -> GaussianProcess:
    r"""The process whose channels are these, with no link between them (Assumption 12.4).

    .. math:: W(\theta) = \operatorname{diag}(W_1(\theta), W_2(\theta), \dots)

    They may be of any kinds, have different orders of long memory, and have several channels each.

    >>> pair = pg.independent(pg.ARMA(ma=[1.0]), pg.ARMA(ar=[0.5]))
    >>> pg.context_defect(pair, [0, 1]).round(4)
    array([1.3333, 0.5   ])
    """
    if not channels:
        raise ValueError("independent needs at least one process, as in independent(first, second).")
    if isinstance(channels[0], list | tuple):
        raise TypeError("independent takes the processes one by one: write independent(*channels).")
    return Independent(tuple(map(gaussian, channels)))


def _mixing_matrices(matrices: ArrayLike, channels: int) -> Floats:
    """``S_0..S_m`` from one matrix or a list of them; with one channel, numbers will do."""
    array = finite_array("matrices", matrices)
    blocks = array.reshape(-1, 1, 1) if array.ndim < 2 else array[None] if array.ndim == 2 else array
    if blocks.shape[1:] != (channels, channels) or not len(blocks):
        raise ValueError(
            f"matrices must be one {channels} x {channels} matrix or a list of them, not {array.shape}."
        )
    within_limit("The filter's length times its channels", (len(blocks) - 1) * channels, MOST_ARMA_STATES)
    with np.errstate(all="ignore"):
        rows = blocks[0] / np.abs(blocks[0]).max(axis=1, keepdims=True)
        balanced = rows / np.abs(rows).max(axis=0)
    if not np.isfinite(balanced).all() or np.linalg.cond(balanced) > _LARGEST_CONDITION:
        raise ValueError(
            f"{'The mixing matrix' if len(blocks) == 1 else 'S_0'} is singular, or within 1e-7 of it, so one "
            "channel's innovation would be a combination of the others'. Use an invertible matrix."
        )
    return trimmed(blocks)


def mix(process: GaussianProcess, matrices: ArrayLike) -> GaussianProcess:
    r"""The process :math:`x_t = S y_t`, or :math:`x_t = \sum_k S_k y_{t-k}` (chapters 13 and 14).

    Parameters
    ----------
    process
        Any Gaussian process y, often from :func:`independent`.
    matrices
        One invertible matrix, or a list ``S_0..S_m`` whose first is invertible. The filter's inverse
        need not be a polynomial, nor even causal.

    Examples
    --------
    >>> pg.context_defect(pg.mix(pg.ARMA(), [1, 0.5]), [1, 2]).round(6)
    array([0.05    , 0.011905])
    """
    return Mixed(process, _mixing_matrices(matrices, gaussian(process).channels))


def with_polynomial_inverse(matrices: ArrayLike, channels: int) -> tuple[Floats, Floats]:
    blocks = _mixing_matrices(matrices, channels)
    inverse = polynomial_inverse(blocks)
    if inverse is None:
        raise ValueError(
            "This filter's inverse is not a polynomial, since det S(z) is not constant. No finite window "
            "of the mixed series then gives back the unmixed one, so chapter 14 does not apply. "
            "pg.mix still gives a valid process, whose defects can be computed directly."
        )
    return blocks, inverse


def transport(predictor: Predictor, matrices: ArrayLike) -> Predictor:
    r"""A predictor for ``mix(process, matrices)``, from one for ``process`` (Theorems 13.3 and 14.6).

    Its error against the full-past forecast is :math:`S_0` times the old one. For a filter of degree m
    with an inverse of degree n, it has q(m + n) more states: a shift register that unmixes the data.

    >>> pg.transport(pg.Predictor(0.5, 1, 1), 2.0)
    Predictor(A=[[0.5]], B=[[0.5]], C=[[2]])
    """
    q = linear(predictor).channels
    blocks, inverse = with_polynomial_inverse(matrices, q)
    if len(blocks) == 1:
        return Predictor(predictor.A, predictor.B @ inverse[0], blocks[0] @ predictor.C)
    size = unmixing_states(blocks, inverse)
    shift, entry = np.eye(size, k=-q), np.eye(size, q)
    # unmix[k] reads y[t - k] off the register of x[t], x[t - 1], ...
    unmix = [np.hstack(list(inverse)) @ np.eye(q * len(inverse), size, q * k) for k in range(len(blocks) - 1)]
    fed = predictor.B @ unmix[0]
    return Predictor(
        np.block([[predictor.A, fed @ shift], [np.zeros((size, predictor.dim)), shift]]),
        np.vstack([fed @ entry, entry]),
        np.hstack([blocks[0] @ predictor.C, (blocks[1:] @ unmix).sum(axis=0)]),
    )


def unmixing_states(blocks: Floats, inverse: Floats) -> int:
    """The size q(m + n) of the shift register that :func:`transport` adds."""
    return int(blocks.shape[1] * (len(blocks) + len(inverse) - 2))


def squared_gains(blocks: Floats) -> tuple[float, float]:
    """The least and the greatest factor by which S_0 multiplies a squared error."""
    values = np.linalg.svd(blocks[0], compute_uv=False)
    return values[-1] ** 2, values[0] ** 2
