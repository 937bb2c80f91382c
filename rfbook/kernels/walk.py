"""Walk points down stored trees, many at a time."""

from typing import Any, NamedTuple

import numpy as np

from rfbook.kernels.jit import in_place, signed, step
from rfbook.kernels.nodes import BY_LEVELS, COLUMN_SHIFT
from rfbook.kernels.registers import local_words
from rfbook.kernels.vectors import opaque

LANES, MOST_LANES = 16, 32
ONE, SHIFT = np.uint64(1), np.uint64(COLUMN_SHIFT)


class Levels(NamedTuple):
    """What a walk needs beyond thresholds."""

    has_gaps: bool  # Whether a point has one.
    spans: np.ndarray  # The nodes.
    table: np.ndarray  # The levels that they list.


@step
def descend(
    nodes: np.ndarray,
    root: int,
    levels: Levels,
    values: np.ndarray,
    strides: tuple[int, int],
    count: int,
    reached: np.ndarray,
) -> None:
    """Lower `count` points together, at most MOST_LANES, until each is on a leaf.

    The points are independent, so the processor overlaps their waits for memory. `values` is
    flat, with these `strides` from one point to the next and from one coordinate to the next.
    """
    at, tree, spans = local_words(MOST_LANES), nodes[root:], levels.spans[root:]
    for lane in range(count):
        at[lane] = 0
    by_point, by_column = np.uint64(strides[0]), np.uint64(strides[1])
    # Each loop lowers every point by one level, and `links` tells whether any was still at a cut.
    links = ONE
    if not (levels.has_gaps or len(levels.table)):
        while links & ONE:
            # Asking only at every second level is cheaper than the steps that it wastes.
            _step_down(tree, values, by_point, by_column, count, at, np.uint64(0))
            links = _step_down(tree, values, by_point, by_column, count, at, np.uint64(0))
    elif not len(levels.table):
        while links & ONE:
            links = _step_down(tree, values, by_point, by_column, count, at, ONE)
    while links & ONE:
        links = np.uint64(0)
        for lane in range(count):
            node = tree[at[lane]]
            value = values[np.uint64(lane) * by_point + (node.code >> SHIFT) * by_column]
            at[lane] = next_node(node, spans[at[lane]], levels.table, value)
            links |= node.link
    for lane in range(count):
        reached[lane] = at[lane]


@step
def next_node(node: Any, span: Any, table: np.ndarray, value: float) -> np.uint64:
    """Where a point goes that has this value in the node's column. `span` is the node again."""
    code = np.uint64(node.code)  # Its lowest bit is MISSING_RIGHT.
    goes_right = np.uint64(value >= node.value) | (np.uint64(value != value) & code)
    if node.code & BY_LEVELS:
        goes_right = (code & ONE) ^ np.uint64(_lists(table, span.first, span.size, value))
    return (np.uint64(node.link) + goes_right) >> ONE


@step
def _step_down(
    tree: np.ndarray,
    values: np.ndarray,
    by_point: np.uint64,
    by_column: np.uint64,
    count: int,
    at: np.ndarray,
    with_gaps: np.uint64,
) -> np.uint64:
    links = np.uint64(0)
    for lane in range(count):
        node = tree[at[lane]]
        link, code = np.uint64(node.link), np.uint64(node.code)
        value = values[np.uint64(lane) * by_point + (code >> SHIFT) * by_column]
        goes_right = np.uint64(value >= node.value) | (np.uint64(value != value) & code & with_gaps)
        # Else the compiler would use vector gathers, which take five times as long.
        at[lane] = opaque(link + goes_right) >> ONE
        links |= link
    return links


@step
def _lists(table: np.ndarray, first: int, size: int, value: float) -> bool:
    """Whether a sorted stretch of the table, which is not empty, holds this value."""
    place, span = np.uint64(first), np.uint64(size)
    while span > ONE:
        half = span >> ONE
        place += half * np.uint64(table[place + half] <= value)
        span -= half
    return table[place] == value


@in_place
def find_leaves(
    nodes: np.ndarray, roots: np.ndarray, levels: Levels, values: np.ndarray, leaves: np.ndarray
) -> None:
    """Fill a row of `leaves` (uint32) for each root, with the node that each point falls in.

    The points lie end to end in `values`.
    """
    n = leaves.shape[1]
    d = len(values) // n
    for index in range(len(roots)):
        root, reached, strides = roots[index], leaves[index], (d, signed(1))
        for first in range(0, n, MOST_LANES):
            count = min(MOST_LANES, n - first)
            descend(nodes, root, levels, values[first * d :], strides, count, reached[first:])
