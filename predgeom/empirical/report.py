"""What the two reports share: they read well as text, in a notebook and as JSON."""

import textwrap
from abc import ABC, abstractmethod
from dataclasses import fields
from html import escape
from typing import Any

import numpy as np

from ..numerics.records import Record


def _plain(value: Any) -> Any:
    if isinstance(value, Record):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, dict):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, tuple | list):
        return [_plain(part) for part in value]
    return value


def label(stamp: object) -> str:
    """A time stamp as people write it."""
    return str(stamp).removesuffix(" 00:00:00")


def counted(count: int, noun: str) -> str:
    """Such as ``1 lag`` and ``2,000 lags``."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


class Report(Record, ABC):
    """A record that shows itself as a short table, with its cautions."""

    @abstractmethod
    def _lines(self) -> list[tuple[str, str]]:
        """The table: a heading and a text for each row."""

    def _rows(self) -> list[tuple[str, str]]:
        return self._lines() + [("caution", caution) for caution in vars(self)["cautions"]]

    def __repr__(self) -> str:
        width = 2 + max(len(heading) for heading, _ in self._rows())
        return "\n".join(
            textwrap.fill(text, 88, initial_indent=heading.ljust(width), subsequent_indent=" " * width)
            for heading, text in self._rows()
        )

    def _repr_html_(self) -> str:
        style = "text-align:left;vertical-align:top;padding:0.15em 0.8em 0.15em 0"
        head, cell = f"<th style='{style};white-space:nowrap'>", f"<td style='{style}'>"
        rows = (f"<tr>{head}{heading}</th>{cell}{escape(text)}</td></tr>" for heading, text in self._rows())
        # Without these classes, two dollar signs in column names would be typeset as a formula.
        return f"<table class='tex2jax_ignore mathjax_ignore' style='margin-left:0'>{''.join(rows)}</table>"

    def to_dict(self) -> dict[str, Any]:
        """Every attribute under its own name, as numbers, text, lists and dicts that JSON can hold."""
        return dict(_plain(self))
