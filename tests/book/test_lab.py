"""The readers' notebooks in a live JupyterLab, on loopback.

The sample chapter is always tested. PREDGEOM_LAB_NOTEBOOKS names a folder or a notebook to test as well, and
PREDGEOM_LAB_PYTHON the interpreter of another environment to run JupyterLab and its kernels.
"""

import ast
import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import TimeoutError as BrowserTimeout
from playwright.sync_api import expect

from tools.notebooks.convert import convert
from tools.notebooks.folder import update

PYTHON = os.path.abspath(os.environ.get("PREDGEOM_LAB_PYTHON") or sys.executable)
NOTEBOOKS = []
if chosen := os.environ.get("PREDGEOM_LAB_NOTEBOOKS"):
    NOTEBOOKS = [Path(chosen)] if Path(chosen).is_file() else sorted(Path(chosen).glob("*.ipynb"))
    assert NOTEBOOKS, f"PREDGEOM_LAB_NOTEBOOKS: no notebook in {chosen}"
MEMORY = 1e9  # bytes; all that Binder guarantees
PATIENCE = 120_000  # ms

NOTEBOOK = "jupyterapp.shell.currentWidget"
KERNEL = f"{NOTEBOOK}?.sessionContext?.session?.kernel"
TEXT = ".jp-MarkdownCell .jp-RenderedMarkdown"
RAW = re.compile(r"```|:::|\\[a-zA-Z]{2}|\$\$|\{(admonition|exercise|solution)|:(class|name|label):|\)=$")
ERRORS = "mjx-merror, mtext[mathcolor=red]"
# The text of the cells without their code and mathematics, which may hold anything.
PROSE = """(cells) => cells.flatMap((cell) => {
  const copy = cell.cloneNode(true);
  copy.querySelectorAll("code, mjx-container").forEach((element) => element.remove());
  return copy.textContent.split("\\n");
})"""
PICTURE = "(stage) => [...stage.querySelectorAll('.pg-marks, .pg-note')].map((part) => part.innerHTML).join()"
CHANGED = f"([stage, start, wanted]) => (({PICTURE})(stage) !== start) === wanted"


@pytest.fixture(scope="module")
def open_notebook(browser, tmp_path_factory):
    """Start a server with no settings of its user's, and open a copy of a notebook in it."""
    home = tmp_path_factory.mktemp("lab")
    folders = (
        "JUPYTER_CONFIG_DIR",
        "JUPYTER_DATA_DIR",
        "JUPYTER_RUNTIME_DIR",
        "JUPYTERLAB_SETTINGS_DIR",
        "JUPYTERLAB_WORKSPACES_DIR",
    )
    environment = (
        {
            name: value
            for name, value in os.environ.items()
            if name not in ("PYTHONPATH", "PREDGEOM_RENDERING")
        }
        | {name: str(home / name) for name in folders}
        | {
            "JUPYTER_TOKEN": secrets.token_hex(),
            "PATH": f"{Path(PYTHON).parent}{os.pathsep}{os.environ['PATH']}",
        }
    )
    # By default JupyterLab draws only the cells in view.
    settings = home / "JUPYTERLAB_SETTINGS_DIR/@jupyterlab/notebook-extension/tracker.jupyterlab-settings"
    settings.parent.mkdir(parents=True)
    settings.write_text(json.dumps({"windowingMode": "none"}))
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--ServerApp.port=0",
        "--LabApp.expose_app_in_browser=True",
        # Nothing may be fetched from outside.
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]

    @contextmanager
    def open_notebook(path):
        folder = home / secrets.token_hex(4)  # also names a workspace, so that no earlier tab comes back
        folder.mkdir()
        for each in path.parent.glob("*.ipynb"):
            shutil.copy(each, folder)
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.set_default_timeout(PATIENCE)
        try:
            page.goto(
                f"{info['url']}lab/workspaces/{folder.name}/tree/{folder.name}/{path.name}?token={info['token']}"
            )
            page.wait_for_function(f"window.{KERNEL}?.status === 'idle'")
            yield page
        finally:
            page.evaluate(f"window.{NOTEBOOK}?.sessionContext?.shutdown()")
            page.close()

    with subprocess.Popen([PYTHON, "-m", "jupyterlab", *options], cwd=home, env=environment) as process:
        try:
            deadline = time.monotonic() + 90
            # The server writes this page once it has written its address.
            while not list(home.glob("*/jpserver-*-open.html")):
                assert process.poll() is None, "JupyterLab stopped"
                assert time.monotonic() < deadline, "JupyterLab did not start"
                time.sleep(0.2)
            info = json.loads(next(home.glob("*/jpserver-*.json")).read_bytes())
            yield open_notebook
        finally:
            process.terminate()


