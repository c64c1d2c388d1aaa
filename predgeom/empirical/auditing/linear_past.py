"""What forecasts add to a long linear window of the past: a leak, a late row, a nonlinearity, or nothing."""

import numpy as np
from scipy import linalg

from ...numerics.arrays import UNDERFLOW, Floats
from ..analysis.preparation import filled_forward
from ..batch_means import average
from ..observations import standardised
from .readout import read_out
from .timeline import CONVENTION
from .yardsticks import BestLinear, Yardstick

# Regressions of these sizes take a fraction of a second.
_MOST_ROWS, _MOST_STATE_ROWS, _MOST_COEFFICIENTS, _MOST_AHEAD = 8000, 20_000, 1024, 8
# The forecasts of a known process hold its seasons already, so a short window is enough.
_FEW_COEFFICIENTS = 32
# A squared correlation must be so many times its variance, which is five standard errors.
_SIGNIFICANT = 25
# A nonlinear regression must explain this share of what the linear one leaves of the forecasts.
_EXPLAINED = 0.25


def residual(regressors: Floats, targets: Floats) -> Floats:
    """What least squares with an intercept leaves of the targets. A tiny ridge allows collinear columns."""
    centred, rest = regressors - regressors.mean(axis=0), targets - targets.mean(axis=0)
    gram = centred.T @ centred
    gram[np.diag_indices(len(gram))] += 1e-11 * np.diag(gram) + UNDERFLOW
    return rest - centred @ linalg.cho_solve(linalg.cho_factor(gram), centred.T @ rest)


