"""Seasons, trends and gaps are answered, and the report says what was done about each."""

import numpy as np
import pandas as pd
import pytest
from statsmodels import datasets

import predgeom as pg
from predgeom.empirical.analysis.seasons import find_seasons

SMOOTH = pg.ARMA([0.7]).sample(2000, rng=0)
TIME = np.arange(2000) / 2000


def dated(values, step):
    return pd.Series(values, pd.date_range("2020-01-06", periods=len(values), freq=step))


def hourly_demand(rows):
    rng, t = np.random.default_rng(0), np.arange(rows)
    day, weekend = rng.normal(size=(2, 24))
    return 3 * day[t % 24] + 2 * weekend[t % 24] * (t // 24 % 7 >= 5) + pg.ARMA([0.9]).sample(rows, rng=1)


def wave(period, rows):
    return np.sin(2 * np.pi * np.arange(rows) / period)


def test_a_day_and_a_week_are_named_and_used():
    report = pg.analyze(dated(hourly_demand(3000), "h"))
    assert (report.seasons, report.season_names) == ((24, 168), ("1 day", "1 week"))
    assert report.usable_window >= 169
    assert {1, 168, 169} <= set(report.important_lags)
    assert report.errors["window"] < 0.5 * min(report.errors["naive"], report.errors["seasonal naive"])
    assert "1 day, 1 week" in repr(report)


def test_the_lags_that_matter_are_for_the_first_step_of_a_horizon():
    report = pg.analyze(pg.ARMA([0.5, *[0] * 10, 0.6, -0.3]).sample(3000, rng=0), horizon=12)
    assert report.important_lags == (1, 12, 13)
    assert "1, 12-13, for step 1" in repr(report)


def test_two_multiplied_seasons_give_their_lags():
    factors = [np.bincount([0, period], [1, -weight]) for period, weight in ((1, 0.9), (24, 0.6), (168, 0.4))]
    process = pg.ARMA(-np.convolve(np.convolve(*factors[:2]), factors[2])[1:])
    report = pg.analyze(process.sample(4000, rng=0))
    assert report.model == "seasonal ARMA(1, 0)(1, 0)[24](1, 0)[168]"
    assert report.context_length == pg.context_length(process, 0.01) == 193
    assert report.important_lags == (1, 24, 25, 168, 169, 192, 193)


@pytest.mark.parametrize(
    ("values", "seasons"),
    [
        (SMOOTH, []),
        (SMOOTH.cumsum(), []),
        (SMOOTH + 2 * wave(4, 2000) + 2 * wave(6, 2000), [12]),
        (SMOOTH + 3 * (np.arange(2000) % 7 == 0), [7]),
        (SMOOTH + 500 * np.isin(np.arange(2000), [900, 940]), []),
        (pg.ARMA(ma=[0] * 11 + [-0.6]).sample(2000, rng=0), [12]),
    ],
    ids=["none", "random walk", "harmonics", "pulse", "two wild values", "moving average"],
)
def test_a_season_is_not_confused_with_its_harmonics_or_with_chance(values, seasons):
    assert find_seasons(values[:, None]) == seasons


def test_a_yearly_cycle_is_a_season_and_no_unit_root():
    report = pg.analyze(dated(10 * wave(365.25, 2000) + 2 * SMOOTH, "D"))
    assert (report.season_names, report.differences) == (("1 year",), (0,))
    assert "unit root" not in repr(report)


def test_a_week_of_working_days_has_five_rows():
    report = pg.analyze(dated(SMOOTH + 3 * (np.arange(2000) % 5 == 0), "B"))
    assert (report.seasons, report.season_names, report.rows) == ((5,), ("1 week",), 2000)


@pytest.mark.parametrize(
    ("values", "differences", "cause"),
    [
        (SMOOTH + 30 * TIME, (1,), "once for a trend"),
        (SMOOTH.cumsum(), (1,), "once for a unit root"),
        (SMOOTH.cumsum().cumsum(), (2,), "twice for a"),
        (np.c_[SMOOTH[::-1], SMOOTH.cumsum()], (0, 1), "once for a unit root or a trend: column 1"),
    ],
)
def test_a_trend_or_a_unit_root_is_differenced(values, differences, cause):
    report = pg.analyze(values)
    assert report.differences == differences
    assert any(caution.startswith(f"Differenced {cause}") for caution in report.cautions)
    assert np.all(report.errors["window"] < 1.15)  # the innovations have variance 1


def test_an_integrated_series_has_the_model_of_its_changes_and_one_more_lag():
    report = pg.analyze(SMOOTH.cumsum())
    assert (report.model, report.context_length, report.usable_window) == ("AR(1)", 1, 2)
    np.testing.assert_allclose(report.coefficients, [[1.7, -0.7]], atol=0.04)


def test_missing_values_and_missing_rows_give_one_answer():
    holes = np.random.default_rng(0).random(2000) < 0.05
    holes[[0, -1]] = False
    series = dated(SMOOTH, "D")
    forms = (series.mask(holes), series[~holes], np.ma.array(SMOOTH, mask=holes))
    blank, dropped, masked = map(pg.analyze, forms)
    assert blank.errors == dropped.errors == masked.errors
    assert (dropped.usable_window, dropped.model, dropped.rows) == (1, "AR(1)", 2000)
    assert dropped.cautions[0].startswith(f"Gaps: values are missing at {holes.sum()} of 2,000 times")
    assert dropped.process.sigma2 == pytest.approx(1, abs=0.08)


def test_a_filled_value_is_not_scored_and_tells_nothing_of_the_future():
    noise = np.random.default_rng(0).normal(size=6000)
    report = pg.analyze(np.where(np.random.default_rng(1).random(6000) < 0.3, np.nan, noise))
    # Scoring repeated values, or interpolating, would make white noise look predictable.
    assert (report.important_lags, report.context_length) == ((), 0)
    assert report.errors["window"] == pytest.approx(1, abs=0.03)
    assert report.errors["naive"] == pytest.approx(np.sqrt(2), abs=0.05)


def test_a_daily_flag_among_hourly_channels_is_answered():
    rng = np.random.default_rng(0)
    flag = np.repeat(rng.integers(0, 2, 84), 24)[:2000]
    report = pg.analyze(np.c_[SMOOTH + 2 * flag, flag])
    assert report.errors["window"][0] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("values", [TIME > 0.5, np.where(TIME > 0.85, SMOOTH, 0)], ids=["step", "late start"])
def test_a_series_that_is_constant_in_most_blocks_is_answered(values):
    report = pg.analyze(values.astype(float))
    assert report.errors["window"] <= 1.5 * report.errors["naive"]


@pytest.mark.slow
def test_calendar_columns_are_left_out_or_forecast_exactly():
    hours = np.arange(2000)
    report = pg.analyze(
        pd.DataFrame({"y": SMOOTH, "sine": wave(24, 2000), "count": hours, "shift": hours % 4})
    )
    assert report.columns == ("y", "shift")
    assert report.errors["window"] == pytest.approx([1, 0], abs=0.05)
    assert report.plot().axes[0].get_ylim()[1] < 2


def test_carbon_dioxide_has_gaps_a_trend_and_a_season():
    report = pg.analyze(datasets.co2.load_pandas().data)
    assert (report.season_names, report.differences) == (("1 year",), (1,))
    assert report.cautions[0].startswith("Gaps: values are missing at 59 of 2,284 times")
    assert report.usable_window > 45
    assert report.errors["window"] < 0.8 * report.errors["naive"]


def test_years_that_fall_are_reversed_for_analyze_and_refused_by_audit():
    falling = pd.Series(SMOOTH[:300], pd.Index(range(1700, 2000), name="Year"))[::-1]
    assert pg.analyze(falling).forecast == pg.analyze(SMOOTH[:300]).forecast
    with pytest.raises(ValueError, match="oldest row first"):
        pg.audit(falling, predictions=0.7 * falling)


def test_an_index_of_date_objects_tells_the_time():
    shuffled = pd.Series(SMOOTH, pd.date_range("2000", periods=2000).date).sample(frac=1, random_state=0)
    report = pg.analyze(shuffled)
    assert report.errors == pg.analyze(SMOOTH).errors
    assert report.cautions == ("The rows were not in order of time, and were sorted by their dates.",)
