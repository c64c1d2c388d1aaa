import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from scipy import linalg, optimize, special
from twins import random_arma, random_predictor, random_varma, seeds

import predgeom as pg
from predgeom.gaussian.solvers.certificate import _Certificate
from predgeom.gaussian.solvers.phase_operator import PhaseOperator


def test_sections_of_an_ar3():
    bounds = [pg.section_bound(pg.examples.three_lags(), 2, size).lower for size in (1, 2, 3, 4, 10, 100)]
    assert_allclose(bounds, [0, 0, 7.16e-4, 5.37e-4, 2.15e-4, 2.15e-5], rtol=2e-3)


@pytest.mark.parametrize(
    "process", [pg.examples.resonance(), pg.ARMA([0.5], [0.3, -0.4, 0.2], 3), random_varma(2)], ids=range(3)
)
def test_the_phase_bound_is_that_of_a_long_weighted_section(process):
    q, size = process.channels, 200
    root = linalg.sqrtm(np.atleast_2d(process.innovation_variance))
    blocks = root @ np.reshape(pg.phase_coefficients(process, range(1, 2 * size)), (-1, q, q))
    weights = np.sqrt(
        np.repeat(special.binom(2 * np.arange(size), np.arange(size)) / 4.0 ** np.arange(size), q)
    )
    matrix = np.block([[blocks[i + j] for j in range(size)] for i in range(size)]) * np.outer(
        weights, weights
    )
    squares = linalg.svdvals(matrix) ** 2
    assert_allclose(pg.phase_bound(process, [0, 1]).lower, [squares.sum(), squares[1:].sum()], rtol=1e-5)


def test_the_phase_bound_reaches_the_slow_tail():
    # With no states it is the sum of all the squared phase coefficients from lag 1 on.
    everything = (np.sin(0.4 * np.pi) / np.pi) ** 2 * special.zeta(2, 0.6)
    assert_allclose(pg.phase_bound(pg.FARIMA(0.4), 0).lower, everything, rtol=1e-4)
    assert pg.phase_bound(pg.FARIMA(0.4), 12).lower > 2.98e-8 / 20


def test_the_cost_of_a_pair_matches_plain_convolutions():
    process, size = random_varma(4, q=2, ma_radius=0.4), 3
    operator = PhaseOperator(process.filter, 16)
    pairing, cost = operator.leading(size)
    terms = len(operator.matrix) // 2
    scale = np.sqrt(special.binom(2 * np.arange(terms), np.arange(terms)) / 4.0 ** np.arange(terms))[
        :, None, None
    ]
    left, right = (
        linalg.qr(part[:, :size], mode="economic")[0].reshape(terms, 2, size) * scale
        for part in (operator._left, operator._right.T)
    )
    mixture, g = np.random.default_rng(0).normal(size=(size, size)), np.zeros((2 * terms, 2, 2))
    for lag, row in enumerate(left):
        g[lag : lag + terms] += row @ mixture @ right.transpose(0, 2, 1)
    phase = pg.phase_coefficients(process, range(1, 4 * terms + 1))
    images = [np.einsum("jab,jcb->ac", g, phase[i : i + 2 * terms]) for i in range(2 * terms)]
    assert_allclose(
        mixture.ravel() @ cost @ mixture.ravel(), np.sum(g**2) - np.sum(np.square(images)), rtol=1e-6
    )
    assert_allclose(
        np.sum(pairing * mixture),
        np.sum(g * (linalg.sqrtm(process.innovation_variance) @ phase[: 2 * terms])),
    )


def test_the_certificate_has_the_right_gradient():
    certificate = _Certificate(PhaseOperator(pg.examples.crosstalk().filter, 16), dim=1, pairs=3, size=5)
    x = certificate.start + 0.05 * np.random.default_rng(0).normal(size=len(certificate.start))
    numerical = optimize.approx_fprime(x, lambda at: certificate.objective(at, 12)[0], 1e-7)
    assert_allclose(certificate.objective(x, 12)[1], numerical, atol=1e-4)


@pytest.mark.parametrize("process", [pg.ARMA([0.5], [0.7, 0.2]), pg.FARIMA(0.3, [-0.8], [0.7])], ids=repr)
def test_the_truncated_ar_bound_sums_the_whole_tail(process):
    sizes = np.abs(pg.ar_weights(process, range(2**20)))
    beyond = 0 if not getattr(process, "d", 0) else sizes[-1] * 2**20 / process.d
    expected = process.autocovariance(0) * (np.array([sizes[2:].sum(), sizes[10:].sum()]) + beyond) ** 2
    assert_allclose(pg.truncated_ar_bound(process, [1, 9]).upper, expected, rtol=1e-5)


@given(seeds)
def test_upper_bounds_hold_for_the_predictors_that_they_describe(seed):
    process, predictor = random_arma(seed), random_predictor(seed, 1)
    error = -pg.ar_weights(process, range(1, 1001)) - predictor.markov_parameters(1000)
    peak = process.spectral_density(np.linspace(0, np.pi, 20_001)).max()
    assert_allclose(pg.transfer_bound(process, predictor).upper, peak * error @ error, rtol=1e-5)
    for build, bound in (
        (pg.truncated_ar_predictor, pg.truncated_ar_bound),
        (pg.balanced_truncation, pg.hankel_tail_bound),
    ):
        assert (
            pg.innovation_defect(process, build(process, 1)) <= bound(process, 1).upper * (1 + 1e-9) + 1e-24
        )


def test_the_hankel_tail_bound_follows_its_formula():
    process = pg.examples.crosstalk()
    tail = pg.hankel_singular_values(process, 4)[1:].sum()
    assert_allclose(
        pg.hankel_tail_bound(process, [1, 9]).upper, [8 * pg.spectral_range(process)[1] * tail**2, 0]
    )
    assert pg.hankel_tail_bound(pg.FARIMA(0.3), 1).upper == np.inf


def test_a_cut_through_a_conjugate_pair_moves_back():
    poles, weights = [0.9j, -0.9j], [-0.45j, 0.45j]
    process = pg.ARMA(ma=[0, 0.81])
    assert_allclose(
        pg.pole_tail_bound(process, [0, 1, 2, 3], poles, weights).upper,
        np.array([1, 1, 0, 0]) * 1.81**2 * 0.81 / 0.19,
    )
    with pytest.raises(ValueError, match="do not expand"):
        pg.pole_tail_bound(process, 1, poles, [-0.4j, 0.4j])


def test_the_untuned_bound_holds_one_state_short_of_the_degree():
    season = pg.examples.season(18, 0.7)
    assert 0 < pg.certified_bound(season, 17).lower <= pg.context_defect(season, 17)
    assert pg.certified_bound(season, 18).lower == 0
