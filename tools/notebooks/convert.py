"""Turn each page into a reader's notebook, and a second notebook with its solutions."""

import ast
from collections.abc import Iterator
from copy import deepcopy
from itertools import groupby
from pathlib import Path
from typing import Any

import nbformat
from nbformat import v4

from tools.refresh import METADATA

from . import listings
from .assertions import without_assertions
from .markdown import UnknownMarkupError, Writer
from .pages import Block, Book, Page, read_book

OPTIONAL_LIBRARIES = {"arch", "jax", "optax", "statsmodels"}
FOLDED = {"jupyter": {"source_hidden": True}}
FOLDED_CHECK = "# A check without its assertions, which are on the site. Later cells may use its names."
INSTALL = """\
# On Colab, this installs what the notebook needs. Where nothing is missing, it does nothing.
from importlib.util import find_spec

for module, requirement in {needs!r}:
    if find_spec(module) is None:
        %pip install --quiet "{{requirement}}"\
"""


def _reader_cell(stored: Any) -> Any:
    """None if the cell only asserts."""
    if not (source := without_assertions(stored.source)):
        return None
    tags, outputs = set(stored.metadata.get("tags", [])), deepcopy(stored.outputs)
    if "hide-cell" in tags and source != stored.source and not outputs:
        source = f"{FOLDED_CHECK}\n{source}"
    for output in outputs:
        if picture := output.get("metadata", {}).get("image/png"):
            output.data["text/plain"] = picture["alt"]  # in place of the summary that nbval compares
    metadata = FOLDED if tags & {"hide-cell", "hide-input"} else {}
    return v4.new_code_cell(
        source, outputs=outputs, execution_count=stored.execution_count, metadata=metadata
    )


def _with_exercises(page: Page) -> Iterator[tuple[str, Any]]:
    """Each item of the page, with the label of the exercise whose solution it is part of, or with ""."""
    exercise = ""
    for item in page.content:
        directive = item.directive if isinstance(item, Block) else None
        if directive and directive.kind in ("solution", "solution-start"):
            exercise = directive.title
        yield exercise, item
        if directive and directive.kind in ("solution", "solution-end"):
            exercise = ""


def _append(cells: list[Any], item: Any, writer: Writer) -> None:
    if not isinstance(item, Block):
        cells += filter(None, [_reader_cell(item)])
    elif text := writer.block(item):
        is_new = item.labels or item.node.type == "heading" or not cells or cells[-1].cell_type == "code"
        if is_new:
            cells.append(
                v4.new_markdown_cell(text, metadata={"label": item.labels[0]} if item.labels else {})
            )
        else:
            cells[-1].source += f"\n\n{text}"


def _install_cell(cells: list[Any], repository: str) -> Any:
    imported = {
        (getattr(node, "module", None) or node.names[0].name).partition(".")[0]
        for cell in cells
        if cell.cell_type == "code"
        for node in ast.walk(ast.parse(cell.source.removeprefix("%%capture")))
        if isinstance(node, ast.Import | ast.ImportFrom)
    }
    needs = [
        ("predgeom", f"git+{repository}"),
        *((name, name) for name in sorted(imported & OPTIONAL_LIBRARIES)),
    ]
    return v4.new_code_cell(INSTALL.format(needs=needs), metadata=FOLDED)


def _notebook(cells: list[Any], repository: str) -> Any:
    if repository and any(cell.cell_type == "code" for cell in cells):
        cells = [_install_cell(cells, repository), *cells]
    for place, cell in enumerate(cells):
        cell.id = cell.metadata.pop("label", f"cell-{place}")
    return v4.new_notebook(
        cells=cells, metadata=deepcopy(METADATA) | {"predgeom": {"repository": repository}}
    )


def _page_notebooks(page: Page, book: Book, dead_links: set[str]) -> Iterator[tuple[str, list[Any]]]:
    writer, solution_writer = Writer(book, dead_links), Writer(book, dead_links, up="../")
    cells: list[Any] = []
    solutions: list[Any] = []
    code_given = 0  # how many of `cells` the solutions already have the code of
    for exercise, group in groupby(_with_exercises(page), key=lambda pair: pair[0]):
        items = [item for _, item in group]
        if not exercise:
            for item in items:
                _append(cells, item, writer)
            continue
        if code := [cell.source for cell in cells[code_given:] if cell.cell_type == "code" and cell.source]:
            source = "\n\n".join(["%%capture\n# The chapter's code, which the solutions use.", *code])
            solutions.append(v4.new_code_cell(source, metadata=FOLDED))
        question = book.places[exercise][1]
        _append(solutions, question, solution_writer)
        solutions[-1].source += "\n\n**Solution**"
        for item in items:
            _append(solutions, item, solution_writer)
        link = f"[Solution to {question.name.lower()}](solutions/{page.stem}.ipynb#cell-id={exercise})"
        cells += [v4.new_code_cell(""), v4.new_markdown_cell(link)]
        code_given = len(cells)
    yield f"{page.stem}.ipynb", cells
    if solutions:
        opening = f"# Solutions: {page.title}\n\nRun this notebook from the top."
        opening += f" [Back to the chapter]({page.stem}.ipynb)"
        yield (
            f"solutions/{page.stem}.ipynb",
            [v4.new_markdown_cell(solution_writer.text(opening)), *solutions],
        )


def convert(root: Path, repository: str = "") -> tuple[dict[str, nbformat.NotebookNode], set[str]]:
    """The notebooks of the book in ``root``, by file name, and the targets of any links that lead nowhere."""
    book, notebooks, dead_links = read_book(root), {}, set[str]()
    for page in book.pages:
        for block in page.blocks:
            if block.directive and block.directive.kind == "bibliography":
                block.labels.append("works-cited")
                book.places |= {f"cite-{key}": (page, block) for key in listings.works()}
    for page in book.pages:
        try:
            for name, cells in _page_notebooks(page, book, dead_links):
                notebooks[name] = _notebook(cells, repository)
        except UnknownMarkupError as error:
            raise UnknownMarkupError(f"in {page.stem}, {error}. Add one in tools/notebooks.") from None
    return notebooks, dead_links
