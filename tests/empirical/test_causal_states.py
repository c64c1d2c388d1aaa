import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from twins import SYMBOLIC

import predgeom as pg
from benchmarks.machines import graph, random_machine


@pytest.mark.parametrize("name", ["golden mean", "even", "order 3", "parity"])
@pytest.mark.parametrize("n", [100_000, 1_000_000])
def test_named_machines_are_recovered(name, n):
    found = pg.causal_states(SYMBOLIC[name].sample(n, rng=0))
    assert found.settled
    assert graph(found.machine) == graph(SYMBOLIC[name])
    assert_allclose(found.machine.words(4).masses, SYMBOLIC[name].words(4).masses, atol=0.01)


def test_nearly_all_random_machines_are_recovered():
    machines = [random_machine(np.random.default_rng(seed)) for seed in range(1000, 1060)]
    recovered = [graph(pg.causal_states(m.sample(100_000, rng=0)).machine) == graph(m) for m in machines]
    assert np.mean(recovered) >= 0.95


@pytest.mark.parametrize("name", ["sns", "mess3", "power law", "thue morse", "period doubling"])
def test_infinitely_many_states_give_an_unsettled_approximation(name):
    found = pg.causal_states(SYMBOLIC[name].sample(100_000, rng=0))
    assert not found.settled
    assert found.machine.unifilar
    assert_allclose(found.machine.words(1).masses, SYMBOLIC[name].words(1).masses, atol=0.01)


@pytest.mark.parametrize(("cycle", "states"), [("a", 1), ("ab", 2), ("aab", 3), ("aaab", 4), ("abcdefgh", 8)])
def test_cycles(cycle, states):
    found = pg.causal_states(cycle * 300)
    assert (found.settled, len(found.machine.stationary), found.machine.entropy_rate) == (True, states, 0)


@pytest.mark.parametrize(
    "names", [("H", "T"), ("heads", "tails"), (-1, 1), (False, True), (0.5, 2.0), ("é", "🙂")]
)
@pytest.mark.parametrize("kind", [list, np.array, pd.Series])
def test_the_alphabet_is_the_users(names, kind):
    machine = pg.causal_states(
        kind([names[code] for code in SYMBOLIC["golden mean"].sample(3000, rng=0)])
    ).machine
    assert machine.alphabet == names
    assert machine.word_probability([names[0]] * 2) == 0


def test_a_symbol_seen_only_at_the_ends_does_not_become_a_state():
    machine = pg.causal_states("s" + "ab" * 2000 + "e").machine
    assert len(machine.stationary) == 2


@pytest.mark.parametrize(
    ("symbols", "message"),
    [
        ("0110", "Too little data"),
        ("", "Too little data"),
        (np.linspace(0, 1, 5000), "Cut real values"),
        ([0.0, np.nan] * 100, "nan"),
        (["a", None] * 100, "missing"),
        (np.zeros((200, 2), int), "one sequence"),
    ],
    ids=range(6),
)
def test_bad_sequences_are_refused(symbols, message):
    with pytest.raises(ValueError, match=message):
        pg.causal_states(symbols)


def coins_in_turn(heads):
    move = np.roll(np.eye(len(heads)), 1, axis=1)
    return pg.HMM([move * np.c_[heads], move * (1 - np.c_[heads])])


@pytest.mark.parametrize(
    "source",
    [
        coins_in_turn([0.2, 0.5]),
        coins_in_turn([0.47, 0.53]),
        coins_in_turn([0.2, 0.5, 0.6]),
        pg.HMM([[[0.4, 0], [0, 0.55]], [[0, 0.6], [0.45, 0]]]),  # the state is the parity of the ones
    ],
    ids=range(4),
)
def test_small_machines_that_no_word_synchronises_are_found(source):
    assert graph(pg.causal_states(source.sample(100_000, rng=0)).machine) == graph(source)


@pytest.mark.parametrize("heads", [[0.6] + [0.5] * 11, 0.5 + 0.03 * np.sin(np.arange(24) * np.pi / 12)])
def test_a_longer_cycle_that_is_missed_is_not_settled(heads):
    assert not pg.causal_states(coins_in_turn(heads).sample(100_000, rng=0)).settled


@pytest.mark.parametrize(
    "use",
    [
        pg.causal_states,
        lambda symbols: pg.beliefs(SYMBOLIC["mess3"], symbols),
        lambda symbols: pg.empirical_law(symbols, 2),
        lambda symbols: pg.conditional_embedding(symbols, length=2, width=1, discount=0.9),
    ],
)
def test_masked_symbols_are_not_taken_as_data(use):
    with pytest.raises(ValueError, match="masked"):
        use(np.ma.masked_equal(SYMBOLIC["mess3"].sample(500, rng=0), 2))
