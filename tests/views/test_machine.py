import numpy as np
import pytest
from matplotlib.patches import Circle, Polygon

import predgeom as pg


@pytest.mark.parametrize(
    "hmm", [pg.examples.golden_mean(), pg.examples.parity_check(), pg.examples.mess3()], ids=range(3)
)
def test_each_arrow_ends_on_the_rim_of_its_target(hmm):
    _, axes = pg.panels({})
    pg.draw_machine(axes, hmm)
    circles = [patch for patch in axes.patches if isinstance(patch, Circle)]
    tips = [patch.xy[0] for patch in axes.patches if isinstance(patch, Polygon)]
    targets = np.argwhere(hmm.transitions.any(axis=0))[:, 1]
    gaps = [np.hypot(*(tip - circles[target].center)) for tip, target in zip(tips, targets, strict=True)]
    np.testing.assert_allclose(gaps, circles[0].radius)


def test_symbols_stay_text():
    figure, axes = pg.panels({})
    pg.draw_machine(axes, pg.HMM([[[0.5]], [[0.5]]], alphabet=["$\\oops", "$"]))
    figure.draw_without_rendering()
    assert axes.texts[-1].get_text() == "$\\oops: 0.5\n$: 0.5"


def test_no_label_covers_a_loop():
    figure, axes = pg.panels({})
    pg.draw_machine(axes, pg.markov_chain(0.9 * np.eye(4) + 0.1 * np.roll(np.eye(4), 1, axis=1)))
    figure.draw_without_rendering()
    loops = [patch.get_window_extent() for patch in axes.patches if len(patch.get_path()) == 4]
    assert len(loops) >= 4
    labels = [text.get_window_extent() for text in axes.texts if text.get_text().endswith("0.9")]
    assert [label.count_overlaps(loops) for label in labels] == [0] * 4
