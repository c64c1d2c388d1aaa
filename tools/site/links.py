"""Turn a docstring's "chapter 5" and "Theorem 5.13" into links to that chapter."""

import re
from typing import Any

from sphinx.application import Sphinx

_CHAPTER = r"\d+"
_STATEMENT = r"\d+\.\d+"
_KINDS = "Theorem|Proposition|Lemma|Corollary|Corollarie|Definition|Assumption"
MENTION = re.compile(
    rf"\b(?:chapters? {_CHAPTER}(?:(?:,| and| to) {_CHAPTER}\b)*"
    rf"|(?:{_KINDS})s? {_STATEMENT}(?:(?:,| and| to) {_STATEMENT})*)"
)


def link_chapters(app: Sphinx, what: str, name: str, obj: object, options: object, lines: list[str]) -> None:
    pages = {int(found[1]): page for page in app.env.found_docs if (found := re.search(r"/(\d+)-", page))}

    def link(number: re.Match[str]) -> str:
        page = pages.get(int(number[2]))
        return f":doc:`{number[0]} </{page}>`" if page else number[0]

    in_example = False
    for place, line in enumerate(lines):
        in_example = line.lstrip().startswith(">>>") or (in_example and bool(line.strip()))
        if not in_example:
            lines[place] = MENTION.sub(lambda m: re.sub(r"(^\w+ )?(\d+)(\.\d+)?", link, m[0]), line)


def setup(app: Sphinx) -> dict[str, Any]:
    app.setup_extension("sphinx.ext.autodoc")
    app.connect("autodoc-process-docstring", link_chapters, priority=900)
    return {"parallel_read_safe": True}
