"""Which of a window's lags matter most, by backward elimination."""

import numpy as np
from scipy import linalg

from ....numerics.arrays import EPS
from .cross_validation import CrossValidation

# A longer list would no longer tell a reader where to look.
MOST_LISTED = 20


def important_lags(measured: CrossValidation, window: int, step: int, tolerance: float) -> tuple[int, ...]:
    """The lags that remain when the least useful are dropped in turn, and the rest are refitted.

    Dropping one more would raise the error by more than the share ``tolerance``, and more than chance would.
    This is for one step of the horizon, since each step needs other lags of a season.
    """
    if not window:
        return ()
    q, rows, first = measured.q, len(measured.origins), np.flatnonzero(measured.steps == step)
    errors = np.diag(measured.fit.fitted_errors(int(first[0]))[window]) / rows
    weights = measured.fit.coefficients(window, first)[1][0].swapaxes(1, 2) / np.sqrt(q * errors.clip(EPS))
    weights, covariance = weights.reshape(window * q, q), measured.fit.weight_covariance(window)
    # The largest gain among k useless regressors is about 2 log k times the error of one row.
    least_gain = max(tolerance * rows, 2 * np.log(window * q) + 4)
    lags = 1 + np.arange(window * q) // q
    while len(lags):
        gains = (weights**2).sum(axis=1) / np.diag(covariance)
        if gains.min() > least_gain and len(set(lags)) <= MOST_LISTED:
            break
        # A fifth of a long list goes at once, which keeps the work near that of one factorisation.
        dropped, kept = np.split(np.argsort(gains), [max(len(lags) // 5 * (len(lags) > 3 * MOST_LISTED), 1)])
        between = covariance[np.ix_(dropped, kept)]
        shift = linalg.cho_solve(linalg.cho_factor(covariance[np.ix_(dropped, dropped)]), between).T
        weights = weights[kept] - shift @ weights[dropped]
        lags, covariance = lags[kept], covariance[np.ix_(kept, kept)] - shift @ between
    return tuple(np.unique(lags).tolist())
