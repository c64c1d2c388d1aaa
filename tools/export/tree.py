"""Write the public tree: the committed files, without the assignments' sources, marks or history."""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tools.book import REPOSITORY, published_repository

from .private import marks_folders, secret_in

# Only the standard library is used here, so that the job that holds the publishing key installs nothing.
PRIVATE = "assignments/source"
HANDOUT = re.compile(r"assignments/release/([^/]+)/\1\.ipynb")
MANIFEST = ".predgeom-export"
HEADER = "# Written by `make export`, which replaces or removes the files below and touches no other."


class ExportError(Exception):
    """The export was refused, and nothing was written."""


@dataclass(frozen=True)
class File:
    content: bytes
    executable: bool


def git(root: Path, *arguments: str) -> bytes:
    try:
        return subprocess.run(["git", "-C", root, *arguments], capture_output=True, check=True).stdout
    except FileNotFoundError:
        raise ExportError("git is not installed") from None
    except subprocess.CalledProcessError as error:
        raise ExportError(f"git cannot read a commit in {root}: {error.stderr.decode().strip()}") from None


def _notebooks_in(folder: Path) -> dict[str, File]:
    if not (paths := sorted(folder.rglob("*.ipynb"))):
        raise ExportError(f"{folder} holds no notebooks: write them with `python -m tools.notebooks`")
    return {f"notebooks/{p.relative_to(folder).as_posix()}": File(p.read_bytes(), False) for p in paths}


def _generated_notebooks(files: dict[str, File], repository: str) -> dict[str, File]:
    """From a copy of the public files, and so never from a draft, or from a notebook that someone edited."""
    with tempfile.TemporaryDirectory() as folder:
        for name, file in files.items():
            (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(file.content)
        command = [sys.executable, "-m", "tools.notebooks", "--out", str(out := Path(folder, "_generated"))]
        settings = os.environ | {"PREDGEOM_REPOSITORY": repository}
        result = subprocess.run(
            command, cwd=folder, env=settings, capture_output=True, text=True, check=False
        )
        if result.returncode:
            reason = result.stderr.strip().rpartition("\n")[2]
            raise ExportError(f"the notebooks cannot be made, which needs the extra `book`: {reason}")
        return _notebooks_in(out)


def address_of(target: Path) -> str:
    """Where the export will be published: as set, or else where its clone came from."""
    if (address := published_repository()) or not (target / ".git").exists():
        return address
    with suppress(ExportError):  # it has no remote
        address = git(target, "remote", "get-url", "origin").decode().strip().removesuffix(".git")
    address = re.sub(r"^(ssh://|https://)?([^@/]+@)?([\w.]+)[:/]", r"https://\3/", address)
    return address if REPOSITORY.fullmatch(address) else ""


def public_files(root: Path, notebooks: Path | None = None, repository: str = "") -> dict[str, File]:
    """The last commit, so that a stray submission or an unsaved draft is never published.

    The readers' notebooks are added. They are made now, unless ``notebooks`` is a folder that holds them.
    """
    if git(root, "rev-parse", "--show-prefix").strip():
        raise ExportError(f"{root} is not the top of a git repository")
    found = {}
    for entry in git(root, "ls-tree", "-r", "-z", "HEAD").decode().split("\0")[:-1]:
        mode, _, blob, name = entry.replace("\t", " ", 1).split(" ", 3)
        if PurePosixPath(name.lower()).is_relative_to(PRIVATE) or name == MANIFEST:
            continue
        if not mode.startswith("100"):
            raise ExportError(f"{name} is a link or a submodule: commit the files themselves")
        found[name] = File(git(root, "cat-file", "blob", blob), mode == "100755")
    folders = marks_folders({name: file.content for name, file in found.items()})
    if "" in folders:
        raise ExportError(
            "the top of the repository is a marks folder: move the marks into a folder of their own"
        )
    for folder in sorted(folders):
        print(f"{folder} is a marks folder, and is left out.", file=sys.stderr)
    found = {name: file for name, file in found.items() if not name.startswith(tuple(folders))}
    if "tools/notebooks/__main__.py" in found:
        found |= _notebooks_in(notebooks) if notebooks else _generated_notebooks(found, repository)
    if rules := found.get(".gitignore"):
        found[".gitignore"] = File(re.sub(rb"(?m)^/notebooks/\r?\n", b"", rules.content), rules.executable)
    handouts = {file.content for name, file in found.items() if HANDOUT.fullmatch(name)}
    for name, file in found.items():
        if secret := secret_in(name, file.content, handouts):
            raise ExportError(f"{name} holds {secret}: remove it from git, or move it to {PRIVATE}/")
    return found


def earlier_files(target: Path) -> set[str]:
    """What an earlier export wrote. An empty folder, or a clone of an empty repository, has none."""
    if not target.exists():
        return set()
    if not target.is_dir():
        raise ExportError(f"{target} is not a folder")
    if (target / PRIVATE).exists():
        raise ExportError(f"{target} holds {PRIVATE}/, so it cannot be the public tree")
    if (target / MANIFEST).is_file():
        return set((target / MANIFEST).read_text(encoding="utf-8").splitlines()) - {HEADER, ""}
    if any(path.name != ".git" for path in target.iterdir()):
        raise ExportError(f"{target} is neither empty nor an earlier export: choose another folder")
    return set()


def write_manifest(target: Path, names: set[str]) -> None:
    (target / MANIFEST).write_text("\n".join([HEADER, *sorted(names), ""]), encoding="utf-8", newline="\n")


def export(root: Path, target: Path, notebooks: Path | None = None) -> int:
    """Bring ``target`` in step with the last commit of ``root``. Returns the number of files."""
    root, target = root.resolve(), target.resolve()
    if root.is_relative_to(target):
        raise ExportError(f"{target} holds the repository itself: choose another folder")
    earlier, files = earlier_files(target), public_files(root, notebooks, address_of(target))
    if (target / ".git").exists() and git(target, "rev-list", "-1", "--all", "--", PRIVATE):
        raise ExportError(f"the history of {target} holds {PRIVATE}/: start from an empty repository")
    for name in earlier | files.keys():
        if (target / name).resolve() != target / name or not (target / name).is_relative_to(target):
            raise ExportError(f"{name} leads out of {target}, or through a link")
    target.mkdir(parents=True, exist_ok=True)
    write_manifest(target, earlier | files.keys())  # first, so that an interrupted export can be run again
    for name in earlier - files.keys():
        (path := target / name).unlink(missing_ok=True)
        while (path := path.parent) != target and path.is_dir() and not any(path.iterdir()):
            path.rmdir()
    for name, file in files.items():
        (path := target / name).parent.mkdir(parents=True, exist_ok=True)
        if not path.is_file() or path.read_bytes() != file.content:  # or make would rebuild everything
            path.write_bytes(file.content)
        path.chmod(0o755 if file.executable else 0o644)
    write_manifest(target, set(files))
    return len(files)
