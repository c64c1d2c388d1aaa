"""The forward algorithm along one long sequence, as a parallel prefix product (Hassan et al. 2021).

A Python loop over the symbols would be slow. So the sequence is cut into blocks, and each block's matrices
are multiplied together. The running products of those give the belief at the start of every block. Then all
the blocks are filtered side by side.
"""

from functools import reduce

import numpy as np

from ...numerics.arrays import Floats, Integers
from ...numerics.checks import MOST_ENTRIES, within_limit
from ...numerics.series import padded
from ..words import impossible_past
from .operators import Operators

# With fewer symbols or more states than these, the products cost more than the plain loop does.
_SHORTEST_CUT, _MOST_BLOCKED_STATES = 256, 48
# The table of the matrices of short words has at most so many entries, to stay in the processor's cache.
_TABLE_ENTRIES = 2**16
# A product is rescaled before any of its entries can fall below this.
_SMALLEST_ENTRY = 1e-200
# Signed entries give no such bound, so their products are rescaled after so many symbols.
_SIGNED_SYMBOLS = 8


def _rescaled(products: Floats, log_scales: Floats) -> tuple[Floats, Floats]:
    """Each row has its own scale, since a start that is unlikely at first may prove to be the true one."""
    sizes = (np.abs(products).reshape(-1, products.shape[2]) @ np.ones(products.shape[2])).reshape(
        log_scales.shape
    )
    return products / np.where(sizes > 0, sizes, 1)[..., None], log_scales + np.log(sizes)


def _times_scaled(rows: Floats, products: Floats, log_scales: Floats) -> tuple[Floats, Floats]:
    """``rows @ (exp(log_scales) * products)``, as new rows and the logs of their scales."""
    logs = np.where(rows != 0, log_scales[:, None], -np.inf)
    largest = reduce(np.maximum, np.moveaxis(logs, 2, 0), np.full(rows.shape[:2], -1e300))
    return _rescaled((rows * np.exp(logs - largest[..., None])) @ products, largest)


def _products(table: Floats, words: Integers, safe: int) -> tuple[Floats, Floats]:
    """The product of the table's matrices for each row of ``words``, rescaled after ``safe`` of them."""
    products, log_scales = table.take(words[:, 0], axis=0), np.zeros((len(words), table.shape[1]))
    for count, column in enumerate(words.T[1:], 1):
        if count % safe == 0:
            products, log_scales = _rescaled(products, log_scales)
        products = products @ table.take(column, axis=0)
    return _rescaled(products, log_scales)


def _block_starts(products: Floats, log_scales: Floats, first: Floats) -> Floats:
    """The belief before each block, up to a factor. Blocks are joined in pairs, until one is left."""
    starts = np.tile(first, (len(products), 1))
    if len(products) > 1:
        left, right = slice(0, -1, 2), slice(1, None, 2)
        pairs, pair_scales = _times_scaled(products[left], products[right], log_scales[right])
        starts[left] = _block_starts(pairs, pair_scales + log_scales[left], first)
        starts[right] = _times_scaled(starts[left, None], products[left], log_scales[left])[0][:, 0]
    return starts


def _cut(operators: Operators, word: Integers, belief: Floats) -> tuple[Integers, Floats]:
    """The word as rows of equal length, of which the last are padded, and the belief before each row."""
    (symbols, size, _), matrices = operators.matrices.shape, operators.matrices
    if len(word) <= _SHORTEST_CUT or size > _MOST_BLOCKED_STATES:
        return word[None], belief[None]
    smallest = min(matrices[matrices > 0].min(), 0.5)
    safe = _SIGNED_SYMBOLS if operators.signed else max(int(np.log(_SMALLEST_ENTRY) / np.log(smallest)), 1)
    width, table = 1, matrices
    while width < safe and len(table) * symbols <= min(_TABLE_ENTRIES // size**2, len(word) // 64):
        width, table = width + 1, (table[:, None] @ matrices).reshape(-1, size, size)
    count = 2 ** int(np.log2(len(word)) / 2 + 1.1)  # a power of 2, about twice the root of the length
    word = word.astype(np.min_scalar_type(symbols))  # small codes stay in the processor's cache
    blocks = padded(word, count * width * -(-len(word) // (count * width))).reshape(count, -1)
    words = blocks.reshape(count, -1, width) @ symbols ** np.arange(width)[::-1]
    # Often the last quarter of each block fixes the belief, whatever it was before. Then its rows are equal.
    ends = _products(table, words[:-1, -words.shape[1] // 4 :], safe // width)[0]
    if np.allclose(ends, ends[:, :1], rtol=1e-14, atol=0):
        starts = np.vstack([belief, ends[:, 0]])
    else:
        starts = _block_starts(*_products(table, words, safe // width), belief)
    return blocks, starts / (starts @ operators.ones)[:, None]


def forward_pass(operators: Operators, word: Integers, belief: Floats) -> tuple[Floats, Floats]:
    """The belief after each symbol, and each symbol's probability, up to the first that is impossible."""
    within_limit("The word's length times the number of states", len(word) * len(belief), MOST_ENTRIES)
    with np.errstate(all="ignore"):  # after an impossible symbol the values are NaN, and are cut off below
        blocks, current = _cut(operators, word, belief)
        beliefs, chances = np.empty((*blocks.shape, len(belief))), np.empty(blocks.shape)
        rows = beliefs.view(f"V{belief.nbytes}")  # whole rows are copied twice as fast as their entries
        for t, codes in enumerate(blocks.T):
            moved = operators.advance(current, codes)
            chances[:, t] = totals = moved @ operators.ones
            current = moved / totals[:, None]
            rows[:, t] = current.view(rows.dtype)
    is_possible = chances.ravel()[: len(word)] > operators.least_chance
    end = len(word) if is_possible.all() else int(is_possible.argmin()) + 1
    return beliefs.reshape(-1, len(belief))[:end], operators.checked_chances(chances.ravel()[:end])


def beliefs_along(operators: Operators, past: Integers) -> Floats:
    """The belief after each symbol of a past that must be possible."""
    beliefs, chances = forward_pass(operators, past, operators.start)
    if len(past) and not chances[-1] > 0:
        raise impossible_past(len(chances))
    return beliefs


def belief_after(operators: Operators, past: Integers) -> Floats:
    """The belief after the whole of such a past."""
    return beliefs_along(operators, past)[-1] if len(past) else operators.start
