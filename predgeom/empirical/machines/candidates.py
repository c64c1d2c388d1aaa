"""Growing unifilar machines from the counts of words.

The tests are like those of causal-state splitting reconstruction (CSSR; Shalizi and Shalizi 2004).
Each state is a word. Add a symbol to it and compare what follows the longer word with what follows
each state so far: link to the closest, or open a new state if all differ.
"""

from collections.abc import Iterable, Iterator
from itertools import permutations, product
from math import factorial

import numpy as np
from scipy import special

from ...numerics.arrays import Floats, Integers
from ...symbolic.words import word_numbers

_MOST_GROWN_STATES = 64
_MOST_PERMUTATION_TABLES = 64  # each costs a pass over the data
_LEVEL = 1e-3  # a word opens a new state if every p-value is below this

# A word is its length, and its symbols read as a number with the oldest as the highest digit.
Numbered = tuple[int, int]
# ``table[state][symbol]`` is the next state.
Table = tuple[tuple[int, ...], ...]


class WordCounts:
    """How often each word occurs, up to the longest length whose table is still small."""

    def __init__(self, codes: Integers, symbols: int) -> None:
        self.symbols = symbols
        self.longest = max(int(np.log(min(len(codes), 2**18)) / np.log(max(symbols, 2))), 2)
        self.tables = [
            np.bincount(word_numbers(codes, symbols, self.longest), minlength=symbols**self.longest)
        ]
        for _ in range(self.longest):
            self.tables.insert(0, self.tables[0].reshape(-1, symbols) @ np.ones(symbols, np.int64))

    def following(self, word: Numbered, depth: int) -> Integers:
        """The counts of the next ``depth`` symbols."""
        width = self.symbols**depth
        return self.tables[word[0] + depth][word[1] * width : (word[1] + 1) * width]

    def extended(self, word: Numbered, symbol: int, depth: int) -> Numbered:
        """The word with one more symbol, less its oldest if the tables could not hold its futures."""
        length = min(word[0] + 1, self.longest - depth)
        return length, (word[1] * self.symbols + symbol) % self.symbols**length

    def seeds(self, depth: int) -> Iterator[Numbered]:
        """No word, and common ones, since a word that synchronises starts among the true states."""
        yield 0, 0
        for length in {min(length, self.longest - depth - 1) for length in (2, 6)} - {0, -1}:
            table = self.tables[length]
            yield from ((length, int(word)) for word in np.argsort(-table, kind="stable")[:3] if table[word])


def _p_values(known: Floats, counts: Integers) -> Floats:
    """The p-value of the chi-square test that each known row has the same law as ``counts``."""
    both, sizes, size = known + counts, known.sum(axis=1), counts.sum()
    gaps = known * size - sizes[:, None] * counts
    statistics = (gaps * gaps / np.maximum(both, 1)).sum(axis=1) / (sizes * size)
    # The small second term still ranks the rows when every p-value has underflowed.
    return special.chdtrc(np.maximum((both > 0).sum(axis=1) - 1, 1), statistics) + 1e-200 / (1 + statistics)


def _grown(counts: WordCounts, seed: Numbered, depth: int) -> list[list[int]]:
    """The table of successors that grows from the seed, when states are compared on ``depth`` symbols."""
    words, known, table = [seed], np.zeros((_MOST_GROWN_STATES, counts.symbols**depth)), []
    known[0] = counts.following(seed, depth)
    for word in words:
        row = []
        for symbol in range(counts.symbols):
            longer = counts.extended(word, symbol, depth)
            futures = counts.following(longer, depth)
            if not futures.any():
                row.append(-1)
                continue
            p_values = _p_values(known[: len(words)], futures)
            row.append(int(p_values.argmax()))
            if p_values[row[-1]] < _LEVEL and len(words) < _MOST_GROWN_STATES:
                row[-1], known[len(words)] = len(words), futures
                words.append(longer)
        table.append(row)
    return table


def _recurrent_parts(table: list[list[int]]) -> Iterator[Table]:
    """Each closed class, numbered to make its table least, so that equal machines get equal tables."""

    def reached_from(first: int) -> list[int]:
        states, seen = [first], {-1, first}
        for state in states:
            states += [target for target in dict.fromkeys(table[state]) if target not in seen]
            seen.update(table[state])
        return states

    def renumbered(states: list[int]) -> Table:
        numbers = {-1: -1} | {state: number for number, state in enumerate(states)}
        return tuple(tuple(numbers[target] for target in table[state]) for state in states)

    reached = [reached_from(state) for state in range(len(table))]
    for group in set(map(frozenset, reached)):
        if all(len(reached[state]) == len(group) for state in group):
            yield min(renumbered(reached[state]) for state in group)


def _as_arrays(tables: Iterable[Table]) -> list[Integers]:
    return [np.array(table) for table in sorted(set(tables), key=lambda table: (len(table), table))]


def permutation_candidates(symbols: int) -> list[Integers]:
    """The small machines in which each symbol permutes the states. No word tells their state."""
    found: list[Table] = []
    for states in (2, 3):
        if factorial(states) ** symbols <= _MOST_PERMUTATION_TABLES:
            for columns in product(permutations(range(states)), repeat=symbols):
                found += _recurrent_parts([list(row) for row in zip(*columns, strict=True)])
    return _as_arrays(found)


def candidates(counts: WordCounts) -> list[Integers]:
    """Distinct tables of successors, with -1 where a symbol was never seen. The first has one state."""
    found: list[Table] = [((0,) * counts.symbols,)]
    for depth in range(1, min(4, counts.longest)):
        for seed in counts.seeds(depth):
            found += _recurrent_parts(_grown(counts, seed, depth))
    return _as_arrays(found)
