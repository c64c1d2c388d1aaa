"""Inputs of any size for each public call. A process remembers its work, so each call gets a new one."""

import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import predgeom as pg
from predgeom import examples

MIXING = [np.array([[1, 0.4], [0, 1]]), np.array([[0, 0.5], [0, 0]])]
FOLDER = tempfile.TemporaryDirectory()


class Case(NamedTuple):
    """Functions that take the same arguments, which are made outside the timing."""

    names: str
    grows: str
    size: int
    arguments: Callable[[int], tuple[Any, ...]]
    keywords: Callable[[int], dict[str, Any]] = lambda _: {}


def short() -> pg.GaussianProcess:
    return pg.ARMA(ar=[0.6, -0.2, 0.1], ma=[0.9, 0.3])


def long() -> pg.GaussianProcess:
    return pg.FARIMA(0.27, ar=[0.4], ma=[-0.3])


def pair() -> pg.GaussianProcess:
    return pg.independent(short(), pg.ARMA(ma=[0.7]))


def lags(n: int) -> np.ndarray:
    return np.arange(1, n + 1)


def fading(n: int) -> np.ndarray:
    return 0.4 / lags(n) ** 2


def ring(n: int) -> np.ndarray:
    """n real poles."""
    return 0.9 * np.cos(np.pi * (lags(n) - 0.5) / n)


def window(n: int) -> pg.Predictor:
    return pg.window_predictor(long(), n)


def chain(n: int) -> np.ndarray:
    return np.random.default_rng(0).dirichlet([1, 1], size=(2,) * round(np.log2(n)))


@cache
def series(n: int) -> np.ndarray:
    return long().sample(n, rng=0)


@cache
def states(n: int) -> np.ndarray:
    return window(4).states(series(n))


@cache
def symbols(n: int) -> np.ndarray:
    return examples.even().sample(n, rng=0)


@cache
def table(n: int) -> Path:
    path = Path(FOLDER.name, f"{n}.csv")
    pd.Series(series(n), pd.date_range("2000", periods=n, freq="min"), name="x").to_csv(path)
    return path


def kernel(length: int) -> dict[str, Any]:
    return {"length": length, "width": 1, "discount": 0.9}


def laws(n: int) -> tuple[Any, ...]:
    process = examples.mess3()
    return tuple(pg.predictive_state(process, process.sample(9, rng=seed)) for seed in range(n))


def curve(n: int) -> Any:
    figure, axes = pg.panels({})
    axes.plot(series(n))
    return figure


def weighted(n: int) -> pg.SequenceKernel:
    return pg.SequenceKernel(pg.power_law_weights(1, n))


