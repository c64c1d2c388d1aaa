import gzip
import json
import re

import numpy as np
import pytest

import predgeom as pg
from predgeom.views import Explorer, Slider
from predgeom.views.figure import RENDERING

BOX = {"xlim": (0, 3), "ylim": (0, 3)}


def explore(draw, values=(1, 2, 3), panels=(BOX,)):
    return Explorer(draw, panels, {"a": Slider("a", values)}, "A figure")


def pictures(explorer, indices):
    slider, picture = explorer.widget.children
    for index in indices:
        slider.index = index
        yield picture.value.partition("</style>")[2]


def test_nothing_of_one_position_is_left_in_the_next():
    def draw(axes, a):
        axes.plot([0, a], label=f"line {a}")
        axes.stem([1], [a], label=f"stem {a}")
        axes.bar([2], [a], label=f"bar {a}")
        if a == 2:
            axes.set(title="only here", xlabel="renamed")
            axes.annotate("note", (1, 1), (2, 2), arrowprops={})
            axes.legend(loc="upper left")
        if a == 3:
            raise ValueError("too <big>")

    first, second, invalid, again = pictures(explore(draw), [0, 1, 2, 0])
    assert again == first
    assert re.findall(r"(?:line|stem|bar) \d", second) == ["line 2", "stem 2", "bar 2"]
    assert all(text in second and text not in first for text in ("only here", "renamed", "note<"))
    assert "too &lt;big&gt;" in invalid
    assert "line 3" not in invalid


def test_the_still_does_not_disturb_the_live_picture():
    explorer = explore(lambda axes, a: axes.plot([0, a]), panels=[BOX | {"xlabel": "x", "ylabel": "y"}])
    before = list(pictures(explorer, [1, 0]))
    explorer._repr_mimebundle_()
    assert list(pictures(explorer, [1, 0])) == before


def test_under_a_kernel_the_sliders_come_first_and_then_a_picture_that_outlives_them(monkeypatch):
    monkeypatch.delenv(RENDERING, raising=False)
    monkeypatch.setattr("predgeom.views.explorer.display", (displayed := []).append)
    explorer = explore(lambda axes, a: axes.plot([0, len(a)]), ["one", "three"])
    data = explorer._repr_mimebundle_()[0]
    assert displayed == [explorer.widget]
    assert data["image/png"] in data["text/html"]
    assert type(explorer.widget.children[0]).__name__ == "RadioButtons"


def test_an_invalid_start_still_gives_working_sliders():
    def draw(axes, a):
        if a == 1:
            raise ValueError("not yet")
        axes.plot([0, a], label="line")

    explorer = explore(draw)
    assert "not yet" in explorer._repr_mimebundle_()[0]["text/plain"]
    assert ">line<" in next(pictures(explorer, [1]))


@pytest.mark.parametrize("changed", [0, 2, 4])
def test_summary_sees_the_ends_and_the_middle(changed):
    def summary(bump):
        return repr(explore(lambda axes, a: axes.plot([0, 1 + bump * (a == changed)]), range(5)))

    assert summary(0) == summary(1e-15) != summary(0.01)


def test_site_stores_shared_panels_once_and_stays_light(monkeypatch):
    def draw(left, right, a, b):
        x = np.linspace(0, 3, 200)
        left.plot(x, 1.5 + np.sin(a * x))
        right.plot(x, 1.5 + np.sin(a * x + b), "o-")

    monkeypatch.setenv(RENDERING, "site")
    sliders = {"a": Slider("a", range(1, 7)), "b": Slider("b", range(5))}
    html = Explorer(draw, [BOX, BOX], sliders, "Waves")._repr_mimebundle_()[0]["text/html"]
    data = json.loads(re.search(r"<script[^>]*>(.*)</script>", html)[1])
    assert (len(data["frames"]), len(data["fragments"])) == (30, 6 + 30)
    assert len(gzip.compress(html.encode())) < 30 * 2000


def test_too_many_positions_are_refused_before_any_drawing():
    sliders = {name: Slider(name, range(9)) for name in "abc"}
    with pytest.raises(ValueError, match=r"729 positions.*limit is 600"):
        Explorer(lambda *axes, **values: pytest.fail("drawn"), [BOX], sliders, "A figure")


@pytest.mark.parametrize(
    ("draw", "panel", "error", "message"),
    [
        (lambda axes, a: None, {"xlim": (0, 1)}, ValueError, "panel 1 needs fixed limits: add ylim"),
        (lambda axes, a: None, BOX | {"xlim": (0, None)}, ValueError, "add xlim"),
        (lambda axes, a: axes.set_ylim(0, a), BOX, ValueError, "change limits"),
        (lambda axes, a: axes.semilogy([1, a]), BOX | {"ylim": (1, 3)}, ValueError, "or scales"),
        (lambda axes, a: axes.twinx(), BOX, ValueError, "add axes"),
        (lambda axes, a: 1 / (a - 3), BOX, ZeroDivisionError, "division"),
    ],
)
def test_faults_of_the_author_are_raised_at_once(draw, panel, error, message):
    with pytest.raises(error, match=message):
        explore(draw, panels=[panel])


def test_slider_values_are_tidy_and_told_apart():
    assert Slider("a", np.arange(-0.3, 0.15, 0.1)).values == (-0.3, -0.2, -0.1, 0, 0.1)
    assert Slider("a", [1e-200, 1e-100, 1.0]).readouts == ["1e−200", "1e−100", "1"]
    assert Slider("a", [0.99999, 0.999999]).readouts == ["0.99999", "0.999999"]
    assert [type(value) for value in Slider("a", np.arange(2)).values] == [int, int]


@pytest.mark.parametrize(
    ("values", "start", "index"),
    [(["a", "b"], None, 0), (["a", "b"], "b", 1), ([0, 1 / 3], 0.3333, 1), ([0.9999, 0.99999], 0.99999, 1)],
)
def test_slider_start(values, start, index):
    assert Slider("a", values, start).index == index


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("", [1, 2]), "label"),
        (("a", [1]), "two or more"),
        (("a", [1, 1.0]), "all different"),
        (("a", [1, np.nan]), "numbers or short strings"),
        (("a", [1, 2], 1.5), "start must be one of"),
        (("a", [1e-9, 1e-6], 1e-12), "start must be one of"),
    ],
)
def test_bad_slider(arguments, message):
    with pytest.raises(ValueError, match=message):
        Slider(*arguments)


def test_a_title_from_the_panel_settings_stays_inside_the_picture():
    panel = dict(title="a title", xlim=(0, 1), ylim=(0, 1))
    stage = Explorer(lambda axes, slope: None, [panel], {"slope": Slider("slope", [1, 2])}, "alt")._stage
    assert stage.figure.panels[0].title.get_window_extent().y1 <= stage._boxes[0].y1


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda axes, a: axes.plot([1, 2], [1] * int(a + 1)), "same first dimension"),
        (lambda axes, a: axes.plot(np.ones(2) + np.ones(int(a + 1))), "broadcast"),
        (lambda axes, a: pg.FARIMA(a + 1), "fails at every position.*between -0.5 and 0.5"),
    ],
)
def test_the_authors_mistake_is_raised(draw, message):
    with pytest.raises(ValueError, match=message):
        explore(draw)


def test_a_position_that_the_package_refuses_shows_the_reason():
    assert "at a = 3: d is 0.6" in repr(explore(lambda axes, a: pg.FARIMA(a / 5)))