def run_all(page):
    """Run every cell, and return the code cells as they then stand."""
    page.evaluate("jupyterapp.commands.execute('notebook:clear-all-cell-outputs')")
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    cells = nbformat.from_dict(page.evaluate(f"{NOTEBOOK}.model.toJSON()")).cells
    return [cell for cell in cells if cell.cell_type == "code" and cell.source.strip()]


def ask_kernel(page, expression):
    request = {"code": "", "silent": True, "user_expressions": {"answer": expression}}
    reply = page.evaluate(f"(request) => {KERNEL}.requestExecute(request).done", request)
    return ast.literal_eval(reply["content"]["user_expressions"]["answer"]["data"]["text/plain"])


def text_faults(page, notebook):
    """Wait until the text is typeset, and list what it then shows raw."""
    cells = [cell for cell in notebook.cells if cell.cell_type == "markdown"]
    expect(text := page.locator(TEXT)).to_have_count(len(cells), timeout=30_000)
    deadline = time.monotonic() + 30
    while (raw := list(filter(RAW.search, text.evaluate_all(PROSE)))) and time.monotonic() < deadline:
        time.sleep(0.5)
    return [f"not rendered: {part}" for part in raw + text.locator(ERRORS).all_text_contents()]


def slider_fault(page, slider, explorer):
    """Step away until the picture changes. Then return, which must bring the first picture back."""
    start = explorer.evaluate(PICTURE)

    def becomes(changed, timeout):
        with suppress(BrowserTimeout):
            return page.wait_for_function(CHANGED, arg=[explorer, start, changed], timeout=timeout)

    now, last = (int(float(slider.get_attribute(f"aria-value{name}"))) for name in ("now", "max"))
    for away, back, room in (("ArrowRight", "ArrowLeft", last - now), ("ArrowLeft", "ArrowRight", now)):
        changed, steps = False, 0
        while steps < room and not changed:
            slider.press(away)
            steps += 1
            changed = becomes(True, 3000)
        for _ in range(steps):
            slider.press(back)
        if not becomes(False, 30_000):
            note = explorer.query_selector(".pg-note").text_content()
            return f"ends on another picture ({note}): does a later cell rebind a name that draw uses?"
        if changed:
            return None
    return "moves nothing"


def slider_faults(page, explorer):
    for row in explorer.locator(".widget-slider").all():
        label = row.locator(".widget-label").text_content()
        expect(slider := row.get_by_role("slider", name=label, exact=True)).to_be_visible()
        if fault := slider_fault(page, slider, explorer.element_handle()):
            yield f"the slider {label!r} {fault}"


@pytest.fixture(scope="module")
def sample_notebook(small_book, tmp_path_factory):
    update(folder := tmp_path_factory.mktemp("notebooks"), convert(small_book)[0])
    return folder / "05-sample.ipynb"


