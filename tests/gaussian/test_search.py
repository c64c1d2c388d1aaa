import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from twins import random_arma, random_varma, seeds

import predgeom as pg

THREE_CHANNELS = pg.VARMA(
    [[[0.58, 0.1, -0.44], [-0.34, 0.57, 0.07], [-0.62, -0.03, -0.41]]],
    [[[-0.44, -0.34, -0.5], [0.39, -0.04, -0.42], [0.29, 0.59, -1.16]]],
    cov=[[1.12, -0.62, 0.43], [-0.62, 0.79, -0.35], [0.43, -0.35, 0.79]],
)
processes = st.one_of(
    st.builds(random_arma, seeds, st.just(0.95), st.just(5)),
    st.builds(random_varma, seeds, st.sampled_from([0, 0, 0.3, -0.3])),
    st.builds(pg.FARIMA, st.sampled_from([-0.4, 0.1, 0.45]), st.floats(-0.9, 0.9), st.floats(-0.9, 0.9)),
)


def best(process, dim):
    return pg.innovation_defect(process, pg.best_predictor(process, dim))


@pytest.mark.parametrize(
    ("process", "dims", "known", "ratio"),
    [
        (pg.FARIMA(0.4), [1, 4, 12], [0.0326163625, 1.517352208e-4, 2.982541e-8], 1.25),
        (THREE_CHANNELS, [1, 2], [1.475063945, 0.3778902558], 1.02),
        (
            pg.ARMA([0.9], [-0.3, 0.4, 0.25, -0.2]),
            [1, 2, 3],
            [0.2656057449, 0.0482252731, 1.223295791e-3],
            1.01,
        ),
        (pg.ARMA([1.2, -0.7], [0.5, 0.6, 0.3]), [1, 2], [1.108410865, 0.05424794928], 1.01),
    ],
    ids=range(4),
)
def test_values_found_by_an_independent_search_are_met_and_bracketed(process, dims, known, ratio):
    bracket = pg.state_bounds(process, dims)
    assert_allclose(bracket.upper, known, rtol=1e-4)
    assert (bracket.lower <= bracket.upper).all()
    assert (bracket.upper <= ratio * bracket.lower).all()


@given(seeds)
@settings(max_examples=10)
def test_one_state_beats_every_pole_on_a_grid(seed):
    process = random_arma(seed, most=4)
    scan = min(pg.state_defect(process, pg.Predictor(pole, 1, 1)) for pole in np.linspace(-0.98, 0.98, 60))
    assert best(process, 1) <= scan * (1 + 1e-6)


@pytest.mark.slow
@given(processes)
def test_the_best_beats_its_rivals_and_no_lower_bound_beats_it(process):
    bracket, rounding = pg.state_bounds(process, range(4)), 1e-24 * (1 + pg.context_defect(process, 0))
    assert (bracket.lower <= bracket.upper).all()
    assert (np.diff(bracket.upper) <= rounding).all()
    assert (bracket.upper <= pg.window_bound(process, range(4)).upper * (1 + 1e-9) + rounding).all()
    if getattr(process, "d", 0) >= 0:
        truncated = [pg.innovation_defect(process, pg.balanced_truncation(process, dim)) for dim in range(4)]
        assert (bracket.upper <= np.array(truncated) * (1 + 1e-9) + rounding).all()


@given(seeds, st.sampled_from([random_arma, random_varma]))
def test_exact_from_the_degree_on(seed, make):
    process = make(seed)
    degree = pg.mcmillan_degree(process)
    for dim in (degree, degree + 3, 10**6):
        assert pg.best_predictor(process, dim).dim == degree
        assert best(process, dim) < 1e-24 * pg.context_defect(process, 0)


def test_the_result_does_not_depend_on_earlier_calls():
    fresh, used = pg.FARIMA(0.3, [0.5]), pg.FARIMA(0.3, [0.5])
    pg.best_predictor(used, 5)
    assert_array_equal(pg.best_predictor(fresh, 3).A, pg.best_predictor(used, 3).A)


def test_a_unit_root_is_approached_by_a_stable_predictor():
    assert best(pg.ARMA(ma=[1]), 1) < 1e-10


def test_a_density_is_matched_once_it_has_enough_states():
    spectral = pg.Spectral(pg.examples.resonance().spectral_density)
    assert best(spectral, 2) < 1e-20
    assert pg.state_bounds(spectral, 2).lower == 0


def test_rounding_in_a_sharp_spectrum_gives_no_false_bound():
    assert pg.state_bounds(pg.ARMA(-np.poly([0.99] * 4)[1:]), 4).lower == 0


def test_too_many_states_are_refused_at_once():
    with pytest.raises(ValueError, match="limit is 48"):
        pg.state_bounds(pg.FARIMA(0.3), [40, 1000])
