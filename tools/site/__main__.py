"""Build the whole site into _build/html. Only the notebooks whose code has changed are run."""

import shutil
import sys

from tools.book import ROOT
from tools.preview import build


def main() -> int:
    shutil.rmtree(ROOT / "_build/html", ignore_errors=True)
    print("Building the book ...", flush=True)
    status = build([], ROOT)
    print("The build has errors." if status else "Open _build/html/index.html")
    return status


if __name__ == "__main__":
    sys.exit(main())
