"""Stored notebooks: what the refresher writes, and what nbval then notices."""

import shutil

import nbformat
import pytest

from tools.book import ROOT
from tools.refresh import normalize


def read(path):
    return nbformat.read(path, as_version=4)


@pytest.mark.parametrize("path", sorted(ROOT.glob("chapters/*.ipynb")), ids=lambda path: path.name)
def test_chapter_is_stored_as_the_refresher_leaves_it(path):
    stored, normal = read(path), read(path)
    normalize(normal)
    assert stored == normal, f"run: make refresh NOTEBOOKS={path}"
    code = [cell for cell in stored.cells if cell.cell_type == "code" and cell.source.strip()]
    # nbval ignores the output of a cell that has no count.
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    for cell in code:
        assert "nbval" not in f"{cell.source}{cell.metadata}".lower()
        for data in (output.get("data", {}) for output in cell.outputs):
            assert not any("widget" in kind for kind in data)
            assert not data.get("text/plain", "").startswith("<Figure"), "a figure did not go through show"


def test_refresh_is_byte_identical_and_removes_an_editors_litter(sample, run, tmp_path):
    notebook = read(sample)
    notebook.metadata.language_info.version = "3.99"
    for count, cell in enumerate(notebook.cells):
        cell.id, cell.metadata["scrolled"] = f"cell-{count}", True
    nbformat.write(notebook, copy := tmp_path / sample.name)
    assert run("tools.refresh", copy).returncode == 0
    assert copy.read_bytes() == sample.read_bytes()


def test_each_figure_is_stored_once_and_small(sample):
    pictures = [
        output.data for cell in read(sample).cells for output in cell.get("outputs", []) if "data" in output
    ]
    assert [sorted(data) for data in pictures] == [["image/png", "text/plain"]] * 5
    assert max(len(data["image/png"]) for data in pictures) < 30_000


@pytest.mark.parametrize(
    ("code", "message"), [("1 / 0", "ZeroDivision"), ("import warnings; warnings.warn('odd')", "stderr")]
)
def test_refresh_leaves_a_failing_notebook_alone(run, tmp_path, code, message):
    nbformat.write(
        nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)]), path := tmp_path / "bad.ipynb"
    )
    before = path.read_bytes()
    result = run("tools.refresh", path)
    assert result.returncode == 1
    assert message in result.stderr
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("old", "new", "failures"),
    [
        ("the first terms", "a few terms", 0),
        ("np.sum(0.5**lags):.4f", "np.sum(0.5**lags) + 1e-4:.4f", 1),
        ("0.6 ** (2 * lags)", "0.6 ** (2.01 * lags)", 1),
        ("* 0.1 / lags", "* 0.11 / lags", 1),
    ],
    ids=["prose", "number", "curve", "explorer away from its start"],
)
def test_nbval_notices_a_changed_output(sample, run, tmp_path, old, new, failures):
    text = sample.read_text(encoding="utf-8")
    assert text.count(old) == 1
    (changed := tmp_path / sample.name).write_text(text.replace(old, new), encoding="utf-8")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)  # so that the project's own options are the ones tested
    result = run("pytest", "-rN", changed)  # where CI is set, the summary would repeat each failure in full
    assert result.stdout.count("Cell outputs differ\n") == failures, result.stdout
    assert result.returncode == failures
