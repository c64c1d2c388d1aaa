"""The search for the best state, beside pyMOR's two reductions of the same full-past predictor."""

from collections import deque
from collections.abc import Iterator
from functools import partial

import numpy as np
from pymor.core.logger import set_log_levels
from pymor.models.iosys import LTIModel
from pymor.reductors.bt import BTReductor
from pymor.reductors.h2 import IRKAReductor

import predgeom as pg
from predgeom.gaussian.solvers.descent import Fit
from predgeom.gaussian.solvers.frequency_domain import Problem

from .timing import Row, best_time, race

STATES, KEPT = 20, 4


def twenty_states(seed: int, q: int) -> pg.VARMA:
    rng = np.random.default_rng(seed)

    def polynomial(order: int, radius: float) -> np.ndarray:
        blocks = rng.normal(size=(order, q, q))
        companion = np.vstack([np.hstack(blocks), np.eye((order - 1) * q, order * q)])
        return (
            blocks
            * (radius / np.abs(np.linalg.eigvals(companion)).max()) ** np.arange(1, order + 1)[:, None, None]
        )

    return pg.VARMA(polynomial(2, 0.8), -polynomial(STATES // q, 0.9), cov=np.eye(q))


def irka(whole: pg.Predictor) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """IRKA works in continuous time, so go there and back by the map that preserves the H2 norm."""
    inverse = np.linalg.inv(whole.A + np.eye(whole.dim))
    model = LTIModel.from_matrices(inverse @ (whole.A - np.eye(whole.dim)), inverse @ whole.B, whole.C)
    a, b, c, _, e = IRKAReductor(model).reduce(KEPT).to_matrices()[:5]
    e = np.eye(KEPT) if e is None else e
    return np.linalg.solve(e - a, e + a), 2 * np.linalg.solve(e - a, b), c


def truncation(whole: pg.Predictor) -> pg.Predictor:
    model = LTIModel.from_matrices(whole.A.copy(), whole.B.copy(), whole.C.copy(), sampling_time=1)
    a, b, c, _, e = BTReductor(model).reduce(KEPT, projection="sr").to_matrices()[:5]
    return (
        pg.Predictor(a, b, c) if e is None else pg.Predictor(np.linalg.solve(e, a), np.linalg.solve(e, b), c)
    )


def one_descent(process: pg.VARMA, start: pg.Predictor) -> object:
    return deque(Fit.of(Problem(process.filter), start.A, start.B).descent(), maxlen=1)


def search() -> Iterator[Row]:
    set_log_levels({"pymor": "ERROR"})
    for seed, q in ((0, 1), (1, 1), (2, 2), (3, 4)):
        process = twenty_states(seed, q)
        whole, start = pg.best_predictor(process, STATES), pg.balanced_truncation(process, KEPT)
        rivals = [pg.innovation_defect(process, truncation(whole))]
        reduced = irka(whole)
        stable = np.abs(np.linalg.eigvals(reduced[0])).max() < 1
        rivals += [pg.innovation_defect(process, pg.Predictor(*reduced))] if stable else []
        note = "" if stable else "; IRKA's model is unstable"
        gain = min(rivals) / pg.innovation_defect(process, pg.best_predictor(process, KEPT))
        seconds = best_time(lambda seed=seed, q=q: pg.best_predictor(twenty_states(seed, q), KEPT))
        remark = f"defect {gain:.2f}x lower; whole search {1e3 * seconds:.0f} ms{note}"
        times = race(partial(one_descent, process, start), partial(irka, whole))
        yield Row(f"One descent, 20 states to 4, q = {q}", "pyMOR's IRKA", *times, 2, remark)


def alone() -> Iterator[str]:
    """Work that no peer does."""
    orders = np.linspace(0.05, 0.45, 8)
    channels = [*map(pg.FARIMA, orders), *(pg.ARMA([0.5], [0] * 11 + [2 * d]) for d in orders)]
    jobs = {
        "`best_predictor`, fractional noise, 8 states": lambda: pg.best_predictor(pg.FARIMA(0.4), 8),
        "`state_bounds`, fractional noise, 8 states": lambda: pg.state_bounds(pg.FARIMA(0.4), 8),
        "`allocate`, 16 channels, budget 10,000": lambda: pg.allocate(channels, 10_000),
        "`Predictor.run`, 8 states, a million steps": partial(
            pg.best_predictor(pg.FARIMA(0.4), 8).run, np.ones(10**6)
        ),
    }
    for name, job in jobs.items():
        yield f"{name}: {1e3 * best_time(job):.0f} ms"


RACES = (search,)
