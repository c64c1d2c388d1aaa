import numpy as np
import pandas as pd
import pytest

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


def test_nonlinear_structure_is_reported():
    x = bent(10_000)
    report = pg.audit(x, predictions=1.5 * np.cos(2 * x), states=x)
    assert report.nonlinear
    assert near(report.innovation_defect, 1 - report.best_error, 0.1)
    assert "nonlinear structure" in " ".join(repr(report).split())
    assert not any("lag" in caution for caution in report.cautions)
    assert pg.audit(x, predictions=np.zeros(10_000), states=x).blame == "readout"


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


@EITHER
@pytest.mark.parametrize("late", [np.roll(IDEAL, 1), X], ids=["fitted values", "the latest value"])
def test_a_lag_is_pointed_out(late, process):
    (caution,) = pg.audit(X, predictions=late, process=process).cautions
    assert "lag" in caution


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
