"""The fast functions against their twins in ``direct.py``. Other files compare the defects of predictors."""

import inspect

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from twins import random_arma, random_hmm, random_varma, seeds

import predgeom as pg

processes = st.builds(lambda make, seed: make(seed), st.sampled_from([random_arma, random_varma]), seeds)


@given(processes, st.integers(1, 12))
def test_windows(process, length):
    variance = np.trace(np.atleast_2d(process.autocovariance(0)))
    slow = pg.direct.context_defect(process, length)
    assert_allclose(pg.context_defect(process, length), slow, atol=1e-9 * variance)
    assert_allclose(np.atleast_2d(pg.pacf(process, length)), pg.direct.pacf(process, length), atol=1e-7)


@pytest.mark.parametrize("process", [pg.examples.resonance(), pg.examples.crosstalk()], ids=range(2))
def test_hankel_singular_values(process):
    slow = pg.direct.hankel_singular_values(process, 5)
    assert_allclose(pg.hankel_singular_values(process, 5), slow, atol=1e-12)


@pytest.mark.parametrize(
    ("process", "dim"), [(pg.examples.three_lags(), 1), (pg.ARMA([0.9, -0.2], [0.3] * 3), 2)]
)
def test_the_search_is_as_good_as_a_plain_one(process, dim):
    fast, slow = (
        pg.innovation_defect(process, each.best_predictor(process, dim)) for each in (pg, pg.direct)
    )
    assert 0 < fast <= slow * (1 + 1e-6)
    assert slow < pg.context_defect(process, 0) / 2


@given(seeds, st.integers(1, 9), st.integers(2, 12), st.sampled_from([0, 5, 257, 3000]))
def test_words_and_beliefs(seed, states, symbols, n):
    hmm = random_hmm(seed, states, symbols)
    word = hmm.sample(n + 1, rng=0)
    assert_allclose(pg.beliefs(hmm, word), pg.direct.beliefs(hmm, word), rtol=1e-11)
    assert_allclose(hmm.word_probability(word[:260]), pg.direct.word_probability(hmm, word[:260]), rtol=1e-11)


@pytest.mark.parametrize("rare", [1e-2, 1e-9, 1e-60])
def test_beliefs_of_a_machine_that_is_slow_to_forget(rare):
    move, zero = np.array([[1 - rare, rare], [rare, 1 - rare]]), np.array([0.45, 0.55])
    hmm, word = pg.HMM([move * zero, move * (1 - zero)]), [0] * 2500 + [1] * 4000 + [0, 1] * 500
    assert_allclose(pg.beliefs(hmm, word), pg.direct.beliefs(hmm, word), rtol=1e-10)


@pytest.mark.parametrize(
    "hmm", [pg.examples.even(), pg.examples.noisy_flip(), random_hmm(0, 3)], ids=range(3)
)
def test_the_defect_of_symbols(hmm):
    short, long = pg.context_defect(hmm, [2, 8])
    assert_allclose(pg.direct.symbol_defect(hmm, 2, past=8), short - long, rtol=1e-6)


def test_each_fast_function_points_to_its_twin():
    twins = [name for name, value in vars(pg.direct).items() if inspect.getmodule(value) is pg.direct]
    fast = {name: getattr(pg, name) for name in twins if name in pg.__all__}
    fast |= {
        "symbol_defect": pg.context_defect,
        "best_window": pg.durbin_levinson,
        "word_probability": pg.HMM.word_probability,
    }
    assert [name for name in twins if name[0] != "_" and f"direct.{name}" not in fast[name].__doc__] == []
