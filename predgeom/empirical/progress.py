"""A progress bar that appears only once the work has taken a while, and only where someone can see it."""

import os
import sys
from collections.abc import Iterable

PATIENCE = 1.0


def progress[Item](items: Iterable[Item], doing: str) -> Iterable[Item]:
    """The items, counted on a terminal or in a notebook. Setting ``TQDM_DISABLE=1`` hides the count."""
    from tqdm import tqdm

    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    hidden = not watched or bool(os.environ.get("TQDM_DISABLE"))
    return tqdm(items, doing, leave=False, delay=PATIENCE, disable=hidden)
