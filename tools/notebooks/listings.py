"""The lists that Sphinx generates for the site, written as MyST: contents, statements, API and sources."""

import inspect
import pkgutil
from collections.abc import Callable
from functools import cache
from typing import Any

from pybtex.database import parse_file
from pybtex.richtext import Text
from pybtex.style.formatting.plain import Style

from tools.book import ROOT, chapter_number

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
        f"- [{box.title}](#{block.labels[0]}), in {chapter_number(page.stem) and 'chapter '}{page.title}"
        for page in book.pages
        for block in page.blocks
        if (box := block.directive) and "statement" in box.options.get("class", "")
    )


def api(book: Book, directive: Directive) -> str:
    """The first sentence of each docstring. In a notebook, ``pg.name?`` shows the rest."""
    names = [line.partition("::")[2].strip() for line in directive.body.splitlines() if line.startswith("..")]
    summaries = [(inspect.getdoc(pkgutil.resolve_name(name)) or "").partition("\n")[0] for name in names]
    return "\n".join(
        f"- `{name.replace('predgeom', 'pg')}`: {summary}"
        for name, summary in zip(names, summaries, strict=True)
    )


WRITERS: dict[str, Callable[[Book, Directive], str]] = {
    "bibliography": bibliography,
    "eval-rst": api,
    "statement-index": statements,
    "tableofcontents": contents,
}
