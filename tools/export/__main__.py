"""Write the public tree: the committed files, without the assignments' sources, marks or history."""

import argparse
import sys
import zipfile
from pathlib import Path

from .tree import ROOT, ExportError, export, git


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="new, empty, or an earlier export")
    folder = parser.parse_args().folder
    try:
        print(f"Exported {export(ROOT, folder)} files to {folder}")
        if git(ROOT, "status", "--porcelain"):
            print("Changes that are not committed were left out.", file=sys.stderr)
    except (ExportError, OSError, zipfile.BadZipFile) as error:
        print(f"Cannot export: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
