"""Save the README's picture: the explorer of chapter 1, at eight numbers."""

from unittest import mock

import nbformat

import predgeom as pg
from tools.book import ROOT


def main() -> None:
    notebook = nbformat.read(ROOT / "chapters" / "01-introduction.ipynb", as_version=4)
    with mock.patch.object(pg, "Explorer") as explorer:
        exec(next(cell.source for cell in notebook.cells if cell.cell_type == "code"), {})
    (draw,), settings = explorer.call_args
    figure, axes = pg.panels(*settings["panels"], height=2.6)
    figure.suptitle(draw(*axes, 8), fontsize=10)
    for panel in axes:
        panel.legend(frameon=False, fontsize=9)
    figure.savefig(ROOT / "docs" / "eight-numbers.png", dpi=120, facecolor="white")


if __name__ == "__main__":
    main()
