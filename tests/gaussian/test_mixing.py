import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from twins import random_arma, random_varma, seeds

import predgeom as pg

SHEAR = np.array([[1.0, 0.7], [-0.4, 1.5]])
UNIMODULAR = SHEAR @ np.array([np.eye(2), [[0.6, 0.9], [-0.4, -0.6]]])
FILTERS = {
    "constant": SHEAR[None],
    "unimodular": UNIMODULAR,
    "invertible": np.array([SHEAR, [[0.3, -0.2], [0.4, 0.1]]]),
    "not invertible": np.array([np.eye(2), [[1.1, -1.2], [0.9, 0.8]], [[0.2, 0], [0, -0.3]]]),
}
SOURCES = {
    "rational": pg.independent(pg.ARMA([0.5], [0.4]), pg.ARMA(ma=[-0.6], sigma2=2)),
    "moving averages": pg.independent(pg.ARMA(ma=[0.4]), pg.ARMA()),
    "one d": pg.independent(pg.FARIMA(0.3), pg.FARIMA(0.3, [0.5])),
    "two d": pg.independent(pg.FARIMA(0.4), pg.FARIMA(0.1, [0.5], sigma2=2)),
    "a density": pg.independent(pg.Spectral(lambda theta: np.exp(np.cos(theta))), pg.FARIMA(-0.2)),
}
every_mixture = pytest.mark.parametrize(
    ("source", "matrices"),
    [pytest.param(y, s, id=f"{a}, {b}") for a, y in SOURCES.items() for b, s in FILTERS.items()],
)


def slow_autocovariance(source, matrices, lags):
    terms = [(a, b, j - i) for i, a in enumerate(matrices) for j, b in enumerate(matrices)]
    return sum(a @ source.autocovariance(lags + shift) @ b.T for a, b, shift in terms)


@every_mixture
def test_a_mixture_has_the_right_moments_and_defects(source, matrices):
    mixed, gamma = pg.mix(source, matrices), slow_autocovariance(source, matrices, np.arange(1201))
    assert_allclose(mixed.autocovariance(range(40)), gamma[:40], atol=1e-10)
    errors = [pg.direct.best_window(gamma, length)[1] for length in range(8)]
    assert_allclose(pg.defect_covariance(mixed, range(8)) + mixed.innovation_variance, errors, atol=1e-9)
    found = pg.durbin_levinson(gamma)
    assert_allclose(pg.pacf(mixed, range(1, 8)), found.pacf[:7], atol=1e-9)
    assert_allclose(found.variances[-1], mixed.innovation_variance, atol=2e-3)
    assert_allclose(-pg.ar_weights(mixed, [1, 2, 3]), found.coefficients[:3], atol=0.02)


@pytest.mark.slow
@every_mixture
def test_a_mixture_has_an_outer_factor_and_state_defects(source, matrices):
    mixed, theta = pg.mix(source, matrices), np.array([1e-3, 0.7, -2.0])
    outer = mixed.outer_factor(theta)
    rebuilt = outer @ mixed.innovation_variance @ outer.conj().transpose(0, 2, 1)
    assert_allclose(rebuilt, mixed.spectral_density(theta), rtol=1e-9)
    assert_allclose(outer @ mixed.inverse_outer_factor(theta) - np.eye(2), 0, atol=1e-9)
    window = pg.window_predictor(mixed, 2)
    assert_allclose(pg.innovation_defect(mixed, window), pg.context_defect(mixed, 2), rtol=1e-8, atol=1e-20)
    bracket = pg.state_bounds(mixed, 1)
    assert 0 <= bracket.lower <= bracket.upper <= pg.context_defect(mixed, 0)


@pytest.mark.parametrize("matrices", FILTERS.values(), ids=FILTERS)
def test_samples_of_a_mixture(matrices):
    mixed = pg.mix(SOURCES["two d"], matrices)
    first, second = mixed.sample(2, paths=40_000, rng=0).transpose(1, 2, 0)
    assert_allclose(
        second @ first.T / 40_000, mixed.autocovariance(1), atol=0.025 * mixed.autocovariance(0).max()
    )