# fmt: off
PROCESSES = [
    Case("ARMA", "AR coefficients", 10**3, lambda n: (fading(n),)),
    Case("VARMA", "order, 4 channels", 3, lambda n: (fading(n)[:, None, None] * np.eye(4),),
         lambda _: {"cov": np.eye(4)}),
    Case("Spectral", "time scale", 10**2, lambda n: (pg.ARMA(ar=[1 - 1 / n]).spectral_density,)),
    Case("independent", "channels", 10**2, lambda n: tuple(short() for _ in range(n))),
    Case("mix", "filter's length", 3, lambda n: (pair(), [MIXING[0], *(k * MIXING[0].T for k in fading(n))])),
    Case("FARIMA.autocovariance ma_weights ar_weights phase_coefficients", "lags", 10**5,
         lambda n: (long(), lags(n))),
    Case("FARIMA.spectral_density FARIMA.outer_factor", "angles", 10**5, lambda n: (long(), lags(n) / n)),
    Case("spectral_factors", "angles", 10**4, lambda n: (examples.crosstalk(), lags(n) / n)),
    Case("spectral_range mcmillan_degree", "AR order", 5, lambda n: (pg.ARMA(fading(n)),)),
    Case("principal_angles", "values", 50, lambda n: (long(), n, n)),
    Case("ARMA.sample", "values", 10**5, lambda n: (short(), n)),
    Case("FARIMA.sample", "values", 10**5, lambda n: (long(), n)),
]
WINDOWS = [
    Case("sample_autocovariance", "values", 10**5, lambda n: (series(n), range(1000))),
    Case("durbin_levinson", "lags", 10**4, lambda n: (long().autocovariance(range(n)),)),
    Case("context_defect pacf", "lags, ARMA", 10**4, lambda n: (short(), lags(n))),
    Case("context_defect pacf", "lags, FARIMA", 10**4, lambda n: (long(), lags(n))),
    Case("defect_covariance pacf", "lags, VARMA", 10**4, lambda n: (examples.crosstalk(), lags(n))),
    Case("context_defect pacf", "lags, mixture", 10**3, lambda n: (pg.mix(pair(), MIXING), lags(n))),
    Case("context_length", "1 / defect", 10**5, lambda n: (long(), 1 / n)),
    Case("phase_series", "terms", 50, lambda n: (short(), lags(20), n)),
    Case("context_bounds pacf_tail phase_tail ar_tail pacf_bound_from_phase pacf_bound_from_ar window_bound "
         "truncated_ar_bound", "lags", 10**4, lambda n: (short(), lags(n))),
    Case("exponential_law_bound", "lags", 10**4, lambda n: (short(), lags(n), 2, 0.8)),
    Case("power_law_bound", "lags", 10**4, lambda n: (long(), lags(n), 1, 1)),
    Case("mixed_context_bounds", "lags", 10**4, lambda n: (pair(), MIXING, lags(n))),
    Case("allocate", "budget, 8 channels", 10**3, lambda n: ([long() for _ in range(8)], n)),
    Case("power_law_allocation", "channels", 10**3, lambda n: (fading(n), 1, n)),
    Case("exponential_allocation", "channels", 10**3, lambda n: (fading(n), 1 - fading(n), n)),
]
STATES = [
    Case("window_predictor truncated_ar_predictor hankel_section", "lags", 50, lambda n: (long(), n)),
    Case("Predictor.from_poles", "poles", 20, lambda n: (ring(n), fading(n))),
    Case("Predictor.run Predictor.states", "values, 8 states", 10**5, lambda n: (window(8), series(n))),
    Case("innovation_defect state_defect best_readout", "states", 20, lambda n: (long(), window(n))),
    Case("transfer_bound", "states", 20, lambda n: (short(), window(n))),
    Case("pole_tail_bound", "dims", 10**3, lambda n: (examples.echo(), lags(n), [-0.8], [0.8])),
    Case("hankel_tail_bound section_bound", "dims", 20, lambda n: (short(), lags(n))),
    Case("hankel_singular_values", "count", 3, lambda n: (long(), n)),
    Case("balanced_truncation best_predictor phase_bound certified_bound state_bounds", "states", 1,
         lambda n: (long(), n)),
    Case("mixed_state_bounds", "states", 1, lambda n: (pg.independent(long(), short()), MIXING[0], n)),
    Case("transport", "states", 20, lambda n: (pg.window_predictor(pair(), n // 2), MIXING)),
]
SYMBOLS = [
    Case("markov_chain", "contexts", 50, lambda n: (chain(n),)),
    Case("HMM.sample", "symbols", 10**5, lambda n: (examples.mess3(), n)),
    Case("Renewal.sample", "symbols", 10**5, lambda n: (pg.Renewal.power_law(2.5), n)),
    Case("Substitution.sample", "symbols", 10**5, lambda n: (examples.thue_morse(), n)),
    Case("HMM.word_probability beliefs predictive_state", "symbols", 10**5,
         lambda n: (examples.even(), symbols(n))),
    Case("HMM.words mixed_states", "words", 10**4,
         lambda n: (examples.mess3(), round(np.log(n) / np.log(3)))),
    Case("context_defect block_entropy redundancy", "lags, mess3", 100,
         lambda n: (examples.mess3(), lags(n))),
    Case("context_defect", "lags, renewal", 10**3, lambda n: (pg.Renewal.power_law(2.5), lags(n))),
    Case("context_defect", "lags, Thue-Morse", 10**3, lambda n: (examples.thue_morse(), lags(n))),
    Case("unsynchronised", "lags", 100, lambda n: (examples.even(), lags(n))),
    Case("lyapunov_exponent", "steps", 10**3, lambda _: (examples.mess3(), 0), lambda n: {"steps": n}),
    Case("word_rank", "length", 10, lambda n: (examples.mess3(), n, n)),
    Case("exponential_weights power_law_weights", "length", 10**3, lambda n: (0.9, n)),
    Case("redundancy_weights", "length", 10, lambda n: (examples.even(), n)),
    Case("kernel_distance", "length", 100, lambda _: (examples.mess3(), "0", "1"), kernel),
    Case("truncation_error", "length", 100, lambda _: (examples.mess3(), "0"), kernel),
    Case("embedding_distance", "length", 100, lambda n: (weighted(n), *laws(2))),
    Case("inner_products", "states", 10, lambda n: (weighted(20), laws(n))),
    Case("empirical_law", "symbols", 10**5, lambda n: (symbols(n), 8)),
    Case("conditional_embedding", "symbols", 10**5, lambda n: (symbols(n),), lambda _: kernel(6)),
    Case("conditional_embedding", "real values", 10**5, lambda n: (series(n),), lambda _: kernel(3)),
    Case("causal_states", "symbols", 10**5, lambda n: (symbols(n),)),
]
DATA = [
    Case("read_series", "rows, with dates", 10**5, lambda n: (table(n),)),
    Case("analyze", "rows", 10**5, lambda n: (series(n),)),
    Case("audit", "rows, 4 states", 10**5, lambda n: (series(n),), lambda n: {"states": states(n)}),
    Case("panels", "panels", 2, lambda n: ({},) * n),
    Case("show", "points", 10**4, lambda n: (curve(n), "A series")),
    Case("draw_machine", "states", 2, lambda n: (pg.panels({})[1], pg.markov_chain(chain(n)))),
]
# fmt: on
CASES = PROCESSES + WINDOWS + STATES + SYMBOLS + DATA
