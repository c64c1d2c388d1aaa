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

CLIPPED = """(found) => found.filter((e) => {
  const box = e.closest('.pst-scrollable-table-container') ?? e;
  const isCut = box.scrollWidth > box.clientWidth + 1 || box.getBoundingClientRect().right > innerWidth;
  return e.checkVisibility() && isCut;
}).map((e) => e.textContent.trim().slice(0, 50))"""
BOOK_PAGES = re.findall(r"(?:root|file): (\S+)", yaml.dump(yaml.safe_load((ROOT / "_toc.yml").read_bytes())))


@pytest.fixture
def page(site, visit):
    return visit(site / "05-sample.html")


@pytest.mark.parametrize("name", ["sample", *BOOK_PAGES])
def test_page_is_light_offline_and_fits_a_phone(name, visit, request):
    if name == "sample":
        path = request.getfixturevalue("site") / "05-sample.html"
    else:
        path = (request.getfixturevalue("book") / name).with_suffix(".html")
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
        for group in explorer.get_by_role("radiogroup").all():
            pictures = set()
            for choice in group.get_by_role("radio").all():
                choice.press("Space")
                pictures.add(explorer.locator(".pg-stage").inner_html())
            assert len(pictures) > 1, f"{group.get_attribute('aria-label')} changes nothing"
    assert page.eval_on_selector_all("article table, article .cell_output pre", CLIPPED) == []
    assert page.problems == []


def test_sliders_pick_their_own_frame_and_leave_other_explorers_alone(page):
    first, second = page.locator(".pg-explorer").all()
    untouched, start = second.locator(".pg-stage").inner_html(), first.locator(".pg-panels").screenshot()
    theta, memory = (
        page.get_by_role("slider", name="MA coefficient θ"),
        page.get_by_role("radiogroup", name="<i>"),
    )
    theta.press("ArrowRight")
    memory.get_by_label("long").check()
    expect(first.get_by_role("status").last).to_have_text("θ is 0.6, memory is long")
    expect(theta).to_have_attribute("aria-valuetext", "0.6")
    expect(first.locator(".pg-marks").first).to_contain_text("θ = 0.6")
    assert first.locator(".pg-panels").screenshot() != start
    theta.press("ArrowLeft")
    memory.get_by_label("short").check()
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
        ("Answer to guess 5.1", "It sets the slope"),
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
        ("Definition 5.10", "", "5", ""),
        ("Theorem 5.13", "proved here", "5", "yes"),
        ("Lemma 6.2", "quoted", "6", "no"),
    ]
    assert page.locator(".statement-index mjx-container").count() == 1
    expect(page.locator("dl.function .field-list").first).to_contain_text("Parameters")
    expect(page.locator("dl.function a[href$='#h5-13']").first).to_contain_text("5.13")
    page.get_by_role("link", name="Lemma 6.2").click()
    expect(page).to_have_url(re.compile(r"06-other\.html#h6-2$"))


def test_captions_terms_and_citations_are_linked(page):
    expect(page.locator("#fig-pacf")).to_contain_text("Figure 5.1. The defect")
    for text, target in (
        ("Figure 5.1", "#fig-pacf"),
        ("tails", "appendix.html#term-tail"),
        ("1960", "appendix.html#"),
    ):
        assert target in page.locator("article a", has_text=text).first.get_attribute("href")


def test_a_notebook_downloads_from_disk(page):
    page.get_by_role("button", name="Download").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="This notebook").click()
    assert download.value.suggested_filename == "05-sample.ipynb"
    text = download.value.path().read_text(encoding="utf-8")
    assert "θ is {theta}" in text
    assert "assert" not in text


def test_controls_stay_in_view_above_the_last_panel_on_a_phone(site, visit):
    page = visit(site / "05-sample.html", width=390)
    page.set_viewport_size({"width": 390, "height": 500})
    explorer = page.locator(".pg-explorer").first
    explorer.evaluate("(e) => e.scrollIntoView({block: 'end', behavior: 'instant'})")
    expect(explorer.get_by_role("slider")).to_be_in_viewport(ratio=1)


def test_the_sidebars_follow_the_reader(book, visit):
    page = visit(book / "chapters/references.html")
    expect(page.locator(".bd-sidebar-primary a.current")).to_be_in_viewport()
    page = visit(book / "chapters/references.html", width=390)
    page.locator(".bd-header-article .secondary-toggle").click()
    (entry := page.get_by_role("link", name="Software", exact=True)).click()
    expect(entry).not_to_be_in_viewport()


def test_the_first_screen_has_a_slider_and_three_starting_points(book, visit):
    page = visit(book / "chapters/index.html")
    page.set_viewport_size({"width": 1280, "height": 720})
    expect(page.get_by_role("slider")).to_be_in_viewport()
    expect(page.locator(".starting-points")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("long memory", "06-context-laws.html#long-memory"),
        ("Theorem 5.13", "05-spectrum-to-window.html#h5-13"),
        ("Szego", "05-spectrum-to-window.html#h5-"),
        ("minimum phase", "05-spectrum-to-window.html#h5-2"),
        ("best_predictor", "api.html#predgeom.best_predictor"),
        ("balanced truncation", "10-balanced-truncation.html"),
    ],
)
def test_search_puts_the_teaching_first_and_shows_no_tex(book, visit, query, first):
    page = visit(book / "search.html", query=f"?q={query}")
    assert first in page.locator("#search-results a").first.get_attribute("href")
    assert not re.search(r"\\|\$", page.locator("#search-results").inner_text())
    assert page.problems == []


def test_a_query_stays_text(site, visit):
    page = visit(site.parent / "search.html", query="?q=<img src=x> szego")
    expect(page.locator("#search-results")).to_contain_text("Nothing was found")
    page.locator("#query").fill("<szego>")
    expect(page.locator("#search-results li")).to_contain_text("as Szegő showed for α_n")
    assert page.problems == []


def test_no_repository_buttons_without_an_address(site):
    assert not re.search(
        r'href="https://(mybinder|github)', (site / "05-sample.html").read_text(encoding="utf-8")
    )