def _beyond_the_past(forecasts: Floats, standard: Yardstick, own: int = 0) -> tuple[Floats, Floats, Floats]:
    """The past, and what it leaves of the forecasts and of the coming values.

    The past is the ideal forecast, a window, and ``own`` earlier forecasts, which stand for older values.
    """
    (x, mean, scale), origins = standardised(filled_forward(standard.values)), standard.origins
    (n, q), most = x.shape, _MOST_COEFFICIENTS if isinstance(standard, BestLinear) else _FEW_COEFFICIENTS
    lags = max(min(n // 3, len(origins) // 2, most) // q, 2)
    ahead = int(np.clip(len(origins) // (40 * q), 1, _MOST_AHEAD))
    used = np.flatnonzero((origins >= lags - 1) & (origins < n - ahead))[own:][-_MOST_ROWS:]
    around = x[np.add.outer(origins[used], np.r_[0:-lags:-1, 1 : ahead + 1])].reshape(len(used), -1)
    earlier = (forecasts[used - lag] / scale for lag in range(1, own + 1))
    past = np.hstack([(standard.ideal[used] - mean) / scale, around[:, : lags * q], *earlier])
    rest = residual(past, np.hstack([forecasts[used] / scale, around[:, lags * q :]]))
    return past, rest[:, :q], rest[:, q:]


def _followed(added: Floats, future: Floats) -> Floats:
    """The share of each channel's next innovation that the forecasts contain; 0 if chance explains it."""
    news = future[:, : added.shape[1]]
    products, innovations = (added * news).sum(axis=0), (news**2).sum(axis=0)
    # A correlation of 0.8 always counts, even if a few outliers make its standard error large.
    chance = np.minimum(_SIGNIFICANT * ((added * news) ** 2).sum(0), 0.64 * (added**2).sum(0) * innovations)
    return np.where(products**2 > chance, products / innovations, 0.0)


def _copies_the_future(forecasts: Floats, standard: Yardstick, own: int) -> bool:
    """Whether what the forecasts add is just the coming values, perhaps with noise.

    An honest nonlinear forecast follows only a part of the linear innovation, and uses all that it knows.
    """
    (_, added, future), q = _beyond_the_past(forecasts, standard, own), forecasts.shape[1]
    followed, news, sizes = _followed(added, future), future[:, :q], (added**2).sum(axis=0)
    known = followed**2 * (news**2).sum(axis=0) / (sizes + UNDERFLOW)
    copied = (residual(future, added) ** 2).sum(axis=0) < 0.1 * sizes
    holds_back = (known > 0.5) & (known > 1.5 * followed)
    if not (suspect := (followed > 0.9) | ((copied | holds_back) & (followed > 0.005))).any():
        return False
    # Short of perfection, a forecast is cleared if the last two values tell most of what it knows.
    x, errors = standard.targets[-_MOST_ROWS:], (standard.targets - standard.ideal)[-_MOST_ROWS:][2:]
    found = 1 - (errors - read_out(np.hstack([x[1:-1], x[:-2]]), errors)).var(axis=0) / errors.var(axis=0)
    return bool((suspect & ((known > 0.99) | (found < 0.8 * known))).any())


def _foresees(outputs: Floats, standard: Yardstick) -> bool:
    """Whether any column is correlated with the true innovation, which nothing in the past can be."""
    rows = slice(-_MOST_STATE_ROWS, None)
    news, rest = (standard.targets - standard.ideal)[rows], residual(standard.ideal[rows], outputs[rows])
    rest *= rest.std(axis=0) > 1e-7 * outputs[rows].std(axis=0)
    sums, sizes = (rest.T @ news) ** 2, np.outer((rest**2).sum(axis=0), (news**2).sum(axis=0))
    return bool(((sums > 30 * (rest**2).T @ news**2) & (sums > 0.01 * sizes)).any())


def require_honest(name: str, outputs: Floats, standard: Yardstick) -> None:
    """Refuse outputs that have seen their target."""
    if isinstance(standard, BestLinear):
        # Earlier forecasts reveal a small leak in a slow filter, but would hide a leak of several steps.
        leaks = any(_copies_the_future(outputs, standard, own) for own in (0, 2))
        remedy = "If the series has almost no noise, pass deterministic=True."
    else:
        leaks = _foresees(outputs, standard)
        remedy = "Otherwise process is not the law of the series; leave it out."
    if leaks:
        raise ValueError(f"{name} seem to have seen their target, a leak. {CONVENTION} {remedy}")


def lag_cautions(forecasts: Floats, standard: Yardstick) -> list[str]:
    """Forecasts that repeat the latest value, or that would be better, and still honest, a row earlier."""
    targets, latest = standard.targets, standard.values[standard.origins]
    if ((forecasts - latest) ** 2).sum() < 0.05 * ((forecasts - standard.ideal) ** 2).sum():
        return [
            "The predictions hardly differ from the latest value, so they lag the series by one step. That "
            "is the model's doing: moving the rows would leak the target."
        ]
    early = np.vstack([forecasts[1:], forecasts[-1:]])
    gain = average(((targets - forecasts) ** 2 - (targets - early) ** 2).sum(axis=1))
    if gain > 3 * gain.error and np.abs(_followed(*_beyond_the_past(early, standard, 2)[1:])).max() < 1e-3:
        return [
            f"The predictions seem to lag by one step: they do better when moved up a row. {CONVENTION} "
            "If your row t forecasts row t, pass predictions[1:]."
        ]
    return []


def is_nonlinear(forecasts: Floats, standard: Yardstick) -> bool:
    """Whether a nonlinear function of a few past values explains what the forecasts add.

    A linear model adds either nothing, or a function of older values, which no recent value explains.
    """
    (past, added, future), q = _beyond_the_past(forecasts, standard), forecasts.shape[1]
    if (added**2).sum() < 1e-3 * (future[:, :q] ** 2).sum():
        return False
    # The values whose nonlinear transforms are most correlated with the addition or with its size.
    sought = standardised(np.hstack([added, np.abs(added)]))[0]
    strengths = np.sum([(sought.T @ bend(2 * past)) ** 2 for bend in (np.abs, np.cos, np.sin)], axis=(0, 1))
    chosen = past[:, np.argsort(-strengths)[:3]]
    # Few inputs at a time, since random features find a function of two inputs better than of ten.
    for inputs in (chosen[:, :1], chosen, past[:, q : 3 * q], past[:, : 3 * q]):
        gain = average((added**2 - (added - read_out(inputs, added)) ** 2).sum(axis=1))
        if gain > max(_EXPLAINED * added.var(axis=0).sum(), 3 * gain.error):
            return True
    return False
