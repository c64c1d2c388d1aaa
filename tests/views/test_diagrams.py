import numpy as np
import pytest

import predgeom as pg

BLOCKS = {"x": ("data", 0, 0), "s": ("state", 1, 0, pg.colors.state), "y": ("forecast", 1, 1)}


@pytest.mark.parametrize("arrow", [("x", "s"), ("s", "y", "C"), ("s", "s", "A")])
def test_an_arrow_runs_from_edge_to_edge(arrow):
    figure, axes = pg.panels({})
    pg.draw_blocks(axes, BLOCKS, [arrow])
    figure.draw_without_rendering()
    boxes = {
        name: text.get_bbox_patch().get_window_extent()
        for name, text in zip(BLOCKS, axes.texts[:3], strict=True)
    }
    points = axes.texts[3].arrow_patch.get_path().vertices[:-1]  # the last one only closes the head
    assert not any(box.contains(*point) for box in boxes.values() for point in points)
    assert boxes[arrow[0]].padded(5).contains(*points[0])
    assert boxes[arrow[1]].padded(5).contains(*points[-2])


def test_a_time_line_has_a_dot_for_each_step_and_a_head_for_an_open_end():
    _, axes = pg.panels({})
    pg.draw_timeline(axes, [("past", -np.inf, 0, "k"), ("window", -2, 0, "k")], {1: "next"})
    marks = [
        (line.get_marker(), list(line.get_xdata())) for line in axes.lines if line.get_marker() != "None"
    ]
    assert marks == [("o", [-3, -2, -1, 0]), ("<", [-4]), ("o", [-2, -1, 0])]


def test_mistakes_are_named():
    _, axes = pg.panels({})
    with pytest.raises(ValueError, match=r"they name \['z'\]"):
        pg.draw_blocks(axes, BLOCKS, [("x", "z")])
    with pytest.raises(ValueError, match="first step before the last"):
        pg.draw_timeline(axes, [("window", 2, 1, "k")], {})
