import itertools
from fractions import Fraction

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats
from twins import SYMBOLIC, random_hmm, seeds

import predgeom as pg

every_process = pytest.mark.parametrize("process", SYMBOLIC.values(), ids=SYMBOLIC)


def all_words(process, length):
    return [list(word) for word in itertools.product(process.alphabet, repeat=length)]


@every_process
def test_word_probabilities_are_consistent_in_both_directions(process):
    assert process.word_probability("") == pytest.approx(1)
    for word in all_words(process, 3):
        for longer in ([[*word, x] for x in process.alphabet], [[x, *word] for x in process.alphabet]):
            assert_allclose(
                sum(map(process.word_probability, longer)), process.word_probability(word), atol=1e-14
            )


@every_process
def test_listed_words_and_predictive_states_match_word_probabilities(process):
    law = process.words(5)
    assert law.words.tolist() == [
        word for word in all_words(process, 5) if process.word_probability(word) > 1e-15
    ]
    assert_allclose(law.masses, list(map(process.word_probability, law.words)), rtol=1e-11)
    for past in (law.words[0], law.words[-1]):
        state = pg.predictive_state(process, past)
        futures = state.words(3)
        joint = [process.word_probability([*past, *future]) for future in futures.words]
        assert_allclose(futures.masses, np.array(joint) / process.word_probability(past), rtol=1e-10)
        assert_allclose([futures.masses.sum(), state.next_symbol.sum()], 1)
        assert_allclose(state.word_probability(futures.words[0]), futures.masses[0])


@every_process
def test_samples_are_stationary_from_the_first_symbol(process):
    law, rng = process.words(3), np.random.default_rng(0)
    index = {tuple(word): k for k, word in enumerate(law.words.tolist())}
    counts = np.bincount(
        [index[tuple(process.sample(3, rng).tolist())] for _ in range(1200)], minlength=len(index)
    )
    assert stats.chisquare(counts, 1200 * law.masses).pvalue > 1e-3


@every_process
def test_a_long_sample_has_the_right_frequencies(process):
    sample = process.sample(60_000, rng=1)
    assert_array_equal(sample, process.sample(60_000, rng=1))
    found, law = pg.empirical_law(sample, 3), process.words(3)
    assert_array_equal(found.words, law.words)
    assert_allclose(found.masses, law.masses, atol=0.015)


@every_process
def test_each_symbol_of_context_gains_what_enumeration_says(process):
    def risks(length):
        joint = np.array([process.word_probability(word) for word in all_words(process, length + 1)])
        joint = joint.reshape(-1, len(process.alphabet))
        joint = joint[joint.sum(axis=1) > 1e-15]
        forecasts = joint / joint.sum(axis=1, keepdims=True)
        return 1 - np.sum(joint * forecasts), -special.xlogy(joint, forecasts).sum() / np.log(2)

    brier, log = np.transpose([risks(length) for length in range(5)])
    assert_allclose(np.diff(pg.context_defect(process, range(5))), np.diff(brier), atol=1e-10)
    assert_allclose(pg.context_defect(process, range(5), loss="log") + process.entropy_rate, log, atol=1e-9)
    assert_allclose(pg.block_entropy(process, range(6)), np.append(0, log.cumsum()), atol=1e-8)
    assert_allclose(pg.redundancy(process, range(1, 6)), log - process.entropy_rate, atol=1e-9)


@every_process
@pytest.mark.parametrize(("past", "future"), [(0, 2), (1, 3), (3, 2), (3, 3)])
def test_word_rank_is_that_of_the_table(process, past, future):
    table = [
        [process.word_probability(u + v) for v in all_words(process, future)]
        for u in all_words(process, past)
    ]
    assert pg.word_rank(process, past, future) == np.linalg.matrix_rank(table, tol=1e-12)


