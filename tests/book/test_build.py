"""What the build does with its settings and with faulty pages."""

import nbformat
import pytest

from tools.book import ROOT
from tools.refresh import METADATA
from tools.site.execution import code_of


def test_settings_add_binder_colab_source_and_pdf_buttons(run, tmp_path):
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_markdown_cell("# Title\n\n[Elsewhere](#h9-1)")]
    )
    nbformat.write(notebook, path := tmp_path / "01-one.ipynb")
    assert run("tools.refresh", path).returncode == 0
    (pdf := tmp_path / "any.pdf").write_bytes(b"%PDF")
    settings = {"PREDGEOM_REPOSITORY": "https://github.com/a/b.git", "PREDGEOM_PDF": str(pdf)}
    result = run("tools.preview", path, "--out", tmp_path, **settings)
    assert result.returncode == 0, result.stderr
    html = (tmp_path / "_build/html/chapters/01-one.html").read_text(encoding="utf-8")
    assert "https://mybinder.org/v2/gh/a/b/main?urlpath=lab/tree/notebooks/01-one.ipynb" in html
    assert "https://colab.research.google.com/github/a/b/blob/main/notebooks/01-one.ipynb" in html
    assert "https://github.com/a/b/blob/main/chapters/01-one.ipynb" in html
    assert 'href="../predgeom.pdf"' in html
    assert (tmp_path / "_build/html/predgeom.pdf").read_bytes() == b"%PDF"


@pytest.mark.parametrize(
    ("text", "address", "message"),
    [
        ("```{admonition} Theorem 1.1 (Bare)\n:name: h1-1\n:class: statement\nSo.\n```", "", "must end in"),
        ("```{admonition} Definition 1.1\n:class: statement\nSo.\n```", "", "needs a :name:"),
        ("```{guess}\nWhy?\n```", "", "each guess needs one answer"),
        ("Fine.", "my-repository", "PREDGEOM_REPOSITORY must be"),
    ],
)
def test_faults_stop_the_build(run, tmp_path, text, address, message):
    (path := tmp_path / "page.md").write_text(f"# Title\n\n{text}\n")
    result = run("tools.preview", path, "--out", tmp_path, PREDGEOM_REPOSITORY=address)
    assert result.returncode != 0
    assert message in result.stderr


def test_latex_gets_stills_and_open_solutions(sample, run, tmp_path):
    result = run("tools.preview", sample, "--out", tmp_path, "--builder", "latex")
    assert result.returncode == 0, result.stderr
    (path,) = tmp_path.glob("_build/latex/*.tex")
    source = path.read_text(encoding="utf-8")
    assert source.count(r"\sphinxincludegraphics") == 5
    assert "the answer is 1.000" in source


def test_a_notebook_is_run_again_only_when_its_code_changes(run, tmp_path):
    def build(text, code):
        cells = [nbformat.v4.new_markdown_cell(f"# {text}"), nbformat.v4.new_code_cell(code)]
        notebook = nbformat.v4.new_notebook(cells=cells, metadata=METADATA)
        nbformat.write(notebook, path := tmp_path / "01-one.ipynb")
        result = run("tools.preview", path, "--out", tmp_path)
        html = (tmp_path / "_build/html/chapters/01-one.html").read_text(encoding="utf-8")
        return result.returncode, "ran chapters/01-one" in result.stderr, text in html and "7006652" in html

    assert build("First", "1234 * 5678") == (0, True, True)
    assert build("Reworded", "1234 * 5678") == (0, False, True)
    assert build("Reworded", "1234 / 0") == (1, False, False)


def test_only_the_code_of_the_package_can_make_outputs_stale():
    assert code_of('def f():\n    "Old."\n    return 1') == code_of(
        'def f():\n    "New."\n    return (1)  # x'
    )
    assert code_of("x = 'old'") != code_of("x = 'new'")


def test_without_jax_a_chapter_shows_its_stored_pictures_and_says_so(run, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['jax'] = None")
    result = run(
        "tools.preview",
        ROOT / "chapters/23-learned-states.ipynb",
        "--out",
        tmp_path,
        PYTHONPATH=str(tmp_path),
    )
    assert result.returncode == 0, result.stderr
    assert "JAX is not installed" in result.stderr
    html = (tmp_path / "_build/html/chapters/23-learned-states.html").read_text(encoding="utf-8")
    assert "built without JAX" in html
    assert html.count('src="../_images/') >= 3
