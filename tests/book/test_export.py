"""The public tree, from a small repository made here, and the workflow's step that pushes it."""

import os
import shutil
import subprocess
import zipfile

import pytest
import yaml
from course.conftest import Course
from course.systems import PEOPLE, Canvas

from tools.book import ROOT
from tools.export.tree import MANIFEST, ExportError, address_of, export

ANSWER = "the answer is 42"
PUBLIC = {
    "README.md": "Hello",
    "assignments/release/one.ipynb": "{}",
    "chapters/a ψ.md": "A",
    ".gitignore": "_build",
}
WORKFLOW = yaml.safe_load((ROOT / ".github/workflows/book.yml").read_bytes())


@pytest.fixture(autouse=True)
def _plain_git(monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")]:  # as a hook would set them
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)


def git(folder, *arguments):
    command = ["git", "-c", "user.name=Author", "-c", "user.email=author@example.org", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, check=True, encoding="utf-8").stdout


def commit(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    git(root, "add", "--all")
    git(root, "commit", "--message", f"Note that {ANSWER}")


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8") for path in files}


@pytest.fixture
def root(tmp_path):
    git(tmp_path, "init", "--initial-branch=main", "private")
    commit(
        root := tmp_path / "private", PUBLIC | {"assignments/source/one.md": f"### BEGIN SOLUTION\n{ANSWER}"}
    )
    return root


@pytest.fixture
def target(tmp_path):
    return tmp_path / "public"


def test_only_committed_public_files_leave(root, target):
    (root / "README.md").chmod(0o755)
    commit(root, {})
    (root / "README.md").write_text("a draft")
    (root / "marks.csv").write_text("a student's marks")
    assert export(root, target) == len(PUBLIC)
    assert contents(target) == PUBLIC
    assert os.access(target / "README.md", os.X_OK)


def test_running_again_follows_the_commits_and_spares_other_files(root, target):
    export(root, target)
    (target / "notes.txt").write_text("mine")
    untouched = (target / ".gitignore").stat().st_mtime_ns
    shutil.rmtree(root / "chapters")
    commit(root, changes := {"README.md": "New", "chapters": "now a file"})
    for _ in range(2):
        export(root, target)
        assert contents(target) == {k: v for k, v in PUBLIC.items() if "ψ" not in k} | changes | {
            "notes.txt": "mine"
        }
    assert (target / ".gitignore").stat().st_mtime_ns == untouched


@pytest.mark.parametrize("name", ["other", "other/thesis.txt", "private", "private/chapters", "."])
def test_a_folder_that_is_not_an_export_is_left_alone(root, tmp_path, name):
    (tmp_path / "other").mkdir()
    (tmp_path / "other/thesis.txt").write_text("years of work")
    with pytest.raises(ExportError):
        export(root, tmp_path / name)
    assert contents(tmp_path / "other") == {"thesis.txt": "years of work"}
    assert git(root, "status", "--porcelain") == ""


def test_an_emptied_clone_of_the_sources_is_refused(root, target):
    git(root, "clone", "--no-checkout", ".", target)
    with pytest.raises(ExportError, match="history"):
        export(root, target)


def test_a_damaged_manifest_removes_nothing_outside(root, target):
    export(root, target)
    (target / MANIFEST).write_text("../private/README.md\n")
    with pytest.raises(ExportError, match="leads out"):
        export(root, target)
    assert (root / "README.md").exists()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("assignments/release/two.ipynb", '[\n "    ### BEGIN SOLUTION\\n"\n]'),
        ("chapters/copy.ipynb", '[\n "### BEGIN HIDDEN TESTS\\n"\n]'),
        ("assignments/old/one.md", "=== BEGIN MARK SCHEME ==="),
    ],
)
def test_a_stray_solution_stops_the_export(root, target, name, text):
    commit(root, {name: text})
    with pytest.raises(ExportError, match=name):
        export(root, target)
    assert not target.exists()


@pytest.fixture
def marks(tmp_path):
    """Every kind of file that grading writes or reads."""
    (folder := tmp_path / "course").mkdir()
    course, system = Course(folder), Canvas(folder)
    system.hand_in(1, PEOPLE[0], course.notebook("sone", {"written-1c": ""}))
    course.decide("grade", system.download(1), "--roster", system.gradebook(1))
    return course.out


