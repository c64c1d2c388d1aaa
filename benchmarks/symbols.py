"""Part II: the conditional embedding, causal states, and hidden Markov models."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from emic.inference import CSSR, CSSRConfig
from hmmlearn.hmm import CategoricalHMM
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose
from sklearn.kernel_ridge import KernelRidge

import predgeom as pg

from .machines import graph, random_machine
from .timing import Row, race


def embedding() -> Iterator[Row]:
    """Ours chooses its regulariser too. Both then predict the next value after 100 pasts."""
    cases = (
        ("symbols", pg.examples.even(), 8, 1.0, 0.9, 50),
        ("real values", pg.ARMA([0.7]), 4, 1.5, 0.6, 5),
    )
    for name, process, length, width, discount, target in cases:
        series = process.sample(10**6, rng=0)
        words = sliding_window_view(series[: 8000 + length], length + 1)
        features = words[:, -2::-1] * pg.exponential_weights(discount, length)

        def ours(series=series, length=length, width=width, discount=discount, words=words) -> np.ndarray:
            learnt = pg.conditional_embedding(series, length=length, width=width, discount=discount)
            if series.dtype == float:
                return learnt.mean(words[:100, :-1])[:, 0]
            return learnt.expectation(lambda futures: futures[:, 0], words[:100, :-1])

        def theirs(features=features, words=words, width=width) -> np.ndarray:
            return (
                KernelRidge(kernel="rbf", gamma=width**-2).fit(features, words[:, -1]).predict(features[:100])
            )

        assert np.median(np.abs(ours() - theirs())) < 0.05
        work = f"`conditional_embedding`, {name}, N = 1e6"
        yield Row(work, "scikit-learn `KernelRidge`, N = 8,000", *race(ours, theirs, rounds=1), target)


def by_cssr(symbols: list[int]) -> pg.HMM | None:
    """emic's machine, or None if it is not a valid process."""
    found = CSSR(CSSRConfig(max_history=5, significance=0.001)).infer(symbols).machine
    names = sorted(state.id for state in found.states)
    transitions = np.zeros((max(symbols) + 1, len(names), len(names)))
    for state in found.states:
        for edge in state.transitions:
            transitions[edge.symbol, names.index(state.id), names.index(edge.target)] += edge.probability
    try:
        machine = pg.HMM(transitions)
    except ValueError:
        return None
    recurrent = machine.stationary > 0
    return pg.HMM(transitions[:, recurrent][:, :, recurrent])


def by_us(symbols: list[int]) -> pg.HMM:
    return pg.causal_states(symbols).machine


def recovered(method: Callable[[list[int]], pg.HMM | None], machines: list[pg.HMM], n: int) -> str:
    found = (method(machine.sample(n, rng=seed).tolist()) for seed, machine in enumerate(machines))
    hits = sum(
        guess is not None and graph(guess) == graph(true) for guess, true in zip(found, machines, strict=True)
    )
    return f"{hits}/{len(machines)}"


def reconstruction() -> Iterator[Row]:
    for name in ("even", "golden_mean"):
        sample = getattr(pg.examples, name)().sample(10**5, rng=0)
        times = race(partial(pg.causal_states, sample), partial(by_cssr, sample.tolist()))
        yield Row(f"`causal_states`, {name.replace('_', ' ')}, N = 1e5", "emic CSSR", *times, 10)


def hidden_markov() -> Iterator[Row]:
    ours, theirs = pg.examples.mess3(), CategoricalHMM(3, implementation="scaling", random_state=0)
    theirs.startprob_, theirs.transmat_ = ours.stationary, ours.transitions.sum(axis=0)
    theirs.emissionprob_ = (ours.transitions[:, 0] / theirs.transmat_[0]).T
    times = race(partial(ours.sample, 10**6), partial(theirs.sample, 10**6), rounds=1)
    yield Row("`HMM.sample`, 1e6 steps", "hmmlearn", *times, 50)
    for states, symbols in ((3, 3), (8, 3), (8, 20)):
        rng, theirs = np.random.default_rng(0), CategoricalHMM(states, implementation="scaling")
        theirs.transmat_, theirs.emissionprob_ = (
            rng.dirichlet(np.ones(n), states) for n in (states, symbols)
        )
        ours = pg.HMM(theirs.transmat_ * theirs.emissionprob_.T[:, None])
        sample, theirs.startprob_ = ours.sample(10**6, rng=0), ours.stationary
        assert_allclose(pg.beliefs(ours, sample)[-1], theirs.predict_proba(sample[:, None])[-1])
        times = race(partial(pg.beliefs, ours, sample), partial(theirs.score, sample[:, None]))
        yield Row(
            f"`beliefs`, 1e6 steps, {states} states, {symbols} symbols", "hmmlearn's forward pass", *times, 1
        )


def recovery() -> Iterator[str]:
    """How often the exact graph comes back. CSSR is slow, so it gets the first few runs only."""
    names = ("even", "golden_mean", "third_order_chain", "parity_check")
    groups = {name.replace("_", " "): [getattr(pg.examples, name)()] * 100 for name in names}
    groups["random"] = [random_machine(np.random.default_rng(seed)) for seed in range(5000, 5400)]
    yield "| Machine | Ours, N = 1e5 | emic, N = 1e5 | Ours, N = 1e6 | emic, N = 1e6 |\n|---|--:|--:|--:|--:|"
    for name, machines in groups.items():
        runs = (
            (by_us, 1, 10**5),
            (by_cssr, 5, 10**5),
            (by_us, 1 + (name == "random"), 10**6),
            (by_cssr, 40, 10**6),
        )
        cells = (recovered(method, machines[: len(machines) // fewer], n) for method, fewer, n in runs)
        yield f"| {name} | {' | '.join(cells)} |"


RACES = (embedding, reconstruction, hidden_markov)
