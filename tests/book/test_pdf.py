"""The PDF of the sample chapter, and the faults that must stop it."""

import os
import shutil
import subprocess

import nbformat
import pytest

from tools.book import ROOT
from tools.pdf.typeset import PACKAGES, faults, missing_programs

TABLE = "| Row | Meaning |\n|---|---|\n" + "".join(f"| row{n} | {'word ' * 30}end{n} |\n" for n in range(40))


@pytest.fixture
def make_pdf(run, tmp_path):
    if missing := missing_programs() + ["pdftotext"] * (not shutil.which("pdftotext")):
        stop = pytest.fail if os.environ.get("PREDGEOM_REQUIRE_LATEX") else pytest.skip
        stop(f"no {', '.join(missing)} on PATH: install {PACKAGES} poppler-utils")
    return lambda *pages: run("tools.pdf", *pages, "--out", tmp_path)


def test_sample_chapter(make_pdf, sample, tmp_path):
    (preface := tmp_path / "index.md").write_text(
        "# Before\n\nSzegő wrote θ, ℓ and `κ²`.\n", encoding="utf-8"
    )
    (appendix := tmp_path / "appendix.md").write_text(f"# After\n\n```{{statement-index}}\n```\n\n{TABLE}")
    result = make_pdf(preface, sample, appendix)
    assert result.returncode == 0, result.stderr
    pdf = tmp_path / "predgeom.pdf"
    text = " ".join(subprocess.check_output(["pdftotext", "-layout", pdf, "-"], encoding="utf-8").split())
    in_order = [
        "How much memory does",
        "Contents",
        "Szegő",
        "5. A sample chapter",
        "Theorem 5.13 (The defect",
        "proved here",
        "The sum telescopes",
        "Check of Theorem 5.13",
        "Exercise 5.1 (A geometric sum)",
        "Why is the defect never negative?",
        "Solution to Exercise 5.1 (A geometric sum)",
        "the answer is 1.000",
        "Solution to Exercise 5.2",
        "Definition 5.10 (Partial autocorrelation) 5 2",
        "end39",
    ]
    rest = text
    for phrase in in_order:
        assert phrase in rest
        rest = rest.partition(phrase)[2]
    for phrase in ("{admonition}", ":class:", "checksum", "Line2D", "left.stem", "??"):
        assert phrase not in text
    assert len(subprocess.check_output(["pdfimages", "-list", pdf]).splitlines()[2:]) == 5
    (fault,) = faults((tmp_path / "_build/latex/book.log").read_text(errors="replace"), "")
    assert "h6-2 leads nowhere" in fault  # the only link to a page that was left out


def test_faulty_pages_are_named_and_leave_no_pdf(make_pdf, tmp_path):
    (first := tmp_path / "index.md").write_text("# Fine\n\nFine.\n")
    (page := tmp_path / "bad.md").write_text(f"# Bad\n\nA 語.\n\n$$\n{'x + ' * 40}y\n$$\n", encoding="utf-8")
    (tmp_path / "predgeom.pdf").write_text("from an earlier build")
    result = make_pdf(first, page)
    assert result.returncode == 1
    assert "no glyph for 語 in chapters/bad" in result.stderr
    assert "too wide in chapters/bad" in result.stderr
    assert not (tmp_path / "predgeom.pdf").exists()


def test_latex_error_is_named(make_pdf, tmp_path):
    (page := tmp_path / "bad.md").write_text("# Bad\n\nSo $\\nonesuch$.\n")
    result = make_pdf(page)
    assert result.returncode == 1
    assert "Undefined control sequence" in result.stderr
    assert r"\nonesuch" in result.stderr


def test_notebook_without_outputs_is_refused(make_pdf, tmp_path):
    cells = [nbformat.v4.new_markdown_cell("# Title"), nbformat.v4.new_code_cell("print(1)")]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), path := tmp_path / "new.ipynb")
    result = make_pdf(path)
    assert result.returncode == 1
    assert "make refresh" in result.stderr


def test_missing_latex_names_the_packages(run, tmp_path):
    result = run("tools.pdf", "--out", tmp_path, PATH=str(tmp_path))
    assert result.returncode == 1
    assert PACKAGES in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    "line",
    [
        "! LaTeX Error: File `tcolorbox.sty' not found.",
        './book.sty:7: Package fontspec Error: The font "DejaVu Serif" cannot be found.',
    ],
)
def test_partial_latex_names_the_packages(line):
    assert PACKAGES in faults(line, "")[-1]


def test_slight_overflow_passes_and_a_dead_link_does_not():
    assert faults(r"Overfull \hbox (1.5pt too wide) in paragraph at lines 1--1", "text") == []
    (fault,) = faults("LaTeX Warning: Hyper reference `h5-1' on page 3 undefined on input line 1.", "text")
    assert "h5-1 leads nowhere" in fault


@pytest.mark.parametrize("name", [".ci/install", "docs/publishing.md"])
def test_packages_are_listed_alike(name):
    assert PACKAGES in (ROOT / name).read_text(encoding="utf-8")
