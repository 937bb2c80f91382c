"""The one layout of a stored tree.

Trees lie end to end in an array of NODE records; tree m is `nodes[starts[m]:starts[m + 1]]`, and
numbers its own nodes from 0. A cut's `link` is 2 * left + 1, where its children are left and
left + 1. A leaf's is twice its own number. So from any node the next one is
(link + goes_right) // 2, and a walk needs no branch.

`code` holds a cut's column, and some flags. `value` is a cut's threshold, or a leaf's mean. A node
that needs a list instead, of class shares or of levels, is read as a SPAN: the same 16 bytes, which
say where that list lies in a table.
"""

import numpy as np

from rfbook.kernels.jit import kernel, step

NODE = np.dtype([("value", "f8"), ("code", "u4"), ("link", "u4")])
SPAN = np.dtype([("first", "u4"), ("size", "u4"), ("code", "u4"), ("link", "u4")])

COLUMN_SHIFT = 4
MISSING_RIGHT = 1  # A cut sends missing values to the right.
BY_LEVELS = 2  # A cut lists the levels that go the other way than missing values.
EMPTY = 4  # A leaf has no voter. Its mean is 0.


def is_cut(nodes: np.ndarray) -> np.ndarray:
    return nodes["link"] & 1 > 0


def columns_of(nodes: np.ndarray) -> np.ndarray:
    """The column of each cut, and 0 at a leaf."""
    return nodes["code"] >> COLUMN_SHIFT


def lay_out(
    n_trees: int, cuts: np.ndarray, thresholds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and starts, from cuts given as rows of (tree, node, column, left child)."""
    trees, numbers, columns, lefts = cuts.T
    sizes = 2 * np.bincount(trees, minlength=n_trees) + 1
    starts = np.cumulative_sum(sizes, include_initial=True)
    nodes, at = np.zeros(starts[-1], NODE), starts[trees] + numbers
    nodes["link"] = 2 * (np.arange(len(nodes)) - np.repeat(starts[:-1], sizes))
    nodes["value"][at], nodes["code"][at] = thresholds, columns << COLUMN_SHIFT
    nodes["link"][at] = 2 * lefts + 1
    return nodes, starts


@step
def midpoint(low: float, high: float) -> float:
    """The middle, without overflow, and above `low` even if no float lies between the two."""
    middle = 0.5 * low + 0.5 * high
    return middle if (low < middle) & (middle <= high) else high


@kernel
def sum_upwards(tree: np.ndarray, amounts: np.ndarray) -> None:
    """Given a row of amounts at each leaf, put at each cut the totals of the leaves below it."""
    for node in range(len(tree) - 1, -1, -1):
        left = np.int64(tree[node].link >> 1)
        for entry in range(amounts.shape[1] if left > node else 0):
            amounts[node, entry] = amounts[left, entry] + amounts[left + 1, entry]
