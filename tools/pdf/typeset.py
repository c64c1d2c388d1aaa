"""Build the book as a PDF from the stored notebooks. A page that LaTeX could not set fails the build."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from tools.pdf.latex import PAGE_MARK
from tools.preview import build

PACKAGES = (
    "texlive-xetex texlive-fonts-recommended fonts-lmodern fonts-dejavu-core fonts-dejavu-extra latexmk"
)
ADVICE = f"On Debian or Ubuntu, run: sudo apt-get install --no-install-recommends {PACKAGES}"
TOLERANCE = 5.0  # points by which a box may enter the margin, which is under 2 mm

OVERFULL = re.compile(r"^Overfull \\[hv]box \(([\d.]+)pt too (wide|high)\)(?:.* lines? (\d+))?", re.MULTILINE)
GLYPH = re.compile(r"^Missing character: There is no (.+?) ", re.MULTILINE)
LINK = re.compile(r"^LaTeX Warning: (?:Hyper r|R)eference `(.+)' on page .* line (\d+)", re.MULTILINE)
ERROR = re.compile(r"^(?:\./book\.tex:(\d+):|\S+:\d+:|!) (?! ==>|Emergency stop)(.+)", re.MULTILINE)
ABSENT = re.compile(r"File `.+\.(sty|cls|ldf)' not found|font .+ cannot be|not loadable")


class PdfError(Exception):
    """No PDF was made."""


def missing_programs() -> list[str]:
    return [name for name in ("xelatex", "latexmk") if not shutil.which(name)]


def faults(log: str, source: str, whole: bool = True) -> list[str]:
    """What a reader would see wrong, by LaTeX's log, each with its chapter and a little of its text."""
    lines = source.split("\n")

    def place(number: str | int | None) -> str:
        before = lines[: int(number or 0)]
        marks = [line.removeprefix(PAGE_MARK) for line in before if line.startswith(PAGE_MARK)]
        near = " ".join(" ".join(before[-4:]).split())[-200:]
        return f" in {marks[-1] if marks else 'the first page'}, near: {near}" if before else ""

    found = [f"{message}{place(line)}" for line, message in ERROR.findall(log)]
    if found:  # LaTeX stopped early, so the rest of the log means little
        return found + [ADVICE] * bool(ABSENT.search(log))
    for excess, direction, line in OVERFULL.findall(log):
        if float(excess) > TOLERANCE:
            found.append(f"{float(excess):.0f} pt too {direction}{place(line)}")
    for glyph in dict.fromkeys(GLYPH.findall(log)):
        first = next((number for number, line in enumerate(lines, 1) if glyph in line), None)
        found.append(f"no glyph for {glyph}{place(first)}")
    if whole:  # some pages alone may link to those that were left out
        found += [f"a link to {label} leads nowhere{place(line)}" for label, line in LINK.findall(log)]
    return list(dict.fromkeys(found))


def make_pdf(pages: Sequence[Path], out: Path) -> int:
    """Write ``out/predgeom.pdf``, from the whole book if there are no ``pages``. Returns its page count."""
    if missing := missing_programs():
        raise PdfError(f"it needs {' and '.join(missing)}. {ADVICE}")
    (pdf := out / "predgeom.pdf").unlink(missing_ok=True)  # so that a failure leaves nothing stale to ship
    folder = out / "_build/latex"
    for stale in (folder, out / "_build/.doctrees"):
        shutil.rmtree(stale, ignore_errors=True)
    if build(pages, out, "latex"):
        raise PdfError("Sphinx reported the errors above")
    command = [
        "latexmk",
        "-norc",
        "-xelatex",
        "-interaction=nonstopmode",
        "-halt-on-error",
        "-file-line-error",
    ]
    unwrapped = os.environ | {"max_print_line": "10000"}
    result = subprocess.run(
        [*command, "book.tex"], cwd=folder, env=unwrapped, capture_output=True, check=False
    )
    if not (folder / "book.log").exists():
        raise PdfError(f"latexmk did not start LaTeX. {ADVICE}\n{result.stderr.decode(errors='replace')}")
    log, source = ((folder / name).read_text("utf-8", "replace") for name in ("book.log", "book.tex"))
    count = re.search(r"Output written on .*\((\d+) pages?", log)
    if (found := faults(log, source, whole=not pages)) or result.returncode or not count:
        raise PdfError("\n- ".join([f"see {folder / 'book.log'}", *found]))
    shutil.copy(folder / "book.pdf", pdf)
    return int(count[1])
