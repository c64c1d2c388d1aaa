"""The book in LaTeX: its parts, boxes, cells and tables. tools/pdf/book.sty gives them their look."""

import re
from itertools import zip_longest
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util import logging
from sphinx.util.texescape import escape
from sphinx.writers.latex import LaTeXTranslator

from predgeom.views import colors
from tools.site.statements import code_cells

PAGE_MARK = "% page: "  # lets typeset.py name the chapter that a line of LaTeX came from
SYMBOL = re.compile("[\u02b0-\u02ff\u0370-\u1dbf\u2070-\u2bff]")  # the text font lacks most of these
LINE, GUTTER = 95, 3  # in letters of a table's font
LONG_TABLE = 8  # rows; a longer table may break across pages
BOXES = ("statement", "exercise", "solution", "guess", "answer")
NOTE = (
    "In this PDF, a figure with sliders is shown at their starting positions. Proofs and checks are "
    "unfolded, answers and solutions come at the end of their chapter, and plotting code is left to the "
    "notebooks."
)


class box(nodes.General, nodes.Element):
    """An environment of book.sty. Its first child is the title."""


class Translator(LaTeXTranslator):
    def visit_Text(self, node: nodes.Text) -> None:
        self.body.append(SYMBOL.sub(r"\\booksymbol{\g<0>}", self.encode(node.astext())))

    def visit_start_of_file(self, node: nodes.Element) -> None:
        self.body.append(f"\n{PAGE_MARK}{node['docname']}\n")
        super().visit_start_of_file(node)

    def visit_box(self, node: box) -> None:
        self.body.append(f"\n\\begin{{book{node['kind']}}}{{")
        node[0].walkabout(self)
        self.body.append(rf"\phantomsection{self.hypertarget_to(node)}")
        if node["exercise"]:  # the name that sphinx-exercise links to
            self.body.append(rf"\label{{exercise:{node['exercise']}}}")
        self.body.append("}")
        for child in node[1:]:
            child.walkabout(self)
        self.body.append(f"\\end{{book{node['kind']}}}\n")
        raise nodes.SkipNode


def latex(text: str) -> nodes.raw:
    return nodes.raw("", text, format="latex")


def configure(app: Sphinx, config: Config) -> None:
    palette = {
        "statement": colors.window,
        "exercise": colors.ideal,
        "guess": colors.state,
        "muted": colors.muted,
    }
    config.latex_additional_files = [str(Path(__file__).with_name("book.sty"))]
    config.latex_domain_indices = False
    config.latex_table_style = ["booktabs"]
    config.latex_elements = (
        {
            "papersize": "a4paper",
            "pointsize": "11pt",
            "extraclassoptions": "oneside,openany",
            "babel": r"\usepackage{babel}",
            "pxunit": "0.63bp",  # two panels fill a line, and one panel keeps the same scale
            "sphinxsetup": "hmargin=2.4cm, vmargin=2.6cm",
            "preamble": "".join(rf"\definecolor{{{name}}}{{HTML}}{{{c[1:]}}}" for name, c in palette.items())
            + r"\usepackage{book}",
        }
        | dict.fromkeys(("fontpkg", "fncychap", "fvset", "makeindex", "printindex"), "")
    )


def arrange_pages(app: Sphinx, doctree: nodes.document) -> None:
    """Make the first page a preface, and put the others after it, under their parts."""
    first = doctree.next_node(nodes.section)
    assert first is not None  # Sphinx refuses a page without a title
    pages = list(doctree.findall(addnodes.start_of_file))
    parts = {
        tree["includefiles"][0]: tree["caption"]
        for tree in app.env.get_doctree(app.config.root_doc).findall(addnodes.toctree)
        if tree.get("caption") and tree["includefiles"]
    }
    for page in pages:
        page.parent.remove(page)
    title, *text = first.children
    heading = nodes.title(text="Preface") if parts else title.deepcopy()
    if parts:
        opening = sum(not isinstance(node, nodes.section) for node in text)
        text.insert(opening, nodes.paragraph("", "", nodes.emphasis(text=NOTE)))
    # Sphinx drops the first title, which it takes for the book's.
    first[:] = [title, nodes.section("", heading, *text, ids=first["ids"])]
    for page in pages:
        if caption := parts.get(page["docname"]):
            first += latex(rf"\part{{{escape(caption)}}}")
        first += page


def arrange_cells(doctree: nodes.document) -> None:
    for cell, checks in list(code_cells(doctree)):
        if cell.get("exec_count") is None and cell.astext().strip():
            logging.getLogger(__name__).warning("this cell has not been run: make refresh", location=cell)
        mode = cell.get("hide_mode", "")
        if "input" in mode:
            cell[:] = [c for c in cell if isinstance(c, nodes.Element) and "cell_input" not in c["classes"]]
        elif mode == "all" and checks:
            title = nodes.inline(text=cell["prompt_show"])
            cell[:] = [box("", title, *cell.children, kind="aside", exercise="")]
        for image in list(cell.findall(nodes.image)):
            image["align"] = "center"


