import numpy as np
import pandas as pd
import pytest
from scipy import signal

import predgeom as pg

ECHO, SLOW = pg.ARMA(ma=[0.8]), pg.FARIMA(0.4)
X = ECHO.sample(20_000, rng=0)
IDEAL = pg.best_predictor(ECHO, 1).run(X)
EITHER = pytest.mark.parametrize("process", [ECHO, None], ids=["known", "unknown"])


def run(process, predictor, x, known=True):
    outputs = {"predictions": predictor.run(x), "states": predictor.states(x)}
    return pg.audit(x, **outputs, process=process if known else None)


def near(estimate, truth, widest):
    return abs(estimate - truth) <= 3 * estimate.error + 1e-9 and estimate.error < widest


def bent(n, noise=1.0):
    """x' = 1.5 cos(2x) + noise: no linear predictor sees anything."""
    x, rng = np.zeros(n), np.random.default_rng(0)
    for t, kick in enumerate(noise * rng.normal(size=n - 1)):
        x[t + 1] = 1.5 * np.cos(2 * x[t]) + kick
    return x


@pytest.mark.slow
@pytest.mark.parametrize("known", [True, False])
@pytest.mark.parametrize(
    ("process", "predictor", "blame"),
    [
        (ECHO, pg.best_predictor(ECHO, 1), "nothing"),
        (ECHO, pg.Predictor(-0.8, 1, 0.4), "readout"),
        (ECHO, pg.window_predictor(ECHO, 2), "dynamics"),
        (pg.examples.resonance(), pg.best_predictor(pg.examples.resonance(), 1), "state size"),
        (pg.examples.crosstalk(), pg.best_predictor(pg.examples.crosstalk(), 2), "state size"),
    ],
)
def test_the_defects_and_the_blame_match_the_exact_ones(process, predictor, blame, known):
    report = run(process, predictor, process.sample(20_000, rng=1), known)
    innovation, state = pg.innovation_defect(process, predictor), pg.state_defect(process, predictor)
    widest = 0.05 * innovation + 0.005
    assert near(report.innovation_defect, innovation, widest)
    assert near(report.state_defect, state, widest)
    assert report.readout_gap == pytest.approx(report.innovation_defect - report.state_defect, abs=1e-12)
    assert (report.blame, report.nonlinear, report.cautions) == (blame, False, ())
    assert ("best linear predictor" in report.yardstick) == (not known)


@pytest.mark.parametrize("process", [ECHO, SLOW, pg.ARMA(ar=[0.97], ma=[-0.8])], ids=repr)
def test_error_bars_allow_for_dependence(process):
    predictor = pg.window_predictor(process, 2)
    truth = pg.innovation_defect(process, predictor)
    paths = process.sample(5000, paths=60, rng=0)
    found = [pg.audit(x, predictions=predictor.run(x), process=process).innovation_defect for x in paths]
    errors = np.array([estimate.error for estimate in found])
    assert np.mean(np.abs(np.array(found) - truth) < 2 * errors) >= 0.85
    assert np.median(errors) < 0.3 * truth


def test_a_slow_swing_is_not_blamed_on_the_readout_but_a_bias_is():
    predictor, paths = pg.window_predictor(SLOW, 2), SLOW.sample(5000, paths=10, rng=0)
    assert {run(SLOW, predictor, x).blame for x in paths} == {"dynamics"}
    x = paths[0]
    biased = pg.audit(x, predictions=predictor.run(x) + 2, states=predictor.states(x), process=SLOW)
    assert biased.blame == "readout"
    assert near(biased.readout_gap, 4, 1)


def test_a_window_is_worth_its_own_length():
    report = pg.audit(X, predictions=pg.window_predictor(ECHO, 4).run(X), process=ECHO)
    assert report.context_length == 4
    assert (report.state_defect, report.readout_gap, report.blame) == (None, None, None)


def test_a_state_too_large_to_search_is_not_blamed_on_its_size():
    seasonal = pg.ARMA(ar=[0] * 23 + [0.7])
    x = seasonal.sample(5000, rng=0)
    report = pg.audit(x, states=np.random.default_rng(1).normal(size=(5000, 30)), process=seasonal)
    assert (report.size_defect, report.blame) == (0, "dynamics")  # a window of 24 would lose nothing


