"""What a cut gains: in squared error, in Gini impurity, or a number drawn at random.

Each step writes to `scores[b]` the score of cutting after bin b, for b from `low` to `high`, and
returns the largest. A cut that leaves a side with under `min_leaf` distinct rows scores -1, or
NaN. The array `bins` is all zeros before and after.
"""

import numpy as np

from rfbook.kernels import vectors as v
from rfbook.kernels.cart.bins import FOUR, four_keys
from rfbook.kernels.cart.cell import DRAWS, ROW, Classes
from rfbook.kernels.jit import signed, step
from rfbook.kernels.streams import next_uniform

Bounds = tuple[int, int]
Node = tuple[int, int, int]  # Its distinct rows, its draws, and min_leaf.


@step
def _is_allowed(left: int, node: Node) -> bool:
    size, _, min_leaf = node
    return bool(np.uint64(left - min_leaf * ROW) < np.uint64((size - 2 * min_leaf + 1) * ROW))


@step
def score_two_bins(
    keys: np.ndarray, terms: np.ndarray, ends: Bounds, node: Node, scores: np.ndarray
) -> float:
    """As `add_to_bins` and `score_sums`, for the one cut of a column with two values."""
    first, totals = np.uint64(0), v.spread(0, 4)
    while first < np.uint64(node[0]):
        four, is_low = v.onwards(terms, first), v.widen(v.load(keys, first, 4)) - ends[1]
        totals = totals + (v.load(four, 0, 4) & v.pick(is_low, is_low, "0011"))
        totals = totals + (v.load(four, 2, 4) & v.pick(is_low, is_low, "2233"))
        first = v.opaque(first + FOUR)
    total, size = (
        float(v.sum_of(v.pick(totals, totals, "02"))),
        v.sum_of(v.pick(totals, totals, "13")),
    )
    left = float(size & DRAWS)
    score = total * total / (left * (node[1] - left)) if _is_allowed(size, node) else -1.0
    scores[ends[0]] = score
    return score


@step
def add_to_bins(
    keys: np.ndarray, terms: np.ndarray, ends: Bounds, node: Node, bins: np.ndarray
) -> None:
    first, size, high = np.uint64(0), np.uint64(node[0]), ends[1]
    # Adding again and again at one address would wait for memory. So where bins are few, each
    # lane of a four has its own.
    apart = high + 1 if 8 * high < size else 0
    while first < size:
        four, at = v.onwards(terms, first), four_keys(keys, first)
        added = v.load(four, 0, 2), v.load(four, 1, 2), v.load(four, 2, 2), v.load(four, 3, 2)
        for lane in range(4):
            target = v.onwards(v.onwards(bins, lane * apart), at[lane])
            v.store(target, 0, v.load(target, 0, 2) + added[lane])
        first = v.opaque(first + FOUR)
    for key in range(apart):
        total = v.load(bins, v.opaque(key), 2)
        for lane in range(1, 4):
            total = total + v.load(bins, lane * apart + key, 2)
            v.store(bins, lane * apart + key, v.spread(0, 2))
        v.store(bins, key, total)


@step
def score_sums(bins: np.ndarray, ends: Bounds, node: Node, scores: np.ndarray) -> float:
    """With centered responses, the gain is total * (left sum)^2 / (left count * right count)."""
    (size, total, min_leaf), at = node, ends[0]
    running, best = v.spread(0, 2), v.spread(-1.0, 4)
    while at < ends[1]:
        first = running + v.load(bins, at, 2)
        second = first + v.load(bins, at + 1, 2)
        third = second + v.load(bins, at + 2, 2)
        running = third + v.load(bins, at + 3, 2)
        v.store(bins, at, v.spread(0, 4))
        v.store(bins, at + 2, v.spread(0, 4))
        even, odd = v.pick(first, third, "0123"), v.pick(second, running, "0123")
        sums, sizes = v.to_floats(v.pick(even, odd, "0426")), v.pick(even, odd, "1537")
        left = v.to_floats(sizes & DRAWS)
        found = sums * sums / (left * (v.spread(float(total), 4) - left))
        if min_leaf > 1:  # Else only an empty side is barred, and 0 / 0 is never the largest.
            is_allowed = (sizes > min_leaf * ROW) & (sizes < (size - min_leaf + 1) * ROW)
            found = v.where(is_allowed, found, -1.0)
        v.store(scores, at, found)
        best, at = v.where(found > best, found, best), signed(v.opaque(at + 4))
    v.store(bins, ends[1], v.spread(0, 2))
    return v.greatest(best)


