"""Causal states from a sequence: grow candidate machines from word counts, and let the data choose.

A candidate is a table ``successors[state, symbol]``. Run over the data it gives a count for each edge,
and so a likelihood; the one with the best Bayesian information criterion wins.
"""

from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from ..numerics.arrays import Floats, Integers
from ..numerics.records import Record
from ..symbolic.machines import HMM
from ..symbolic.words import Word, as_symbols, distinct
from .candidates import WordCounts, candidates
from .tracks import Track, Tracker, criterion, misfit

MOST_SYMBOLS = 64
_FINALISTS = 3
# A finite machine's weakest distinction soon earns many times its price. An approximation's does not.
_FIRM = 6.0


@dataclass(frozen=True, eq=False, repr=False)
class Reconstruction(Record):
    """What :func:`causal_states` finds (chapter 19).

    Attributes
    ----------
    machine
        A unifilar :class:`HMM` in the data's own alphabet, with its likeliest state first.
    settled
        True if the machine explains all the dependence that was tested for, and each of its states
        is needed by a wide margin. If False, it is an approximation, and more data would probably
        give more states.

    Examples
    --------
    >>> found = pg.causal_states("aab" * 300)
    >>> found.machine.alphabet, len(found.machine.stationary), found.settled
    (('a', 'b'), 3, True)
    """

    machine: HMM
    settled: bool


def _merged(track: Track, first: int, second: int) -> tuple[Integers, Floats]:
    """The table and counts with two states made one, and their successors too wherever they then clash."""
    labels, waiting = list(range(len(track.counts))), [(first, second)]
    edges = [
        {x: int(to) for x, to in enumerate(row) if seen[x]}
        for row, seen in zip(track.successors, track.counts, strict=True)
    ]
    while waiting:
        kept, gone = (labels[state] for state in waiting.pop())
        if kept != gone:
            labels = [kept if label == gone else label for label in labels]
            waiting += [(edges[kept].setdefault(x, to), to) for x, to in edges[gone].items()]
    survivors, numbers = np.unique(labels, return_inverse=True)
    table, counts = numbers[track.successors[survivors]], np.zeros((len(survivors), track.counts.shape[1]))
    np.add.at(counts, numbers, track.counts)
    for row, state in enumerate(survivors):
        table[row, list(edges[state])] = numbers[list(edges[state].values())]
    return table, counts


def _mergers(track: Track) -> list[tuple[Integers, Floats]]:
    """The mergers of those pairs of states that forecast most alike."""
    counts = track.counts
    first, second = np.triu_indices(len(counts), 1)
    losses = misfit(counts[first] + counts[second]) - misfit(counts[first]) - misfit(counts[second])
    return [
        _merged(track, first[k], second[k]) for k in np.argsort(losses, kind="stable")[: 4 + 2 * len(counts)]
    ]


def _simplified(tracker: Tracker, track: Track) -> Track:
    """Merge states for as long as that improves the criterion."""
    while mergers := _mergers(track):
        table, counts = min(mergers, key=lambda merger: criterion(merger[1]))
        # The pooled counts are a cheap forecast of what running the merged machine will show.
        if criterion(counts) >= track.criterion:
            break
        simpler = tracker.run(table)
        if simpler.criterion >= track.criterion:
            break
        track = simpler
    return track


def _firm(track: Track) -> bool:
    """Whether every merger would lose far more than it saves."""
    edges, price = np.count_nonzero(track.counts), np.log(track.counts.sum())
    return all(
        misfit(counts).sum() - misfit(track.counts).sum()
        > _FIRM * price * max(edges - np.count_nonzero(counts), 1)
        for _, counts in _mergers(track)
    )


def _transitions(track: Track) -> Floats:
    """The fitted machine's matrices, with its likeliest state first."""
    visits, (states, symbols) = track.counts.sum(axis=1), track.counts.shape
    state, symbol = np.nonzero(track.counts)
    transitions = np.zeros((symbols, states, states))
    transitions[symbol, state, track.successors[state, symbol]] = track.counts[state, symbol] / visits[state]
    order = np.argsort(-visits, kind="stable")
    return transitions[:, order][:, :, order]


def causal_states(symbols: Word) -> Reconstruction:
    """Find the causal states of a sequence, and the unifilar machine that they form (chapter 19).

    It needs no settings. From 100,000 symbols it recovers nearly every machine of up to four states.
    A source with infinitely many states gets an approximation. ``settled`` is then False, if the
    sequence is long enough to show that the states keep splitting.

    Parameters
    ----------
    symbols
        A string, a list or an array: at least 100 symbols, of at most 64 kinds.

    Examples
    --------
    >>> found = pg.causal_states(pg.examples.even().sample(100_000, rng=0))
    >>> found.settled, found.machine.transitions.round(1).tolist()
    (True, [[[0.5, 0.0], [0.0, 0.0]], [[0.0, 0.5], [1.0, 0.0]]])
    """
    data = as_symbols("symbols", symbols)
    if data.ndim != 1:
        raise ValueError(f"symbols must be one sequence, but has shape {data.shape}.")
    alphabet, codes = distinct(data)
    if len(alphabet) > MOST_SYMBOLS:
        raise ValueError(
            f"symbols has {len(alphabet):,} distinct values, and the limit is {MOST_SYMBOLS}. Cut real "
            "values into a few levels, or use conditional_embedding."
        )
    if len(codes) < (least := max(100, 20 * len(alphabet))):
        raise ValueError(
            f"Too little data: symbols has {len(codes)} values, and at least {least} are needed."
        )

    tracker = Tracker(codes, len(alphabet))
    by_criterion = attrgetter("criterion")
    tracks = sorted(map(tracker.run, candidates(WordCounts(codes, len(alphabet)))), key=by_criterion)
    best = min((_simplified(tracker, track) for track in tracks[:_FINALISTS]), key=by_criterion)
    return Reconstruction(HMM(_transitions(best), alphabet.tolist()), _firm(best) and tracker.explains(best))