@pytest.mark.slow
@pytest.mark.parametrize(
    ("process", "dim"),
    [
        (pg.ARMA(ar=[0] * 23 + [0.7]), 14),
        (pg.ARMA(ar=[0] * 23 + [0.7]), 20),
        (pg.ARMA(ar=[0] * 23 + [0.95]), 17),
        (pg.ARMA(ma=[0] * 23 + [0.8]), 18),
    ],
    ids=["searched", "estimated", "estimated, a strong season", "estimated, with no exact window"],
)
def test_a_state_smaller_than_the_season_is_charged_what_its_size_costs(process, dim):
    noise = np.random.default_rng(1).normal(size=(5000, dim))
    report = pg.audit(process.sample(5000, rng=0), states=noise, process=process)
    searched = pg.innovation_defect(process, pg.best_predictor(process, dim))
    assert report.size_defect == pytest.approx(searched, abs=0.05 * report.state_defect)
    assert report.blame == "dynamics"
    assert any("was estimated" in caution for caution in report.cautions) == (dim > 16)


@pytest.mark.slow
def test_the_best_state_is_still_blamed_on_its_size_beyond_the_search():
    process = pg.ARMA(ar=[0] * 23 + [0.7])
    x = process.sample(5000, rng=0)
    assert pg.audit(x, states=pg.best_predictor(process, 17).states(x), process=process).blame == "state size"


def test_readouts_are_scored_out_of_sample():
    x = ECHO.sample(1500, rng=0)
    report = pg.audit(x, states=np.random.default_rng(0).normal(size=(1500, 600)))
    assert near(report.state_defect, 0.64, 0.1)  # in sample, 600 columns of noise would explain nearly half


def test_a_nonlinear_readout_is_found():
    assert pg.audit(X, states=np.exp(IDEAL), process=ECHO).state_defect < 0.01


@pytest.mark.slow
def test_nonlinear_structure_is_reported():
    x = bent(10_000)
    report = pg.audit(x, predictions=1.5 * np.cos(2 * x), states=x)
    assert report.nonlinear
    assert near(report.innovation_defect, 1 - report.best_error, 0.1)
    assert "nonlinear structure" in " ".join(repr(report).split())
    assert not any("lag" in caution for caution in report.cautions)
    assert pg.audit(x, predictions=np.zeros(10_000), states=x).blame == "readout"


@pytest.mark.slow
@EITHER
@pytest.mark.parametrize(
    "leak",
    [
        np.roll(X, -1),
        np.roll(X, -1) + np.random.default_rng(1).normal(size=len(X)),
        0.7 * IDEAL + 0.3 * np.roll(X, -1),
        0.7 * IDEAL + 0.3 * np.roll(X, -1) + 0.15 * np.random.default_rng(1).normal(size=len(X)),
        np.convolve(X, np.ones(5) / 5, "same"),
        np.roll(IDEAL, -1),
    ],
    ids=["the target", "with noise", "in part", "in part, with noise", "a centred average", "a row early"],
)
def test_a_leak_is_refused(leak, process):
    with pytest.raises(ValueError, match="predictions seem to have seen their target"):
        pg.audit(X, predictions=leak, process=process)


@EITHER
def test_a_leak_in_the_states_is_refused(process):
    with pytest.raises(ValueError, match="states seem to have seen their target"):
        pg.audit(X, states=np.c_[X, np.roll(X, -1)], process=process)


def test_an_honest_forecast_of_a_quiet_series_is_no_leak():
    x = bent(5000, noise=0.3)
    assert pg.audit(x, predictions=1.5 * np.cos(2 * x)).nonlinear
    with pytest.raises(ValueError, match="leak"):
        pg.audit(x, predictions=np.roll(x, -1))


