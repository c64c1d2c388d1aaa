"""The decks: what goes on a slide, and whether it fits and works with no network."""

import pytest
from playwright.sync_api import expect

from tools.book import ROOT
from tools.slides.deck import has_deck

DECKS = [path.stem for path in sorted(ROOT.glob("chapters/*.ipynb")) if has_deck(path.name)]
FAULTS = """() => Reveal.getSlides().flatMap((slide, number) => {
  Reveal.slide(number);
  const sizes = [...slide.querySelectorAll('svg text')].map((text) =>
    text.getScreenCTM().a * text.getAttribute('font-size') / Reveal.getScale());
  const median = sizes.sort((a, b) => a - b)[sizes.length >> 1];
  return [
    (slide.scrollHeight > 722 || slide.scrollWidth > 1282) && 'overflows',
    parseFloat(getComputedStyle(slide).fontSize) < 26 && 'has small text',
    median < 13 && `has labels of ${median.toFixed(1)} px`,
    slide.querySelector('.math:not(:has(mjx-container)), mjx-merror') && 'has raw mathematics',
  ].filter(Boolean).map((fault) => `slide ${number + 1} ${fault}`);
})"""


@pytest.fixture
def deck(site, visit):
    page = visit(site / "05-sample.html")
    return visit(site / page.get_by_role("link", name="Slides").get_attribute("href"))


def test_a_deck_has_the_statements_figures_and_summary_and_no_more(deck):
    texts = deck.locator(".slides > section").all_text_contents()
    wanted = [
        "Every convention",
        "Definition 5.10",
        "Theorem 5.13",
        "Figure 5.1",
        "Guess 5.1",
        "MA coefficient",
    ]
    wanted += ["It sets the slope", "", "draw_blocks", "which may be small", "A defect is a tail", "costs $2"]
    assert len(texts) == len(wanted)
    assert all(part in text for part, text in zip(wanted, texts, strict=True))
    deck.get_by_role("link", name="Lemma 6.2").click()
    expect(deck.locator(":target")).to_contain_text("Summable")


def test_sliders_move_and_the_keys_then_turn_the_page(deck):
    deck.evaluate("Reveal.slide(5)")
    deck.get_by_label("long", exact=True).check()
    expect(deck.locator(".present .pg-note")).to_have_text("θ is 0.5, memory is long")
    deck.get_by_role("slider").press("ArrowRight")
    expect(deck.locator(".present .pg-note")).to_have_text("θ is 0.6, memory is long")
    deck.keyboard.press("PageDown")
    expect(deck.locator("section.present")).to_contain_text("It sets the slope")


@pytest.mark.parametrize("name", DECKS)
def test_every_slide_fits_and_is_legible(book, visit, name):
    page = visit(book / "slides" / f"{name}.html")
    assert page.evaluate(FAULTS) == []
    assert page.problems == []
