import mpmath as mp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from twins import exact_arma, exact_farima, random_arma, random_varma, seeds

import predgeom as pg


def assert_exact(ar, ma, last):
    _, pacf, defects = exact_arma(ar, ma, last)
    process, kept = pg.ARMA(ar, ma), defects > 1e-200
    assert_allclose(pg.context_defect(process, range(last + 1))[kept], defects[kept], rtol=1e-8)
    envelope = np.sqrt(np.abs(defects / (1 + defects)))[:-1]
    assert (np.abs(pg.pacf(process, range(1, last + 1)) - pacf) <= 1e-8 * envelope)[kept[:-1]].all()


@pytest.mark.parametrize("b", [0.5, 0.9, -0.99])
def test_an_echo_matches_its_closed_form_down_to_1e_200(b):
    lengths = np.arange(int(-100 / np.log10(abs(b))))
    power = b ** (2 * lengths + 2)
    assert_allclose(
        pg.context_defect(pg.ARMA(ma=[b]), lengths), (1 - b * b) * power / (1 - power), rtol=1e-10
    )


@given(seeds)
def test_random_models_match_many_digits(seed):
    process = random_arma(seed, radius=0.99, most=4)
    assert_exact(process.ar, process.ma, 40)


@pytest.mark.parametrize(
    ("ar", "ma"),
    [
        ([], np.poly([-0.9] * 6)[1:]),
        (-np.poly([0.9999] * 2)[1:], [0.3]),
        (-np.poly([0.999] * 4)[1:], []),
        ([0.5], np.poly([0.5, -0.25])[1:]),
        ([0.9], np.poly([0.9, -0.3])[1:]),
        ([0.7], [-0.69999999]),
        ([], [3, 3, 1]),
        ([], np.convolve([1, -1], np.r_[1, np.zeros(11), -1])[1:]),
        (np.r_[np.zeros(51), 0.8], np.r_[np.zeros(51), 0.5]),
        (np.r_[0.1, np.zeros(98), 0.8], []),
    ],
    ids=range(10),
)
def test_ill_conditioned_models_match_many_digits(ar, ma):
    assert_exact(ar, ma, 160)


def test_a_tiny_pacf_keeps_its_digits():
    assert_allclose(pg.pacf(pg.ARMA([0.9], [0.5]), 100), -1.14e-30, rtol=5e-3)


def test_a_loud_echo_is_scaled_by_its_innovation():
    assert_allclose(pg.context_defect(pg.ARMA(ma=[2]), range(4)), [1, 1 / 5, 1 / 21, 1 / 85])


def test_sparse_and_enormous_lengths():
    lengths = np.array([3, 1000, 10**6, 10**12])
    assert_allclose(pg.context_defect(pg.ARMA(ma=[1]), lengths), 1 / (lengths + 1), rtol=1e-10)
    assert_allclose(pg.context_defect(pg.ARMA(ma=[1]), lengths[:3]), 1 / (lengths[:3] + 1), rtol=1e-10)
    assert pg.context_defect(pg.ARMA(ma=[0.5]), 10**12) == 0


@pytest.mark.parametrize("d", [-0.49, -1e-6, 0.1, 0.4, 0.499])
def test_fractional_noise_matches_gamma_functions(d):
    lengths = [0, 1, 63, 64, 65, 1000, 10**6, 10**12]
    with mp.workdps(70):
        e = mp.mpf(d)
        logs = [mp.loggamma(n + 1) + mp.loggamma(n + 1 - 2 * e) - 2 * mp.loggamma(n + 1 - e) for n in lengths]
        exact = [float(mp.expm1(value)) for value in logs]
    assert_allclose(pg.context_defect(pg.FARIMA(d, sigma2=2), lengths) / 2, exact, rtol=1e-12)


@pytest.mark.parametrize(
    ("d", "ar", "ma"), [(0.45, [0.9], []), (-0.4, [0.5], [0.4]), (1e-4, [0.5], []), (0.2, [], [1.0])]
)
def test_farima_matches_many_digits(d, ar, ma):
    _, pacf, defects = exact_farima(d, ar, ma, 300)
    process = pg.FARIMA(d, ar, ma)
    assert_allclose(pg.context_defect(process, range(301)), defects, rtol=1e-8)
    assert_allclose(pg.pacf(process, range(1, 301)), pacf, rtol=1e-7)


@pytest.mark.parametrize("process", [pg.FARIMA(0.3, [0.5], [-0.3]), random_varma(0, d=-0.3)], ids=repr)
def test_the_far_tail_joins_the_recursion_and_the_law(process):
    found = pg.durbin_levinson(process.autocovariance(range(4001)))
    innovation = np.trace(np.atleast_2d(process.innovation_variance))
    near, far = pg.context_defect(process, [4000, 10**12])
    assert_allclose(near, np.trace(np.atleast_2d(found.variances[-1])) - innovation, rtol=1e-7)
    assert_allclose(far * 1e12, 0.09 * innovation, rtol=1e-7)
    assert_allclose(pg.pacf(process, [4000, 10**9])[0], found.pacf[-1], atol=1e-11)