def test_a_deterministic_series_must_be_declared():
    x = np.full(3000, 0.3)
    for t in range(2999):
        x[t + 1] = 3.9 * x[t] * (1 - x[t])
    with pytest.raises(ValueError, match="deterministic=True"):
        pg.audit(x, predictions=3.9 * x * (1 - x))
    assert pg.audit(x, predictions=3.9 * x * (1 - x), deterministic=True).nonlinear


@pytest.mark.slow
@EITHER
@pytest.mark.parametrize("late", [np.roll(IDEAL, 1), X], ids=["fitted values", "the latest value"])
def test_a_lag_is_pointed_out(late, process):
    (caution,) = pg.audit(X, predictions=late, process=process).cautions
    assert "lag" in caution


@pytest.mark.slow
@pytest.mark.parametrize("decay", [0.5, 0.94, 0.995])
def test_a_smooth_forecast_is_no_lag_and_a_smooth_leak_is_a_leak(decay):
    x = pd.Series(SLOW.sample(5000, rng=0))
    smooth = x.ewm(alpha=1 - decay, adjust=False).mean()
    assert not any("lag" in caution for caution in pg.audit(x, predictions=smooth).cautions)
    with pytest.raises(ValueError, match="leak"):
        pg.audit(x, predictions=smooth.shift(-1))


def test_outputs_come_as_frameworks_give_them():
    series, plain = pd.Series(X), pg.audit(X, predictions=0.5 * X, process=ECHO)
    warming_up = (0.5 * series).where(series.index > 5)
    for predictions in (warming_up, 0.5 * X[:-1], (0.5 * X[:, None]).tolist()):
        assert pg.audit(series, predictions=predictions, process=ECHO).to_dict() == plain.to_dict()
    late = np.where(np.arange(len(X)) < 5000, np.nan, 0.5 * X)
    assert pg.audit(X, predictions=late, process=ECHO).rows == (5000, 19_999)


@pytest.mark.slow
def test_the_answer_follows_the_units():
    first = pg.audit(X, predictions=0.3 * X, states=X)
    second = pg.audit(1e6 * X + 1e8, predictions=3e5 * X + 1e8, states=1e-9 * X)
    assert second.innovation_defect == pytest.approx(1e12 * first.innovation_defect, rel=1e-6)
    assert second.state_defect == pytest.approx(1e12 * first.state_defect, rel=1e-6)
    assert second.context_length == first.context_length


def test_symbols_are_audited_against_the_filter():
    even = pg.examples.even()
    symbols = even.sample(20_000, rng=0)
    chances = np.array([pg.predictive_state(even, [symbol]).next_symbol[1] for symbol in (0, 1)])[symbols]
    report = pg.audit(symbols, predictions=chances, states=symbols, process=even)
    assert near(report.innovation_defect, pg.context_defect(even, 1), 0.005)
    assert report.blame == "dynamics"


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({}, ValueError, "nothing to audit"),
        ({"predictions": X[:-5]}, ValueError, "19,995 rows"),
        ({"predictions": np.c_[X, X]}, ValueError, "2 columns"),
        ({"predictions": np.where(np.arange(len(X)) == 77, np.nan, X)}, ValueError, "NaN at row 77"),
        ({"predictions": X * np.nan}, ValueError, "Only 0 rows"),
        ({"states": X, "process": pg.ARMA(ma=[0.8], sigma2=4)}, ValueError, "does not describe"),
        ({"states": X, "process": pg.examples.crosstalk()}, ValueError, "process has 2"),
        ({"states": X, "process": "ARMA"}, TypeError, "process must be"),
    ],
)
def test_bad_input_is_named(arguments, error, message):
    with pytest.raises(error, match=message):
        pg.audit(X, **arguments)


def windows(x, lags):
    return np.column_stack([np.r_[np.full(lag, x[0]), x[: len(x) - lag]] for lag in lags])


def least_squares(x, lags, training_rows):
    table = np.c_[np.ones(len(x)), windows(x, lags)]
    rows = np.arange(max(lags), training_rows - 1)
    return table @ np.linalg.lstsq(table[rows], x[rows + 1])[0]


def table_of(report):
    return " ".join(repr(report).split())


