"""The whole cycle for each real assignment, and that its secrets stay in its source."""

import csv
import html
import itertools
import json
import re
import tomllib
import zipfile

import nbformat
import pytest

from tools.book import ROOT
from tools.course import check, release
from tools.course.assignment import load, names
from tools.course.cell import HIDDEN_TESTS, MARK_SCHEME, SOLUTION, TESTS
from tools.course.grade import Options, grade

SOURCES, RELEASES, SITE = ROOT / "assignments/source", ROOT / "assignments/release", ROOT / "_build/html"
REGIONS = (SOLUTION, HIDDEN_TESTS, MARK_SCHEME)
ABSENT = pytest.param("none", marks=pytest.mark.skip(reason="this copy leaves out assignments/source"))


@pytest.fixture(scope="module", params=names(SOURCES) or [ABSENT])
def assignment(request):
    return load(SOURCES / request.param)


def released(name):
    return (RELEASES / name / f"{name}.ipynb").read_text(encoding="utf-8")


def test_release_is_in_step(assignment):
    assert released(assignment.name) == release.text(assignment), "run make assignments"
    assert sorted(path.name for path in RELEASES.iterdir() if path.is_dir()) == names(SOURCES)


def test_model_gets_full_marks_and_a_blank_gets_none(assignment, tmp_path):
    notebook = json.loads(released(assignment.name))
    (inbox := tmp_path / "in").mkdir()
    answers = {cell.name: cell.source for cell in assignment.of_kind("answer", "written")}
    for student, filled in (("blank", {}), ("grace", answers)):
        for cell in notebook["cells"]:
            cell["source"] = (filled | {"id-1": f'student_id = "{student}"'}).get(cell["id"], cell["source"])
        (inbox / f"{student}.ipynb").write_text(json.dumps(notebook))
    grade(
        inbox,
        tmp_path / "out",
        [load(SOURCES / name) for name in names(SOURCES)],
        Options(timeout=check.TIMEOUT),
    )
    with (tmp_path / "out/marks.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["assignment"], int(row["total"]), int(row["to mark"])) for row in csv.DictReader(file)]
    most, written = assignment.points(*TESTS), len(assignment.of_kind("written"))
    assert rows == [(assignment.name, 0, 0), (assignment.name, most, written)]


def test_second_id_wrong_answers_and_borrowed_routines(assignment):
    lines = [*check.form(assignment), *check.variants(assignment, "ada")]
    assert [seen for is_well, seen in lines if not is_well] == []


def test_every_test_has_a_hint_and_every_report_has_true_numbers(assignment):
    assert [str(cell) for cell in assignment.of_kind(*TESTS) if not cell.hint(0)] == []
    assert assignment.of_kind("written")[-1].label in assignment.numbers
    assert [seen for is_well, seen in check.numbers(assignment, "007") if not is_well] == []


def test_runs_as_a_plain_notebook(assignment):
    is_well, seen = check.as_notebook(assignment)
    assert is_well, seen


def squeeze(text):
    return "".join(text.split())


def secrets(assignment, lines):
    """Runs of so many secret lines. One line alone may well be in a chapter by chance."""
    texts = [cell.source for cell in assignment.of_kind("hidden")]
    public = ""
    for cell in assignment.cells:
        texts += [text for region in REGIONS for text in region.findall(cell.source)]
        if cell.kind != "hidden":
            public += MARK_SCHEME.sub("", HIDDEN_TESTS.sub("", SOLUTION.sub("", cell.source)))
    runs = set()
    for text in texts:
        kept = [squeeze(line) for line in text.splitlines() if line.strip()]
        runs |= {"".join(kept[start : start + lines]) for start in range(len(kept))}
    public = squeeze(public)
    return {run for run in runs if len(run) >= 25 * lines and run not in public}


def words_of(path):
    text = path.read_text(encoding="utf-8", errors="ignore")
    if path.suffix == ".ipynb":
        text = "".join(itertools.chain(*(cell["source"] for cell in json.loads(text)["cells"])))
    elif path.suffix == ".html":
        text = html.unescape(re.sub(r"<[^>]*>", "", re.sub(r"(?s)<script.*?</script>", "", text)))
    return squeeze(text)


def words_in(folder, *suffixes):
    return "".join(words_of(path) for path in folder.rglob("*") if path.suffix in suffixes)


@pytest.mark.parametrize("name", sorted(path.parent.name for path in RELEASES.glob("*/*.ipynb")))
def test_student_version_is_clean(name):
    notebook = nbformat.reads(released(name), as_version=4)
    nbformat.validate(notebook)
    assert not re.search("(BEGIN|END) (SOLUTION|HIDDEN|MARK)", released(name))
    assert not any(cell.get("outputs") for cell in notebook.cells)
    assert [path.name for path in (RELEASES / name).glob("[!.]*")] == [f"{name}.ipynb"]


def test_no_secret_in_the_student_version(assignment):
    text, lines = words_in(RELEASES / assignment.name, ".ipynb"), secrets(assignment, 1)
    assert len(lines) > 20
    assert [line for line in lines if line in text] == []


@pytest.fixture(scope="module")
def public_code():
    """The wheel is the package's folder, and the tools and tests are published beside it."""
    hatch = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["hatch"]["build"]
    assert hatch["targets"]["wheel"] == {"packages": ["predgeom"]}
    assert not hatch.keys() & {"artifacts", "force-include", "include"}
    suffixes = (".py", ".ipynb", ".md", ".toml", ".txt")
    return "".join(words_in(ROOT / folder, *suffixes) for folder in ("predgeom", "tools", "tests", "docs"))


def test_no_secret_in_the_wheel_or_the_tools(assignment, public_code):
    assert [run for run in secrets(assignment, 3) if run in public_code] == []


@pytest.fixture(scope="module")
def site():
    if not (SITE / "searchindex.js").exists():
        pytest.skip("the site is not built: run make book")
    return words_in(SITE, ".html", ".ipynb", ".js", ".md", ".txt", ".toml", ".py")


def test_no_secret_in_the_site(assignment, site):
    assert [run for run in secrets(assignment, 3) if run in site] == []
    with zipfile.ZipFile(SITE / "predgeom-notebooks.zip") as archive:
        assert all(name.startswith(("notebooks/", "assignments/release/")) for name in archive.namelist())