@pytest.mark.parametrize("path", [None, *NOTEBOOKS], ids=lambda path: path.stem if path else "sample")
def test_notebook_renders_runs_and_slides_within_binders_memory(path, open_notebook, request):
    path = path or request.getfixturevalue("sample_notebook")
    notebook = nbformat.read(path, as_version=4)
    with open_notebook(path) as page:
        assert Path(ask_kernel(page, "__import__('sys').executable")).parent == Path(PYTHON).parent
        faults = text_faults(page, notebook)
        start = time.monotonic()
        cells = run_all(page)
        seconds = time.monotonic() - start
        for output in (output for cell in cells for output in cell.outputs):
            if output.output_type == "error" or output.get("name") == "stderr":
                faults.append(output.get("text") or f"{output.ename}: {output.evalue}")
        assert all(cell.execution_count for cell in cells), faults
        explorers = page.locator(".pg-live:has(.pg-stage)")
        shown = [cell for cell in cells if "Explorer(" in cell.source and "%%capture" not in cell.source]
        expect(explorers).to_have_count(len(shown), timeout=PATIENCE)
        for explorer in explorers.all():
            faults += slider_faults(page, explorer)
        peak = ask_kernel(page, "__import__('resource').getrusage(0).ru_maxrss")
        peak *= 1 if sys.platform == "darwin" else 1024
        print(
            f"{path.name}: {seconds:.0f} s, {peak / 1e6:.0f} MB, {page.get_by_role('slider').count()} sliders"
        )
    assert not faults, "\n".join(faults)
    assert peak < MEMORY


@pytest.fixture(scope="module")
def lab(open_notebook, sample_notebook):
    with open_notebook(sample_notebook) as page:
        run_all(page)
        page.locator(".pg-stage").nth(1).wait_for()
        yield page


def test_live_sliders_move_their_own_picture(lab):
    first, second = lab.locator(".pg-stage").all()
    untouched, slider = second.inner_html(), lab.get_by_role("slider").first
    slider.press("ArrowRight")
    expect(first.locator(".pg-note")).to_have_text("θ is 0.6, memory is short")
    expect(first.locator(".pg-marks").first).to_contain_text("θ = 0.6")
    expect(slider).to_have_accessible_name("MA coefficient θ")
    expect(slider).to_have_attribute("aria-valuetext", "0.6")
    slider.press("End")
    expect(first.locator(".pg-note")).to_have_text("<b>theta</b> = 1.0 is on the circle")
    expect(lab.locator(".widget-label", has_text="memory <i>")).to_be_visible()
    slider.press("ArrowLeft")
    lab.get_by_role("radio", name="long").check()
    expect(first.locator(".pg-note")).to_have_text("θ is 0.9, memory is long")
    assert second.inner_html() == untouched


def test_each_figure_is_shown_once(lab):
    expect(lab.locator(".jp-OutputArea img").filter(visible=True)).to_have_count(3)


def test_answers_stay_folded_after_run_all(lab):
    expect(
        lab.locator(TEXT).get_by_text("Definition 5.10 (Partial autocorrelation)", exact=True)
    ).to_be_visible()
    for text in ("The sum telescopes", "It sets the slope"):
        expect(lab.locator(TEXT).get_by_text(text)).to_be_hidden()


def test_a_saved_notebook_reopens_with_its_pictures(open_notebook, sample_notebook):
    with open_notebook(sample_notebook) as page:
        run_all(page)
        page.evaluate(f"{NOTEBOOK}.context.save()")
        page.evaluate(f"{NOTEBOOK}.sessionContext.shutdown()")
        page.reload()
        page.locator(".jp-OutputArea", has_text="model not found").first.wait_for(state="attached")
        expect(page.locator(".jp-OutputArea img").filter(visible=True)).to_have_count(5)
        expect(page.get_by_text("model not found").filter(visible=True)).to_have_count(0)


def test_a_link_opens_the_other_chapter_at_the_statement(open_notebook, sample_notebook):
    with open_notebook(sample_notebook) as page:
        page.get_by_role("link", name="Lemma 6.2").click()
        expect(page.locator(TEXT).get_by_text("Lemma 6.2 (Summable)")).to_be_in_viewport(timeout=30_000)
