"""Write MyST as the plain Markdown and mathematics that JupyterLab, VS Code and Colab all show."""

import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from markdown_it.tree import SyntaxTreeNode
from sphinx.util.nodes import split_explicit_title

from . import listings
from .pages import Block, Book, Directive, directive_of, notebook_stem, parse, parse_inline, term_label

_SPECIAL = re.compile(r"[\\`*_\[\]$|~]")


class UnknownMarkupError(ValueError):
    """The page uses a part of MyST that has no plain form here yet."""


def _one_line(math: str) -> str:
    """Inside a quotation, the > that starts a second line would become part of the formula."""
    return " ".join(math.split())


def _quoted(text: str) -> str:
    """Empty lines are marked too, or they would end the quotation."""
    return textwrap.indent(text, "> ", lambda line: True)


def _hanging(marker: str, text: str) -> str:
    return marker + textwrap.indent(text, " " * len(marker)).lstrip()


@dataclass
class Writer:
    book: Book
    dead_links: set[str]
    up: str = ""  # leads from the notebook being written to the folder of the chapters' notebooks

    def address(self, label: str) -> str:
        """A labelled block starts a cell, since JupyterLab can jump to a cell but not to an anchor."""
        if label not in self.book.places:
            self.dead_links.add(label)
            return ""
        page, block = self.book.places[label]
        return f"{self.up}{page.stem}.ipynb#cell-id={block.labels[0]}"

    def link(self, text: str, target: str) -> str:
        url = urlsplit(target)
        if url.fragment and not url.scheme:
            target = self.address(url.fragment)
            text = text or (self.book.places[url.fragment][1].name if target else url.fragment)
        elif url.path.startswith("../"):
            target = self.up + target
        elif not url.scheme:
            if (stem := notebook_stem(url.path)) not in [page.stem for page in self.book.pages]:
                self.dead_links.add(target)
            target = f"{self.up}{stem}.ipynb"
        return f"[{text}]({target})" if target else text

    def role(self, name: str, content: str) -> str:
        _, title, target = split_explicit_title(" ".join(content.split()))
        match name:
            case "term":
                return self.link(title, f"#{term_label(target)}")
            case "download":
                return self.link(title, target)
            case "eq":
                return self.link("(∗)", f"#{target}")
            case "py:obj":
                return f"`pg{PurePosixPath(target).suffix}`"
            case "cite:t" | "cite:p":
                keys = [key.strip() for key in target.split(",")]
                works = [listings.author_and_year(key, name == "cite:t") for key in keys]
                links = "; ".join(self.link(w, f"#cite-{key}") for w, key in zip(works, keys, strict=True))
                return links if name == "cite:t" else f"({links})"
        raise UnknownMarkupError(f"the role {{{name}}} has no plain form")

    def inline(self, node: SyntaxTreeNode) -> str:
        inside = "".join(map(self.inline, node.children))
        match node.type:
            case "root" | "inline" | "paragraph" | "heading" | "dt" | "th" | "td":
                return inside
            case "text":
                return _SPECIAL.sub(r"\\\g<0>", escape(node.content, quote=False))
            case "softbreak":
                return " "  # some viewers would break the line there
            case "em" | "strong":
                return node.markup + inside + node.markup
            case "code_inline":
                return node.markup + node.content + node.markup
            case "math_inline":
                return f"${_one_line(node.content)}$"
            case "link":
                return self.link(inside, str(node.attrs["href"]))
            case "myst_role":
                return self.role(node.meta["name"], node.content)
        raise UnknownMarkupError(f"{node.type} has no plain form")

    def table(self, node: SyntaxTreeNode) -> str:
        head, *body = [row.children for part in node.children for row in part.children]
        rule = ["--:" if "right" in str(cell.attrs.get("style")) else ":--" for cell in head]
        for part in node.walk():
            if part.type == "math_inline" and part.token:  # a bar in it would end the table's cell
                part.token.content = part.content.replace(r"\|", r"\Vert ").replace("|", r"\vert ")
        rows = [map(self.inline, head), rule, *(map(self.inline, row) for row in body)]
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)

    def node(self, node: SyntaxTreeNode) -> str:
        if directive := directive_of(node):
            return self.box(directive)
        match node.type:
            case "paragraph":
                return self.inline(node)
            case "heading":
                return f"{node.markup} {self.inline(node)}"
            case "dt":
                return f"**{self.inline(node)}**"
            case "dl" | "dd":
                return self.nodes(node.children)
            case "bullet_list" | "ordered_list":
                markers = [f"{item.info}{item.markup} " for item in node.children]
                items = list(map(_hanging, markers, (self.nodes(item.children) for item in node.children)))
                return ("\n\n" if any("\n" in item for item in items) else "\n").join(items)
            case "blockquote":
                return _quoted(self.nodes(node.children))
            case "table":
                return self.table(node)
            case "math_block":
                return f"$${_one_line(node.content)}$$"
            case "math_block_label":
                return rf"$${_one_line(node.content)} \qquad (\ast)$$"
            case "fence":
                return f"{node.markup}{node.info}\n{node.content}{node.markup}"
            case "myst_target" | "myst_line_comment":
                return ""
        raise UnknownMarkupError(f"{node.type} has no plain form")

    def nodes(self, nodes: Iterable[SyntaxTreeNode]) -> str:
        return "\n\n".join(filter(None, map(self.node, nodes)))

    def text(self, source: str) -> str:
        return self.nodes(parse(source))

    def box(self, directive: Directive, name: str = "") -> str:
        if directive.kind in listings.WRITERS:
            return self.text(listings.WRITERS[directive.kind](self.book, directive))
        title, body = self.inline(parse_inline(directive.title)), self.text(directive.body)
        match directive.kind:
            case "caption":
                return f"**{name}.** {body}"
            case "solution" | "solution-start" | "solution-end":
                return body
            case "exercise" | "guess" | "answer":
                title = f"{name} ({title})" if title else name
            case "note" | "tip" | "warning":
                title = directive.kind.capitalize()
            case other if other != "admonition":
                raise UnknownMarkupError(f"the directive {{{other}}} has no plain form")
        if directive.kind == "answer" or "dropdown" in directive.options.get("class", ""):
            return f"<details>\n<summary><b>{title}</b></summary>\n\n{body}\n\n</details>"
        return _quoted(f"**{title}**\n\n{body}")

    def block(self, block: Block) -> str:
        return self.box(block.directive, block.name) if block.directive else self.node(block.node)
