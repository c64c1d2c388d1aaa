"""What Canvas, Moodle and Blackboard write into the names of downloaded files.

docs/gradebooks.md gives the forms and their sources.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from ..text import same_id
from .download import File

CANVAS, MOODLE, BLACKBOARD = "Canvas", "Moodle", "Blackboard"
CANVAS_NAME = re.compile(
    r"(?:(?:(?P<name>.*?)_)??(?P<late>LATE_)?(?P<number>\d+|anon_[^\W_]+))"
    r"_(?:(?P<file>\d+)_.+|text\.html|link\.html)"
)
MOODLE_NAME = re.compile(r"(?P<name>.*?)_(?P<number>\d+)_assignsubmission_.+")
# The word before the time is "attempt", or a translation of it.
BLACKBOARD_NAME = re.compile(
    r"(?P<stem>(?P<start>.+?_.+?)_(?P<word>[^\W\d_]+)_(?P<day>\d{4}-\d\d-\d\d)-(?P<hour>\d\d-\d\d-\d\d))"
    r"(?P<rest>[_.].*)?"
)


def account(system: str, key: str) -> str:
    """A student's number or username in one system, as text that no other system's can equal."""
    return f"{system} {same_id(key) if system == BLACKBOARD else key.lstrip('0')}"


@dataclass(frozen=True)
class Origin:
    """What a system's name for a file or folder says."""

    system: str
    key: str  # the student's number or username there
    name: str
    is_late: bool = False
    time: str = ""  # of handing in, in a form that sorts
    title: str = ""  # of the assignment
    is_receipt: bool = False
    file_number: str = ""  # in Canvas; it grows with each upload

    @property
    def order(self) -> str:
        """Greater for a later attempt. Moodle's names do not tell."""
        return self.file_number.zfill(20) if self.file_number else self.time

    @property
    def account(self) -> str:
        return account(self.system, self.key)


def parse(part: str, is_username: Callable[[str], bool] = lambda text: False) -> Origin | None:
    if match := MOODLE_NAME.fullmatch(part):
        return Origin(MOODLE, match["number"], match["name"])
    canvas = None
    if (match := CANVAS_NAME.fullmatch(part)) and (match["name"] is not None or "anon" in match["number"]):
        name, is_late = match["name"] or "", bool(match["late"])
        canvas = Origin(CANVAS, match["number"], name, is_late, file_number=match["file"] or "")
    if not (match := BLACKBOARD_NAME.fullmatch(part)):
        return canvas
    # Both the title and the username may hold underscores.
    fields = match["start"].split("_")
    split = next((k for k in range(1, len(fields)) if is_username("_".join(fields[k:]))), -1)
    if canvas and split < 0 and match["word"] != "attempt":  # the student put a time in the file's name
        return canvas
    title, username = "_".join(fields[:split]), "_".join(fields[split:])
    time = f"{match['day']} {match['hour'].replace('-', ':')}"
    return Origin(BLACKBOARD, username, username, False, time, title, match["rest"] == ".txt")


def origins(files: list[File], is_known_id: Callable[[str], bool]) -> dict[str, Origin]:
    """For each name in the paths that a system wrote, what it says."""
    usernames: dict[str, str] = {}  # by the start of the name, from Blackboard's receipts
    receipts_listing: dict[str, set[str]] = defaultdict(set)
    for file in files:
        if (match := BLACKBOARD_NAME.fullmatch(file.parts[-1])) and match["rest"] == ".txt":
            first, *lines = file.data.decode(errors="replace").splitlines() or [""]
            if user := re.search(r"\(([^()]+)\)\s*$", first):
                usernames[match["start"]] = user[1]
            for line in lines:
                receipts_listing[line.partition(":")[2].strip()].add(match["stem"])

    def origin(part: str) -> Origin | None:
        if (match := BLACKBOARD_NAME.fullmatch(part)) and (username := usernames.get(match["start"])):
            return parse(part, lambda text: same_id(text) == same_id(username))
        return parse(part, is_known_id)

    found = {part: origin(part) for file in files for part in file.parts}
    # Blackboard stores some files under a name without the username, which only their receipt gives.
    beside_receipts = {file.parts[:-1] for file in files if BLACKBOARD_NAME.fullmatch(file.parts[-1])}
    for name in (file.parts[-1] for file in files if file.parts[:-1] in beside_receipts):
        if name and not BLACKBOARD_NAME.fullmatch(name) and len(receipts_listing[name]) == 1:
            found[name] = origin(f"{min(receipts_listing[name])}_{name}")
    return {part: origin for part, origin in found.items() if origin}
