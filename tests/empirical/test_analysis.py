import io
import json
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels import datasets

import predgeom as pg
from predgeom.empirical import progress
from predgeom.empirical.analysis.models.model import Model

NOISE = np.random.default_rng(0).normal(size=2000)
TIME = np.arange(2000) / 2000
SEASONAL = pg.ARMA(ar=[0.5, *[0] * 50, 0.6, -0.3])


def answer(report):
    return report.context_length, report.context_interval, report.state_dimension, report.state_interval


@pytest.mark.slow
@pytest.mark.parametrize(
    ("process", "model", "states"),
    [
        (pg.ARMA(), "white noise", 0),
        (pg.ARMA(ar=[0.5, -0.3], sigma2=9), "AR(2)", 2),
        (pg.ARMA(ar=[0.995]), "AR(1)", 1),
        (pg.ARMA(ar=[2.7607, -3.8106, 2.6535, -0.9238]), "AR(4)", 4),
        (pg.ARMA(ma=[0.8]), "MA(1)", 1),
        (pg.ARMA(ar=[0.95], ma=[-0.7]), "ARMA(1, 1)", 1),
        (pg.FARIMA(0.35), "FARIMA(0, d, 0)", 2),
        (SEASONAL, "seasonal ARMA(1, 0)(1, 0)[52]", 52),
        (pg.VARMA(ar=[[[0.5, 0], [0.9, 0.3]]], cov=np.eye(2)), "VAR(1)", 2),
        (pg.VARMA(ar=[np.outer([1, 1, 0], [0.3, 0.3, 0.5])], cov=np.eye(3)), "VAR(1)", 1),
        (pg.VARFIMA(0.3, ar=[[[0, 0.4], [0, 0]]], cov=np.eye(2)), "VARFIMA(1, d, 0)", 3),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_known_process_is_recovered(process, model, states):
    x = process.sample(20_000, rng=3)
    report, budget = pg.analyze(x + 5), 0.01 * np.trace(np.atleast_2d(process.innovation_variance))
    length = pg.context_length(process, budget)
    only_a_bound = ("No small state was found, so the state dimension is an upper bound.",)
    assert (report.model, report.cautions) == (model, only_a_bound if process is SEASONAL else ())
    assert report.context_interval[0] <= length <= report.context_interval[1] <= 1.3 * length + 1
    assert report.state_interval[0] <= report.state_dimension == states <= report.state_interval[1]
    np.testing.assert_allclose(report.process.innovation_variance, process.innovation_variance, 0.03, 0.03)
    np.testing.assert_allclose(
        pg.ar_weights(report.process, [1, 2]), pg.ar_weights(process, [1, 2]), atol=0.03
    )
    np.testing.assert_allclose(report.mean, x.mean(axis=0) + 5)
    assert report.predictor.dim == states
    assert pg.innovation_defect(process, report.predictor) < 1.2 * budget
    assert abs(report.held_out.ratio - 1) < 0.06


@pytest.mark.slow
def test_intervals_cover_and_are_not_trivial():
    process = pg.FARIMA(0.3)
    low, high = np.array([pg.analyze(x).context_interval for x in process.sample(1500, paths=20, rng=0)]).T
    assert np.mean((low <= 9) & (high >= 9)) >= 0.85
    assert 3 < np.mean(high - low) < 9


@pytest.mark.slow
def test_the_interval_covers_a_seasonal_moving_average():
    process = pg.ARMA([0.5], [0] * 51 + [-0.7])
    reports = [pg.analyze(x) for x in process.sample(520, paths=6, rng=1)]
    low, high = np.transpose([report.context_interval for report in reports])
    assert pg.context_length(process, 0.01) == 260
    assert np.sum((low <= 260) & (high >= 260)) >= 5
    assert np.mean([report.process.ma[51] for report in reports]) == pytest.approx(-0.7, abs=0.05)


def test_the_measurement_overrules_a_model_that_misses_distant_lags():
    process = pg.ARMA(np.bincount([0, 96, 150], [0.3, 0.3, 0.3]))  # no form that is tried has these lags
    report = pg.analyze(process.sample(6000, rng=0))
    assert report.context_length == 151 == len(report.process.ar)
    assert report.important_lags == (1, 97, 151)
    assert report.context_interval[1] > 200
    assert any("context length is the measured one" in caution for caution in report.cautions)
    assert pg.innovation_defect(process, report.predictor) < 0.05


def test_a_curve_does_not_answer_beyond_its_end():
    with pytest.raises(ValueError, match="curve ends at size"):
        pg.analyze(pg.FARIMA(0.4).sample(5000, rng=0)).context_curve.needed(1e-4)


@pytest.mark.slow
def test_an_interval_allows_for_a_faint_lag_on_its_own():
    paths = pg.ARMA(ar=[0] * 7 + [0.12]).sample(1000, paths=20, rng=0)
    assert np.mean([pg.analyze(x).context_interval[1] >= 8 for x in paths]) >= 0.8


@pytest.mark.slow
@settings(max_examples=4)
@given(st.floats(-9, 9), st.floats(-1e4, 1e4), st.sampled_from([1, 2]))
def test_the_answer_ignores_means_and_units(power, shift, channels):
    x = pg.examples.crosstalk().sample(800, rng=0)[:, :channels]
    scale = np.array([-(10.0**power), 3.0])[:channels]
    plain, scaled = pg.analyze(x), pg.analyze((x + shift) * np.abs(scale))
    assert answer(scaled) == answer(plain)
    expected = np.outer(scale, scale).squeeze() * plain.process.innovation_variance
    np.testing.assert_allclose(np.abs(scaled.process.innovation_variance), np.abs(expected), rtol=1e-5)


def test_every_call_gives_the_same_json():
    x = pg.FARIMA(0.3).sample(600, rng=0)
    assert json.dumps(pg.analyze(x).to_dict()) == json.dumps(pg.analyze(pd.Series(x)).to_dict())


def test_a_fitted_window_costs_about_its_length_over_n():
    report = pg.analyze(pg.FARIMA(0.4).sample(4000, rng=0), 0.001)
    # The loss d² / L + L / N is least at L = d √N = 25, and stays within a half of that from 10 to 66.
    assert 10 <= report.usable_window <= 66
    assert report.extrapolated
    assert "extrapolated" in repr(report)
    np.testing.assert_array_equal(
        report.context_curve.extrapolated, report.context_curve.sizes > report.usable_window
    )
    held = report.held_out
    for length in (100, 400):
        cost = length / (held.rows - length)
        assert held.excess[length] == pytest.approx(cost - 0.8 / np.sqrt(4000), abs=3 * held.error[length])
    assert held.excess[400] > 0.05


def test_an_interval_reaches_past_the_drawn_band():
    report = pg.analyze(pg.FARIMA(0.3).sample(50_000, rng=0), 1e-5)
    assert (
        report.context_curve.sizes[-1]
        < report.context_interval[0]
        < 9000
        < report.context_interval[1]
        < 11_000
    )


@pytest.mark.parametrize(
    "process",
    [
        pg.ARMA(ar=[0.9], ma=[0.5]),
        pg.FARIMA(0.4, ar=[0.5]),
        pg.VARFIMA(0.2, ar=[[[0.5, 1], [0, 0]]], cov=np.eye(2)),
    ],
    ids=repr,
)
def test_a_draw_has_the_autocovariance_of_its_process(process):
    model = Model(getattr(process, "d", 0.0), *process.filter.polynomials, process.filter.cov)
    found = model.autocovariance(model.short_autocovariance(), 300)
    np.testing.assert_allclose(found, process.filter.autocovariance(np.arange(301)), atol=1e-6)


def test_published_orders():
    sunspots = pg.analyze(datasets.sunspots.load_pandas().data["SUNACTIVITY"])
    assert (sunspots.model, sunspots.context_length) == ("AR(9)", 9)  # R's ar() chooses 9
    flow = pg.analyze(datasets.nile.load_pandas().data["volume"])
    assert any("level shift" in caution and "row 28" in caution for caution in flow.cautions)  # 1899


@pytest.mark.parametrize(
    ("series", "message"),
    [
        (np.where(np.arange(2000) % 3, np.nan, NOISE), "more than half.*--as-listed"),
        (
            pd.Series(NOISE, pd.Timestamp("2000") + pd.to_timedelta((NOISE**2).cumsum(), "h")),
            "uneven.*--as-listed",
        ),
        (
            pd.Series(NOISE, pd.date_range("2000", periods=2000).delete(-1).insert(0, pd.Timestamp("2000"))),
            "more than one row",
        ),
        (np.full(100, 0.1), "constant"),
        (NOISE[:20], "too short: it has 20 rows"),
        (np.tile(NOISE[:7], 100), "exactly predictable"),
        (np.c_[NOISE[1:], NOISE[:-1]], "exactly predictable"),
        (np.c_[NOISE, 2 * NOISE + 1], "column 1 is a combination.*--column"),
        (NOISE.reshape(2, -1), "Transpose"),
        (np.broadcast_to(0.0, 10**12), "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_unmistakable_is_refused(series, message):
    with pytest.raises(ValueError, match=message):
        pg.analyze(series)


def test_text_and_bad_tolerances_are_refused():
    with pytest.raises(TypeError, match="real numbers only"):
        pg.analyze(pd.DataFrame({"x": NOISE, "site": "Aswan"}))
    for tolerance in (0, 1e-9, np.nan):
        with pytest.raises(ValueError, match="tolerance"):
            pg.analyze(NOISE, tolerance)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("series", "doubt"),
    [
        (NOISE + (TIME > 0.4), "level shift"),
        (NOISE + 8 * (TIME > 0.4), "level shift"),
        (pg.FARIMA(0.49).sample(2000, rng=0), "near 1/2"),
        (
            np.append(*(pg.ARMA(ar=[a]).sample(1000, rng=0) for a in (0.6, -0.6))),
            "correlations of series change",
        ),
        (NOISE[:80], "record is short"),
        (np.diff(NOISE), "differenced once too often"),
        (pd.Series(np.where(np.arange(2000) == 700, -999, NOISE)).drop(range(50, 150)), "Row 600"),
        (
            pd.Series(np.where(TIME == 0.001, -999, NOISE)[::-1], pd.date_range("2000", periods=2000)),
            "(2005-06-20)",
        ),
        (pd.DataFrame({"x": NOISE, "twice": 2 * NOISE}), "'twice' is a combination"),
        (np.where(np.arange(2000) == 700, -999, NOISE), "Row 700"),
        (NOISE * (1 + (TIME > 0.75)), "may be changing"),
        (np.c_[pg.FARIMA(0.4).sample(2000, rng=1), NOISE], "one d for all"),
        (pd.Series(NOISE, pd.date_range("2000", periods=2000))[::-1], "sorted by their dates"),
        (pd.Series(NOISE, pd.bdate_range("2000", periods=2002).delete([50, 300])), "skip 2 of the weekdays"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_doubt_is_shown_with_the_answer(series, doubt):
    report = pg.analyze(series)
    assert any(doubt in caution for caution in report.cautions)
    assert doubt in " ".join(repr(report).split())


def test_clustered_errors_widen_the_intervals():
    scale = np.exp(0.8 * pg.ARMA(ar=[0.98], sigma2=0.04).sample(2000, rng=0))
    calm, stormy = (pg.analyze(NOISE * size) for size in (1, scale))
    assert stormy.context_curve.upper[0] > 2 * calm.context_curve.upper[0]
    assert stormy.effective_rows < 1000 < 1800 < calm.effective_rows


def test_a_columns_name_stays_text():
    name = r"<script>$\frac{$"
    report = pg.analyze(pd.Series(NOISE, name=name))
    assert "<script>" not in report._repr_html_()
    assert "&lt;script&gt;" in report._repr_html_()
    figure = report.plot()
    assert name in figure.axes[0].get_title()
    assert figure._repr_png_().startswith(b"\x89PNG")  # as mathematics, the name would not parse


def test_long_work_shows_a_bar_on_a_terminal_only(monkeypatch):
    class Terminal(io.StringIO):
        isatty = staticmethod(lambda: True)

    monkeypatch.setattr(progress, "PATIENCE", 0)
    monkeypatch.delenv("TQDM_DISABLE")
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    for stream, shown in ((Terminal(), True), (io.StringIO(), False)):
        monkeypatch.setattr(sys, "stderr", stream)
        pg.analyze(NOISE)
        assert ("Drawing models" in stream.getvalue()) == shown
