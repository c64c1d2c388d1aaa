"""The readers' notebooks in the site, and the buttons on each page that download them or open them."""

import json
import os
import shutil
import zipfile
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.errors import ConfigError

from tools.book import REPOSITORY, ROOT, published_repository
from tools.notebooks.convert import convert
from tools.notebooks.folder import serialized
from tools.notebooks.pages import notebook_stem
from tools.slides.deck import has_deck

PDF = "predgeom.pdf"
ARCHIVE = "predgeom-notebooks.zip"


def button(text: str, url: str, icon: str, tooltip: str) -> dict[str, Any]:
    return {"type": "link", "text": text, "url": url, "icon": icon, "tooltip": tooltip}


def launch_buttons(notebook: str) -> list[dict[str, Any]]:
    if not (found := REPOSITORY.fullmatch(published_repository())):
        return []
    on_github, project = found["host"] == "github", found["project"]
    source = f"gh/{project}" if on_github else f"gl/{project.replace('/', '%2F')}"
    binder = f"https://mybinder.org/v2/{source}/main?urlpath=lab/tree/{notebook}"
    colab = f"https://colab.research.google.com/github/{project}/blob/main/{notebook}"
    buttons = [button("Binder", binder, "_static/images/logo_binder.svg", "Run this page on Binder")]
    if on_github:  # Colab opens no other host
        buttons.append(button("Colab", colab, "_static/images/logo_colab.png", "Run this page on Colab"))
    return buttons


def add_buttons(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object) -> None:
    if doctree is None:
        return
    path_to, notebook = context["pathto"], f"notebooks/{notebook_stem(page)}.ipynb"
    downloads = [
        button("This notebook", path_to(notebook, 1), "fas fa-file-code", "This page, to run and change"),
        button("All notebooks", path_to(ARCHIVE, 1), "fas fa-file-zipper", "With solutions and assignments"),
    ]
    if os.environ.get("PREDGEOM_PDF"):
        downloads.append(button("PDF", path_to(PDF, 1), "fas fa-file-pdf", "The whole book"))
    ours = [{"type": "group", "tooltip": "Download", "icon": "fas fa-download", "buttons": downloads}]
    if launchers := launch_buttons(notebook):
        ours.insert(0, {"type": "group", "tooltip": "Run", "icon": "fas fa-rocket", "buttons": launchers})
    if has_deck(page):
        deck = path_to(f"slides/{Path(page).name}.html", 1)
        ours.insert(
            0,
            button("Slides", deck, "fas fa-person-chalkboard", "This chapter as slides")
            | {"label": "slides"},
        )
    context["header_buttons"][:0] = ours


def write_notebooks(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.format != "html":
        return
    site = Path(app.outdir)
    notebooks, _ = convert(Path(app.srcdir), published_repository())  # Sphinx has reported any dead link
    with zipfile.ZipFile(site / ARCHIVE, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, notebook in notebooks.items():
            (path := site / "notebooks" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(serialized(notebook), encoding="utf-8", newline="\n")
            archive.write(path, path.relative_to(site))
        for path in sorted(ROOT.glob("assignments/release/*/*.ipynb")):
            if path.stem == path.parent.name:  # the handout, and no copy that someone saved beside it
                archive.write(path, path.relative_to(ROOT))
    # A page that is opened from disk may load a script, but may neither read nor download another file.
    for path in [*site.glob("notebooks/*.ipynb"), *site.glob("_downloads/*/*.ipynb")]:
        arguments = json.dumps([path.name, path.read_text(encoding="utf-8")])
        path.with_suffix(".ipynb.js").write_text(f"saveNotebook(...{arguments});", encoding="utf-8")


def copy_pdf(app: Sphinx) -> None:
    if app.builder.format == "html" and (pdf := os.environ.get("PREDGEOM_PDF")):
        if not Path(pdf).is_file():
            raise ConfigError(f"PREDGEOM_PDF must name the file that `make pdf` wrote, got {pdf!r}")
        shutil.copy(pdf, Path(app.outdir, PDF))


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("builder-inited", copy_pdf)
    app.connect("html-page-context", add_buttons, priority=900)
    app.connect("build-finished", write_notebooks)
    return {"parallel_read_safe": True}