@step
def score_at_random(
    bins: np.ndarray,
    ends: Bounds,
    node: Node,
    stream: np.ndarray,
    chances: np.ndarray,
    scores: np.ndarray,
) -> float:
    """Independent scores make the best allowed cut a uniform draw among them."""
    for rows in range(1, node[0]):
        chances[rows] = next_uniform(stream)
    left, best = 0, -1.0
    for at in range(np.uint64(ends[0]), np.uint64(ends[1] + 1)):
        left += bins[at].size
        bins[at].residual = bins[at].size = 0
        scores[at] = score = chances[np.uint64(left >> 32)] if _is_allowed(left, node) else -1.0
        best = best if best > score else score
    return best


@step
def _gini(left_squares: int, right_squares: int, left: int, node: Node) -> float:
    """|left|^2 / left count + |right|^2 / right count, where |.|^2 sums the squared classes."""
    on_left = float(left & (ROW - 1))
    on_right = node[1] - on_left
    score = (left_squares * on_right + right_squares * on_left) / (on_left * on_right)
    return score if _is_allowed(left, node) else -1.0


@step
def score_classes_by_table(
    keys: np.ndarray,
    terms: np.ndarray,
    ends: Bounds,
    node: Node,
    classes: Classes,
    n_classes: int,
    scores: np.ndarray,
) -> float:
    """For few bins: count each class in each bin."""
    table, lefts, (low, high), width = classes.table, classes.lefts, ends, (n_classes + 3) & -4
    for position in range(len(terms)):
        entry = (signed(keys[position]) - low) * width + classes.labels[position]
        table[v.opaque(entry)] += terms[position].size
    for first in range(0, width, 4):
        v.store(lefts, v.opaque(first), v.spread(0, 4))
    best, row = -1.0, table
    for at in range(np.uint64(low), np.uint64(high + 1)):
        sizes = left_squares = right_squares = v.spread(0, 4)
        for first in range(0, width, 4):
            left = v.load(lefts, v.opaque(first), 4) + v.load(row, first, 4)
            v.store(lefts, first, left)
            v.store(row, first, v.spread(0, 4))
            on_left, on_right = left & DRAWS, (v.load(classes.totals, first, 4) - left) & DRAWS
            sizes, left_squares = sizes + left, left_squares + on_left * on_left
            right_squares = right_squares + on_right * on_right
        score = _gini(v.sum_of(left_squares), v.sum_of(right_squares), v.sum_of(sizes), node)
        scores[at], best, row = score, score if score > best else best, v.onwards(row, width)
    return best


@step
def score_classes_in_order(
    keys: np.ndarray,
    terms: np.ndarray,
    ends: Bounds,
    node: Node,
    classes: Classes,
    n_classes: int,
    bins: np.ndarray,
    scores: np.ndarray,
) -> float:
    """For many bins: sort the rows by counting, and move them to the left one at a time."""
    order, lefts, start, right_squares = classes.order, classes.lefts, 0, 0
    first, stop = np.uint64(ends[0]), np.uint64(ends[1] + 1)
    for position in range(len(terms)):
        bins[keys[v.opaque(position)]].size += 1
    for place in range(first, stop):
        at = v.opaque(place)
        bins[at].size, start, scores[at] = start, start + bins[at].size, -1.0
    for position in range(len(terms)):
        order[v.opaque(bins[keys[position]].size)] = position
        bins[keys[position]].size += 1
    for label in range(n_classes):
        total, lefts[v.opaque(label)] = classes.totals[label], 0
        right_squares += total * total
    left, left_squares = 0, 0
    for place in range(len(terms)):
        position = order[v.opaque(place)]
        label, count = classes.labels[position], terms[position].size - ROW
        before, left = lefts[label], left + terms[position].size
        lefts[label], left_squares = before + count, left_squares + count * (2 * before + count)
        right_squares -= count * (2 * (classes.totals[label] - before) - count)
        scores[keys[position]] = _gini(left_squares, right_squares, left, node)  # Its last stays.
    best = -1.0
    for place in range(first, stop):
        at = v.opaque(place)
        bins[at].size, best = 0, best if best > scores[at] else scores[at]
    return best
