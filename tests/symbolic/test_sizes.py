"""An absurd size gets an exact answer or a refusal, and never all the memory."""

import tracemalloc

import numpy as np
import pytest
from twins import SYMBOLIC

import predgeom as pg

HUGE = 10**12
KERNEL = dict(width=1, discount=0.9)
BITS = np.random.default_rng(0).integers(0, 2, 100_000)

OF_ANY_PROCESS = {
    "words": lambda process: process.words(HUGE),
    "futures": lambda process: pg.predictive_state(process, "0").words(HUGE),
    "sample": lambda process: process.sample(HUGE),
    "word": lambda process: process.word_probability(range(HUGE)),
    "block entropy": lambda process: pg.block_entropy(process, HUGE),
    "many lengths": lambda process: pg.redundancy(process, range(1, HUGE)),
    "weights": lambda process: pg.redundancy_weights(process, HUGE),
    "distance": lambda process: pg.kernel_distance(process, "0", "1", length=HUGE, **KERNEL),
    "cut": lambda process: pg.truncation_error(process, "0", length=HUGE, **KERNEL),
    "discount": lambda process: pg.truncation_error(process, "0", length=1, width=1, discount=1 - 1 / HUGE),
}
REFUSED = {
    f"{question} of {name}": lambda call=call, name=name: call(SYMBOLIC[name])
    for question, call in OF_ANY_PROCESS.items()
    for name in ("even", "clock", "power law", "thue morse")
} | {
    "3**40 words": lambda: SYMBOLIC["mess3"].words(40),
    "3**40 beliefs": lambda: pg.mixed_states(SYMBOLIC["mess3"], 40),
    "long words": lambda: SYMBOLIC["thue morse"].words(16_000),
    "mixed states": lambda: pg.mixed_states(SYMBOLIC["even"], HUGE),
    "steps": lambda: pg.lyapunov_exponent(SYMBOLIC["mess3"], steps=HUGE),
    "lasting doubt": lambda: pg.unsynchronised(pg.examples.even(1e-9), HUGE),
    "lasting defect": lambda: pg.context_defect(pg.examples.even(1e-9), HUGE),
    "window": lambda: pg.redundancy(SYMBOLIC["thue morse"], HUGE),
    "many windows": lambda: pg.context_defect(SYMBOLIC["thue morse"], range(10**6)),
    "substitution's rank": lambda: pg.word_rank(SYMBOLIC["thue morse"], HUGE, 1),
    "renewal's rank": lambda: pg.word_rank(SYMBOLIC["power law"], 1, HUGE),
    "exponential weights": lambda: pg.exponential_weights(0.5, HUGE),
    "power law weights": lambda: pg.power_law_weights(1, HUGE),
    "law of symbols": lambda: pg.empirical_law(BITS, 10_000),
    "law of numbers": lambda: pg.empirical_law(BITS / 2, 10_000),
    "embedding": lambda: pg.conditional_embedding(BITS, length=HUGE, **KERNEL),
    "embedding of symbols": lambda: pg.conditional_embedding(BITS, length=5000, **KERNEL),
    "embedding of numbers": lambda: pg.conditional_embedding(np.zeros(10**6), length=10_000, **KERNEL),
    "embedding of many kinds": lambda: pg.conditional_embedding(np.arange(10**5), length=30, **KERNEL),
    "causal states": lambda: pg.causal_states(range(HUGE)),
    "period": lambda: pg.examples.season(HUGE),
    "order": lambda: pg.examples.slow_weights(order=HUGE),
}


@pytest.mark.parametrize("call", REFUSED.values(), ids=REFUSED)
def test_absurd_sizes_are_refused_in_little_memory(call):
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="limit"):
            call()
        assert tracemalloc.get_traced_memory()[1] < 500e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("function", "name", "sizes", "expected"),
    [
        (pg.unsynchronised, "even", [HUGE], 0),
        (pg.unsynchronised, "mess3", [HUGE], 1),
        (pg.unsynchronised, "sns", [HUGE], 0.75),
        (pg.redundancy, "mess3", [HUGE], 0),
        (pg.word_rank, "mess3", [HUGE, HUGE], 3),
    ],
)
def test_absurd_sizes_with_a_closed_form_are_answered(function, name, sizes, expected):
    assert function(SYMBOLIC[name], *sizes) == pytest.approx(expected, abs=1e-12)
