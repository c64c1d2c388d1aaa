import os
import subprocess
import sys
from pathlib import Path

import jupytext
import pytest

from tools.book import ROOT


@pytest.fixture(scope="session")
def run():
    """Run a module as a command, from the root of the repository."""

    def run(module, *arguments, **environment):
        command = [sys.executable, "-m", module, *map(str, arguments)]
        return subprocess.run(command, cwd=ROOT, env=os.environ | environment, capture_output=True, text=True)

    return run


@pytest.fixture(scope="session")
def sample(tmp_path_factory, run):
    """A chapter that uses every convention, converted and refreshed as an author would."""
    path = tmp_path_factory.mktemp("sample") / "05-sample.ipynb"
    jupytext.write(jupytext.read(Path(__file__).with_name("sample.md")), path)
    result = run("tools.refresh", path)
    assert result.returncode == 0, result.stderr
    return path


@pytest.fixture
def visit(browser):
    """Open a built page from file://. Its errors and outside requests collect in ``page.problems``."""
    pages = []

    def visit(path, width=1280, scheme="light"):
        page = browser.new_page(viewport={"width": width, "height": 900}, color_scheme=scheme)
        pages.append(page)
        problems = page.problems = []
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("request", lambda r: r.url.startswith(("file:", "data:", "blob:")) or problems.append(r.url))
        page.goto(path.as_uri())
        page.evaluate("async () => { await window.MathJax.startup.promise; await document.fonts.ready; }")
        return page

    yield visit
    for page in pages:
        page.close()
