"""Statement boxes, the cells that check them, and the ``{statement-index}`` that lists them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective
from sphinx.util.nodes import make_refnode

from tools.book import chapter_number

STATUSES = ("proved here", "quoted", "observed")
CLAIMS = ("Theorem", "Proposition", "Lemma", "Corollary")  # the kinds that must give a status
SEPARATOR = " · "


@dataclass
class Statement:
    labels: list[str]
    title: nodes.inline
    status: str


@dataclass
class Page:
    statements: list[Statement] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)


class statement_index(nodes.General, nodes.Element):
    """Holds the place of the table until every page has been read."""


class StatementIndex(SphinxDirective):
    def run(self) -> list[nodes.Node]:
        self.env.note_reread()
        return [statement_index()]


def pages(env: BuildEnvironment) -> dict[str, Page]:
    found: dict[str, Page] = vars(env).setdefault("statement_pages", {})
    return found


def code_cells(doctree: nodes.document) -> Iterator[tuple[nodes.container, list[str]]]:
    """Each code cell, with the labels of the statements that it checks."""
    for cell in doctree.findall(nodes.container):
        if cell.get("nb_element") == "cell_code":
            tags = cell["cell_metadata"].get("tags", [])
            yield cell, [tag.removeprefix("check-") for tag in tags if tag.startswith("check-")]


def badge(status: str) -> nodes.inline:
    return nodes.inline(text=status, classes=["status", nodes.make_id(status)])


def read_statement(box: nodes.admonition) -> Statement:
    """Record a box, and turn the end of its title into a badge."""
    title = box.next_node(nodes.title)
    assert title is not None  # docutils refuses an admonition without one
    rest, separator, status = title[-1].astext().rpartition(SEPARATOR)
    has_status = bool(separator) and status in STATUSES
    if has_status:
        title[-1] = nodes.Text(rest)
    elif separator or title.astext().startswith(CLAIMS):
        endings = ", ".join(repr(SEPARATOR + name) for name in STATUSES)
        logging.getLogger(__name__).warning(
            f"the title {title.astext()!r} must end in one of {endings}", location=box
        )
    if not box["ids"]:
        logging.getLogger(__name__).warning(f"the statement {title.astext()!r} needs a :name:", location=box)
    copy = nodes.inline("", "", *(child.deepcopy() for child in title.children))
    if has_status:
        title.extend([nodes.inline(text=SEPARATOR, classes=["status-separator"]), badge(status)])
    return Statement(list(box["ids"]), copy, status if has_status else "")


def read_page(app: Sphinx, doctree: nodes.document) -> None:
    boxes = [box for box in doctree.findall(nodes.admonition) if "statement" in box["classes"]]
    pages(app.env)[app.env.docname] = Page(
        [statement for statement in map(read_statement, boxes) if statement.labels],
        [label for _, labels in code_cells(doctree) for label in labels],
    )


def forget_page(app: Sphinx, env: BuildEnvironment, page: str) -> None:
    pages(env).pop(page, None)


def row(*cells: nodes.Node) -> nodes.row:
    return nodes.row("", *(nodes.entry("", nodes.paragraph("", "", cell)) for cell in cells))


class Resolve(SphinxPostTransform):
    """Writes what needs the statements of every page."""

    default_priority = 5  # before links are resolved, and before myst-nb folds the cells

    def run(self, **kwargs: Any) -> None:
        statements = [statement for page in pages(self.env).values() for statement in page.statements]
        names = {label: s.title.astext().partition(" (")[0] for s in statements for label in s.labels}
        for cell, labels in code_cells(self.document):
            if labels and cell.get("hide_mode") == "all":
                checked = dict.fromkeys(names.get(label, label) for label in labels)
                cell["prompt_show"] = cell["prompt_hide"] = f"Check of {', '.join(checked)}"
            elif "{type}" in cell.get("prompt_show", "") and cell["hide_mode"] in ("all", "input"):
                cell["prompt_show"], cell["prompt_hide"] = "Show the code", "Hide the code"
        for placeholder in list(self.document.findall(statement_index)):
            placeholder.replace_self(self.table())

    def table(self) -> nodes.table:
        checked = {label for page in pages(self.env).values() for label in page.checked}
        body, on_paper = nodes.tbody(), self.app.builder.format == "latex"
        for name, page in sorted(pages(self.env).items()):
            chapter = chapter_number(name) or self.env.titles[name].astext()
            for statement in page.statements:
                is_checked = checked.intersection(statement.labels)
                cells: list[nodes.Node] = [
                    self.link(name, statement.labels[0], statement.title.deepcopy()),
                    badge(statement.status) if statement.status else nodes.Text(""),
                    self.link(name, None, nodes.Text(chapter)),
                    nodes.Text("yes" if is_checked else "no" if statement.status else ""),
                ]
                if on_paper:
                    cells.append(nodes.raw("", rf"\pageref{{{name}:{statement.labels[0]}}}", format="latex"))
                body += row(*cells)
        headings = ["Statement", "Status", "Chapter", "Checked"] + ["Page"] * on_paper
        head = nodes.thead("", row(*map(nodes.Text, headings)))
        group = nodes.tgroup(
            "", *(nodes.colspec(colwidth=1) for _ in headings), head, body, cols=len(headings)
        )
        return nodes.table("", group, classes=["statement-index", "colwidths-auto"])

    def link(self, page: str, label: str | None, text: nodes.Node) -> nodes.reference:
        return make_refnode(self.app.builder, self.env.docname, page, label, text)


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_directive("statement-index", StatementIndex)
    app.add_post_transform(Resolve)
    app.connect("doctree-read", read_page)
    app.connect("env-purge-doc", forget_page)
    return {"parallel_read_safe": False, "parallel_write_safe": True}