@pytest.mark.parametrize(
    ("name", "lengths", "defects", "entropy_rate"),
    [
        ("golden mean", [0, 1, 10**12], [1 / 9, 0, 0], 2 / 3),
        ("even", [0, 1, 600, 10**12], [1 / 9, 1 / 12, 2.0**-300 / 9, 0], 2 / 3),
        ("sns", [0, 12], [0.04828679513998633, 3.788411286054334e-08], 0.6778671810551529),
        ("mess3", [0, 6], [0.006668919187518811, 9.717619022925707e-07], 1.5709336190280025),
        ("power law", [0, 256], [0.2991521094666335, 9.015662751397352e-10], 0.42248308439762244),
        ("thue morse", [0, 9, 64], [1 / 2, 1 / 12, 1 / 96], 0),
        ("period doubling", [0, 64], [4 / 9, 1 / 96], 0),
    ],
    ids=range(7),
)
def test_values_from_many_digits(name, lengths, defects, entropy_rate):
    assert_allclose(pg.context_defect(SYMBOLIC[name], lengths), defects, rtol=1e-8)
    assert_allclose(SYMBOLIC[name].entropy_rate, entropy_rate, rtol=1e-9)


def test_the_nonunifilar_source_is_a_renewal_process_down_to_tiny_defects():
    twin = pg.Renewal(lambda n: (n + 1) * 0.5**n)
    lengths = [0, 5, 400]
    assert_allclose(pg.context_defect(SYMBOLIC["sns"], lengths), pg.context_defect(twin, lengths), rtol=1e-8)


def test_the_probability_clock_is_a_renewal_process():
    runs = 0.8 ** np.arange(600) * (1 - np.cos(np.arange(600)))
    twin = pg.Renewal(np.append(1, runs[::-1].cumsum()[::-1][1:] / runs.sum()))
    assert_allclose(
        pg.context_defect(SYMBOLIC["clock"], [0, 3, 60]), pg.context_defect(twin, [0, 3, 60]), rtol=1e-8
    )


@given(seeds, st.integers(2, 6))
def test_the_entropy_rate_lies_between_the_two_conditional_entropies(seed, states):
    hmm = random_hmm(seed, states)
    rows = np.diag(hmm.stationary)[None]
    for _ in range(7):
        rows = np.concatenate([rows @ matrix for matrix in hmm.transitions])
    joint = rows @ hmm.transitions.sum(axis=2).T
    lower, upper = (
        -special.xlogy(part, part / part.sum(axis=-1, keepdims=True)).sum() / np.log(2)
        for part in (joint, joint.sum(axis=1))
    )
    assert lower - 1e-10 <= hmm.entropy_rate <= upper + 1e-10


def test_a_heavy_tail_at_an_enormous_length():
    exponent, length = 1.5, 10**9
    total = 1 + float(mp.zeta(exponent))
    # The hazard at age k is about s / k, and the window pools the ages beyond L into (s - 1) / L.
    law = 2 * (exponent - 1) / (exponent + 1) * (exponent**2 / (exponent - 1) - (exponent + 1)) / total
    assert_allclose(
        pg.context_defect(pg.Renewal.power_law(exponent), length), law * length ** -(exponent + 1), rtol=1e-4
    )


def test_survival_may_be_any_function_or_a_list():
    by_cases = pg.Renewal(lambda n: 0.5 if n < 3 else 0.0)
    listed = pg.Renewal([1, 0.5, 0.5])
    assert_allclose(by_cases.words(4).masses, listed.words(4).masses)
    assert listed.word_probability("11") == pytest.approx(0.25)
    assert pg.context_length(listed, 0) == 2
    given_tail = pg.Renewal(lambda n: 2 / (n + 1) / (n + 2), tail_sum=lambda n: 2 / (n + 1))
    assert given_tail.word_probability("0" * 99) == pytest.approx(0.01)


def test_substitution_frequencies_are_exact_at_any_length():
    word = SYMBOLIC["thue morse"].sample(5000, rng=0)
    assert Fraction(SYMBOLIC["thue morse"].word_probability(word)).limit_denominator(10**6).denominator in (
        12288,
        24576,
    )
    assert pg.context_length(pg.Substitution({"a": "ab", "b": "ab"}), 0) == 1


def test_period_doubling_is_the_logistic_map_at_the_edge_of_chaos():
    y, symbols = 0.5, []
    for _ in range(2**14):
        symbols.append(int((y := 3.569945672 * y * (1 - y)) >= 0.5))
    found, law = pg.empirical_law(symbols, 6), SYMBOLIC["period doubling"].words(6)
    assert pg.embedding_distance(pg.SequenceKernel(np.ones(6)), found, law) < 2e-3