@pytest.mark.parametrize("name", ["grades", "chapters/2027 spring"])
def test_a_marks_folder_is_left_out_whatever_its_name(root, target, marks, capsys, name):
    shutil.copytree(marks, root / name)
    commit(root, {f"{name}/notes on students.txt": "private"})
    export(root, target)
    assert contents(target) == PUBLIC
    assert f"{name}/ is a marks folder" in capsys.readouterr().err


def test_a_file_from_a_marks_folder_stops_the_export(root, target, marks):
    with zipfile.ZipFile(marks / "backup.zip", "w") as archive:
        archive.write(marks / "by-hand/01-toy.html", "a/b.html")
    (marks / "resaved.txt").write_text(
        (marks / "marks.csv").read_text("utf-8-sig").replace('"', ""), "utf-16"
    )
    paths = [marks.parent / "download.zip", *(path for path in marks.rglob("*") if path.is_file())]
    assert len(paths) > 20
    for path in paths:
        shutil.copy(path, copy := root / f"copy{path.suffix}")
        commit(root, {})
        with pytest.raises(ExportError, match=copy.name):
            export(root, target)
        copy.unlink()
        commit(root, {})


def test_an_export_without_git_does_not_export_the_repository_around_it(root, target):
    export(root, inner := root / "_build/public")
    with pytest.raises(ExportError, match="not the top"):
        export(inner, target)


def test_the_book_is_exported_with_notebooks_that_git_takes(target):
    if not (ROOT / ".git").exists():
        pytest.skip("this copy of the book is not a git repository")
    git(target.parent, "init", target)
    git(target, "remote", "add", "origin", "git@github.com:you/book.git")
    export(ROOT, target)
    git(target, "add", "--all")
    assert {"environment.yml", "notebooks/00-start-here.ipynb"} <= set(git(target, "ls-files").splitlines())
    assert "git+https://github.com/you/book" in git(target, "show", ":notebooks/01-introduction.ipynb")


@pytest.mark.parametrize(
    ("remote", "address"),
    [
        ("https://you:secret@github.com/you/book.git", "https://github.com/you/book"),
        ("ssh://git@gitlab.com/you/book", "https://gitlab.com/you/book"),
        ("/home/you/book.git", ""),
    ],
)
def test_the_published_address_comes_from_the_clone(root, monkeypatch, remote, address):
    monkeypatch.delenv("PREDGEOM_REPOSITORY", raising=False)
    git(root, "remote", "add", "origin", remote)
    assert address_of(root) == address


def test_workflow_pushes_no_source_and_no_history(root, tmp_path):
    (script,) = (
        step["run"] for step in WORKFLOW["jobs"]["export"]["steps"] if "REMOTE" in step.get("env", {})
    )
    tools = [ROOT / "tools/__init__.py", ROOT / "tools/book.py", *ROOT.glob("tools/export/*.py")]
    commit(root, {str(path.relative_to(ROOT)): path.read_text(encoding="utf-8") for path in tools})
    commit(root, {"tools/notebooks/__main__.py": "import a_library_that_is_not_installed"})
    git(tmp_path, "init", "--bare", "--initial-branch=main", remote := tmp_path / "public.git")
    for change, commits in (({}, 1), ({"assignments/source/two.md": ANSWER}, 1), ({"README.md": "New"}, 2)):
        if change:
            commit(root, change)
        shutil.rmtree(runner := tmp_path / "runner", ignore_errors=True)
        (runner / "notebooks").mkdir(parents=True)
        (runner / "notebooks/one.ipynb").write_text("{}")
        settings = {"REMOTE": str(remote), "RUNNER_TEMP": str(runner)}
        subprocess.run(["bash", "-euc", script], cwd=root, env=os.environ | settings, check=True)
        assert git(remote, "log", "--format=%s", "main").splitlines() == ["Update the book"] * commits
    assert git(remote, "show", "main:README.md") == "New"
    assert git(remote, "show", "main:notebooks/one.ipynb") == "{}"
    everything = subprocess.check_output(["git", "cat-file", "--batch-all-objects", "--batch"], cwd=remote)
    assert ANSWER.encode() not in everything
    assert b"author@example.org" not in everything


def test_only_the_deployment_may_write():
    assert WORKFLOW["permissions"] == {"contents": "read"}
    assert [name for name, job in WORKFLOW["jobs"].items() if "permissions" in job] == ["deploy"]
    assert not any("run" in step for step in WORKFLOW["jobs"]["deploy"]["steps"])
