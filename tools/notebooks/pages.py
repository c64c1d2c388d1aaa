"""Read the book's pages with MyST's parser, and find what each label points to."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import nbformat
import yaml
from docutils.nodes import make_id
from markdown_it.renderer import RendererHTML
from markdown_it.tree import SyntaxTreeNode
from myst_parser.config.main import MdParserConfig
from myst_parser.parsers.directives import parse_directive_text
from myst_parser.parsers.mdit import create_md_parser
from sphinx.directives.other import TocTree

from tools.book import ROOT, numbered

START_HERE = "00-start-here"
COUNTED = {"caption": "Figure", "exercise": "Exercise", "guess": "Guess"}
_EXTENSIONS = yaml.safe_load((ROOT / "_config.yml").read_bytes())["parse"]["myst_enable_extensions"]
_PARSER = create_md_parser(MdParserConfig(enable_extensions=set(_EXTENSIONS)), RendererHTML)


class _AnyDirective(TocTree):
    """Tells MyST to expect a title, options and a body."""

    optional_arguments = 1


@dataclass
class Directive:
    kind: str
    title: str
    options: dict[str, str]
    body: str


@dataclass
class Block:
    """A paragraph, list, box or the like at the top level of a page."""

    node: SyntaxTreeNode
    labels: list[str]
    directive: Directive | None
    name: str = ""  # such as "Exercise 5.2"


@dataclass
class Page:
    stem: str
    content: list[Block | nbformat.NotebookNode]  # the latter are code cells

    @property
    def blocks(self) -> list[Block]:
        return [item for item in self.content if isinstance(item, Block)]

    @property
    def title(self) -> str:
        return next(block.node.children[0].content for block in self.blocks if block.node.type == "heading")


@dataclass
class Book:
    parts: dict[str, list[Page]]  # under their captions; the first page has none
    places: dict[str, tuple[Page, Block]] = field(default_factory=dict)

    @property
    def pages(self) -> list[Page]:
        return [page for pages in self.parts.values() for page in pages]


def parse(text: str) -> list[SyntaxTreeNode]:
    return SyntaxTreeNode(_PARSER.parse(text)).children


def parse_inline(text: str) -> SyntaxTreeNode:
    return SyntaxTreeNode(_PARSER.parseInline(text))


def directive_of(node: SyntaxTreeNode) -> Directive | None:
    if node.type not in ("fence", "colon_fence") or not node.info.startswith("{"):
        return None
    kind, _, title = node.info[1:].partition("}")
    parsed = parse_directive_text(_AnyDirective, "", node.content, validate_options=False)
    return Directive(kind, title.strip(), parsed.options, "\n".join(parsed.body))


def term_label(term: str) -> str:
    return f"term-{make_id(term)}"


def _labels_in(node: SyntaxTreeNode) -> Iterator[str]:
    for part in node.walk():
        if part.type == "math_block_label":
            yield part.info
        elif part.type == "myst_target":
            yield part.content
        elif directive := directive_of(part):
            yield from (directive.options[key] for key in ("name", "label") if key in directive.options)
            for child in parse(directive.body):
                yield from _labels_in(child)


def _blocks(text: str) -> Iterator[Block]:
    targets: list[str] = []
    for node in parse(text):
        if node.type == "myst_target":
            targets.append(node.content)
        elif node.type == "dl" and node.attrs.get("class") == "glossary":
            for entry in node.children:
                yield Block(entry, [term_label(entry.children[0].content)] * (entry.type == "dt"), None)
        else:
            yield Block(node, [*_labels_in(node), *targets], directive_of(node))
            targets = []


def read_page(path: Path, stem: str) -> Page:
    cells: list[Any] = (
        nbformat.read(path, as_version=4).cells
        if path.suffix == ".ipynb"
        else [nbformat.v4.new_markdown_cell(path.read_text(encoding="utf-8"))]
    )
    page, counts = Page(stem, []), Counter[str]()
    for cell in cells:
        page.content += [cell] if cell.cell_type == "code" else _blocks(cell.source)
    for block in page.blocks:
        kind = block.directive.kind if block.directive else ""
        if kind in COUNTED:
            counts[kind] += 1
            block.name = f"{COUNTED[kind]} {numbered(stem, counts[kind])}"
        elif kind == "answer":
            block.name = f"Answer to guess {numbered(stem, counts['guess'])}"
    return page


def notebook_stem(page: str | Path) -> str:
    """The site's first page has no notebook of its own: readers start from a guide to the notebooks."""
    return START_HERE if Path(page).stem == "index" else Path(page).stem


def read_book(root: Path) -> Book:
    def page(name: str) -> Page:
        if notebook_stem(name) == START_HERE:
            return read_page(Path(__file__).with_name("start-here.md"), START_HERE)
        path = root / f"{name}.ipynb"
        return read_page(path if path.exists() else path.with_suffix(".md"), notebook_stem(name))

    toc = yaml.safe_load((root / "_toc.yml").read_bytes())
    book = Book({"": [page(toc["root"])]})
    for part in toc.get("parts", [toc]):
        pages = [page(entry["file"]) for entry in part.get("chapters", [])]
        book.parts.setdefault(part.get("caption", ""), []).extend(pages)
    for each in book.pages:
        book.places |= {label: (each, block) for block in each.blocks for label in block.labels}
    return book
