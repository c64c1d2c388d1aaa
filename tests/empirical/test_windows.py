"""The measured windows, against least squares on an explicit table of lags."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import predgeom as pg
from predgeom.empirical.analysis.windows import cross_validation
from predgeom.empirical.analysis.windows.cross_validation import CrossValidation


def table(x, origins, lags):
    return np.column_stack([np.ones(len(origins)), *(x[origins - lag] for lag in range(lags))])


def slow_errors(x, folds, lags, steps):
    errors = []
    for block, training in folds:
        targets = [np.hstack([x[rows + step] for step in steps]) for rows in (training, block)]
        weights = np.linalg.lstsq(table(x, training, lags), targets[0])[0]
        misses = targets[1] - table(x, block, lags) @ weights
        errors.append((misses**2).reshape(len(block), len(steps), -1).mean(axis=(0, 1)))
    return errors


def folds_of(measured):
    found = cross_validation._folds(measured.origins, measured.longest, measured.steps[-1], measured.q)
    return [(block, np.setdiff1d(measured.origins, left_out)) for block, left_out in found]


@settings(max_examples=12)
@given(st.integers(1, 3), st.sampled_from([[1], [1, 2, 3], [7]]), st.booleans(), st.integers(0, 99))
def test_every_length_matches_its_own_least_squares_fit(channels, steps, wanders, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(400, channels))
    x = x.cumsum(axis=0) if wanders else x
    measured = CrossValidation(x, rng.random(400) > 0.03, np.array(steps))
    for lags in (0, 1, 2, 9, measured.longest):
        expected = slow_errors(x, folds_of(measured), lags, steps)
        np.testing.assert_allclose(measured.errors[:, lags], expected, rtol=1e-6)


def test_no_fit_sees_a_target_of_its_block_and_no_gap_is_a_target():
    rng, steps = np.random.default_rng(0), np.arange(1, 6)
    known = rng.random(3000) > 0.02
    measured = CrossValidation(rng.normal(size=(3000, 1)), known, steps)
    for block, training in folds_of(measured):
        scored, fitted = (np.add.outer(rows, steps) for rows in (block, training))
        assert known[scored].all()
        assert known[fitted].all()
        assert not np.intersect1d(scored, fitted).size


@pytest.mark.parametrize("channels", [1, 2])
def test_the_forecast_is_that_of_the_coefficients_and_of_least_squares(channels):
    x = 100 + pg.examples.crosstalk().sample(3000, rng=0)[:, :channels] * [7, 0.1][:channels]
    report = pg.analyze(x, horizon=3)
    lags = report.usable_window
    origins = np.arange(max(lags, 2) - 1, len(x) - 3)
    weights = np.linalg.lstsq(table(x, origins, lags), np.hstack([x[origins + h] for h in (1, 2, 3)]))[0]
    assert lags > 0
    np.testing.assert_allclose(report.forecast.ravel(), (table(x, np.array([2999]), lags) @ weights)[0], 1e-8)
    coefficients = report.coefficients.reshape(3, lags, channels, channels)
    by_hand = report.intercept.reshape(3, -1) + np.einsum("slab,lb->sa", coefficients, x[::-1][:lags])
    np.testing.assert_allclose(by_hand.ravel(), report.forecast.ravel(), 1e-10)


def test_the_errors_of_an_autoregression_have_their_closed_forms():
    x, steps = pg.ARMA([0.8], sigma2=4).sample(100_000, rng=0)[:30_000], np.arange(1, 5)
    report, variance = pg.analyze(x, horizon=4), 4 / (1 - 0.64)
    assert (report.usable_window, report.important_lags, report.seasons) == (1, (1,), ())
    np.testing.assert_allclose(report.coefficients[:, 0], 0.8**steps, atol=0.02)
    assert report.errors["window"] ** 2 == pytest.approx(variance * np.mean(1 - 0.64**steps), rel=0.03)
    assert report.errors["naive"] ** 2 == pytest.approx(2 * variance * np.mean(1 - 0.8**steps), rel=0.03)
    assert "steps 1-4" in repr(report)
    assert "one step ahead" in repr(report)


def test_the_window_depends_on_the_horizon():
    x = pg.ARMA([0] * 19 + [0.7]).sample(4000, rng=0)  # step h needs lag 21 - h
    assert [pg.analyze(x, horizon=horizon).usable_window for horizon in (1, [6], [20])] == [20, 15, 1]


@pytest.mark.slow
def test_a_week_of_five_minute_rows_is_within_reach():
    x = pg.ARMA([0] * 2015 + [0.8]).sample(12_000, rng=0)
    report = pg.analyze(x)
    assert (report.usable_window, report.important_lags) == (2016, (2016,))


@pytest.mark.parametrize("horizon", [0, -1, 1.5, [], [[1]], "7", 10**9, 1999])
def test_a_bad_horizon_is_refused_by_name(horizon):
    with pytest.raises((TypeError, ValueError), match="horizon"):
        pg.analyze(np.random.default_rng(0).normal(size=2000), horizon=horizon)
