"""Small conversions of the text that students and gradebooks supply."""

import hashlib
import json
import re
import unicodedata


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]


def same_id(student_id: str) -> str:
    """The form in which ids are compared. It is what the notebooks take their seed from."""
    return unicodedata.normalize("NFC", student_id).strip().casefold()


def letters(text: str) -> str:
    """The form in which names and answers are compared: without case, spaces and punctuation."""
    return "".join(filter(str.isalnum, same_id(text)))


def printable(text: str) -> str:
    text = re.sub(r"\s", " ", unicodedata.normalize("NFC", text))
    return "".join(character if character.isprintable() else "?" for character in text)


def listed(names: list[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def read_mark(text: str) -> float | None:
    """The value of a mark such as 2, -1 or 2,5. None if the text is not a number."""
    number = unicodedata.normalize("NFKC", text).replace(",", ".").replace("−", "-").removeprefix("'")
    return float(number) if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d\d?)?", number) else None
