"""How long each explorer of the book takes to repaint, under a kernel and in the built site.

Name chapters by their numbers to time only those.
"""

import contextlib
import io
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import nbformat
from IPython.core.interactiveshell import InteractiveShell
from playwright.sync_api import Page, sync_playwright

import predgeom as pg
from tools import chromium
from tools.book import ROOT

# Reading a size makes the browser lay the new marks out at once.
SWEEP = """(explorer) => [...explorer.querySelectorAll('input[type=range]')].flatMap((slider) => {
  const times = Array.from({ length: +slider.max + 1 }, (_, index) => {
    const start = performance.now();
    slider.value = index;
    slider.dispatchEvent(new Event('input', { bubbles: true }));
    explorer.getBoundingClientRect();
    return performance.now() - start;
  });
  slider.value = slider.defaultValue;
  return times;
})"""


def explorers(chapter: Path) -> Iterator[pg.Explorer]:
    shell = InteractiveShell.instance()
    shell.reset()
    shell.display_formatter.active_types = ["text/plain"]
    cells = [cell.source for cell in nbformat.read(chapter, 4).cells if cell.cell_type == "code"]
    while any("Explorer(" in source for source in cells):
        with contextlib.redirect_stdout(io.StringIO()):
            outcome = shell.run_cell(cells.pop(0))
        outcome.raise_error()
        if isinstance(outcome.result, pg.Explorer):
            yield outcome.result


def live_steps(explorer: pg.Explorer) -> Iterator[float]:
    """Milliseconds for each step, as each slider in turn goes from its start to either end."""
    for slider in explorer.widget.children[:-1]:
        start = slider.index
        for index in (*range(start - 1, -1, -1), *range(start + 1, len(slider.options))):
            before = time.process_time()
            slider.index = index
            yield 1e3 * (time.process_time() - before)
        slider.index = start


def static_steps(page: Page, chapter: Path) -> list[float]:
    page.goto((ROOT / "_build/html/chapters" / chapter.with_suffix(".html").name).as_uri())
    page.wait_for_function("window.MathJax?.startup?.promise?.then(() => true)")
    return [step for explorer in page.locator(".pg-explorer").all() for step in explorer.evaluate(SWEEP)]


def row(name: str, steps: list[float], budget: float) -> str:
    within = sum(step <= budget for step in steps) / len(steps)
    return f"| {name} | {len(steps):,} | {statistics.median(steps):.1f} | {max(steps):.0f} | {within:.1%} |"


def main() -> None:
    wanted = tuple(sys.argv[1:]) or ""
    chapters = sorted(path for path in ROOT.glob("chapters/*.ipynb") if path.name.startswith(wanted))
    print("| Explorer | Steps | Median, ms | Slowest, ms | Within budget |\n|---|--:|--:|--:|--:|")
    live = []
    for chapter in chapters:
        for number, explorer in enumerate(explorers(chapter), 1):
            live += (steps := list(live_steps(explorer)))
            print(row(f"{chapter.stem}, {number}", steps, 100), flush=True)
    print(row("All, under a kernel", live, 100), flush=True)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium.executable(), args=chromium.FLAGS)
        page = browser.new_page()
        static = [step for chapter in chapters for step in static_steps(page, chapter)]
    print(row("All, in the built site", static, 1e3 / 60))


if __name__ == "__main__":
    main()
