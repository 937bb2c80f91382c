"""Number the levels of a node's rows closely, in the same order, by counting instead of swapping.

A row's key starts as its level and ends as its bin. Where the levels are few they serve as they
are. Otherwise a small node compares each key with all the others at once, and a larger one marks
its keys in a bitmap and counts the marks.

Rows are taken in fours, so up to three strangers follow the node's own. Their terms are zero.
"""

from typing import Any, NamedTuple

import numpy as np

from rfbook.kernels.jit import signed, step
from rfbook.kernels.vectors import greatest, least, load, onwards, opaque, store, where

FEW = 64  # Comparing so few keys with each other makes a fit on 500 rows 1.5 times faster.
SAME_WAY = 12  # So few rows take one way for all columns of many values, which is foreseeable.
SPARSE = 256  # Levels to a row, beyond which a pass over the bitmap costs more than one over rows.
ONE, FOUR, SIX, LAST_BIT = np.uint64(1), np.uint64(4), np.uint64(6), np.uint64(63)


class Bitmap(NamedTuple):
    words: np.ndarray  # All zeros between two uses.
    marks_so_far: np.ndarray  # Up to the end of each word.
    remainders: np.ndarray


@step
def four_keys(keys: np.ndarray, first: np.uint64) -> tuple:
    """Read before anything is written, so that none waits to learn where a write goes."""
    four = onwards(keys, first)
    return four[0], four[1], four[2], four[3]


@step
def pad(keys: np.ndarray, size: int, key: int) -> None:
    """Give the strangers a key."""
    strangers = onwards(keys, size)
    strangers[0] = strangers[1] = strangers[2] = key


@step
def gather(levels: np.ndarray, samples: np.ndarray, size: int, keys: np.ndarray) -> None:
    """Fill `keys` with the levels of the first `size` samples."""
    first = np.uint64(0)
    while first < np.uint64(size):
        four = onwards(samples, first)
        found = levels[four[0].row], levels[four[1].row], levels[four[2].row], levels[four[3].row]
        for lane in range(4):
            keys[first + np.uint64(lane)] = found[lane]
        first = opaque(first + FOUR)


@step
def to_bins(keys: np.ndarray, size: int, high: int, bitmap: Bitmap) -> tuple[int, int]:
    """Replace keys from 0 to `high` by bins, and return bounds on those. Some may be empty."""
    if (high == 1) | ((size > SAME_WAY) & (high < size + (size >> 1))):
        return 0, high
    if size <= FEW:
        pad(keys, size, high)
        if size <= 16:
            store(keys, 0, _count_smaller(load(keys, 0, 16), keys, size))
        elif size <= 32:
            store(keys, 0, _count_smaller(load(keys, 0, 32), keys, size))
        else:
            store(keys, 0, _count_smaller(load(keys, 0, FEW), keys, size))
        return 0, size - 1
    size = (size + 3) & -4
    low, high = _extremes(keys, size)
    if high - low < 3 * size:
        return low, high
    # Far apart, the keys are first brought together word by word.
    is_sparse = high - low > SPARSE * size
    if is_sparse:
        for position in range(size):
            bitmap.remainders[position], keys[position] = keys[position] & 63, keys[position] >> 6
        low, high = low >> 6, high >> 6
    while True:
        count = _rank(keys, size, low, high, bitmap)
        if not is_sparse:
            return 0, count - 1
        for position in range(size):
            keys[position] = keys[position] << 6 | bitmap.remainders[position]
        low, high, is_sparse = 0, (count << 6) - 1, False


@step
def _count_smaller(own: Any, keys: np.ndarray, size: int) -> Any:
    counts, first = own - own, np.uint64(0)
    while first < np.uint64(size):
        for lane in range(FOUR):
            counts = where(own > keys[first + lane], counts + 1, counts)
        first = opaque(first + FOUR)
    return counts


@step
def _extremes(keys: np.ndarray, size: int) -> tuple[int, int]:
    low = high = load(keys, size - 16, 16)
    for first in range(0, size - 16, 16):
        more = load(keys, opaque(first), 16)
        low, high = where(more < low, more, low), where(more > high, more, high)
    return signed(least(low)), signed(greatest(high))


@step
def _rank(keys: np.ndarray, size: int, low: int, high: int, bitmap: Bitmap) -> int:
    """Replace each key by the number of smaller distinct keys, and count the distinct ones."""
    words, marks_so_far, marks = bitmap.words, bitmap.marks_so_far, np.uint64(0)
    start, stop, first = np.uint64(low >> 6), np.uint64((high >> 6) + 1), np.uint64(0)
    while first < np.uint64(size):
        for key in four_keys(keys, first):
            words[key >> SIX] |= ONE << (key & LAST_BIT)
        first = opaque(first + FOUR)
    for word in range(start, stop):
        marks += _count_ones(words[word])
        marks_so_far[word] = marks
    first = np.uint64(0)
    while first < np.uint64(size):
        for lane in range(FOUR):
            word, bit = keys[first + lane] >> SIX, keys[first + lane] & LAST_BIT
            keys[first + lane] = marks_so_far[word] - _count_ones(words[word] >> bit)
        first = opaque(first + FOUR)
    for word in range(start, stop):
        words[word] = 0
    return signed(marks)


@step
def _count_ones(word: np.uint64) -> np.uint64:
    """By pairs, fours and bytes. The compiler knows this idiom, and makes it one instruction."""
    pairs, fours = np.uint64(0x5555555555555555), np.uint64(0x3333333333333333)
    word -= (word >> ONE) & pairs
    word = (word & fours) + ((word >> np.uint64(2)) & fours)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (word * np.uint64(0x0101010101010101)) >> np.uint64(56)
