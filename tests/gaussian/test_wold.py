"""A process of the reader's own, and channels in very different units."""

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special
from twins import random_varma

import predgeom as pg


def own_filter(process, **members):
    """It gives only the three members that are required."""
    known = process.filter
    required = {
        "cov": known.cov.tolist(),
        "ma_weights": lambda _, lags: known.ma_weights(lags),
        "ar_weights": lambda _, lags: known.ar_weights(lags),
    }
    return type("Own", (pg.WoldFilter,), required | members)()


QUANTITIES = [
    lambda process: process.autocovariance([-2, 0, 7]),
    lambda process: process.inverse_outer_factor([0.3, 2]),
    lambda process: pg.context_defect(process, [0, 3, 9]),
    lambda process: pg.context_length(process, 1e-4),
    lambda process: pg.pacf(process, [1, 4]),
    lambda process: pg.phase_coefficients(process, [-1, 0, 2]),
    lambda process: pg.hankel_singular_values(process, 2),
    lambda process: pg.state_bounds(process, 1).upper,
]


@pytest.mark.parametrize("d", [0, 0.3])
@pytest.mark.parametrize("short", [pg.examples.resonance(), pg.examples.crosstalk()], ids=range(2))
def test_three_members_give_every_quantity(short, d):
    own = pg.FilteredNoise(own_filter(short), d)
    same = (
        pg.FARIMA(d, short.ar, short.ma)
        if own.channels == 1
        else pg.VARFIMA(d, short.ar, short.ma, cov=short.cov)
    )
    for quantity in QUANTITIES:
        assert_allclose(quantity(own), quantity(same), rtol=1e-5, atol=1e-12)
    assert own.sample(5, rng=0).shape == same.sample(5, rng=0).shape


def test_the_exponential_model_has_bessel_functions_for_autocovariances():
    class Exponential(pg.WoldFilter):
        cov = np.eye(1)

        def ma_weights(self, lags):
            return (0.7**lags / special.factorial(lags)).reshape(-1, 1, 1)

        def ar_weights(self, lags):
            return self.ma_weights(lags) * (-1.0) ** lags[:, None, None]

    assert_allclose(pg.FilteredNoise(Exponential()).autocovariance(range(9)), special.iv(range(9), 1.4))


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"cov": [[-1.0]]}, "positive"),
        ({"ma_weights": lambda _, lags: 0.5**lags}, r"shape must be \(3, 1, 1\)"),
        ({"ma_weights": lambda _, lags: 0.8 ** np.arange(len(lags))[:, None, None]}, "each of the lags"),
        ({"ar_weights": lambda _, lags: np.where(lags > 999, np.inf, 1.0)[:, None, None]}, "invertible"),
        ({"ar_weights": lambda _, lags: ((-0.8) ** lags + (lags == 168))[:, None, None]}, "their inverse"),
        ({"ar_weights": lambda _, lags: 0.5 ** lags[:, None, None]}, "their inverse"),
    ],
)
def test_a_wrong_filter_is_refused(members, message):
    with pytest.raises(ValueError, match=message):
        pg.FilteredNoise(own_filter(pg.examples.echo(), **members))


def test_a_filter_may_be_changed_and_used_again():
    class Changing(pg.WoldFilter):
        cov = property(lambda self: np.eye(1))

        def ma_weights(self, lags):
            return ((lags == 0) + self.echo * (lags == self.delay))[:, None, None]

        def ar_weights(self, lags):
            return ((lags % self.delay == 0) * (-self.echo) ** (lags // self.delay))[:, None, None]

    own, processes = Changing(), []
    for own.echo, own.delay in ((0.5, 1), (0.2, 8760)):
        processes.append(pg.FilteredNoise(own))
    assert_allclose([process.autocovariance(0) for process in processes], [1.25, 1.04])


def test_a_spectrum_whose_range_float64_cannot_hold_is_refused():
    def weights(sign):
        return lambda _, k: (sign**k * np.exp(k * np.log(10) - special.gammaln(k + 1)))[:, None, None]

    steep = own_filter(pg.ARMA(), ma_weights=weights(1.0), ar_weights=weights(-1.0))
    with pytest.raises(ValueError, match="cannot be resolved"):
        pg.context_defect(pg.FilteredNoise(steep), 8)


def in_units(process, units):
    ratios = np.outer(units, 1 / np.array(units))
    return pg.VARMA(process.ar * ratios, process.ma * ratios, cov=process.cov * np.outer(units, units))


UNITS = [(1, 1e7, 1e14), (1e14, 1, 1e7), (1, 1e20, 1), (1e-12, 1e12, 1e12)]


@pytest.mark.parametrize("units", UNITS)
@pytest.mark.parametrize("seed", range(3))
def test_what_has_no_units_does_not_depend_on_them(seed, units):
    def invariants(process):
        matrices = [
            pg.pacf(process, [1, 2]),
            pg.durbin_levinson(process.autocovariance(range(3))).pacf,
            pg.pacf(pg.mix(process, np.eye(3)), [1, 2]),
            pg.phase_coefficients(process, [0, 1]),
        ]
        degrees = pg.mcmillan_degree(process), pg.mcmillan_degree(pg.window_predictor(process, 2))
        return np.append(np.linalg.svd(matrices, compute_uv=False), degrees)

    plain = random_varma(seed, q=3)
    assert_allclose(invariants(in_units(plain, units)), invariants(plain), atol=1e-8)


@pytest.mark.parametrize("units", UNITS)
def test_each_entry_of_the_pacf_matches_many_digits(units):
    process = in_units(random_varma(0, q=3), units)
    with mp.workdps(200):
        variance, lagged = (mp.matrix(each.tolist()) for each in process.autocovariance([0, 1]))
        sizes, axes = mp.eigsy((variance + variance.T) / 2)
        inverse_root = axes * mp.diag([size**-0.5 for size in sizes]) * axes.T
        exact = np.array((inverse_root * lagged * inverse_root).tolist(), float)
    assert_allclose(pg.pacf(process, 1), exact, atol=1e-9)
