import re
import subprocess
import sys
import tomllib

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

import predgeom as pg
from tools.book import ROOT
from tools.site.links import MENTION

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
READER = PROJECT["dependencies"] + EXTRAS["book"] + EXTRAS["learn"]  # every chapter must run on Binder


def test_conda_installs_the_pinned_versions():
    environment = yaml.safe_load((ROOT / "environment.yml").read_bytes())
    python, _, from_pip = environment["dependencies"]
    assert environment["channels"] == ["conda-forge", "nodefaults"]
    assert python.removeprefix("python=") in SpecifierSet(PROJECT["requires-python"])
    assert from_pip == {"pip": ["--constraint constraints.txt", "-e .[book,learn]"]}


@pytest.mark.parametrize(
    ("platform", "machine", "has_jax"),
    [
        ("linux", "x86_64", True),
        ("linux", "aarch64", True),
        ("darwin", "arm64", True),
        ("darwin", "x86_64", False),
        ("win32", "AMD64", True),
        ("win32", "ARM64", False),
    ],
)
def test_jax_is_asked_for_only_where_it_has_a_build(platform, machine, has_jax):
    system = {"sys_platform": platform, "platform_machine": machine}
    assert {Requirement(line).marker.evaluate(system) for line in EXTRAS["learn"]} == {has_jax}


def test_constraints_pin_every_dependency_and_name_no_index():
    pins = dict(
        line.split("==") for line in (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    )
    pins = {canonicalize_name(name): version for name, version in pins.items()}
    for requirement in map(Requirement, READER + EXTRAS["course"] + EXTRAS["dev"]):
        assert pins[canonicalize_name(requirement.name)] in requirement.specifier, requirement


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("assignments/release/*/*.ipynb")), ids=lambda path: path.stem
)
def test_an_assignment_needs_only_a_plain_install(path):
    imported = set(
        re.findall(r'^\s*"\s*(?:import (\w+)|from (\w+)\S* import)', path.read_text("utf-8"), re.M)
    )
    installed = {"predgeom", *(Requirement(line).name for line in PROJECT["dependencies"])}
    assert {"predgeom"} <= {"".join(name) for name in imported} <= installed | sys.stdlib_module_names


def test_import_loads_nothing_heavy():
    code = "import sys, predgeom; print(*{'matplotlib', 'ipywidgets', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


def test_every_public_name_is_on_the_api_page():
    page = (ROOT / "chapters" / "api.md").read_text(encoding="utf-8")
    assert [name for name in pg.__all__ if not re.search(rf"(predgeom|pg)\.{name}\b", page)] == []


@pytest.mark.parametrize("name", [name for name in pg.__all__ if name not in ("direct", "examples")])
def test_every_public_name_has_a_doctest_and_names_its_chapter(name):
    text = getattr(pg, name).__doc__
    assert ">>>" in text
    assert MENTION.search(text)
