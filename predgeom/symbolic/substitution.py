"""Substitution processes, such as Thue-Morse, whose word frequencies are exact.

Apply the rule until every symbol's image is at least n long. Any word of n + 1 symbols then starts in
the image of some symbol a, and ends inside the image of a pair a b. So the process is a mixture over a
few such texts, in which each starting place weighs as much as the pair's frequency.
"""

from collections.abc import Hashable, Mapping
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import sparse

from ..numerics.arrays import Floats, Integers
from ..numerics.checks import within_limit
from ..process import DEFAULT_ACCURACY, Accuracy, LossName
from .processes import SymbolicProcess
from .solvers.losses import LOSSES
from .words import (
    MOST_WORD_ENTRIES,
    Alphabet,
    Futures,
    Word,
    distinct,
    encoded,
    hash_multipliers,
    impossible_past,
    word_labels,
)

# With these limits a text and its labels take under 1 GB.
_LONGEST_TEXT = 2**24
_LONGEST_WINDOW = 2**21


class _Text(NamedTuple):
    """Symbols, the places where a word may start, and each place's probability."""

    symbols: Integers
    starts: Integers
    weights: Floats

    def matching(self, word: Integers) -> NDArray[np.bool_]:
        """Which starts are followed by this word."""
        labels = word_labels(np.append(self.symbols, word), len(word))
        return labels[self.starts] == labels[len(self.symbols)]

    def given(self, past: Integers) -> Floats:
        """The probability of each start, given that the past begins there."""
        weights = self.weights * self.matching(past)
        if not weights.any():
            raise impossible_past(len(past))
        return weights / weights.sum()

    def kinds(self, places: Integers, length: int) -> Integers:
        """The words at these places, numbered in order from 0."""
        return distinct(word_labels(self.symbols, length)[places])[1]


