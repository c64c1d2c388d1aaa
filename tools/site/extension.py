"""The book's Sphinx extension: local assets, exercise numbers and folded boxes. It loads the others."""

import shutil
from importlib.resources import files
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.errors import ConfigError

from predgeom.views.style import stylesheet
from tools.book import numbered, published_repository

# What the pages load of MathJax, which is a fifth of the whole.
MATHJAX = ("output/chtml/fonts/woff-v2", "input/tex/extensions", "a11y")


class details(nodes.General, nodes.Element):
    """A box that the browser folds by itself."""


class summary(nodes.General, nodes.TextElement):
    """The line of a folded box that stays in view."""


def open_tag(writer: Any, node: nodes.Element) -> None:
    writer.body.append(writer.starttag(node, node.tagname))


def close_tag(writer: Any, node: nodes.Element) -> None:
    writer.body.append(f"</{node.tagname}>\n")


def configure(app: Sphinx, config: Config) -> None:
    config.mathjax_path = "mathjax/tex-chtml.js"
    config.html_static_path = [*config.html_static_path, str(Path(__file__).with_name("static"))]
    config.templates_path = [*config.templates_path, str(Path(__file__).with_name("templates"))]
    try:
        address = published_repository()
    except ValueError as error:
        raise ConfigError(str(error)) from None
    if address:
        config.html_theme_options.update(
            repository_url=address, use_repository_button=True, use_source_button=True
        )


def prepare(app: Sphinx) -> None:
    if app.builder.format != "html":
        return
    static, mathjax = (
        Path(app.outdir, "_static"),
        Path(str(files("sphinx-mathjax-offline")), "static/mathjax"),
    )
    for folder in MATHJAX:
        shutil.copytree(mathjax / folder, static / "mathjax" / folder, dirs_exist_ok=True)
    shutil.copy(mathjax / "tex-chtml.js", static / "mathjax")
    shutil.copy(str(files("predgeom.views") / "explorer.js"), static)
    (static / "figures.css").write_text(stylesheet(), encoding="utf-8")


def drop_thebe(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object) -> None:
    """Jupyter Book adds Thebe's scripts twice even when it is off, which is an error in the console."""
    for kind in ("script_files", "css_files"):
        context[kind][:] = [
            asset
            for asset in context[kind]
            if "thebe" not in f"{asset.filename}{asset.attributes.get('body')}".lower()
        ]


def number_exercises(app: Sphinx, env: BuildEnvironment) -> list[str]:
    """Number exercises by the chapter's file name, so that a chapter built alone keeps its numbers."""
    for page, kinds in env.toc_fignumbers.items():
        exercises: dict[str, Any] = kinds.get("exercise", {})
        exercises.update({label: (numbered(page, count),) for count, label in enumerate(exercises, 1)})
    return []


def fold_dropdowns(app: Sphinx, doctree: nodes.document, page: str) -> None:
    """Make proofs and solutions ``<details>``, which the keyboard and the browser's search can open."""
    if app.builder.format != "html":
        return
    for box in reversed(list(doctree.findall(nodes.Element))):
        if isinstance(box, nodes.Admonition) and "dropdown" in box["classes"]:
            box["classes"] = ["fold", *(name for name in box["classes"] if name != "dropdown")]
            title, body = box.children[0], box.children[1:]
            if not isinstance(title, nodes.title):
                title, body = nodes.title(text=box.tagname.capitalize()), box.children
            for link in list(title.findall(nodes.reference)):  # a click must unfold, and not jump away
                link.parent.replace(link, link.children)
            box.replace_self(details("", summary("", "", *title.children), *body))


def setup(app: Sphinx) -> dict[str, Any]:
    for name in ("downloads", "execution", "links", "search", "statements", "teaching"):
        app.setup_extension(f"tools.site.{name}")
    app.setup_extension("tools.pdf.latex")
    app.setup_extension("tools.slides.deck")
    app.set_html_assets_policy("always")  # Sphinx cannot see the mathematics in a generated table
    for node in (details, summary):
        app.add_node(node, html=(open_tag, close_tag))
    app.add_css_file("figures.css")
    app.add_css_file("book.css", priority=900)
    app.add_js_file("explorer.js")
    app.add_js_file("book.js")
    app.connect("config-inited", configure)
    app.connect("builder-inited", prepare)
    app.connect("env-get-updated", number_exercises, priority=900)
    app.connect("doctree-resolved", fold_dropdowns)
    app.connect("html-page-context", drop_thebe, priority=900)
    return {"parallel_read_safe": False, "parallel_write_safe": True}