def test_markov_orders():
    assert [pg.context_length(SYMBOLIC[name], 0) for name in ("golden mean", "order 3")] == [1, 3]
    with pytest.raises(ValueError, match="no finite window"):
        pg.context_length(SYMBOLIC["even"], 0)


def test_a_model_keeps_its_alphabet_and_may_have_transient_states():
    hmm = pg.HMM([[[0, 0.5], [0, 0.25]], [[0.5, 0], [0, 0.75]]], alphabet=["rain", "sun"])
    assert hmm.word_probability(["sun", "rain"]) == pytest.approx(0.1875)
    assert set(hmm.sample(50, rng=0)) == {"rain", "sun"}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pg.HMM([[[0.5]], [[0.4]]]), "sum to 0.9"),
        (lambda: pg.HMM([[[1.5]], [[-0.5]]]), "negative"),
        (lambda: pg.HMM([np.eye(2)]), "no unique stationary law"),
        (lambda: pg.HMM(np.eye(2)), "shape"),
        (lambda: pg.HMM([[[0.5]], [[0.5]]], "aa"), "once each"),
        (lambda: pg.GeneralisedHMM([[[1.5]], [[-0.5]]]), "negative probability"),
        (lambda: pg.GeneralisedHMM([[[0.5]]]), "eigenvalue 1"),
        (lambda: pg.markov_chain([[0.5, 0.4], [1, 0]]), r"table\[0\] sums to 0.9"),
        (lambda: SYMBOLIC["even"].word_probability("012"), r"word\[2\] is '2'"),
        (lambda: pg.predictive_state(SYMBOLIC["even"], "01011"), "first 3 symbols"),
        (lambda: pg.predictive_state(SYMBOLIC["power law"], "0110"), "probability zero"),
        (lambda: pg.predictive_state(SYMBOLIC["thue morse"], "000"), "probability zero"),
        (lambda: pg.Renewal(lambda n: n**-1.5), "tail_sum"),
        (lambda: pg.Renewal(lambda n: n**-2.0, lambda n: 1 / n), "must equal survival"),
        (lambda: pg.Renewal([1, 0.5, 0.6]), r"survival\(2\) is 0.6"),
        (lambda: pg.Renewal.power_law(1), "above 1"),
        (lambda: pg.Substitution({"0": "01", "1": "1"}), "primitive"),
        (lambda: pg.Substitution({"0": "02"}), "not in the alphabet"),
        (lambda: SYMBOLIC["mess3"].words(40), "limit"),
        (lambda: pg.context_defect(SYMBOLIC["thue morse"], 10**12), "limit"),
        (lambda: pg.context_defect(SYMBOLIC["even"], 1, loss="hinge"), "hinge"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("name", ["thue morse", "fibonacci"])
def test_a_run_of_window_lengths_matches_each_length_alone(name):
    lengths = [*range(40), 77, *range(120, 140)]
    alone = [pg.context_defect(SYMBOLIC[name], length) for length in lengths]
    assert_allclose(pg.context_defect(SYMBOLIC[name], lengths), alone, rtol=1e-12)


@pytest.mark.parametrize("name", ["thue morse", "fibonacci"])
@pytest.mark.parametrize("length", [37, 300])
def test_a_long_window_loses_what_the_listed_words_say(name, length):
    law = SYMBOLIC[name].words(length + 1)
    contexts = np.unique(law.words[:, :-1], axis=0, return_inverse=True)[1].ravel()
    forecasts = law.masses / np.bincount(contexts, law.masses)[contexts]
    assert_allclose(pg.context_defect(SYMBOLIC[name], length), law.masses @ (1 - forecasts), rtol=1e-11)


def test_thue_morse_halves_its_defect_when_a_huge_window_doubles():
    assert_allclose(pg.context_defect(SYMBOLIC["thue morse"], [64, 2**20]), [1 / 96, 2**-14 / 96], rtol=1e-10)


def test_kept_work_does_not_change_an_answer():
    asked_before = pg.examples.mess3()
    pg.context_defect(asked_before, 20)
    pg.redundancy(asked_before, 30)
    assert_allclose(
        pg.context_defect(asked_before, [3, 50]), pg.context_defect(pg.examples.mess3(), [3, 50]), rtol=1e-9
    )