def test_two_orders_near_one_half_keep_their_slow_variance():
    pair = pg.independent(pg.FARIMA(0.49), pg.FARIMA(0.45))
    assert_allclose(pg.state_bounds(pair, 0).upper, pg.context_defect(pair, 0), rtol=1e-9)


@given(seeds)
def test_a_constant_mixture_is_the_varma_in_another_basis(seed):
    source = random_varma(seed, q=2)
    inverse, mixed = np.linalg.inv(SHEAR), pg.mix(source, SHEAR)
    direct = pg.VARMA(
        SHEAR @ source.ar @ inverse, SHEAR @ source.ma @ inverse, cov=SHEAR @ source.cov @ SHEAR.T
    )
    for quantity in (pg.phase_coefficients, pg.ma_weights, pg.pacf):
        assert_allclose(quantity(mixed, [1, 2, 5]), quantity(direct, [1, 2, 5]), atol=1e-9)
    for name in ("forward", "backward", "phase"):
        assert_allclose(
            *(getattr(pg.spectral_factors(each, 0.7), name) for each in (mixed, direct)), atol=1e-9
        )


def test_rational_mixtures_keep_tiny_defects_and_their_degree():
    assert_allclose(pg.context_defect(pg.mix(pg.ARMA(), [2, 1]), 300), 3 * 0.25**301, rtol=1e-9)
    mixed = pg.mix(pg.independent(pg.ARMA([0.5]), pg.ARMA([-0.3])), UNIMODULAR)
    assert pg.context_length(mixed, 0) == 2
    assert pg.innovation_defect(mixed, pg.best_predictor(mixed, pg.mcmillan_degree(mixed))) < 1e-25


def test_a_filter_with_a_zero_on_the_circle():
    mixed = pg.mix(SOURCES["rational"], [np.eye(2), [[1, 0.3], [0, 0.2]]])
    expected = np.trace(pg.direct.best_window(mixed.autocovariance(range(31)), 30)[1]) - 3
    assert_allclose(pg.context_defect(mixed, 30), expected, rtol=1e-8)


def test_different_orders_get_a_tight_bracket_or_a_carried_one():
    bracket = pg.state_bounds(pg.mix(SOURCES["two d"], SHEAR), 3)
    assert bracket.upper < 1.5 * bracket.lower
    negative = pg.mix(SOURCES["a density"], UNIMODULAR)
    carried = pg.state_bounds(negative, 2)
    assert carried.source == "the unmixed channels"
    assert 0 < carried.lower < carried.upper


@pytest.mark.parametrize("matrices", [SHEAR[None], UNIMODULAR], ids=["constant", "unimodular"])
@pytest.mark.parametrize("source", [SOURCES["rational"], SOURCES["two d"]], ids=["rational", "two d"])
def test_transport_multiplies_the_error_by_the_first_matrix(source, matrices):
    predictor = pg.Predictor([[0.5, 0.2], [-0.1, 0.3]], [[1, 0.5], [0, 1]], [[0.3, 0.1], [-0.2, 0.4]])
    carried = pg.transport(predictor, matrices)
    assert carried.dim == 2 + 4 * (len(matrices) - 1)
    y = source.sample(50, rng=0)
    x = sum(np.vstack([np.zeros((k, 2)), y])[:50] @ matrix.T for k, matrix in enumerate(matrices))
    assert_allclose(x[1:] - carried.run(x)[:-1], (y[1:] - predictor.run(y)[:-1]) @ matrices[0].T, atol=1e-12)
    same_error = pg.innovation_defect(pg.mix(source, matrices[0]), pg.transport(predictor, matrices[0]))
    assert_allclose(pg.innovation_defect(pg.mix(source, matrices), carried), same_error, rtol=1e-9)


@given(seeds)
def test_the_context_defect_lies_in_the_shifted_band(seed):
    source, lengths = pg.independent(random_arma(seed), random_arma(seed + 1)), np.arange(12)
    for matrices in (SHEAR, UNIMODULAR):
        band, defect = (
            pg.mixed_context_bounds(source, matrices, lengths),
            pg.context_defect(pg.mix(source, matrices), lengths),
        )
        assert (band.lower <= defect * (1 + 1e-8)).all()
        assert (defect <= band.upper * (1 + 1e-8)).all()
    assert np.isinf(band.upper).tolist() == [True, True] + [False] * 10


