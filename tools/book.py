"""What every product needs to know of the book: its pages, their numbers and where it is published."""

import os
import re
from pathlib import Path, PurePath
from typing import Literal

# Only the standard library is used here, since the export imports it.
ROOT = Path(__file__).resolve().parents[1]
REPOSITORY = re.compile(r"https://(?P<host>github|gitlab)\.com/(?P<project>[\w.-]+/[\w.-]+)")


def chapter_number(page: str | PurePath) -> str:
    """From the file's name, so that a page built alone keeps its numbers. An appendix has none."""
    found = re.match(r"0*(\d+[a-z]?)-", PurePath(page).name)
    return found[1] if found else ""


def page_kind(page: str | PurePath) -> Literal["chapter", "primer", "reference"]:
    """A reference page, such as the glossary, only lists what is taught elsewhere."""
    if chapter_number(page):
        return "chapter"
    return "primer" if PurePath(page).name.startswith("primer") else "reference"


def numbered(page: str | PurePath, count: int) -> str:
    """The 5.2 of "Figure 5.2"."""
    return f"{chapter_number(page)}.{count}".removeprefix(".")


def published_repository() -> str:
    """The address of the public export, or "" if none is set."""
    address = os.environ.get("PREDGEOM_REPOSITORY", "").removesuffix("/").removesuffix(".git")
    if address and not REPOSITORY.fullmatch(address):
        raise ValueError(f"PREDGEOM_REPOSITORY must be a GitHub or GitLab https address, got {address!r}")
    return address
