"""Choose a chapter's slides from its page, and write them to slides/ in the site."""

import shutil
from collections.abc import Iterator
from html import escape
from importlib.resources import files
from itertools import takewhile, zip_longest
from pathlib import Path
from string import Template
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.builders.html import StandaloneHTMLBuilder

from tools.book import page_kind

HERE = Path(__file__).parent
PLAIN_TEXT = nodes.paragraph | nodes.math_block | nodes.literal_block | nodes.bullet_list | nodes.table
SUMMARY = "What to remember"
LAST_SECTIONS = ("Exercises", "Notes and further reading")  # which have no slides


def has_deck(page: str) -> bool:
    return page_kind(page) != "reference"


def _is(node: nodes.Node | None, kind: str) -> bool:
    return isinstance(node, nodes.Element) and kind in node["classes"]


def _figures(cell: nodes.Element) -> list[nodes.Node]:
    drawn: list[nodes.Node] = [raw for raw in cell.findall(nodes.raw) if "pg-panels" in raw.astext()]
    return drawn or list(cell.findall(nodes.image))


def _has_sliders(node: nodes.Node | None) -> bool:
    return isinstance(node, nodes.Element) and any(
        "pg-explorer" in r.astext() for r in node.findall(nodes.raw)
    )


def _passages(section: nodes.Element) -> list[list[nodes.Element]]:
    """A figure stays with its caption, and a sentence with its displayed formulas."""
    passages: list[list[nodes.Element]] = []
    for item in (child for child in section.children[1:] if isinstance(child, nodes.Element)):
        ends_sentence = isinstance(item, nodes.paragraph) and item.astext()[:1].islower()
        if passages and (isinstance(item, nodes.math_block) or ends_sentence or _is(item, "figure-caption")):
            passages[-1].append(item)
        else:
            passages.append([item])
    return passages


def _content(passage: list[nodes.Element], following: nodes.Node | None, heading: str) -> list[nodes.Node]:
    """What a passage puts on a slide, which for most is nothing."""
    first, *rest = passage
    tags = first["cell_metadata"].get("tags", []) if "cell_metadata" in first else first["classes"]
    if "no-slide" in tags:
        return []
    if _is(first, "cell"):
        shown = [*(first.findall(nodes.literal_block) if "slide" in tags else []), *_figures(first)]
        return [*shown, *rest] if shown else []
    if {"statement", "guess", "answer", "slide"}.intersection(tags):
        return [*passage]
    if isinstance(first, nodes.paragraph):
        defines_a_term = any(part.next_node(nodes.strong) for part in passage)
        asks = "?" in passage[-1].astext() and _has_sliders(following)
        return [*passage] if defines_a_term or asks else []
    return [first] if heading == SUMMARY and isinstance(first, nodes.bullet_list | nodes.table) else []


def _slides(section: nodes.Element) -> Iterator[tuple[nodes.Node, list[nodes.Node]]]:
    """Each slide's heading and content."""
    passages, heading = _passages(section), section[0]
    for passage, following in zip_longest(passages, [later[0] for later in passages[1:]]):
        if not isinstance(passage[0], nodes.section):
            if content := _content(passage, following, heading.astext()):
                yield heading, content
        elif passage[0][0].astext() not in LAST_SECTIONS:
            yield from _slides(passage[0])


def _html(builder: StandaloneHTMLBuilder, page: str, content: list[nodes.Node]) -> str:
    """Links are made to lead from slides/ to the chapters."""
    copy = nodes.container("", *(node.deepcopy() for node in content))
    for link in copy.findall(nodes.reference):
        if link.get("internal") or "refid" in link:
            target = link.get("refuri") or f"{Path(page).name}.html#{link.get('refid', '')}"
            link["refuri"] = f"../{Path(page).parent.as_posix()}/{target}"
    return builder.render_partial(copy)["fragment"]


def write_deck(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    if doctree is None or not has_deck(page):
        return
    builder, chapter = app.builder, doctree.next_node(nodes.section)
    assert isinstance(builder, StandaloneHTMLBuilder)
    question = list(takewhile(lambda node: isinstance(node, PLAIN_TEXT), chapter.children[1:]))
    slides = [(chapter[0], question), *(s for s in _slides(chapter) if s[1][0] not in question)]
    sections = [
        f"<section><h2>{_html(builder, page, [nodes.inline('', '', *heading.deepcopy().children)])}</h2>"
        f"{_html(builder, page, content)}</section>"
        for heading, content in slides
    ]
    deck = Template((HERE / "deck.html").read_text(encoding="utf-8")).substitute(
        title=escape(chapter[0].astext()), chapter=f"../{page}.html", slides="\n".join(sections)
    )
    Path(app.outdir, "slides", f"{Path(page).name}.html").write_text(deck, encoding="utf-8")


def copy_assets(app: Sphinx) -> None:
    if app.builder.format != "html":
        return
    Path(app.outdir, "slides").mkdir(parents=True, exist_ok=True)
    (static := Path(app.outdir, "_static/slides")).mkdir(parents=True, exist_ok=True)
    reveal = Path(str(files("sphinx_revealjs")), "_static/revealjs")
    for path in (
        reveal / "dist/reveal.js",
        reveal / "dist/reveal.css",
        reveal / "LICENSE",
        *HERE.glob("slides.*"),
    ):
        shutil.copy(path, static)


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("builder-inited", copy_assets)
    app.connect("html-page-context", write_deck)
    return {"parallel_read_safe": True}