@pytest.mark.parametrize(("matrices", "shift"), [(SHEAR, 0), (UNIMODULAR, 1)])
def test_the_context_band_of_two_echoes_has_a_closed_form(matrices, shift):
    def defect(lengths):
        return sum((1 - b2) * b2 ** (lengths + 1) / (1 - b2 ** (lengths + 1)) for b2 in (0.25, 0.64))

    source, lengths = pg.independent(pg.ARMA(ma=[0.5]), pg.ARMA(ma=[0.8])), np.arange(2, 12)
    most, least = np.linalg.svd(SHEAR, compute_uv=False) ** 2
    band = pg.mixed_context_bounds(source, matrices, lengths)
    assert_allclose(band.lower, least * defect(lengths + shift))
    assert_allclose(band.upper, most * defect(lengths - shift))


def test_the_state_band_shifts_by_the_register():
    source = SOURCES["one d"]
    least, most = np.linalg.svd(SHEAR, compute_uv=False)[::-1] ** 2
    band = pg.mixed_state_bounds(source, UNIMODULAR, [1, 5])
    assert_allclose(band.upper, [np.inf, most * pg.state_bounds(source, 1).upper])
    assert_allclose(band.lower[0], least * pg.state_bounds(source, 5).lower)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda y: pg.mix(y, [[1, 2], [2, 4]]), "singular"),
        (lambda y: pg.mix(y, [np.diag([1, 0]), np.eye(2)]), "S_0 is singular"),
        (lambda y: pg.mix(y, np.eye(3)), "2 x 2"),
        (lambda y: pg.mixed_context_bounds(y, FILTERS["invertible"], 3), "not a polynomial"),
        (lambda y: pg.mixed_state_bounds(y, [np.eye(2), 1e-9 * np.eye(2)], 3), "not a polynomial"),
        (lambda y: pg.transport(pg.Predictor(0, 1, 1), [1, 0.5]), "not a polynomial"),
        (lambda y: pg.independent(), "at least one"),
    ],
)
def test_bad_mixtures_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call(SOURCES["rational"])


def test_independent_channels_have_the_pacf_and_phase_of_their_joint_model():
    stack = pg.independent(pg.ARMA([0.5], [0.4]), pg.ARMA(ma=[-0.6], sigma2=2))
    joint = pg.VARMA([np.diag([0.5, 0])], [np.diag([0.4, -0.6])], cov=np.diag([1, 2]))
    for quantity in (pg.pacf, pg.phase_coefficients):
        assert_allclose(quantity(stack, range(1, 9)), quantity(joint, range(1, 9)), atol=1e-12)


@pytest.mark.parametrize("units", [[1, 1], [1e-6, 1e6]])
@pytest.mark.parametrize(
    ("second", "degree"),
    [
        ([[0.3, 0.1], [0, 0.2]], 3),
        ([[2.3, 0.1], [0.4, 0.2]], 3),  # a zero inside the disc
        ([[-2, 0], [0, 0.2]], 2),  # its reflection cancels the pole at 0.5
        ([[-0.5, 0], [0, 0]], 1),
    ],
)
def test_the_degree_of_a_mixture_is_the_rank_of_its_hankel_matrix(second, degree, units):
    def mixed(scale):
        channels = pg.independent(
            pg.ARMA([0.5], sigma2=scale[0] ** 2), pg.ARMA(ma=[0.5], sigma2=scale[1] ** 2)
        )
        return pg.mix(channels, [np.eye(2), np.array(second) * np.divide.outer(scale, scale)])

    plain = mixed([1, 1])
    assert (
        pg.mcmillan_degree(mixed(units))
        == np.linalg.matrix_rank(pg.hankel_section(plain, 12), 1e-9)
        == degree
    )
    assert pg.innovation_defect(plain, pg.best_predictor(plain, degree)) < 1e-24
