"""Write into the folder of marks so that neither an interruption nor a second run loses anything."""

import csv
import hashlib
import io
import os
import re
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path

MOST_NAME_BYTES = 240  # most file systems allow 255, and a suffix may follow
FORBIDDEN = r'[/\\:*?"<>|]|^\.+$' if os.name == "nt" else r"/|^\.+$"


def safe_name(text: str) -> str:
    """The text as the name of one file, which cannot lead into another folder."""
    name = re.sub(FORBIDDEN, lambda match: "".join(f"%{ord(each):02X}" for each in match[0]), text)
    if len(encoded := name.encode()) <= MOST_NAME_BYTES:
        return name
    return f"{name[:40]}-{hashlib.sha256(encoded).hexdigest()[:12]}{name[-10:]}"


def write(path: Path, data: bytes) -> None:
    """All of it or none of it."""
    if path.is_file() and path.read_bytes() == data:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.getpid()}-{threading.get_ident()}.partial")
    with partial.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def publish(path: Path, data: bytes, history: Path) -> Path | None:
    """Write, or remove if there are no data, keeping every version in ``history``.

    If someone had edited the file, return where their version is.
    """

    def keep(version: bytes) -> Path | None:
        copy = history / f"{path.stem}-{hashlib.sha256(version).hexdigest()[:12]}{path.suffix}"
        if copy.exists():
            return None
        write(copy, version)
        return copy

    old = path.read_bytes() if path.exists() else b""
    if old == data:
        return None
    edited = keep(old) if old else None
    if data:
        keep(data)
        write(path, data)
    else:
        path.unlink()
    return edited


def inert(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula, even in quotes."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) and text != "-" else text


def table(rows: Iterable[Sequence[object]], delimiter: str = ",", encoding: str = "utf-8-sig") -> bytes:
    """Without the byte-order mark of the default encoding, Excel garbles names that are not ASCII."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue().encode(encoding)
