"""Build the book as a PDF from the stored notebooks."""

import argparse
import sys
from pathlib import Path

from tools.book import ROOT

from .typeset import PdfError, make_pdf


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=Path, help="some pages alone, in place of the whole book")
    parser.add_argument("--out", type=Path, default=ROOT / "_build/pdf")
    arguments = parser.parse_args()
    try:
        count = make_pdf(arguments.pages, arguments.out)
    except (PdfError, OSError) as error:
        print(f"Cannot make the PDF: {error}", file=sys.stderr)
        return 1
    print(f"Wrote {count} pages to {arguments.out / 'predgeom.pdf'}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
