import numpy as np
import pytest
from numpy.testing import assert_allclose
from twins import SYMBOLIC

import predgeom as pg

KERNEL = pg.SequenceKernel(pg.exponential_weights(0.8, 5), 0.7)


def slow_gram(left, right, weights=KERNEL.weights):
    return np.exp(-((left[:, None] != right) * weights**2).sum(axis=2) / 0.49)


@pytest.mark.parametrize("process", SYMBOLIC.values(), ids=SYMBOLIC)
def test_the_pair_recursion_matches_all_pairs_of_words(process):
    pasts = [[], process.words(3).words[0], process.words(6).words[-1]]
    states = [pg.predictive_state(process, past) for past in pasts]
    laws = [state.words(5) for state in states]
    expected = np.array([[a.masses @ slow_gram(a.words, b.words) @ b.masses for b in laws] for a in laws])
    assert_allclose(pg.inner_products(KERNEL, states), expected)
    assert_allclose(pg.inner_products(KERNEL, [states[0], *laws[1:]]), expected)
    distance = pg.kernel_distance(process, *pasts[1:], length=5, width=0.7, discount=0.8)
    assert_allclose(distance**2, expected[1, 1] + expected[2, 2] - 2 * expected[1, 2], atol=1e-13)


def test_states_of_different_processes_share_the_pair_recursion():
    asked = [("even", "0"), ("power law", "10"), ("even", "01"), ("thue morse", "00")]
    states = [pg.predictive_state(SYMBOLIC[name], past) for name, past in asked]
    listed = pg.inner_products(KERNEL, [state.words(5) for state in states])
    assert_allclose(pg.inner_products(KERNEL, states), listed)
    # 3**200 words could not be listed.
    first, second = (pg.predictive_state(pg.examples.mess3(), past) for past in "01")
    kernel = pg.SequenceKernel(pg.exponential_weights(0.9, 200))
    expected = pg.kernel_distance(first.process, "0", "1", length=200, width=1, discount=0.9)
    assert_allclose(pg.embedding_distance(kernel, first, second), expected)


def test_a_value_from_many_digits_and_a_very_wide_kernel():
    even = SYMBOLIC["even"]
    assert_allclose(
        pg.kernel_distance(even, "0", "1111", length=10, width=0.5, discount=0.8), 0.1467933111932465
    )
    wide, wider = (
        width * pg.kernel_distance(even, "0", "01", length=1000, width=width, discount=0.5)
        for width in (1e4, 1e9)
    )
    assert_allclose(wide, wider, rtol=1e-7)


@pytest.mark.parametrize("name", ["even", "power law", "thue morse"])
@pytest.mark.parametrize("tail", [0, 1])
def test_truncation_error_matches_padded_words(name, tail):
    state, weights = pg.predictive_state(SYMBOLIC[name], "0"), pg.exponential_weights(0.3, 12)
    whole, head = state.words(12), state.words(2)
    padded = pg.WordLaw(np.pad(head.words, ((0, 0), (0, 10)), constant_values=tail), head.masses)
    found = pg.truncation_error(SYMBOLIC[name], "0", length=2, width=0.7, discount=0.3, tail=tail)
    assert_allclose(found, pg.embedding_distance(pg.SequenceKernel(weights, 0.7), whole, padded), rtol=1e-8)


def test_the_metric_on_symbols_numbers_and_vectors():
    kernel = pg.SequenceKernel(pg.power_law_weights(1, 2))
    assert_allclose(kernel.distance(["ab", "cb"], ["ac", "ab"]), [[0.5, 0], [1.25**0.5, 1]])
    assert_allclose(kernel.distance([0, 5], [0, 9]), 0.5)
    assert_allclose(kernel.distance([0.0, 5.0], [0.0, 9.0]), 2)
    assert_allclose(kernel.distance(np.zeros((1, 2, 2)), [[[3.0, 4.0], [0.0, 0.0]]]), [[5]])


def test_long_words_are_counted_exactly():
    law = pg.empirical_law(SYMBOLIC["thue morse"].sample(20_000, rng=0), 200)
    assert law.words.tolist() == SYMBOLIC["thue morse"].words(200).words.tolist()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pg.exponential_weights(1, 3), "between 0 and 1"),
        (lambda: pg.SequenceKernel([1, -1]), "negative"),
        (lambda: KERNEL("010", "011"), "5 weights"),
        (lambda: pg.empirical_law("01", 3), "Too little data"),
        (lambda: pg.empirical_law([0.5, np.nan], 1), "nan"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("length", [62, 63, 124, 700, 3000])
def test_words_too_long_for_one_number_are_still_counted_in_order(length):
    series = SYMBOLIC["period doubling"].sample(3500, rng=0)
    words, counts = np.unique(
        np.lib.stride_tricks.sliding_window_view(series, length), axis=0, return_counts=True
    )
    law = pg.empirical_law(series, length)
    assert np.array_equal(law.words, words)
    assert_allclose(law.masses, counts / counts.sum())
