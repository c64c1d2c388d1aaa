"""Build some pages alone, with the book's settings, into a folder of their own."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import yaml

from tools.book import ROOT


def build(pages: Sequence[Path], out: Path, builder: str = "html") -> int:
    """Build ``pages``, or else the whole book, into ``out/_build``. Returns the exit status."""
    config = yaml.safe_load((ROOT / "_config.yml").read_text(encoding="utf-8"))
    config["sphinx"]["local_extensions"] = {"tools.site.extension": str(ROOT)}
    config["bibtex_bibfiles"] = [str(ROOT / name) for name in config["bibtex_bibfiles"]]
    with tempfile.TemporaryDirectory() as folder:
        if pages:
            # Links to the chapters that were left out cannot resolve.
            config["sphinx"]["config"]["suppress_warnings"] = [
                "myst.domains",
                "myst.xref_missing",
                "download",
                "bibtex.key_not_found",
                "ref.term",
            ]
            first, *rest = (f"chapters/{page.stem}" for page in pages)
            chapters = {"chapters": [{"file": name} for name in rest]} if rest else {}
            toc = {"format": "jb-book", "root": first} | chapters
            Path(folder, "_toc.yml").write_text(yaml.safe_dump(toc), encoding="utf-8")
            Path(folder, "chapters").mkdir()
            for page in pages:
                shutil.copy(page, Path(folder, "chapters"))
        (settings := Path(folder, "_config.yml")).write_text(yaml.safe_dump(config), encoding="utf-8")
        command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build"]
        command += [folder if pages else str(ROOT), "--config", str(settings), "--path-output", str(out)]
        command += ["--builder", builder, "--all", "-q", "-W", "--keep-going"]
        return subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="+", type=Path, help="notebooks or Markdown pages")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--builder", choices=("html", "latex"), default="html")
    arguments = parser.parse_args()
    if missing := [str(page) for page in arguments.pages if not page.is_file()]:
        parser.error(f"no such file: {', '.join(missing)}")
    status = build(arguments.pages, arguments.out, arguments.builder)
    print("The build has errors." if status else f"Built in {arguments.out / '_build' / arguments.builder}")
    return status


if __name__ == "__main__":
    sys.exit(main())