@EITHER
def test_a_history_takes_the_place_of_the_warm_up(process):
    report = pg.audit(X[3000:6000], predictions=0.3 * X[3000:6000], history=X[:3000], process=process)
    assert report.rows == (0, 2999)
    assert near(report.innovation_defect, pg.innovation_defect(ECHO, pg.Predictor(0, 1, 0.3)), 0.04)
    assert report.best_error == pytest.approx(np.mean((X[3001:6000] - IDEAL[3000:5999]) ** 2), rel=0.01)


def test_a_known_process_forecasts_from_the_history():
    report = pg.audit(X[500:535], predictions=IDEAL[500:535], history=X[:500], process=ECHO)
    assert (report.innovation_defect, report.rows) == (pytest.approx(0, abs=1e-12), (0, 34))
    assert pg.audit(X[5:1005], predictions=IDEAL[5:1005], history=X[:5], process=ECHO).rows == (95, 999)


@pytest.mark.parametrize("kind", [np.array, lambda word: "".join(map(str, word))], ids=["array", "text"])
def test_the_filter_reads_the_history_of_the_symbols(kind):
    even = pg.examples.even()
    symbols = even.sample(300, rng=0)
    chances = [pg.predictive_state(even, symbols[: t + 1]).next_symbol[1] for t in range(200, 300)]
    report = pg.audit(kind(symbols[200:]), predictions=chances, history=kind(symbols[:200]), process=even)
    assert (report.innovation_defect, report.rows) == (pytest.approx(0, abs=1e-12), (0, 99))


def test_a_history_must_come_before_the_series_and_match_it():
    table = pd.DataFrame({"a": X[:400]}, pd.date_range("2020", periods=400))
    early, late = table[:200], table[200:]
    with pytest.raises(ValueError, match="oldest row first"):
        pg.audit(early, predictions=early, history=late)
    with pytest.raises(ValueError, match="same column names"):
        pg.audit(late, predictions=late, history=early.rename(columns={"a": "b"}))
    with pytest.raises(ValueError, match="history has 2 channels"):
        pg.audit(late, predictions=late, history=np.c_[early, early])


def test_missing_dates_are_gaps_and_no_gap_is_scored():
    process = pg.ARMA(ar=[0] * 6 + [0.8])
    x = pd.Series(process.sample(3000, rng=0), pd.date_range("2000", periods=3000))
    x.iloc[[700, 2300, 2301, 2600]] = np.nan
    ideal, held = 0.8 * x.shift(6), x.iloc[2000:]
    ideal.iloc[[2299, 2300]] = 1e6  # their targets are missing
    with_nan = pg.audit(held, predictions=ideal.iloc[2000:], history=x.iloc[:2000])
    dropped = pg.audit(held.dropna(), predictions=ideal[held.dropna().index], history=x.iloc[:2000].dropna())
    assert dropped.innovation_defect == with_nan.innovation_defect
    assert near(dropped.innovation_defect, 0, 0.02)
    assert (with_nan.rows, dropped.rows, dropped.blame) == ((0, 999), (0, 996), "nothing")
    assert "4 of 3,000" in dropped.cautions[0]
    with pytest.raises(ValueError, match="gaps"):
        pg.audit(held, predictions=ideal.iloc[2000:], process=process)


@pytest.mark.parametrize(("dim", "blame"), [(1, "state size"), (2, "readout")])
def test_a_trending_series_needs_a_state_for_its_level(dim, blame):
    x = 1e4 + np.cumsum(0.5 + pg.ARMA(ar=[0.6]).sample(4000, rng=0))
    states = windows(x, range(dim))[3000:]
    report = pg.audit(x[3000:], predictions=x[3000:] + 0.5, states=states, history=x[:3000])
    assert report.best_error == pytest.approx(1, abs=0.1)
    assert near(report.innovation_defect, 0.36 / 0.64, 0.1)
    assert report.blame == blame


