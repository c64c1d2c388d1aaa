import tracemalloc

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import linalg
from twins import exact_levinson, random_arma, random_varma, seeds

import predgeom as pg


@pytest.mark.parametrize("length", [0, 1, 2, 127, 128, 129, 255, 257, 700, 1025, 2500])
def test_every_length_matches_the_closed_form_and_scipy(length):
    gamma = pg.FARIMA(0.3).autocovariance(range(length + 1))
    found = pg.durbin_levinson(gamma)
    assert_allclose(found.pacf, 0.3 / (np.arange(1, length + 1) - 0.3), rtol=1e-10)
    assert len(found.variances) == length + 1
    if length:
        assert_allclose(found.coefficients, linalg.solve_toeplitz(gamma[:-1], gamma[1:]), rtol=1e-9)


@given(seeds, st.integers(1, 300))
def test_one_channel_matches_a_dense_solve(seed, length):
    gamma = random_arma(seed, radius=0.8).autocovariance(range(length + 1))
    found = pg.durbin_levinson(gamma)
    weights, variance = pg.direct.best_window(gamma[:, None, None], length)
    assert_allclose(found.coefficients, weights.ravel(), atol=1e-8)
    assert_allclose(found.variances[-1], variance.item(), rtol=1e-8)


def test_a_steep_fall_in_variance_is_taken_carefully():
    gamma = 0.999999 ** np.arange(301)
    with mp.workdps(40):
        exact, _ = exact_levinson([mp.mpf(g) for g in gamma])
    found = pg.durbin_levinson(gamma)
    # Rounding the input already moves these by 1e-10; the recursion must add little to that.
    assert_allclose(found.pacf, exact, atol=1e-10)
    assert_allclose(found.coefficients, np.eye(300)[0] * 0.999999, atol=1e-8)


def test_a_late_fall_in_variance_keeps_its_coefficients():
    ar = np.r_[np.zeros(199), 0.9999]
    found = pg.durbin_levinson(pg.ARMA(ar).autocovariance(range(1000)))
    assert_allclose(found.coefficients, np.r_[ar, np.zeros(799)], atol=1e-10)


def test_memory_is_linear():
    gamma = pg.FARIMA(0.3).autocovariance(range(65_537))
    tracemalloc.start()
    found = pg.durbin_levinson(gamma)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6
    assert_allclose(found.pacf[-1], 0.3 / (65_536 - 0.3), rtol=1e-9)


def test_order_zero_has_the_variance():
    assert_allclose(pg.durbin_levinson([2, 1, 0]).variances, [2, 3 / 2, 4 / 3])


@pytest.mark.parametrize(
    ("gamma", "message"),
    [
        ([1, 0.9, 0.1], "not positive definite at lag 2"),
        (np.r_[1, np.zeros(499), 1.5, np.zeros(300)], "not positive definite at lag 500"),
        (np.r_[1, np.zeros(127), 1.5], "not positive definite at lag 128"),
        (np.cos(0.7 * np.arange(10)), "exactly predictable from 2 lags"),
        (np.cos(np.outer(np.arange(900), [0.3, 1.1, 2.0])).sum(axis=1), "exactly predictable from 6 lags"),
        ([1, 0.5, np.nan], r"autocovariance\[2\] is nan"),
        ([0, 0], "variance must be positive"),
        ([], "shape"),
        (np.ones((3, 2)), "shape"),
        ([np.eye(2), 1.5 * np.eye(2), np.eye(2)], "not positive definite at lag 1"),
        ([np.eye(2), np.diag([0.5, 1.0])], "exactly predictable from 1 lag"),
        ([np.ones((2, 2)), np.eye(2)], "not positive definite"),
        ([[[1, 0.5], [0, 1]]], "symmetric"),
    ],
)
def test_impossible_autocovariances_are_refused(gamma, message):
    with pytest.raises(ValueError, match=message):
        pg.durbin_levinson(gamma)


@given(seeds, st.integers(1, 12))
def test_many_channels_match_dense_solves_in_both_directions(seed, length):
    gamma = random_varma(seed).autocovariance(range(length + 1))
    found = pg.durbin_levinson(gamma)
    weights, variance = pg.direct.best_window(gamma, length)
    backward_weights, backward_variance = pg.direct.best_window(gamma.transpose(0, 2, 1), length)
    assert_allclose(np.hstack(found.coefficients), weights, atol=1e-8)
    assert_allclose(found.variances[-1], variance, atol=1e-8)
    assert_allclose(np.hstack(found.backward_coefficients), backward_weights, atol=1e-8)
    assert_allclose(found.backward_variances[-1], backward_variance, atol=1e-8)
    forward_root, backward_root = (
        linalg.sqrtm(found.variances[-2]),
        linalg.sqrtm(found.backward_variances[-2]),
    )
    assert_allclose(
        found.pacf[-1], np.linalg.solve(forward_root, weights[:, -len(weights) :] @ backward_root), atol=1e-8
    )


def test_one_channel_given_as_matrices_stays_matrices():
    assert pg.durbin_levinson(np.array([2.0, 1, 0])[:, None, None]).pacf.shape == (2, 1, 1)


def test_results_are_frozen():
    with pytest.raises(ValueError, match="read-only"):
        pg.durbin_levinson([2, 1]).pacf[0] = 0


def test_sample_pacf_divides_by_n():
    gamma = pg.sample_autocovariance([1, 2, 0, -2, -1, 0], range(4))
    assert_allclose(pg.durbin_levinson(gamma).pacf, [2 / 5, -2 / 3, 2 / 7])


def test_sunspots_give_the_coefficients_of_r():
    sunspots = sm.datasets.sunspots.load_pandas().data.SUNACTIVITY
    found = pg.durbin_levinson(pg.sample_autocovariance(sunspots, range(5)))
    assert_allclose(found.coefficients, [1.28310, -0.45241, -0.20770, 0.04794], atol=5e-6)


@pytest.mark.parametrize("lags", [np.arange(-3, 4), np.arange(-99, 100)])
def test_sample_autocovariance_has_the_later_value_on_the_left(lags):
    series = np.random.default_rng(0).normal(5, 1, (100, 3))
    centred = series - series.mean(axis=0)
    expected = [
        sum(np.outer(centred[t + k], centred[t]) for t in range(100) if 0 <= t + k < 100) / 100 for k in lags
    ]
    assert_allclose(pg.sample_autocovariance(pd.DataFrame(series), lags), expected, atol=1e-13)


@pytest.mark.parametrize(
    ("series", "lags", "message"),
    [
        ([0.1] * 30, 1, "constant"),
        ([[1, 2], [2, 2], [4, 2]], 1, "column 1 of series is constant"),
        ([1, 2, np.inf], 1, r"series\[2\] is inf"),
        ([1, None, 3], 1, r"series\[1\] is nan"),
        (np.ma.array([1, 2, 3], mask=[0, 1, 0]), 1, "masked"),
        ([1, 2, 3], 3, "up to 2"),
        ([1, 2, 3], 0.5, "whole numbers"),
        (np.eye(2, 50), 1, "down the rows"),
        ([1], 0, "n >= 2"),
    ],
)
def test_bad_series_are_refused(series, lags, message):
    with pytest.raises(ValueError, match=message):
        pg.sample_autocovariance(series, lags)
