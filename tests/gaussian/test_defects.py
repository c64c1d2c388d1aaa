import mpmath as mp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import linalg
from twins import random_arma, random_predictor, random_varma, seeds

import predgeom as pg


@given(seeds, st.sampled_from([random_arma, random_varma]))
def test_defects_match_the_time_domain(seed, make):
    process = make(seed)
    predictor = random_predictor(seed, process.channels)
    innovation, state = (
        pg.direct.innovation_defect(process, predictor),
        pg.direct.state_defect(process, predictor),
    )
    assert_allclose(pg.innovation_defect(process, predictor), innovation, rtol=1e-11)
    assert_allclose(pg.state_defect(process, predictor), state, rtol=1e-9)
    assert_allclose(pg.innovation_defect(process, pg.best_readout(process, predictor)), state, rtol=1e-9)


@pytest.mark.parametrize(
    ("process", "length"),
    [
        (pg.ARMA(ma=[0.5]), 30),
        (pg.ARMA([0.9999], [1.0]), 7),
        (pg.ARMA([2 * 0.99999 * np.cos(1), -(0.99999**2)], [0.5]), 3),
        (pg.FARIMA(0.499), 0),
        (pg.FARIMA(-0.45, [0.5]), 300),
        (pg.examples.slow_weights(order=500), 20),
        (pg.Spectral(lambda theta: np.exp(3 * np.cos(5 * theta)), d=0.2), 4),
        (random_varma(1, d=0.4), 5),
    ],
    ids=range(8),
)
def test_a_window_costs_its_context_defect(process, length):
    window, expected = pg.window_predictor(process, length), pg.context_defect(process, length)
    # The first case has a defect of 1e-19, whose square root is known to 1e-16.
    tolerance = 1e-9 + 1e-15 / np.sqrt(expected)
    assert_allclose(pg.innovation_defect(process, window), expected, rtol=tolerance)
    assert_allclose(pg.state_defect(process, window), expected, rtol=tolerance)


def exact_state_defect(d, poles):
    """For fractional noise, from hypergeometric sums of its autocovariance."""
    with mp.workdps(80):
        d, poles = mp.mpf(d), [mp.mpf(pole) for pole in poles]
        variance = mp.gamma(1 - 2 * d) / mp.gamma(1 - d) ** 2
        sums = [variance * mp.hyp2f1(1, d, 1 - d, pole) for pole in poles]
        pairs = list(zip(poles, sums, strict=True))
        gram = mp.matrix([[(s + t - variance) / (1 - a * b) for a, s in pairs] for b, t in pairs])
        cross = mp.matrix([(s - variance) / a for a, s in pairs])
        return float(variance - 1 - (cross.T * mp.lu_solve(gram, cross))[0])


@pytest.mark.parametrize(
    "poles",
    [1 - np.geomspace(1e-10, 0.7, 14), [0.5, 0.5 + 1e-9, 0.5 + 2e-9], np.linspace(0.1, 0.9, 25)],
    ids=["slow", "nearly equal", "crowded"],
)
@pytest.mark.parametrize("d", [0.45, -0.3])
def test_slow_and_nearly_dependent_states(d, poles):
    predictor = pg.Predictor.from_poles(poles, np.ones(len(poles)))
    assert_allclose(pg.state_defect(pg.FARIMA(d), predictor), exact_state_defect(d, poles), rtol=1e-8)


def test_the_best_readout_of_slow_states_attains_the_state_defect():
    poles, process = 1 - np.geomspace(1e-10, 0.7, 14), pg.FARIMA(0.45)
    fitted = pg.best_readout(process, pg.Predictor.from_poles(poles, np.ones(14)))
    assert_allclose(pg.innovation_defect(process, fitted), exact_state_defect(0.45, poles), rtol=1e-8)


@pytest.mark.parametrize("rotate", [False, True])
@pytest.mark.parametrize(("poles", "drive"), [([0.5, -0.7, 0.2], [1, 0, 1]), ([0.5, 0.2, 0.5], [1, 1, 3])])
def test_an_idle_or_repeated_state_adds_nothing(poles, drive, rotate):
    basis = linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0] if rotate else np.eye(3)
    padded = pg.Predictor(basis @ np.diag(poles) @ basis.T, basis @ drive, np.ones(3))
    echo = pg.examples.echo()
    expected = pg.state_defect(echo, pg.Predictor.from_poles([0.5, 0.2], [1, 1]))
    assert_allclose(pg.state_defect(echo, padded), expected)
    assert_allclose(pg.innovation_defect(echo, pg.best_readout(echo, padded)), expected)


def test_the_units_of_a_state_do_not_matter():
    echo, tiny = pg.examples.echo(), pg.Predictor(np.diag([0.5, -0.7]), [1, 1e-30], [1, 1])
    assert_allclose(pg.state_defect(echo, tiny), pg.state_defect(echo, pg.Predictor(tiny.A, [1, 1], [1, 1])))


def test_simulation_agrees():
    process = pg.examples.crosstalk()
    predictor, series = pg.best_predictor(process, 1), process.sample(400_000, rng=0)
    error = np.mean(np.sum((series[1:] - predictor.run(series)[:-1]) ** 2, axis=1))
    assert_allclose(error - 2, pg.innovation_defect(process, predictor), rtol=0.03)
