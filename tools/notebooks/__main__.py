"""Write the notebooks that readers run. One that you have edited is never overwritten."""

import argparse
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tools.book import ROOT, published_repository

from .convert import convert
from .folder import recorded_repository, update
from .pages import START_HERE


def open_jupyterlab(folder: Path) -> None:
    """It serves the folder above, since the notebooks link to the assignments there."""
    url = f"--LabApp.default_url=/lab/tree/{folder.name}/{START_HERE}.ipynb"
    with subprocess.Popen([sys.executable, "-m", "jupyterlab", url], cwd=folder.parent) as server:
        while server.poll() is None:
            with suppress(KeyboardInterrupt):  # JupyterLab gets Ctrl-C too, and asks before it stops
                server.wait()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "notebooks", help="the folder to write")
    parser.add_argument("--open", action="store_true", help="then open them in JupyterLab")
    arguments = parser.parse_args()
    folder = arguments.out.resolve()
    try:
        notebooks, dead_links = convert(ROOT, published_repository() or recorded_repository(folder))
        if dead_links:
            raise ValueError(f"these links lead nowhere: {', '.join(sorted(dead_links))}")
        kept = update(folder, notebooks)
    except (OSError, ValueError) as error:
        print(f"Cannot write the notebooks: {error}", file=sys.stderr)
        return 1
    for name in kept:
        print(f"Kept your edits in {name}. To get the book's newer version, rename yours and run this again.")
    print(f"The notebooks are in {folder}. Begin with {START_HERE}.ipynb.", flush=True)
    if arguments.open:
        open_jupyterlab(folder)
    return 0


if __name__ == "__main__":
    sys.exit(main())
