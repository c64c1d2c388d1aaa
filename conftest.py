import os
from importlib import import_module

import nbformat
import pytest

from tools.kernels import lacks_jax

os.environ["TQDM_DISABLE"] = "1"  # on a slow machine nbval would find a bar among the outputs
os.environ["PREDGEOM_RENDERING"] = "still"  # as the refresher stores an explorer


def pytest_collection_modifyitems(items):
    notebooks = {item.path for item in items if item.path.suffix == ".ipynb"}
    skipped = {path for path in notebooks if lacks_jax(nbformat.read(path, as_version=4))}
    for item in items:
        if item.path in skipped and not os.environ.get("PREDGEOM_REQUIRE_JAX"):
            item.add_marker(pytest.mark.skip(reason="JAX is not installed"))


@pytest.fixture(autouse=True, scope="session")
def _names_for_doctests(doctest_namespace):
    # Imported late, so that tests/conftest.py can set the thread count before NumPy loads.
    doctest_namespace.update(np=import_module("numpy"), pg=import_module("predgeom"))
