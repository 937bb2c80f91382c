"""Send points down trees of a fixed depth, whose random cuts are replayed from a seed.

Nodes are numbered from 1, and the children of node i are 2i and 2i + 1. A node's draw depends on
the tree's seed and that number alone, so a node that no point reaches costs nothing.
The `top` of a tree is a stored tree, whose cuts come first. Random cuts go on below its leaves.
"""

import numpy as np

from rfbook.kernels.jit import kernel, signed
from rfbook.kernels.nodes import COLUMN_SHIFT, NODE, SPAN, midpoint
from rfbook.kernels.streams import GOLDEN_GAMMA, mix, unit_interval
from rfbook.kernels.walk import Levels, find_leaves


@kernel
def node_bits(seed: np.uint64, node: int) -> np.uint64:
    """The output of the tree's random stream that belongs to this node."""
    return mix(seed + np.uint64(node) * GOLDEN_GAMMA)


@kernel
def descend(
    X: np.ndarray,
    seed: np.uint64,
    top: np.ndarray,
    cumulative: np.ndarray,
    bounds: np.ndarray,
    depth: int,
    cells: np.ndarray,
    tally: np.ndarray,
    layout: np.ndarray,
) -> None:
    """Fill `cells` with the leaf of each row, counted from the left.

    For each coordinate, `tally` gains the nodes that cut it and the rows that pass through them.
    If `layout` has a blank NODE record for each node, empty nodes are visited too, and it
    receives the whole tree.
    """
    # A node's rows are a run in orders[level % 2], and its children's go to the other order.
    orders = np.empty((2, len(X)), dtype=np.uint32)
    for i in range(len(X)):
        orders[0, i] = i
    box = bounds.copy()
    # What each ancestor needs in order to turn right, and then to restore the box.
    path = np.empty((depth, 3), dtype=np.int64)
    sides = np.empty((depth, 3))
    node, level, start, stop, stored = 1, 0, 0, len(X), 0
    while True:
        while level < depth and (start < stop or len(layout) > 0):
            if top[stored].link & 1:
                feature, threshold = signed(top[stored].code >> COLUMN_SHIFT), top[stored].value
                stored = signed(top[stored].link >> 1)
                stored_right = stored + 1
            else:
                draw = unit_interval(node_bits(seed, node))
                feature, span, stored_right = 0, len(cumulative), stored
                while span > 1:
                    feature += (span >> 1) * (cumulative[feature + (span >> 1) - 1] <= draw)
                    span -= span >> 1
                threshold = midpoint(box[0, feature], box[1, feature])
            tally[0, feature] += 1
            tally[1, feature] += stop - start
            if len(layout) > 0:
                record = layout[node - 1]
                record.code, record.link = feature << COLUMN_SHIFT, 4 * node - 1
                record.value = threshold
            path[level, 0], path[level, 1], path[level, 2] = feature, stop, stored_right
            sides[level, 0], sides[level, 1] = box[0, feature], threshold
            sides[level, 2], box[1, feature] = box[1, feature], threshold

            # Each row is written at both ends, to spare a branch. Unsigned indices spare tests.
            left_end, right_start, one = np.uint64(start), np.uint64(stop), np.uint64(1)
            source, target = level & 1, ~level & 1
            for at in range(np.uint64(start), np.uint64(stop)):
                row = orders[source, at]
                orders[target, left_end] = orders[target, right_start - one] = row
                is_left = np.uint64(X[row, np.uint64(feature)] < threshold)
                left_end += is_left
                right_start -= one - is_left
            node, level, stop = 2 * node, level + 1, int(signed(left_end))

        if len(layout) > 0:
            layout[node - 1]["link"] = 2 * (node - 1)
        for at in range(np.uint64(start), np.uint64(stop)):
            cells[orders[level & 1, at]] = node - (1 << depth)
        while level > 0 and node & 1:
            node, level = node >> 1, level - 1
            box[0, path[level, 0]] = sides[level, 0]
        if level == 0:
            return
        feature = path[level - 1, 0]
        box[0, feature], box[1, feature] = sides[level - 1, 1], sides[level - 1, 2]
        node, start, stop, stored = node + 1, stop, path[level - 1, 1], path[level - 1, 2]


@kernel
def tree_cells(
    X: np.ndarray,
    seeds: np.ndarray,
    tops: np.ndarray,
    roots: np.ndarray,
    cumulative: np.ndarray,
    bounds: np.ndarray,
    depth: int,
    cells: np.ndarray,
) -> None:
    """Fill a row of `cells` for each seed and root."""
    tally = np.zeros((2, X.shape[1]), dtype=np.int64)
    # With more rows than leaves, it is quicker to lay out the whole tree first.
    is_crowded = len(X) >> depth > 0
    layout = np.zeros((2 << depth) - 1 if is_crowded else 0, dtype=NODE)
    leaves, origin = np.empty((1, len(X)), dtype=np.uint32), np.zeros(1, dtype=np.int64)
    plain = Levels(False, np.empty(0, SPAN), np.empty(0, np.uint32))
    carried = X[: 0 if is_crowded else len(X)]
    for p, seed in enumerate(seeds):
        descend(carried, seed, tops[roots[p] :], cumulative, bounds, depth, cells[p], tally, layout)
        if is_crowded:
            find_leaves(layout, origin, plain, X.reshape(X.size), leaves)
            for i in range(len(X)):
                cells[p, i] = signed(leaves[0, i]) + 1 - (1 << depth)
