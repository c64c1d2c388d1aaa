"""The directives ``{caption}``, ``{guess}`` and ``{answer}``, each numbered within its page."""

from typing import Any, ClassVar

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.application import Sphinx
from sphinx.domains.std import StandardDomain
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective

from tools.book import numbered


class Caption(SphinxDirective):
    """Stands under the cell that draws a figure. A link to its ``:name:`` reads "Figure 5.2"."""

    has_content = True
    option_spec: ClassVar = {"name": directives.unchanged_required}

    def run(self) -> list[nodes.Node]:
        self.assert_has_content()
        title = f"Figure {numbered(self.env.docname, self.env.new_serialno('caption') + 1)}"
        caption = nodes.container("", *self.parse_content_to_nodes(), classes=["figure-caption"])
        next(caption.findall(nodes.paragraph))[:0] = [nodes.strong(text=f"{title}."), nodes.Text(" ")]
        if name := self.options.get("name"):
            caption["ids"].append(name)
            labels = self.env.get_domain("std")
            assert isinstance(labels, StandardDomain)
            labels.note_hyperlink_target(name, self.env.docname, name, title)
        return [caption]


class GuessOrAnswer(SphinxDirective):
    """A question to think about before a figure, and its folded answer after the figure."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        self.assert_has_content()
        number = numbered(self.env.docname, self.env.new_serialno(self.name) + 1)
        title, classes = f"Guess {number}", [self.name]
        if self.name == "answer":
            title, classes = f"Answer to guess {number}", [*classes, "dropdown"]
        box = nodes.admonition("", nodes.title(text=title), *self.parse_content_to_nodes(), classes=classes)
        return [box]


def require_answers(app: Sphinx, doctree: nodes.document) -> None:
    kinds = [kind for box in doctree.findall(nodes.admonition) for kind in box["classes"]]
    order = [kind for kind in kinds if kind in ("guess", "answer")]
    if order != ["guess", "answer"] * order.count("guess"):
        message = "each guess needs one answer, before the next guess"
        logging.getLogger(__name__).warning(message, location=app.env.docname)


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_directive("caption", Caption)
    app.add_directive("guess", GuessOrAnswer)
    app.add_directive("answer", GuessOrAnswer)
    app.connect("doctree-read", require_answers)
    return {"parallel_read_safe": True}
