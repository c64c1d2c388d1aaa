"""Write the public tree: the committed files, without the assignments' sources, marks or history."""

import argparse
import sys
import zipfile
from pathlib import Path

from tools.book import ROOT

from .tree import ExportError, export, git


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="new, empty, or an earlier export")
    parser.add_argument("--notebooks", type=Path, help="take them from this folder, and need no library")
    arguments = parser.parse_args()
    folder = arguments.folder
    try:
        print(f"Exported {export(ROOT, folder, arguments.notebooks)} files to {folder}")
        if git(ROOT, "status", "--porcelain"):
            print("Changes that are not committed were left out.", file=sys.stderr)
    except (ExportError, OSError, ValueError, zipfile.BadZipFile) as error:
        print(f"Cannot export: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
