"""The notebooks that are generated for readers."""

import ast
import re
import sys
from pathlib import PurePosixPath
from posixpath import normpath

import nbformat
import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbclient import NotebookClient

from tools.book import ROOT
from tools.kernels import code_cells
from tools.notebooks.assertions import without_assertions
from tools.notebooks.convert import convert
from tools.notebooks.folder import recorded_repository, update

PLAIN = MarkdownIt().enable("table").use(dollarmath_plugin)
ADDRESS = "https://github.com/a/b"


@pytest.fixture(scope="module")
def whole_book():
    notebooks, dead_links = convert(ROOT)
    assert dead_links == set()
    return notebooks


@pytest.fixture
def notebooks(small_book):
    return convert(small_book)[0]


def prose(notebook):
    return "\n\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")


@pytest.mark.parametrize(
    ("source", "left"),
    [
        ("assert x", ""),
        ("# Check.\nnp.testing.assert_allclose(\n    x, y\n)", ""),
        ("x = 1  # one\n\n# Check.\nassert x\n\nprint(x)", "x = 1  # one\n\nprint(x)"),
        ("for x in y:\n    if x:\n        assert x\nz = 'assert z'", "z = 'assert z'"),
        ("for x in y:\n    assert x\n    plot(x)", "for x in y:\n    plot(x)"),
        ("if x:\n    assert x\n    assert y\nelse:\n    y = 1", "if x:\n    pass\nelse:\n    y = 1"),
        ("try:\n    f()\nexcept E as e:\n    assert e", "try:\n    f()\nexcept E as e:\n    pass"),
    ],
)
def test_assertions_go_and_all_else_stays(source, left):
    assert without_assertions(source) == left


def test_the_book_has_no_assertion_no_myst_and_no_dead_link(whole_book):
    for name, notebook in whole_book.items():
        nbformat.validate(notebook)
        for cell in code_cells(notebook):
            code = ast.unparse(ast.parse(cell.source.removeprefix("%%capture")))
            assert not re.search(r"^\s*assert |\.assert_", code, re.M), name
        for token in (part for block in PLAIN.parse(prose(notebook)) for part in block.children or [block]):
            assert not token.info.startswith("{"), name
            if token.type == "text":
                assert not re.search(r"\{[a-z:]+\}$|:::|\)=$|\\[a-z]|\*\*", token.content), name
            if token.type == "link_open" and "://" not in (target := token.attrs["href"]):
                file, _, cell = normpath(PurePosixPath(name).parent / target).partition("#cell-id=")
                assert (ROOT / "chapters" / file).exists() if file.startswith("..") else file in whole_book
                assert not cell or cell in [each.id for each in whole_book[file].cells]


def test_boxes_captions_and_links_in_plain_markdown(notebooks):
    text = prose(notebooks["05-sample.ipynb"])
    for part in (
        "> **Definition 5.10 (Partial autocorrelation)**",
        "[Lemma 6.2](06-other.ipynb#cell-id=h6-2)",
        "[Figure 5.1](05-sample.ipynb#cell-id=fig-pacf)",
        "[Durbin (1960)](appendix.ipynb#cell-id=works-cited)",
        "[tails](appendix.ipynb#cell-id=term-tail)",
        "**Figure 5.1.** The defect",
        "<summary><b>Answer to guess 5.1</b></summary>\n\nIt sets the slope.",
        r"| $\lvert a \rvert < b$ | costs \$2 |",
    ):
        assert part in text
    assert "(05-sample.ipynb#cell-id=h5-13)" in prose(
        notebooks["06-other.ipynb"]
    )  # by the box's second label


def test_solutions_are_elsewhere_and_run_by_themselves(notebooks, tmp_path):
    chapter, solutions = notebooks["05-sample.ipynb"], notebooks["solutions/05-sample.ipynb"]
    assert not re.search("the answer is|squared distance", nbformat.writes(chapter))
    after = [
        chapter.cells[place + 1] for place, cell in enumerate(chapter.cells) if cell.id.startswith("ex-")
    ]
    assert [(cell.cell_type, cell.source) for cell in after] == [("code", "")] * 2
    NotebookClient(solutions).execute(cwd=tmp_path)
    assert [output.text for cell in code_cells(solutions) for output in cell.outputs] == [
        "the answer is 1.000\n"
    ]


def test_a_changed_parameter_gives_a_new_picture_and_nothing_is_installed(small_book, tmp_path):
    notebook = convert(small_book, ADDRESS)[0]["05-sample.ipynb"]
    assert f"git+{ADDRESS}" in notebook.cells[0].source
    install, first, figure = notebook.cells = code_cells(notebook)[:3]
    before, first.source = figure.outputs[0].data["image/png"], first.source.replace("(1, 21)", "(1, 9)")
    NotebookClient(notebook).execute(cwd=tmp_path)
    assert figure.outputs[0].data["image/png"] != before
    assert install.outputs == []


def test_the_first_cell_installs_only_what_is_missing(monkeypatch):
    source = convert(ROOT, ADDRESS)[0]["06-context-laws.ipynb"].cells[0].source
    monkeypatch.setattr(
        sys.modules["importlib.util"], "find_spec", lambda name: None if name == "arch" else name
    )
    exec(source.replace("%pip install --quiet ", "installed += f"), names := {"installed": ""})
    assert names["installed"] == "arch"


def test_updates_spare_what_a_reader_has_edited(small_book, tmp_path):
    def edit(name, change):
        notebook = nbformat.read(tmp_path / name, as_version=4)
        change(notebook)
        nbformat.write(notebook, tmp_path / name)

    assert update(tmp_path, convert(small_book)[0]) == []
    edit("05-sample.ipynb", lambda notebook: notebook.cells.append(nbformat.v4.new_code_cell("my work")))
    edit("solutions/05-sample.ipynb", lambda notebook: code_cells(notebook)[-1].update(outputs=[]))
    (tmp_path / "06-other.ipynb").write_text("damaged")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.ipynb")}
    assert update(tmp_path, convert(small_book)[0]) == ["06-other.ipynb"]
    assert {path: path.read_bytes() for path in before} == before

    assert update(tmp_path, convert(small_book, ADDRESS)[0]) == ["05-sample.ipynb", "06-other.ipynb"]
    changed = [path.parent.name for path in before if path.read_bytes() != before[path]]
    assert "solutions" in changed
    assert (tmp_path / "05-sample.ipynb").read_bytes() == before[tmp_path / "05-sample.ipynb"]


def test_the_command_writes_the_same_again_without_being_told_the_address(run, tmp_path):
    assert run("tools.notebooks", "--out", tmp_path, PREDGEOM_REPOSITORY=ADDRESS).returncode == 0
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.ipynb")}
    assert run("tools.notebooks", "--out", tmp_path, PREDGEOM_REPOSITORY="").returncode == 0
    assert {path: path.read_bytes() for path in before} == before
    assert recorded_repository(tmp_path) == ADDRESS


@pytest.mark.parametrize("text", ["```{sidebar} A\nB\n```", "Press {kbd}`F`."])
def test_markup_without_a_plain_form_is_refused(tmp_path, text):
    (tmp_path / "_toc.yml").write_text("root: page")
    (tmp_path / "page.md").write_text(f"# Title\n\n{text}")
    with pytest.raises(ValueError, match=r"in page, the \w+ \{\w+\} has no plain form"):
        convert(tmp_path)
