"""From the files of each student, choose the notebooks to mark."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from ..storage.records import Delivery
from ..text import listed
from .notebook import Notebook
from .paths import Item
from .students import Student


@dataclass(frozen=True)
class Submission:
    file: str
    data: bytes
    notebook: Notebook
    delivery: Delivery


def _folder(item: Item) -> tuple[object, ...]:
    """The download that an item is in, when one folder holds several."""
    return item.file.root, *item.file.parts[: item.depth]


def _time(item: Item) -> str:
    return item.origin.time if item.origin else ""


def _newness(item: Item) -> tuple[str, float, int, str]:
    name = item.file.parts[item.depth]  # a second copy gets a longer name, such as "ada (1).ipynb"
    return item.origin.order if item.origin else "", item.file.modified, len(name), name


def unusable_names(items: list[Item]) -> dict[Student, list[str]]:
    names = defaultdict(list)
    for item in items:
        if item.student and not item.notebook and item.file.parts[-1]:
            names[item.student].append(item.file.parts[-1])
    return names


def choose(items: list[Item]) -> dict[tuple[str, Student], list[Submission]]:
    """By assignment and student: the fullest notebook, and after it a later attempt, if there is one."""
    notebooks: dict[tuple[str, Student], list[Item]] = defaultdict(list)
    counts: dict[tuple[object, ...], Counter[str]] = defaultdict(Counter)
    for item in items:
        if item.student and item.notebook:
            notebooks[item.assignment, item.student].append(item)
            counts[_folder(item)][item.assignment] += 1
    unusable = unusable_names(items)

    def submission(item: Item, notes: list[str]) -> Submission:
        assert item.notebook
        main, most = counts[_folder(item)].most_common(1)[0]
        if not item.origin:
            delivery = Delivery(notes=notes)
        elif 2 * counts[_folder(item)][item.assignment] <= most:  # its name is about the other assignment
            notes = [*notes, f"This notebook was handed in with {main}."]
            delivery = Delivery(notes=notes, order=item.origin.order, handed_in_with=main)
        else:
            origin = item.origin
            delivery = Delivery(item.file.parts[item.depth], origin.time, origin.is_late, notes, origin.order)
        return Submission(str(item.file), item.file.data, item.notebook, delivery)

    chosen: dict[tuple[str, Student], list[Submission]] = {}
    for (assignment, student), own in notebooks.items():
        broken = [name for name in unusable[student] if name.endswith(".ipynb")]
        notes = [f"Unreadable, or not an assignment: {listed(broken)}."] if broken else []
        # A blank copy is often left beside the real one.
        fullest = max(own, key=lambda item: (-item.notebook.gaps if item.notebook else 0, _newness(item)))
        newest = max(own, key=_newness)
        is_later_attempt = _time(newest) > _time(fullest) or _folder(newest) != _folder(fullest)
        count = len({item.notebook.version for item in own if item.notebook})
        chosen[assignment, student] = []
        for item in [fullest, newest] if is_later_attempt else [fullest]:
            which = [f"Of {count} notebooks, {item.file.parts[-1]} was marked."] if count > 1 else []
            chosen[assignment, student].append(submission(item, which + notes))
    return chosen
