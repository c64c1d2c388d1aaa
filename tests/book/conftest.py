import os
import shutil
import subprocess
import sys
from pathlib import Path

import jupytext
import pytest

from tools.book import ROOT

OTHER_CHAPTER = """# 6. Another chapter

It builds on [Corollary 5.12](#h5-12).

FILLER

```{admonition} Lemma 6.2 (Summable) · quoted
:name: h6-2
:class: statement
So it is, as Szegő showed for $\\alpha_n$.
```

```{exercise}
Why?
```
""".replace("FILLER", "A line of text about the tail.\n\n" * 60)
APPENDIX = """# Appendix

```{statement-index}
```

```{eval-rst}
.. autofunction:: predgeom.views.show
.. autofunction:: predgeom.context_bounds
```

{.glossary}
tail
: What a sum has left. See [Theorem 5.13](#h5-13).

```{bibliography}
```
"""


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


@pytest.fixture(scope="session")
def small_book(sample, tmp_path_factory):
    """The sample chapter, with the pages that it links to."""
    root = tmp_path_factory.mktemp("book")
    (folder := root / "chapters").mkdir()
    shutil.copy(sample, folder)
    (folder / "06-other.md").write_text(OTHER_CHAPTER, encoding="utf-8")
    (folder / "appendix.md").write_text(APPENDIX, encoding="utf-8")
    toc = "root: chapters/05-sample\nchapters:\n- file: chapters/06-other\n- file: chapters/appendix\n"
    (root / "_toc.yml").write_text(toc, encoding="utf-8")
    return root


@pytest.fixture(scope="session")
def site(small_book, run, tmp_path_factory):
    folder, pages = tmp_path_factory.mktemp("site"), sorted(small_book.glob("chapters/*"))
    result = run("tools.preview", *pages, "--out", folder, PREDGEOM_REPOSITORY="")
    assert result.returncode == 0, result.stderr
    return folder / "_build/html/chapters"


@pytest.fixture(scope="session")
def book():
    if not (ROOT / "_build/html").exists():
        pytest.skip("the book is not built: run make book")
    return ROOT / "_build/html"


@pytest.fixture
def visit(browser):
    """Open a built page from file://. Its errors and outside requests collect in ``page.problems``."""
    pages = []

    def visit(path, width=1280, scheme="light", query=""):
        page = browser.new_page(viewport={"width": width, "height": 900}, color_scheme=scheme)
        pages.append(page)
        problems = page.problems = []
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("request", lambda r: r.url.startswith(("file:", "data:", "blob:")) or problems.append(r.url))
        page.goto(path.as_uri() + query)
        page.evaluate("async () => { await window.MathJax.startup.promise; await document.fonts.ready; }")
        return page

    yield visit
    for page in pages:
        page.close()
