"""Causal states from a sequence: grow candidate machines from word counts, and let the data choose.

A candidate is a table ``successors[state, symbol]``. Run over the data it gives a count for each edge,
and so a likelihood; the one with the best Bayesian information criterion wins.
"""

from operator import attrgetter

import numpy as np

from ...numerics.arrays import Floats, Integers
from ...numerics.records import Record
from ...symbolic.hidden_markov import HMM
from ...symbolic.words import Word, as_symbols, distinct
from .candidates import WordCounts, candidates, permutation_candidates
from .likelihood import BlockedSequence, FittedMachine, bic, deviance

MOST_SYMBOLS = 64
# So many of the best candidates have their states merged before one is chosen.
_FINALISTS = 3
# Merging two states of a true machine raises the deviance by many times the BIC's penalty for their edges.
# In an approximation to an infinite machine, some merger raises it by less than this many times.
_CLEAR_MARGIN = 6.0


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


def _merged(fitted: FittedMachine, first: int, second: int) -> tuple[Integers, Floats]:
    """The table and counts with two states made one, and their successors too wherever they then clash."""
    labels, waiting = list(range(len(fitted.counts))), [(first, second)]
    edges = [
        {x: int(to) for x, to in enumerate(row) if seen[x]}
        for row, seen in zip(fitted.successors, fitted.counts, strict=True)
    ]
    while waiting:
        kept, gone = (labels[state] for state in waiting.pop())
        if kept != gone:
            labels = [kept if label == gone else label for label in labels]
            waiting += [(edges[kept].setdefault(x, to), to) for x, to in edges[gone].items()]
    survivors, numbers = np.unique(labels, return_inverse=True)
    table, counts = numbers[fitted.successors[survivors]], np.zeros((len(survivors), fitted.counts.shape[1]))
    np.add.at(counts, numbers, fitted.counts)
    for row, state in enumerate(survivors):
        table[row, list(edges[state])] = numbers[list(edges[state].values())]
    return table, counts


def _mergers(fitted: FittedMachine) -> list[tuple[Integers, Floats]]:
    """The mergers of those pairs of states that forecast most alike."""
    counts = fitted.counts
    first, second = np.triu_indices(len(counts), 1)
    losses = deviance(counts[first] + counts[second]) - deviance(counts[first]) - deviance(counts[second])
    return [
        _merged(fitted, first[k], second[k]) for k in np.argsort(losses, kind="stable")[: 4 + 2 * len(counts)]
    ]


def _simplified(sequence: BlockedSequence, fitted: FittedMachine) -> FittedMachine:
    """Merge states for as long as that improves the BIC."""
    while mergers := _mergers(fitted):
        table, counts = min(mergers, key=lambda merger: bic(merger[1]))
        # The pooled counts estimate the merged machine's fit, without a pass over the data.
        if bic(counts) >= fitted.bic:
            break
        simpler = sequence.fit(table)
        if simpler.bic >= fitted.bic:
            break
        fitted = simpler
    return fitted


def _needs_every_state(fitted: FittedMachine) -> bool:
    """Whether every merger would lose far more than it saves."""
    edges, price = np.count_nonzero(fitted.counts), np.log(fitted.counts.sum())
    return all(
        deviance(counts).sum() - deviance(fitted.counts).sum()
        > _CLEAR_MARGIN * price * max(int(edges - np.count_nonzero(counts)), 1)
        for _, counts in _mergers(fitted)
    )


def _transitions(fitted: FittedMachine) -> Floats:
    """The fitted machine's matrices, with its likeliest state first."""
    visits, (states, symbols) = fitted.counts.sum(axis=1), fitted.counts.shape
    state, symbol = np.nonzero(fitted.counts)
    transitions = np.zeros((symbols, states, states))
    transitions[symbol, state, fitted.successors[state, symbol]] = (
        fitted.counts[state, symbol] / visits[state]
    )
    order = np.argsort(-visits, kind="stable")
    return transitions[:, order][:, :, order]


def _best_of(sequence: BlockedSequence, machines: list[FittedMachine]) -> tuple[FittedMachine, bool]:
    """The machine with the least BIC, and whether it passes the tests."""
    by_bic = attrgetter("bic")
    finalists = sorted(machines, key=by_bic)[:_FINALISTS]
    best = min((_simplified(sequence, fitted) for fitted in finalists), key=by_bic)
    return best, _needs_every_state(best) and sequence.explains(best)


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

    sequence = BlockedSequence(codes, len(alphabet))
    machines = list(map(sequence.fit, candidates(WordCounts(codes, len(alphabet)))))
    best, is_settled = _best_of(sequence, machines)
    # Short words show little or nothing of a permutation machine, so it may pass for a single state.
    if not is_settled or len(best.successors) == 1:
        machines += map(sequence.fit, permutation_candidates(len(alphabet)))
        best, is_settled = _best_of(sequence, machines)
    return Reconstruction(HMM(_transitions(best), alphabet.tolist()), is_settled)