def test_the_table_shows_three_parts_that_add_up():
    process, model = pg.examples.resonance(), pg.Predictor(0.2, 1, 0.1)
    report = run(process, model, process.sample(5000, rng=0))
    size = pg.innovation_defect(process, pg.best_predictor(process, 1))
    assert report.size_defect == pytest.approx(size)
    assert near(report.dynamics_defect, pg.state_defect(process, model) - size, 0.5)
    assert size + report.dynamics_defect + report.readout_gap == pytest.approx(report.innovation_defect)
    assert f"due to state size {size:.3g} due to dynamics " in table_of(report)
    assert "due to readout" in table_of(report)


def weekly(rows, seed):
    """Hourly, with a daily and a weekly season. Its best predictor uses seven lags, and its error is 1."""
    polynomial = np.ones(1)
    for period, weight in ((1, 0.8), (24, 0.5), (168, 0.85)):
        polynomial = np.convolve(polynomial, np.r_[1, np.zeros(period - 1), -weight])
    x = signal.lfilter([1], polynomial, np.random.default_rng(seed).normal(size=rows + 5000))
    return x[5000:], signal.lfilter(-polynomial[1:], [1], x)[5000:]


@pytest.mark.parametrize("before", [0, 1400])
@pytest.mark.parametrize("seed", range(3))
def test_a_long_season_makes_no_model_nonlinear_and_clears_no_bad_one(seed, before):
    x, ideal = weekly(2000, seed)
    noisy = ideal + np.random.default_rng(9).normal(size=2000)
    good, bad = (
        pg.audit(x[1400:], predictions=f[1400:], history=x[1400 - before : 1400]) for f in (ideal, noisy)
    )
    assert not good.nonlinear
    assert bad.blame is None
    assert "nothing stands out" not in table_of(bad)
    assert any("history=" in caution for caution in bad.cautions) == (not before)
    if before:
        assert near(bad.innovation_defect, 1, 0.25)


def test_outliers_do_not_hide_twice_the_best_error():
    wild = IDEAL[:2000] + 45 * (np.arange(2000) == 1500)
    report = pg.audit(X[:2000], predictions=wild)
    assert report.best_error < report.innovation_defect < 2 * report.innovation_defect.error
    assert report.blame is None


def test_only_the_model_s_own_nonlinearity_counts():
    x = bent(3000)
    assert not pg.audit(x, states=windows(x, range(2))).nonlinear
    assert not pg.audit(x, predictions=least_squares(x, range(400), 3000)).nonlinear  # by overfitting
    assert pg.audit(x, states=np.cos(2 * x)).nonlinear


@pytest.mark.parametrize(
    "law",
    [
        lambda x: 1.5 * np.cos(2 * x[-30]),
        lambda x: 1.5 * np.tanh(x[-2] * x[-5]),
        lambda x: 1 - 0.9 * abs(x[-1]),
    ],
    ids=["a distant lag", "a product", "a threshold"],
)
def test_nonlinear_models_are_called_so(law):
    x, forecasts, noise = np.zeros(3001), np.zeros(3000), np.random.default_rng(0).normal(size=3000)
    for t in range(30, 3000):
        forecasts[t] = law(x[: t + 1])
        x[t + 1] = forecasts[t] + noise[t]
    assert pg.audit(x[2000:3000], predictions=forecasts[2000:], history=x[:2000]).nonlinear


def test_a_seasonal_model_is_no_leak_until_it_is_a_row_early():
    x, ideal = weekly(2000, 0)
    assert pg.audit(x[1400:], predictions=x[1400 - 167 : -167]).innovation_defect > 0
    for leak in (ideal[1401:], 0.7 * ideal[1400:-1] + 0.3 * x[1401:]):
        with pytest.raises(ValueError, match="leak"):
            pg.audit(x[1400:], predictions=leak, history=x[:1400])


def test_error_bars_allow_for_long_memory_without_the_process():
    predictor = pg.window_predictor(SLOW, 2)
    truth = pg.innovation_defect(SLOW, predictor)
    found = [
        pg.audit(x, predictions=predictor.run(x)).innovation_defect
        for x in SLOW.sample(2000, paths=20, rng=0)
    ]
    assert sum(abs(estimate - truth) < 2 * estimate.error for estimate in found) >= 17
