"""The lists that Sphinx generates for the site, written as MyST: contents, statements, API and sources."""

import inspect
import pkgutil
import re
from collections.abc import Callable
from functools import cache
from typing import Any

from pybtex.database import parse_file
from pybtex.richtext import Text
from pybtex.style.formatting.plain import Style

from tools.book import ROOT

from .pages import Book, Directive


@cache
def works() -> Any:
    return parse_file(ROOT / "chapters/references.bib", "bibtex").entries


def author_and_year(key: str, in_sentence: bool) -> str:
    if key not in works():
        return key  # its link is then reported as dead
    people = works()[key].persons["author"]
    names = [str(Text.from_latex(" ".join(each.prelast_names + each.last_names))) for each in people]
    authors, year = (
        " and ".join(names) if len(names) < 3 else f"{names[0]} et al.",
        works()[key].fields["year"],
    )
    return f"{authors} ({year})" if in_sentence else f"{authors}, {year}"


def bibliography(book: Book, directive: Directive) -> str:
    return "\n".join(
        f"- {work.text.render_as('markdown')}" for work in Style().format_entries(works().values())
    )


def contents(book: Book, directive: Directive) -> str:
    return "\n\n".join(
        f"### {caption}\n\n" + "\n".join(f"- [{page.title}]({page.stem}.ipynb)" for page in pages)
        for caption, pages in book.parts.items()
        if caption
    )


def statements(book: Book, directive: Directive) -> str:
    return "\n".join(
        f"- [{box.title}](#{block.labels[0]})"
        for page in book.pages
        for block in page.blocks
        if (box := block.directive) and "statement" in box.options.get("class", "")
    )


def _summary(name: str) -> str:
    """The first line of a docstring, with its reStructuredText roles as mathematics or code."""
    line = (inspect.getdoc(pkgutil.resolve_name(name)) or "").partition("\n")[0]
    return re.sub(
        r":(\w+):`(.+?)`", lambda role: f"${role[2]}$" if role[1] == "math" else f"`{role[2]}`", line
    )


def api(book: Book, directive: Directive) -> str:
    """In a notebook, ``pg.name?`` shows the rest of a docstring."""
    lines = [line for line in directive.body.splitlines() if line.startswith("..")]
    names = [line.partition("::")[2].strip(" ()") for line in lines]
    return "\n".join(f"- `{name.replace('predgeom', 'pg')}`: {_summary(name)}" for name in names)


WRITERS: dict[str, Callable[[Book, Directive], str]] = {
    "bibliography": bibliography,
    "eval-rst": api,
    "statement-index": statements,
    "tableofcontents": contents,
}