def test_what_cannot_be_resolved_is_refused():
    with pytest.raises(ValueError, match="six digits"):
        pg.context_defect(pg.FARIMA(0.2, ma=[1]), 10**9)


@pytest.mark.parametrize("ma", [[], [0.5]])
def test_long_autoregressions_match_a_dense_solve(ma):
    process = pg.ARMA(pg.examples.slow_weights(order=2000).ar, ma)
    gamma = np.fft.irfft(process.spectral_density(np.linspace(0, np.pi, 2**14 + 1)))
    assert_allclose(process.autocovariance([0, 7, 2500]), gamma[[0, 7, 2500]], atol=1e-13)
    dense = [pg.direct.best_window(gamma[:, None, None], length)[1].item() - 1 for length in (0, 3, 40)]
    assert_allclose(pg.context_defect(process, [0, 3, 40]), dense, rtol=1e-7)


@given(seeds, st.sampled_from([0.7, 1.5]))
def test_many_channels_match_a_dense_solve(seed, ma_radius):
    process = random_varma(seed, ma_radius=ma_radius)
    gamma = process.autocovariance(range(7))
    dense = [pg.direct.best_window(gamma, length)[1] - process.innovation_variance for length in range(7)]
    assert_allclose(pg.defect_covariance(process, range(7)), dense, atol=1e-9 * gamma.max())
    assert_allclose(
        pg.context_defect(process, range(7)), np.trace(dense, axis1=1, axis2=2), atol=1e-9 * gamma.max()
    )
    assert_allclose(pg.pacf(process, range(1, 7)), pg.durbin_levinson(gamma).pacf, atol=1e-8)


def test_the_units_of_a_channel_do_not_matter():
    plain, units = random_varma(4, q=2, ma_radius=1.3), np.array([1e8, 1e-8])
    ratio, square = np.outer(units, 1 / units), np.outer(units, units)
    scaled = pg.VARMA(plain.ar * ratio, plain.ma * ratio, cov=plain.cov * square)
    assert_allclose(
        pg.defect_covariance(scaled, [0, 9]) / square, pg.defect_covariance(plain, [0, 9]), rtol=1e-8
    )


def test_results_take_the_shape_of_the_lengths():
    echo = pg.examples.echo()
    curve = pg.context_defect(echo, range(4))
    assert_allclose(pg.context_defect(echo, [[3, 0], [3, 1]]), curve[[[3, 0], [3, 1]]])
    assert isinstance(pg.context_defect(echo, 2.0), float)
    assert pg.context_defect(echo, []).shape == (0,)
    assert pg.pacf(random_varma(0, q=2), [[1, 2, 3]]).shape == (1, 3, 2, 2)


@pytest.mark.parametrize(
    ("process", "defect", "length"),
    [
        (pg.ARMA(ma=[0.5]), 0.01, 3),
        (pg.ARMA(ma=[0.5]), 1e-200, 331),
        (pg.ARMA(ma=[0.5]), 1.0, 0),
        (pg.ARMA(ma=[1]), 0.1, 9),
        (pg.ARMA(ma=[1]), 0.001, 999),
        (pg.ARMA([0.5, -0.3, 0.2]), 0, 3),
        (pg.ARMA([0.5, 0]), 0, 1),
        (pg.ARMA([0.5], [-0.5]), 0, 0),
        (pg.examples.slow_weights(order=300), 0, 300),
        (pg.FARIMA(0.3), 1e-12, 90_000_000_000),
    ],
    ids=range(10),
)
def test_context_length(process, defect, length):
    assert pg.context_length(process, defect) == length


@given(seeds, st.floats(-30, 0))
def test_context_length_is_the_first_that_suffices(seed, exponent):
    process = random_arma(seed)
    length = pg.context_length(process, 10**exponent)
    assert np.argmax(pg.context_defect(process, range(length + 2)) <= 10**exponent) == length


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: pg.context_defect(pg.ARMA(), -1), ValueError, "at least 0"),
        (lambda: pg.context_defect(pg.ARMA(), 1.5), ValueError, "whole"),
        (lambda: pg.context_defect(pg.ARMA(), range(10**12)), ValueError, "limit"),
        (lambda: pg.context_defect([1.0, 2.0], 1), TypeError, "must be a process"),
        (lambda: pg.pacf(pg.ARMA(), 0), ValueError, "at least 1"),
        (lambda: pg.context_length(pg.ARMA(), -1), ValueError, "negative"),
        (lambda: pg.context_length(pg.ARMA(ma=[0.5]), 0), ValueError, "no finite window"),
        (lambda: pg.context_length(pg.FARIMA(0.3), 1e-30), ValueError, "more than 2"),
    ],
)
def test_bad_questions_are_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()
