"""The files of a download, which is a folder or a zip. A zip is read in memory, and never unpacked."""

import contextlib
import io
import os
import time
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from .. import CourseError
from ..text import printable

MOST_UNPACKED_BYTES = 2**30  # of one download, with the zips inside it
MOST_ZIPPED_FILES = 50_000
MOST_FILE_BYTES = 100 * 2**20
MOST_NESTED_ZIPS = 3  # a student's zip, in a system's zip, in a lecturer's zip
MOST_RECEIPT_BYTES = 2**16
UTF8_NAME_FLAG = 0x800
UNREADABLE_ZIP = (zipfile.BadZipFile, EOFError, OSError, RuntimeError, ValueError, zlib.error)


@dataclass(frozen=True)
class File:
    root: Path
    parts: tuple[str, ...]  # below the root. A zip counts as a folder, and an empty folder ends in ""
    data: bytes = b""  # only of what may be a notebook or a receipt
    modified: float = 0
    problem: str = ""  # why it could not be read

    def __str__(self) -> str:
        return printable("/".join([str(self.root), *self.parts]))


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def _parts(member: zipfile.ZipInfo) -> tuple[str, ...]:
    name = member.filename
    if not member.flag_bits & UTF8_NAME_FLAG:
        with contextlib.suppress(UnicodeError):  # macOS writes UTF-8 and does not set the flag
            name = name.encode("cp437").decode()
    *folders, last = name.replace("\\", "/").split("/")
    return (*(printable(part) for part in folders if part.strip(".")), printable(last))


class _Reader:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.unpacked_bytes = self.zipped_files = 0

    def folder(self) -> Iterator[File]:
        for parent, folders, names in os.walk(self.root):
            folders[:] = sorted(name for name in folders if not _is_litter(name))
            parts = tuple(map(printable, Path(parent).relative_to(self.root).parts))
            if parts:
                yield File(self.root, (*parts, ""))
            for path in (Path(parent, name) for name in sorted(names) if not _is_litter(name)):
                yield from self.on_disk(path, (*parts, printable(path.name)))

    def on_disk(self, path: Path, parts: tuple[str, ...]) -> Iterator[File]:
        try:
            if not path.is_file():  # opening a pipe would wait for ever
                raise OSError("it is not an ordinary file")
            with path.open("rb") as stream:
                if _is_zip(path.name):
                    yield from self.zip(stream, parts, 1)
                else:
                    yield self.file(stream, parts, path.stat().st_size, path.stat().st_mtime)
        except UNREADABLE_ZIP as error:
            yield File(self.root, parts, problem=str(error))

    def file(self, stream: IO[bytes], parts: tuple[str, ...], size: int, modified: float) -> File:
        if size > MOST_FILE_BYTES:
            return File(self.root, parts, problem=f"it is larger than {MOST_FILE_BYTES >> 20} MB")
        data = stream.read(MOST_RECEIPT_BYTES)
        if b"{" in data[:16]:
            data += stream.read(size)
        elif not parts[-1].endswith(".txt"):
            data = b""
        return File(self.root, parts, data, modified)

    def zip(self, stream: IO[bytes], above: tuple[str, ...], depth: int) -> Iterator[File]:
        with zipfile.ZipFile(stream) as archive:
            self.unpacked_bytes += sum(member.file_size for member in archive.infolist())
            self.zipped_files += len(archive.infolist())
            if self.unpacked_bytes > MOST_UNPACKED_BYTES or self.zipped_files > MOST_ZIPPED_FILES:
                raise CourseError(
                    f"{File(self.root, above)} takes the download past the limit of "
                    f"{MOST_UNPACKED_BYTES >> 30} GB or {MOST_ZIPPED_FILES:,} files when unpacked; "
                    "unpack it yourself, and grade the folder"
                )
            for member in archive.infolist():
                if not any(map(_is_litter, parts := _parts(member))):
                    yield from self.member(archive, member, (*above, *parts), depth)

    def member(
        self, archive: zipfile.ZipFile, member: zipfile.ZipInfo, parts: tuple[str, ...], depth: int
    ) -> Iterator[File]:
        try:
            # With the other methods, zipfile cannot limit how much one read unpacks.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("its zip uses an unusual method of compression; unpack it yourself")
            with archive.open(member) as stream:
                if _is_zip(parts[-1]) and depth < MOST_NESTED_ZIPS:
                    yield from self.zip(io.BytesIO(stream.read(member.file_size)), parts, depth + 1)
                else:
                    yield self.file(
                        stream, parts, member.file_size, time.mktime((*member.date_time, 0, 0, -1))
                    )
        except UNREADABLE_ZIP as error:
            yield File(
                self.root, parts, problem="it needs a password" if member.flag_bits & 1 else str(error)
            )


def read_download(path: Path) -> list[File]:
    if path.is_dir():
        return list(_Reader(path).folder())
    if not path.is_file():
        raise CourseError(f"{path} is not a folder or a zip: there is nothing with that name")
    if path.suffix == ".ipynb":
        return list(_Reader(path.parent).on_disk(path, (printable(path.name),)))
    try:
        with path.open("rb") as stream:
            return list(_Reader(path).zip(stream, (), 1))
    except UNREADABLE_ZIP as error:
        raise CourseError(f"{path} is not a folder or a whole zip ({error}); download it again") from None
