import numpy as np
import pytest
from numpy.testing import assert_allclose
from twins import SYMBOLIC, random_hmm

import predgeom as pg


@pytest.mark.parametrize("name", ["even", "parity", "sns", "mess3", "clock"])
@pytest.mark.parametrize("n", [1, 200, 3001])
def test_filtering_matches_a_loop(name, n):
    hmm = SYMBOLIC[name]
    sample, belief, expected = hmm.sample(n, rng=0), hmm.stationary, []
    for symbol in sample:
        belief = belief @ hmm.transitions[symbol]
        expected.append(belief := belief / (belief @ hmm.operators.ones))
    assert_allclose(pg.beliefs(hmm, sample), expected, atol=1e-11)


def test_an_impossible_symbol_deep_in_a_sequence_is_found():
    with pytest.raises(ValueError, match="first 5003 symbols"):
        pg.beliefs(SYMBOLIC["even"], "0" * 5000 + "010" + "0" * 5000)


def test_mixed_states_merge_and_average_to_the_stationary_law():
    for hmm, length, count in (
        (SYMBOLIC["sns"], 200, 201),
        (SYMBOLIC["mess3"], 5, 243),
        (SYMBOLIC["order 3"], 50, 8),
    ):
        found = pg.mixed_states(hmm, length)
        assert len(found.beliefs) == count
        assert_allclose(found.probabilities @ found.beliefs, hmm.stationary)
    with pytest.raises(ValueError, match="limit"):
        pg.mixed_states(SYMBOLIC["mess3"], 40)


@pytest.mark.parametrize("name", ["even", "parity", "sns", "order 3"])
def test_doubt_is_the_mass_of_the_beliefs_that_are_not_certain(name):
    layers = [pg.mixed_states(SYMBOLIC[name], length) for length in range(8)]
    expected = [layer.probabilities @ (layer.beliefs.max(axis=1) < 1 - 1e-12) for layer in layers]
    assert_allclose(pg.unsynchronised(SYMBOLIC[name], range(8)), expected)


@pytest.mark.parametrize("hmm", [pg.examples.noisy_flip(), random_hmm(0, 2)], ids=range(2))
def test_with_two_states_the_exponent_follows_from_determinants(hmm):
    exact = (
        hmm.words(1).masses @ np.log(np.abs(np.linalg.det(hmm.transitions)))
        + 2 * np.log(2) * hmm.entropy_rate
    )
    found = pg.lyapunov_exponent(hmm, rng=0)
    assert abs(found.value - exact) < 4 * found.error < 0.01


@pytest.mark.parametrize("name", ["golden mean", "even", "sns", "clock"])
def test_a_word_that_erases_errors_gives_minus_infinity(name):
    assert pg.lyapunov_exponent(SYMBOLIC[name], rng=0).value == -np.inf


def test_a_hidden_cycle_never_forgets():
    cycle = pg.HMM([[[0, 0.5], [0.5, 0]]] * 2)
    assert abs(pg.lyapunov_exponent(cycle, rng=0).value) < 1e-12
    assert pg.context_defect(cycle, 3) == 0


@pytest.mark.parametrize("states", [12, 40, 60])
def test_filtering_many_states_matches_a_loop(states):
    hmm = random_hmm(0, states)
    sample, belief = hmm.sample(1000, rng=0), hmm.stationary
    for symbol, found in zip(sample, pg.beliefs(hmm, sample), strict=True):
        belief = belief @ hmm.transitions[symbol]
        assert_allclose(found, belief := belief / belief.sum(), rtol=1e-11)
