import os

import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright

from tools import chromium
from tools.kernels import use_one_thread

use_one_thread()

# The same few examples on every run, with no deadline for a busy machine to miss.
settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=25,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="module")
def browser():
    path = chromium.executable()
    if path is None:
        stop = pytest.fail if os.environ.get("PREDGEOM_REQUIRE_BROWSER") else pytest.skip
        stop("no Chromium on PATH: install it, or name it in CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=chromium.FLAGS)