def arrange_captions(doctree: nodes.document) -> None:
    """Put each caption in one box with the picture before it, so that no page break parts them."""
    for caption in [
        found for found in doctree.findall(nodes.container) if "figure-caption" in found["classes"]
    ]:
        before = caption.parent[caption.parent.index(caption) - 1]
        pictures = list(before.findall(nodes.image))[-1:]
        for picture in pictures:
            picture.parent.remove(picture)
        content = [*pictures, latex(r"\bookcaption"), *caption.children]
        caption.replace_self(box("", nodes.inline(), *content, kind="figure", exercise=""))


def arrange_boxes(doctree: nodes.document) -> None:
    for old in reversed(list(doctree.findall(nodes.Element))):
        if not isinstance(old, nodes.Admonition) or isinstance(old, addnodes.desc):
            continue
        title, body = old.children[0], old.children[1:]
        if not isinstance(title, nodes.title):
            title, body = nodes.title(text=old.tagname.capitalize()), old.children
        for link in list(title.findall(nodes.reference)):
            link.parent.replace(link, link.children)
        for badge in list(title.findall(nodes.inline)):
            if "status-separator" in badge["classes"]:
                badge.parent.remove(badge)
            elif "status" in badge["classes"]:
                badge[:] = [latex(r"\bookstatus{"), *badge.children, latex("}")]
        kind = next((k for k in BOXES if k in old["classes"]), "note")
        if kind == "note" and "dropdown" in old["classes"]:
            kind = "proof" if title.astext().startswith("Proof") else "aside"
        # sphinx-exercise wraps a body in a section, which has no title.
        body = [
            part
            for child in body
            for part in (child.children if isinstance(child, nodes.section) else [child])
        ]
        label = old.get("label", "") if kind == "exercise" else ""
        new = box("", nodes.inline("", "", *title.children), *body, kind=kind, exercise=label)
        old.replace_self(new)
        for target in list(new.parent.children):  # the box now carries its extra labels itself
            if isinstance(target, nodes.target) and target.get("refid") in new["ids"]:
                new.parent.remove(target)


def pieces(entry: nodes.entry) -> list[float]:
    """The rough width, in letters, of each part of a table's cell that cannot be broken."""
    widths: list[float] = []
    for text in entry.findall(nodes.Text):
        if isinstance(text.parent, nodes.math):
            letters = re.sub(r"\\[a-zA-Z]+", "x", re.sub(r"\\(math|text|oper)[a-z]*|[\s{}^_]", "", text))
            widths.append(1.3 * len(letters))
        elif not isinstance(text.parent, nodes.raw):
            scale = 1.1 if isinstance(text.parent, nodes.literal) else 1
            widths += [scale * len(word) for word in text.split()]
    return widths


def arrange_tables(doctree: nodes.document) -> None:
    """LaTeX can fit a table's columns or break it across pages but not both, so fit them here."""
    for table in list(doctree.findall(nodes.table)):
        for paragraph in list(table.findall(nodes.paragraph)):
            if not paragraph.astext():  # or an empty cell would add a blank line to its row
                paragraph.parent.remove(paragraph)
        rows = [[pieces(entry) for entry in row.findall(nodes.entry)] for row in table.findall(nodes.row)]
        columns = list(zip_longest(*rows, fillvalue=list[float]()))
        least = [GUTTER + max(max(cell, default=0) for cell in column) for column in columns]
        most = [GUTTER + max(sum(cell) + len(cell) for cell in column) for column in columns]
        if len(rows) <= LONG_TABLE and sum(most) <= LINE:
            continue
        share = min(1, max(0, (LINE - sum(least)) / max(1, sum(most) - sum(least))))
        widths = [low + share * (high - low) for low, high in zip(least, most, strict=True)]
        spec = "".join(f"B{{{width / sum(widths):.3f}}}" for width in widths)
        table["classes"] = ["longtable"]
        table.parent.insert(table.parent.index(table), addnodes.tabular_col_spec(spec=spec))


def move_solutions(doctree: nodes.document) -> None:
    """Paper cannot fold, so answers and solutions go to the end of their chapter."""
    chapters: dict[nodes.Element, list[box]] = {}
    for solution in [found for found in doctree.findall(box) if found["kind"] in ("answer", "solution")]:
        chapter = solution.parent
        while not isinstance(chapter.parent, addnodes.start_of_file | nodes.document):
            chapter = chapter.parent
        solution.parent.remove(solution)
        chapters.setdefault(chapter, []).append(solution)
    for chapter, solutions in chapters.items():
        chapter += nodes.section("", nodes.title(text="Solutions"), *solutions)


def arrange(app: Sphinx, doctree: nodes.document, page: str) -> None:
    if app.builder.format == "latex":
        arrange_cells(doctree)
        arrange_captions(doctree)
        arrange_boxes(doctree)
        arrange_tables(doctree)
        move_solutions(doctree)
        arrange_pages(app, doctree)


def use_translator(app: Sphinx) -> None:
    # Only here, since the site's theme leaves its tables unstyled if any translator has been set.
    if app.builder.format == "latex":
        app.set_translator("latex", Translator)


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("builder-inited", use_translator)
    app.connect("config-inited", configure, priority=100)  # before Sphinx fills in its defaults
    app.connect("doctree-resolved", arrange, priority=900)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
