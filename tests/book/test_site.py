"""The built pages: the sample chapter in detail, and every page of the real book for what all must do."""

import gzip
import re
from collections import Counter

import pytest
import yaml
from matplotlib.colors import to_rgb
from playwright.sync_api import expect

from predgeom.views import colors
from tools.book import ROOT

OTHER_CHAPTER = """# 6. Another chapter

It builds on [Corollary 5.12](#h5-12).

```{admonition} Lemma 6.2 (Summable) · quoted
:name: h6-2
:class: statement
So it is.
```

```{exercise}
Why?
```
"""
APPENDIX = """# Appendix

```{statement-index}
```

```{eval-rst}
.. autofunction:: predgeom.views.show
```
"""
BOOK_PAGES = re.findall(r"(?:root|file): (\S+)", yaml.dump(yaml.safe_load((ROOT / "_toc.yml").read_bytes())))


@pytest.fixture(scope="module")
def site(sample, run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (folder / "06-other.md").write_text(OTHER_CHAPTER, encoding="utf-8")
    (folder / "appendix.md").write_text(APPENDIX, encoding="utf-8")
    result = run(
        "tools.preview", sample, *sorted(folder.glob("*.md")), "--out", folder, PREDGEOM_REPOSITORY=""
    )
    assert result.returncode == 0, result.stderr
    return folder / "_build/html/chapters"


@pytest.fixture
def page(site, visit):
    return visit(site / "05-sample.html")


@pytest.mark.parametrize("name", ["sample", *BOOK_PAGES])
def test_page_is_light_offline_and_fits_a_phone(name, visit, request):
    if name == "sample":
        path = request.getfixturevalue("site") / "05-sample.html"
    elif (ROOT / "_build/html").exists():
        path = (ROOT / "_build/html" / name).with_suffix(".html")
    else:
        pytest.skip("the book is not built: run make book")
    page = visit(path, width=390)
    page.evaluate("document.querySelectorAll('article details').forEach((box) => { box.open = true; })")
    assert len(gzip.compress(path.read_bytes())) < 500_000
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.locator(".math:not(:has(mjx-container)), mjx-merror, mtext[mathcolor=red]").count() == 0
    assert page.locator(".cell_output img").count() == 0, "a figure did not go through show"
    ids = Counter(page.eval_on_selector_all(".pg-panels [id]", "found => found.map((e) => e.id)"))
    assert max(ids.values(), default=1) == 1
    for explorer in page.locator(".pg-explorer").all():
        for slider in explorer.get_by_role("slider").all():
            pictures = set()
            for key in ("Home", "End", "ArrowLeft", "Home", "ArrowRight", "ArrowRight"):
                slider.press(key)
                pictures.add(explorer.locator(".pg-stage").inner_html())
            assert len(pictures) > 1, f"{slider.get_attribute('aria-label')} moves nothing"
    assert page.problems == []


def test_sliders_pick_their_own_frame_and_leave_other_explorers_alone(page):
    first, second = page.locator(".pg-explorer").all()
    untouched, start = second.locator(".pg-stage").inner_html(), first.locator(".pg-panels").screenshot()
    theta, memory = (
        page.get_by_role("slider", name="MA coefficient θ"),
        page.get_by_role("slider", name="<i>"),
    )
    theta.press("ArrowRight")
    memory.press("ArrowRight")
    expect(first.get_by_role("status").last).to_have_text("θ is 0.6, memory is long")
    expect(theta).to_have_attribute("aria-valuetext", "0.6")
    expect(first.locator(".pg-marks").first).to_contain_text("θ = 0.6")
    assert first.locator(".pg-panels").screenshot() != start
    theta.press("ArrowLeft")
    memory.press("ArrowLeft")
    assert first.locator(".pg-panels").screenshot() == start
    assert second.locator(".pg-stage").inner_html() == untouched
    expect(second.locator(".pg-note")).to_have_text("</script><!-- stays text")


def test_invalid_position_shows_its_message_in_place_of_the_plot(page):
    explorer = page.locator(".pg-explorer").first
    height = explorer.locator(".pg-panels").bounding_box()["height"]
    explorer.get_by_role("slider").first.press("End")
    expect(explorer.locator(".pg-note")).to_have_text("<b>theta</b> = 1.0 is on the circle")
    expect(explorer.locator(".pg-panels")).to_have_css("opacity", "0")
    assert explorer.locator(".pg-panels").bounding_box()["height"] == height
    explorer.get_by_role("slider").first.press("ArrowLeft")
    expect(explorer.locator(".pg-panels")).to_have_css("opacity", "1")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_figures_follow_the_theme(site, visit, scheme):
    def css(color):
        return "rgb({}, {}, {})".format(*(round(255 * part) for part in to_rgb(getattr(color, scheme))))

    page = visit(site / "05-sample.html", scheme=scheme)
    expect(page.locator("g[style*='stroke:var(--pg-state)']").first).to_have_css("stroke", css(colors.state))
    for figure in page.locator(".pg-panels").all():
        expect(figure.locator("text").first).to_have_css("fill", css(colors.ink))
    expect(page.locator(".text_html").first).to_have_css("background-color", "rgba(0, 0, 0, 0)")


@pytest.mark.parametrize(("width", "stacked"), [(1280, False), (390, True)])
def test_panels_wrap_on_a_phone_and_stay_legible(site, visit, width, stacked):
    page = visit(site / "05-sample.html", width=width)
    left, right = (panel.bounding_box() for panel in page.locator(".pg-figure").first.locator("svg").all())
    assert (right["y"] > left["y"] + 100) == stacked
    pixels = "(text) => text.getScreenCTM().a * text.getAttribute('font-size')"
    assert page.locator("svg text", has_text="bounds").evaluate(pixels) >= 11


def test_wide_equation_scrolls_inside_its_box(site, visit):
    equation = visit(site / "05-sample.html", width=390).locator("#h5-13 div.math mjx-container")
    assert equation.evaluate("(e) => { e.scrollLeft = 50; return e.scrollLeft; }") == 50


@pytest.mark.parametrize(
    ("prompt", "content"),
    [
        ("Proof", "The sum telescopes"),
        ("Check of Theorem 5.13", "np.isclose"),
        ("Show the code", "left.stem"),
        ("Solution to Exercise 5.1", "the answer is 1.000"),
        ("Solution to Exercise 5.2", "It is a squared distance"),
    ],
)
def test_folded_until_asked_for(page, prompt, content):
    hidden = page.locator("details :is(p, pre)", has_text=content)
    expect(hidden).to_be_hidden()
    page.locator("summary", has_text=prompt).press("Enter")
    expect(hidden).to_be_visible()


def test_links_and_exercise_numbers_across_chapters(site, visit):
    page = visit(site / "06-other.html")
    expect(page.locator(".exercise .admonition-title")).to_have_text("Exercise 6.1")
    page.get_by_role("link", name="Corollary 5.12").click()
    expect(page.locator(".statement:has(:target) .status")).to_have_text("proved here")


def test_statement_index_and_api_page(site, visit):
    page = visit(site / "appendix.html")
    rows = [row.locator("td").all_inner_texts() for row in page.locator(".statement-index tbody tr").all()]
    assert [(row[0].partition(" (")[0], *row[1:]) for row in rows] == [
        ("Definition 5.10", "", "5", "no"),
        ("Theorem 5.13", "proved here", "5", "yes"),
        ("Lemma 6.2", "quoted", "6", "no"),
    ]
    assert page.locator(".statement-index mjx-container").count() == 1
    expect(page.locator("dl.function .field-list")).to_contain_text("Parameters")
    page.get_by_role("link", name="Lemma 6.2").click()
    expect(page).to_have_url(re.compile(r"06-other\.html#h6-2$"))


def test_no_repository_buttons_without_an_address(site):
    assert not re.search(
        r'href="https://(mybinder|github)', (site / "05-sample.html").read_text(encoding="utf-8")
    )
