"""Keep a folder of notebooks up to date, without touching one that its reader has edited."""

import hashlib
import json
from pathlib import Path
from typing import Any

import nbformat


def _digest(notebook: Any) -> str:
    """Of the text and code alone, so that running a notebook and saving it is no edit."""
    sources = ["".join(cell["source"]) for cell in notebook["cells"]]
    return hashlib.sha256(json.dumps([source for source in sources if source]).encode()).hexdigest()[:16]


def _state(path: Path) -> tuple[dict[str, str], bool]:
    """What was recorded in a notebook when it was written, and whether it has been edited since."""
    try:
        notebook = json.loads(path.read_bytes())
        record = notebook["metadata"]["predgeom"]
        return record, record["digest"] != _digest(notebook)
    except (KeyError, TypeError, ValueError):  # the reader's own file, or a damaged one
        return {}, True


def recorded_repository(folder: Path) -> str:
    """So that a clone of the export writes the same notebooks again, and git sees no change."""
    records = (_state(path)[0] for path in sorted(folder.glob("*.ipynb")))
    return next((record["repository"] for record in records if record), "")


def serialized(notebook: Any) -> str:
    notebook.metadata["predgeom"]["digest"] = _digest(notebook)
    return nbformat.writes(notebook) + "\n"


def update(folder: Path, notebooks: dict[str, Any]) -> list[str]:
    """Returns the notebooks that the book has changed, but that were kept for their reader's edits."""
    kept = []
    for name, notebook in notebooks.items():
        record, is_edited = _state(path) if (path := folder / name).exists() else ({}, False)
        if record.get("digest") == _digest(notebook):
            continue
        if is_edited:
            kept.append(name)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            (partial := path.with_suffix(".part")).write_text(serialized(notebook), "utf-8", newline="\n")
            partial.replace(path)  # a half-written notebook would later be taken for an edited one
    return kept
