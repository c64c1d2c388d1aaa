"""Linear predictors with a finite state, and the ones that a window or a set of poles gives (chapter 7)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, signal

from ..numerics.arrays import Complexes, Floats, Values, squeezed
from ..numerics.checks import MOST_ENTRIES, finite_array, instance_of, integer, within_limit
from ..numerics.levinson import durbin_levinson
from ..numerics.records import Record
from ..numerics.statespace import MOST_PREDICTOR_STATES, Realization, stability_margins
from .processes import GaussianProcess, gaussian

# A pole with 1 - |λ|² below this is on the unit circle, to rounding.
_ON_THE_CIRCLE = 1e-15


class Predictor(Record, init=False):
    r"""A stable linear predictor with r states (chapters 7 and 10).

    .. math:: s_t = A s_{t-1} + B x_t, \qquad \hat x_{t+1} = C s_t

    Parameters
    ----------
    A, B, C
        Real arrays of shapes ``(r, r)``, ``(r, q)`` and ``(q, r)``. With one channel, B and C may be
        flat, and with one state all may be numbers. Every eigenvalue of A must lie inside the unit
        circle. They are stored as matrices.

    Examples
    --------
    >>> pg.Predictor(A=-0.5, B=1, C=0.5).run([1.0, 0.0, 0.0])
    array([ 0.5  , -0.25 ,  0.125])
    """

    A: Floats
    B: Floats
    C: Floats

    def __init__(self, A: ArrayLike, B: ArrayLike, C: ArrayLike) -> None:
        a, b, c = finite_array("A", A), finite_array("B", B), finite_array("C", C)
        a = a.reshape(a.size, a.size) if a.size <= 1 else a
        b, c = b.reshape(-1, 1) if b.ndim < 2 else b, c.reshape(1, -1) if c.ndim < 2 else c
        r, q = len(b), len(c)
        if not q or (a.shape, b.shape, c.shape) != ((r, r), (r, q), (q, r)):
            raise ValueError(
                f"A, B and C must have shapes (r, r), (r, q) and (q, r), "
                f"not {a.shape}, {b.shape} and {c.shape}."
            )
        within_limit("The number of states", len(a), MOST_PREDICTOR_STATES)
        self._store(A=a, B=b, C=c)
        if (stability_margins(1 - self.poles) < _ON_THE_CIRCLE).any():
            raise ValueError(
                f"A has an eigenvalue of modulus {np.abs(self.poles).max():.6g}, so the state never settles. "
                "Every eigenvalue must lie inside the unit circle."
            )

    @classmethod
    def from_weights(cls, weights: ArrayLike) -> "Predictor":
        r"""The shift register that forecasts :math:`\sum_j \mathtt{weights}_j\, x_{t-j}`, j from 0.

        >>> pg.Predictor.from_weights([0.5, 0.25]).markov_parameters(3)
        array([0.5 , 0.25, 0.  ])
        """
        blocks = _blocks("weights", finite_array("weights", weights))
        q, size = blocks.shape[1], len(blocks) * blocks.shape[1]
        within_limit("The number of states", size, MOST_PREDICTOR_STATES)
        return cls(np.eye(size, k=-q), np.eye(size, q), blocks.transpose(1, 0, 2).reshape(q, size))

    @classmethod
    def from_poles(cls, poles: ArrayLike, weights: ArrayLike) -> "Predictor":
        r"""The symbol :math:`\sum_k \mathtt{weights}_k / (1 - \mathtt{poles}_k z)` (chapter 8).

        A complex pole must be listed with its conjugate, whose weight is the conjugate too. The pair
        becomes one real rotation block. Matrix weights take q states for each pole.

        >>> pg.Predictor.from_poles([0.9j, -0.9j], [-0.45j, 0.45j]).markov_parameters(3) + 0
        array([0.  , 0.81, 0.  ])
        """
        places = finite_array("poles", poles, complex_ok=True).reshape(-1)
        blocks = _blocks("weights", finite_array("weights", weights, complex_ok=True))
        if len(places) != len(blocks):
            raise ValueError(f"There are {len(places)} poles but {len(blocks)} weights.")
        q = blocks.shape[1]
        within_limit("The number of states", len(places) * q, MOST_PREDICTOR_STATES)
        parts, left = [(np.zeros((0, 0)), np.zeros((0, q)), np.zeros((q, 0)))], list(range(len(places)))
        while left:
            pole, weight = places[left[0]], blocks[left.pop(0)]
            rounding = 1e-9 * np.abs(weight).max()
            if abs(pole.imag) < 1e-14 and np.abs(weight.imag).max() <= rounding:
                parts.append((pole.real * np.eye(q), np.eye(q), weight.real))
                continue
            partners = [k for k in left if abs(places[k] - pole.conj()) < 1e-12]
            partners = [k for k in partners if np.abs(blocks[k] - weight.conj()).max() <= rounding]
            if not partners:
                raise ValueError(
                    f"The term with pole {pole:.6g} is complex and its conjugate is missing, so the "
                    "predictor would not be real. List both, with conjugate weights."
                )
            left.remove(partners[0])
            rotation = np.kron([[pole.real, -pole.imag], [pole.imag, pole.real]], np.eye(q))
            parts.append((rotation, np.eye(2 * q, q), 2 * np.hstack([weight.real, -weight.imag])))
        a, b, c = zip(*parts, strict=True)
        return cls(linalg.block_diag(*a), np.vstack(b), np.hstack(c))

    @property
    def realization(self) -> Realization:
        """The matrices (A, B, C)."""
        return Realization(self.A, self.B, self.C)

    @property
    def dim(self) -> int:
        """The number of states, r."""
        return len(self.A)

    @property
    def channels(self) -> int:
        """The number of channels, q."""
        return len(self.C)

    @property
    def poles(self) -> Complexes:
        """The eigenvalues of A, in falling order of modulus."""
        values = np.linalg.eigvals(self.A).astype(complex)
        return values[np.lexsort((-values.imag, -np.abs(values)))]

    def symbol(self, theta: ArrayLike) -> Values:
        r"""The transfer function :math:`R(z) = C (I - zA)^{-1} B` at :math:`z = e^{i\theta}`."""
        angles = finite_array("theta", theta)
        values = np.moveaxis(self.realization.transfer_function(angles.ravel()), 2, 0)
        return squeezed(values.reshape(angles.shape + values.shape[1:]), self.channels == 1)

    def markov_parameters(self, count: int) -> Values:
        r"""The weights :math:`CB, CAB, CA^2B, \dots` of the forecast on :math:`x_t, x_{t-1}, \dots`."""
        return squeezed(self.realization.markov_parameters(integer("count", count)), self.channels == 1)

    def _inputs(self, series: ArrayLike) -> Floats:
        data = finite_array("series", series)
        if data.shape[1:] != (self.channels,) and (data.ndim, self.channels) != (1, 1):
            wanted = "(n,)" if self.channels == 1 else f"(n, {self.channels})"
            raise ValueError(f"series must have shape {wanted} for this predictor, not {data.shape}.")
        return data.reshape(len(data), self.channels, 1)

    def states(self, series: ArrayLike) -> Floats:
        """The state after each value of a centred series, as an ``(n, r)`` array, starting from rest."""
        inputs = self._inputs(series)
        within_limit("Rows times states", len(inputs) * self.dim, MOST_ENTRIES)
        return self.realization.response(inputs, of_states=True)[..., 0]

    def run(self, series: ArrayLike) -> Floats:
        """Forecasts for a centred series, in its shape: row t has seen up to t, and forecasts t + 1.

        The state starts from rest, so the first forecasts lack the past that it would have held.
        """
        return self.realization.response(self._inputs(series)).reshape(np.shape(series))

    def to_scipy(self) -> Any:
        """A discrete-time ``scipy.signal.StateSpace`` whose output is that of :meth:`run`."""
        return signal.StateSpace(self.A.copy(), self.B.copy(), self.C @ self.A, self.C @ self.B, dt=1)


def _blocks(name: str, array: np.ndarray) -> np.ndarray:
    blocks = array.reshape(-1, 1, 1) if array.ndim < 2 else array
    if blocks.ndim != 3 or blocks.shape[1] != blocks.shape[2] or not blocks.shape[1]:
        raise ValueError(
            f"{name} must be a list of numbers or of square matrices, not of shape {array.shape}."
        )
    return blocks


def _lags(process: GaussianProcess, length: int) -> np.ndarray:
    lags = integer("length", length)
    within_limit("The number of states", lags * gaussian(process).channels, MOST_PREDICTOR_STATES)
    return np.arange(lags + 1)


def window_predictor(process: GaussianProcess, length: int) -> Predictor:
    r"""The best window of ``length`` lags, as a shift register (Propositions 7.14 and 10.17).

    .. math:: \hat x_{t+1} = \sum_{j=1}^{L} \phi_{L,j}\, x_{t+1-j}

    >>> pg.window_predictor(pg.ARMA(ma=[1.0]), 2).C.round(4)
    array([[ 0.6667, -0.3333]])
    """
    lags = _lags(process, length)
    return Predictor.from_weights(durbin_levinson(process.filter.autocovariance(lags)).coefficients)


def truncated_ar_predictor(process: GaussianProcess, length: int) -> Predictor:
    r"""The full-past predictor with every weight beyond ``length`` lags dropped (Proposition 7.17).

    .. math:: \hat x_{t+1} = -\sum_{j=1}^{L} a_j\, x_{t+1-j}

    >>> pg.truncated_ar_predictor(pg.ARMA(ma=[0.5]), 2).C
    array([[ 0.5 , -0.25]])
    """
    lags = _lags(process, length)
    return Predictor.from_weights(-process.filter.ar_weights(lags)[1:])


def linear(predictor: object) -> Predictor:
    """The argument, if it is a linear predictor."""
    return instance_of("predictor", predictor, Predictor, "a pg.Predictor")


def matching(process: GaussianProcess, predictor: Predictor) -> Predictor:
    """The argument, if it is a predictor for this many channels."""
    if linear(predictor).channels != gaussian(process).channels:
        raise ValueError(f"predictor has {predictor.channels} channels, but process has {process.channels}.")
    return predictor
