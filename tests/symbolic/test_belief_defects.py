"""Machines whose beliefs do not merge, against a twin that lists every word."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special
from twins import SYMBOLIC, random_hmm

import predgeom as pg
from predgeom.symbolic.solvers.coupling import CoupledFilters
from predgeom.symbolic.solvers.losses import LOSSES
from predgeom.symbolic.solvers.window_routes import window_routes


def unifilar(seed, states, symbols=2):
    rng, transitions = np.random.default_rng(seed), np.zeros((symbols, states, states))
    for state in range(states):
        transitions[range(symbols), state, rng.integers(states, size=symbols)] = rng.dirichlet([1] * symbols)
    return pg.HMM(transitions)


def sparse(seed, states):
    rng, transitions = np.random.default_rng(seed), np.zeros((2, states, states))
    for state in range(states):
        symbol, target = divmod(rng.choice(2 * states, 3, replace=False), states)
        transitions[symbol, state, target] = rng.dirichlet([1] * 3)
    return pg.HMM(transitions)


def risks(hmm, origins, last):
    """The Brier and log risks of each window up to ``last``, when the origin before it is known too."""
    rows, found = origins, []
    for _ in range(last + 1):
        rows = rows[rows.sum(axis=1) > 0]
        joint = rows @ hmm.transitions.sum(axis=2).T
        forecasts = joint / joint.sum(axis=1, keepdims=True)
        found.append([1 - np.sum(joint * forecasts), -special.xlogy(joint, forecasts).sum() / np.log(2)])
        rows = np.concatenate(rows @ hmm.transitions)
    return np.transpose(found)


def bracket(hmm, last):
    """Bounds on the defects: the whole past is worth more than the window, and less than its first state."""
    blind, told = risks(hmm, hmm.stationary[None], last), risks(hmm, np.diag(hmm.stationary), last)
    return blind - blind[:, -1:], blind - told[:, -1:]


@pytest.mark.parametrize("seed", [0, 1, 3, 4])
@pytest.mark.parametrize(("row", "loss"), [(0, "squared"), (1, "log")])
def test_sampled_words_of_a_unifilar_machine_lie_within_their_error(seed, row, loss):
    hmm, lengths = unifilar(seed, 20), np.arange(12, 17)
    exact = risks(hmm, hmm.stationary[None], 16)[row] - risks(hmm, np.diag(hmm.stationary), 0)[row]
    (defects, errors), _ = window_routes(hmm.operators, loss).sampled(lengths, 256, 0.0)
    assert (np.abs(defects - exact[lengths]) <= errors + 1e-14).all()
    assert 1e-9 < errors[-1] < 0.2 * defects[-1]


@pytest.mark.parametrize("hmm", [SYMBOLIC["mess3"], pg.examples.noisy_flip(), random_hmm(0, 3)], ids=range(3))
@pytest.mark.parametrize("loss", ["squared", "log"])
def test_sampled_words_agree_with_the_grid(hmm, loss):
    lengths, routes = np.array([0, 6, 12]), window_routes(hmm.operators, loss)
    (defects, errors), _ = routes.sampled(lengths, 256, 0.0)
    assert (np.abs(defects - pg.context_defect(hmm, lengths, loss=loss)) <= errors + 1e-16).all()
    assert (errors < 0.2 * defects).all()


@pytest.mark.parametrize("seed", range(4))
def test_a_sparse_machine_has_a_context_length_and_an_entropy_rate(seed):
    hmm = sparse(seed, 6)
    (lower, log_lower), (upper, log_upper) = bracket(hmm, 15)
    length = int(np.argmax(upper <= 1e-3))
    assert lower[length - 1] > 1e-3 >= upper[length]
    assert pg.context_length(hmm, 1e-3) == length
    predictable = special.entr(hmm.words(1).masses).sum() / np.log(2) - hmm.entropy_rate
    assert log_lower[0] - 1e-6 <= predictable <= log_upper[0] + 1e-6


def test_a_long_window_is_answered_when_the_beliefs_are_too_many_to_follow():
    hmm = unifilar(0, 10, symbols=3)
    with pytest.raises(ValueError, match="limit"):
        pg.mixed_states(hmm, 100)
    assert pg.context_defect(hmm, 200) == 0 < hmm.defect_floor == pytest.approx(1e-10)


def test_a_refusal_gives_the_estimate_that_was_reached():
    with pytest.raises(ValueError, match=r"length 30 is 0\.00\d+ ± "):
        pg.context_defect(unifilar(0, 20), 30, digits=6)


def test_fewer_digits_answer_what_six_cannot():
    hmm, lengths = sparse(5, 6), np.arange(11)
    with pytest.raises(ValueError, match="digits"):
        pg.context_defect(hmm, lengths, digits=6)
    (lower, _), (upper, _) = bracket(hmm, 17)
    found = pg.context_defect(hmm, lengths, digits=2)
    assert (0.99 * lower[lengths] <= found).all()
    assert (found <= 1.01 * upper[lengths]).all()
    assert upper[0] < 1.01 * lower[0]
    with pytest.raises(ValueError, match="at most 6"):
        pg.context_defect(hmm, 1, digits=9)


def test_a_change_of_basis_changes_no_defect():
    hmm, basis = SYMBOLIC["parity"], np.random.default_rng(0).standard_normal((5, 5))
    twin = pg.GeneralisedHMM(basis @ hmm.transitions @ np.linalg.inv(basis))
    assert_allclose(pg.context_defect(twin, range(40)), pg.context_defect(hmm, range(40)), atol=1e-11)


@pytest.mark.parametrize("hmm", [pg.examples.noisy_flip(0.499, 0.6), random_hmm(0, 100)], ids=range(2))
def test_forgetting_quickly_is_not_a_markov_order(hmm):
    with pytest.raises(ValueError, match="no finite window"):
        pg.context_length(hmm, 0)


def test_labels_that_tell_nothing_need_no_window():
    assert pg.context_length(pg.examples.noisy_flip(0.1, 0.5), 0) == 0
    assert pg.context_length(pg.examples.mess3(1 / 3), 0) == 0


def sticky(states, stay):
    move = (stay - (leave := (1 - stay) / (states - 1))) * np.eye(states) + leave
    zero = np.linspace(0.2, 0.8, states)
    return pg.HMM([move * zero, move * (1 - zero)])


@pytest.mark.slow
def test_an_ordinary_machine_is_answered_within_one_per_cent():
    hmm = sticky(4, 0.99)
    assert pg.block_entropy(hmm, 1) == pytest.approx(1, abs=1e-12)
    # One long path gives the gap between two filters, with no use of the routes under test.
    path = hmm.sample(2**21, rng=1)
    whole = pg.beliefs(hmm, path) @ hmm.transitions[0].sum(axis=1)
    after_one = np.array([pg.predictive_state(hmm, [x]).next_symbol[0] for x in (0, 1)])[path]
    assert pg.context_defect(hmm, 1) == pytest.approx(2 * np.mean((whole - after_one) ** 2), rel=0.02)
    with pytest.raises(ValueError, match="digits"):
        pg.context_defect(hmm, 1, digits=6)


@pytest.mark.parametrize(
    "hmm", [sticky(2, 0.98), SYMBOLIC["mess3"], SYMBOLIC["even"], SYMBOLIC["clock"]], ids=range(4)
)
@pytest.mark.parametrize("loss", ["squared", "log"])
def test_simulated_filters_lie_within_their_error(hmm, loss):
    lengths = np.array([0, 3, 12])
    filters = CoupledFilters(hmm.operators, LOSSES[loss], lengths, past=150)
    for _ in range(3):
        defects, errors = filters.add_round(lengths >= 0)
    assert (np.abs(defects - pg.context_defect(hmm, lengths, loss=loss)) <= errors + 1e-15).all()
    assert (errors < 0.1 * defects).all()


def test_a_long_window_on_six_states_gets_the_defect_of_an_equal_machine_with_two():
    small = sticky(2, 0.99)
    large = pg.HMM(np.kron(small.transitions, np.random.default_rng(0).dirichlet(np.ones(3), 3)))
    assert_allclose(pg.context_defect(large, [1, 20]), pg.context_defect(small, [1, 20]), rtol=0.01)


@pytest.mark.parametrize("rounded", [np.float32, lambda table: np.round(table, 6)])
def test_tables_with_few_digits_are_accepted(rounded):
    hmm, chain = random_hmm(0, 3), np.array([[1 / 3] * 3, [1 / 7, 2 / 7, 4 / 7], [0.1, 0.2, 0.7]])
    assert_allclose(pg.HMM(rounded(hmm.transitions)).stationary, hmm.stationary, atol=1e-5)
    assert_allclose(pg.markov_chain(rounded(chain)).stationary, pg.markov_chain(chain).stationary, atol=1e-5)
    basis = np.array([[1, 2, 0], [0, -1, 1], [1, 0, 1]])
    signed = pg.GeneralisedHMM(rounded(basis @ hmm.transitions @ np.linalg.inv(basis)))
    assert_allclose(signed.words(3).masses, hmm.words(3).masses, atol=1e-5)
