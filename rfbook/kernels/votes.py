"""Add up what stored trees say: a column of totals for each class, or one for regression."""

from typing import NamedTuple

import numpy as np

from rfbook.kernels.jit import in_place, signed, step
from rfbook.kernels.nodes import EMPTY
from rfbook.kernels.vectors import prefetch
from rfbook.kernels.walk import LANES, Levels, descend

# A small block stays in the cache for all the trees. A large tree is worth reading less often.
FEWEST_VALUES, MOST_VALUES, VALUES_PER_NODE = 2**15, 2**18, 8
NODES_IN_A_LINE, MOST_LINES = 4, 32  # Of the cache.


class Ballot(NamedTuple):
    """What the leaves hold. For regression the two tables are empty."""

    nodes: np.ndarray
    spans: np.ndarray
    labels: np.ndarray
    shares: np.ndarray
    scale: float  # Multiplies a regression vote, so that the totals stay finite.


@step
def _vote(ballot: Ballot, root: int, leaves: np.ndarray, totals: np.ndarray) -> None:
    """Add the vote of each of these leaves to its row of `totals`.

    For regression, a second column of totals counts the leaves that have a voter.
    """
    tree, spans = ballot.nodes[root:], ballot.spans[root:]
    if len(ballot.labels):
        for row in range(len(leaves)):
            entry = np.uint64(spans[leaves[row]].first)
            totals[row, ballot.labels[entry]] += ballot.shares[entry]
            for more in range(entry + np.uint64(1), entry + spans[leaves[row]].size):
                totals[row, ballot.labels[more]] += ballot.shares[more]
        return
    for row in range(len(leaves)):
        totals[row, 0] += tree[leaves[row]].value * ballot.scale
    for row in range(len(leaves) if totals.shape[1] > 1 else 0):
        totals[row, 1] += tree[leaves[row]].code & EMPTY == 0


class Block(NamedTuple):
    """Scratch space for the queries that are in the cache together."""

    tiles: np.ndarray
    read_only_tiles: np.ndarray  # The walk is compiled once, for points that are read-only.
    leaves: np.ndarray
    totals: np.ndarray


def make_block(n_rows: int, d: int, width: int, tree_size: int) -> Block:
    values = min(max(FEWEST_VALUES, VALUES_PER_NODE * tree_size), MOST_VALUES)
    tiles = np.empty((min(n_rows, values // (d + width)) // LANES + 1, d * LANES))
    size, read_only = len(tiles) * LANES, np.broadcast_to(tiles, tiles.shape)
    return Block(tiles, read_only, np.empty(size, np.uint32), np.empty((size, width)))


@in_place
def add_votes(
    ballot: Ballot,
    roots: np.ndarray,
    levels: Levels,
    X: np.ndarray,
    totals: np.ndarray,
    rows: np.ndarray,
    block: Block,
) -> None:
    """Total every tree's vote on the given rows of X.

    The rows are copied, a block at a time, into tiles of LANES rows stored column by column. Rows
    at the same node then read the same line of the cache, and stay there for all the trees.
    """
    lanes, (tiles, read_only_tiles, leaves, subtotals) = signed(LANES), block
    for first in range(0, len(rows), len(leaves)):
        some = rows[first : first + len(leaves)]
        n_tiles = -(-len(some) // LANES)
        for tile in range(n_tiles):
            _fill_tile(X, some[tile * LANES :], tiles[tile])
        subtotals[: len(some)] = 0.0
        for index in range(len(roots)):
            root, following = roots[index], roots[min(index + 1, len(roots) - 1)]
            # Each tile fetches a part of the next tree, which is about as large as this one.
            lines = min(MOST_LINES, (following - root) // (NODES_IN_A_LINE * n_tiles) + 1)
            for tile in range(n_tiles):
                for line in range(tile * lines, (tile + 1) * lines):
                    prefetch(ballot.nodes, following + NODES_IN_A_LINE * line)
                points, reached = read_only_tiles[tile], leaves[tile * LANES :]
                descend(ballot.nodes, root, levels, points, (signed(1), lanes), lanes, reached)
            _vote(ballot, root, leaves[: len(some)], subtotals)
        for place in range(len(some)):
            for label in range(totals.shape[1]):
                totals[some[place], label] = subtotals[place, label]


@step
def _fill_tile(X: np.ndarray, rows: np.ndarray, tile: np.ndarray) -> None:
    """Copy the first LANES rows, repeating the last if there are fewer."""
    for column in range(X.shape[1]):
        for lane in range(LANES):
            row = np.uint64(rows[np.uint64(min(lane, len(rows) - 1))])
            tile[np.uint64(column * LANES + lane)] = X[row, column]


@in_place
def add_chosen_votes(
    ballot: Ballot, roots: np.ndarray, leaves: np.ndarray, chosen: np.ndarray, totals: np.ndarray
) -> None:
    """Add the votes of the leaves that are chosen, in two tables of trees by points."""
    for index in range(len(roots)):
        for row in range(len(totals)):
            if chosen[index, row]:
                _vote(ballot, roots[index], leaves[index, row : row + 1], totals[row:])
