"""Turn a docstring's "chapter 5" and "Theorem 5.13" into links to that chapter and to that statement."""

import re
from typing import Any

from sphinx.application import Sphinx

from tools.book import chapter_number

_CHAPTER = r"\d+"
_STATEMENT = r"\d+\.\d+"
_KINDS = "Theorem|Proposition|Lemma|Corollary|Corollarie|Definition|Assumption"
MENTION = re.compile(
    rf"\b(?:chapters? {_CHAPTER}(?:(?:,| and| to) {_CHAPTER}\b)*"
    rf"|(?:{_KINDS})s? {_STATEMENT}(?:(?:,| and| to) {_STATEMENT})*)"
)


def link_mentions(app: Sphinx, what: str, name: str, obj: object, options: object, lines: list[str]) -> None:
    pages = {chapter_number(page): page for page in app.env.found_docs}

    def link(mention: re.Match[str]) -> str:
        if mention["chapter"] not in pages:
            return mention[0]
        if mention["statement"]:
            return f":ref:`{mention[0]} <h{mention['chapter']}-{mention['statement']}>`"
        return f":doc:`{mention[0]} </{pages[mention['chapter']]}>`"

    number = re.compile(r"(^\w+ )?(?P<chapter>\d+)(\.(?P<statement>\d+))?")
    in_example = False
    for place, line in enumerate(lines):
        in_example = line.lstrip().startswith(">>>") or (in_example and bool(line.strip()))
        if not in_example:
            lines[place] = MENTION.sub(lambda found: number.sub(link, found[0]), line)


def setup(app: Sphinx) -> dict[str, Any]:
    app.setup_extension("sphinx.ext.autodoc")
    app.connect("autodoc-process-docstring", link_mentions, priority=900)
    return {"parallel_read_safe": True}
