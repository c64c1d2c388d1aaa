"""The index that static/search.js searches: each section, statement and name, as plain text.

Sphinx's own search ranks whole pages by their words, shows raw TeX, and has no excerpts when the site is
opened from disk. This index also records which terms a passage introduces, so that it can be put first.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any
from weakref import WeakKeyDictionary

from docutils import nodes
from pylatexenc.latex2text import LatexNodes2Text
from sphinx import addnodes
from sphinx.application import Sphinx

from tools.book import page_kind

_TEX = LatexNodes2Text()


@dataclass
class Passage:
    url: str
    page: str
    kind: str  # of its page
    heading: str
    text: str
    introduces: list[str]  # the words in bold, or the name that it documents
    teaches: list[str] = field(default_factory=list)  # the glossary's terms whose first link leads here


@dataclass
class Index:
    passages: list[Passage] = field(default_factory=list)
    by_anchor: dict[str, Passage] = field(default_factory=dict)
    taught_at: dict[str, str] = field(default_factory=dict)  # an address for each term of the glossary


_INDEXES: WeakKeyDictionary[Sphinx, Index] = WeakKeyDictionary()


@cache
def _formula(tex: str) -> str:
    return _TEX.latex_to_text(tex).replace("\\", " ").replace("{", "").replace("}", "")


def _starts_passage(node: nodes.Node) -> bool:
    if isinstance(node, nodes.definition_list_item):
        return "glossary" in node.parent["classes"]
    if isinstance(node, nodes.admonition):
        return "statement" in node["classes"]
    return isinstance(node, addnodes.desc) or (
        isinstance(node, nodes.section) and isinstance(node[0], nodes.title)
    )


def _own_nodes(node: nodes.Node) -> Iterator[nodes.Node]:
    """What is under a node, without code, outputs, and the passages that it holds."""
    for child in node.children:
        is_cell = isinstance(child, nodes.Element) and child.get("nb_element") == "cell_code"
        if not (is_cell or _starts_passage(child) or isinstance(child, nodes.raw | nodes.FixedTextElement)):
            yield child
            yield from _own_nodes(child)


def plain_text(node: nodes.Node) -> str:
    pieces = [
        (_formula(str(part)) if isinstance(part.parent, nodes.math) else part.astext())
        if isinstance(part, nodes.Text)
        else " " * (not isinstance(part, nodes.Inline))
        for part in _own_nodes(node)
    ]
    return " ".join("".join(pieces).split())


def _add(index: Index, node: nodes.Element, url: str, title: str, kind: str) -> None:
    parts = [part for part in (node, *_own_nodes(node)) if isinstance(part, nodes.Element)]
    anchors = [f"{url}#{anchor}" for part in parts for anchor in part["ids"]] or [url]
    heading = plain_text(node[0])
    text = plain_text(node).removeprefix(heading).strip()
    introduces = [plain_text(part) for part in parts if isinstance(part, nodes.strong)]
    if isinstance(node, addnodes.desc):
        heading = anchors[0].partition("#")[2] or heading
        introduces = [heading.rpartition(".")[2]]
    elif isinstance(node, nodes.definition_list_item):
        introduces = [heading]
        if target := next((part["refuri"] for part in parts if ".html" in part.get("refuri", "")), ""):
            index.taught_at[heading] = str(PurePosixPath(url).parent / target)
    index.passages.append(passage := Passage(anchors[0], title, kind, heading, text, introduces))
    index.by_anchor |= dict.fromkeys(anchors, passage)


def collect(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    if doctree is not None:
        title, kind = plain_text(app.env.titles[page]), page_kind(page)
        for node in doctree.findall(_starts_passage):
            _add(_INDEXES.setdefault(app, Index()), node, f"{page}.html", title, kind)


def write_index(app: Sphinx, error: Exception | None) -> None:
    if error or not (index := _INDEXES.get(app)):
        return
    for term, address in index.taught_at.items():
        if address in index.by_anchor:
            index.by_anchor[address].teaches.append(term)
    passages = json.dumps([asdict(passage) for passage in index.passages], ensure_ascii=False)
    Path(app.outdir, "searchindex.js").write_text(f"const PASSAGES = {passages};", encoding="utf-8")


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("html-page-context", collect)
    app.connect("build-finished", write_index)
    return {"parallel_read_safe": True, "parallel_write_safe": False}