class Substitution(SymbolicProcess):
    """The limit of replacing each symbol by a word, again and again, read from a random place (chapter 20).

    ``rules`` maps each symbol to its word. It must be primitive: repeated, it turns every symbol into a
    word that holds them all. Symbols that are digits become integers.

    >>> round(pg.Substitution({"a": "ab", "b": "a"}).word_probability("a"), 6)
    0.618034
    """

    rules: Mapping[Hashable, Word]

    def __post_init__(self) -> None:
        if not isinstance(self.rules, Mapping) or not self.rules:
            raise TypeError('rules must map each symbol to a word, as in {"0": "01", "1": "10"}.')
        self._store(
            rules={key: word if isinstance(word, str) else tuple(word) for key, word in self.rules.items()}
        )
        counts = np.array([np.bincount(image, minlength=len(self.rules)) for image in self._images])
        reached = counts > 0
        for _ in range(2 * len(counts).bit_length()):
            reached = reached @ reached
        if not reached.all() or counts.sum() == 1:
            raise ValueError(
                "rules must be primitive and must grow: repeating them has to turn every symbol into a long "
                "word that holds all the symbols. Otherwise the frequencies are not unique."
            )

    @cached_property
    def alphabet(self) -> Alphabet:
        """The symbols that ``rules`` replaces."""
        digits = all(isinstance(key, str) and len(key) == 1 and key in "0123456789" for key in self.rules)
        return tuple(sorted(int(str(key)) for key in self.rules) if digits else self.rules)

    @cached_property
    def _images(self) -> list[Integers]:
        words = {str(key): word for key, word in self.rules.items()}
        return [encoded(f"rules[{key!r}]", words[str(key)], self.alphabet) for key in self.alphabet]

    @cached_property
    def _pairs(self) -> tuple[list[tuple[int, int]], Floats]:
        """The pairs of neighbours that occur, and their frequencies: a Perron vector of the rule on pairs."""

        def offspring(a: int, b: int) -> list[tuple[int, int]]:
            text = np.append(self._images[a], self._images[b][0]).tolist()
            return list(pairwise(text))

        longest = max(self._images, key=len)
        pairs = [(int(longest[0]), int(longest[1]))]
        numbers = {pairs[0]: 0}
        for pair in pairs:
            for child in offspring(*pair):
                if child not in numbers:
                    numbers[child] = len(pairs)
                    pairs.append(child)
        within_limit("The number of pairs of neighbouring symbols", len(pairs), 2048)
        children = [[numbers[child] for child in offspring(*pair)] for pair in pairs]
        counts = np.transpose([np.bincount(row, minlength=len(pairs)) for row in children])
        values, vectors = np.linalg.eig(counts)
        frequencies = np.abs(vectors[:, np.argmax(values.real)])
        return pairs, frequencies / frequencies.sum()

    def _grown(self, length: int) -> list[Integers]:
        """The symbols' images, once all are at least this long."""
        within_limit("For a substitution, the length", length, _LONGEST_TEXT // 4)
        images: list[NDArray[Any]] = [np.array([code], np.int16) for code in range(len(self._images))]
        while min(map(len, images)) < length:
            within_limit(
                "The length of the rule's images",
                sum(len(images[code]) for word in self._images for code in word),
                4 * _LONGEST_TEXT,
            )
            images = [np.concatenate([images[code] for code in word]) for word in self._images]
        return images

    def _text(self, length: int) -> _Text:
        """A text whose words of up to ``length`` symbols, from its starts, have the exact frequencies."""
        images, (pairs, frequencies) = self._grown(length), self._pairs
        sizes = np.array([len(images[a]) for a, _ in pairs])
        within_limit(
            "The length of text that these words need", sizes.sum() + length * len(sizes), _LONGEST_TEXT
        )
        symbols = np.concatenate([np.append(images[a], images[b][:length]) for a, b in pairs])
        starts = np.arange(sizes.sum()) + length * np.repeat(np.arange(len(sizes)), sizes)
        return _Text(symbols, starts, np.repeat(frequencies, sizes) / (frequencies @ sizes))

    def probability_after(self, word: Integers, past: Integers) -> float:
        text = self._text(len(past) + len(word))
        return float(text.given(past) @ text.matching(np.append(past, word)))

    def _continuations(self, pasts: list[Integers], length: int) -> tuple[Integers, Floats]:
        """The words that can follow any of the pasts, in order, and their probabilities after each."""
        text = self._text(max(map(len, pasts)) + length)
        weights = np.array([text.given(past) for past in pasts])
        which_past, which_start = np.nonzero(weights)
        places = text.starts[which_start] + np.array([len(past) for past in pasts])[which_past]
        _, first, which_word = np.unique(text.kinds(places, length), return_index=True, return_inverse=True)
        within_limit(
            "The number of possible words, times their length,", len(first) * length, MOST_WORD_ENTRIES
        )
        masses = np.zeros((len(pasts), len(first)))
        np.add.at(masses, (which_past, which_word), weights[which_past, which_start])
        return sliding_window_view(text.symbols, length)[places[first]], masses

    def listed_futures(self, past: Integers, length: int) -> tuple[Integers, Floats]:
        words, masses = self._continuations([past], length)
        return words, masses[0]

    def futures_after(self, pasts: list[Integers], length: int) -> Futures:
        # One state for each future word that is possible, which emits that word.
        words, masses = self._continuations(pasts, length)

        def step(t: int) -> list[Any]:
            codes = range(len(self.alphabet))
            return [sparse.diags_array(1.0 * (words[:, t] == code), format="csr") for code in codes]

        return Futures(masses, step, np.ones(len(words)))

    def window_defects(
        self, lengths: Integers, loss: LossName, accuracy: Accuracy = DEFAULT_ACCURACY
    ) -> Floats:
        """The whole past fixes the next symbol, for almost every past, so a defect is the window's loss."""
        within_limit("For a substitution, the window length", lengths[-1], _LONGEST_WINDOW)
        within_limit("For a substitution, the number of window lengths", len(lengths), 2**16)
        symbols, places, weights = self._text(int(lengths[-1]) + 1)
        places += lengths[-1]
        contexts, length, certain = np.zeros_like(places), 0, np.eye(len(self.alphabet))
        defects: list[float] = []
        while len(places):
            joint = np.zeros((contexts.max() + 1, len(certain)))
            np.add.at(joint, (contexts, symbols[places]), weights)
            unsure = np.count_nonzero(joint, axis=1) > 1
            if length == lengths[len(defects)]:
                forecasts = joint[unsure] / joint[unsure].sum(axis=1, keepdims=True)
                defects.append((joint[unsure] * LOSSES[loss](certain, forecasts[:, None])).sum())
            if len(defects) == len(lengths):
                break
            # A context that fixes the next symbol still does with older ones, so only the rest go on.
            # Their number falls as 1 / length, so each step can be longer than the last at no more cost.
            kept = unsure[contexts]
            places, weights, contexts = places[kept], weights[kept], contexts[kept]
            step = max(min(lengths[len(defects)] - length, length // 2, 2**23 // max(len(places), 1)), 1)
            length += step
            older = sliding_window_view(symbols, step)[places - length]
            contexts = contexts * len(certain) + older[:, 0]
            contexts = distinct(contexts + np.einsum("ps,s", older[:, 1:], hash_multipliers(step - 1)))[1]
        return np.pad(np.array(defects), (0, len(lengths) - len(defects)))

    @property
    def markov_order(self) -> int | None:
        # Only a periodic sequence has a window that loses nothing.
        return 1024 if self.window_defects(np.array([1024]), "squared")[0] == 0 else None

    def table_rank(self, past_length: int, future_length: int) -> int:
        text = self._text(past_length + future_length)
        rows = text.kinds(text.starts, past_length)
        columns = text.kinds(text.starts + past_length, future_length)
        within_limit("The number of entries in the table", (rows.max() + 1) * (columns.max() + 1), 2**23)
        table = sparse.coo_array((text.weights, (rows, columns))).toarray()
        return int(np.linalg.matrix_rank(table, rtol=1e-10))

    def draw_codes(self, n: int, rng: np.random.Generator) -> Integers:
        images, (pairs, frequencies) = self._grown(n), self._pairs
        weights = frequencies * [len(images[a]) for a, _ in pairs]
        a, b = pairs[rng.choice(len(pairs), p=weights / weights.sum())]
        return np.append(images[a], images[b])[rng.integers(len(images[a])) :][:n].astype(np.int64)
