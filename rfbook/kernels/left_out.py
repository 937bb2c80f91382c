"""What the rows that a tree left out say of its inner nodes."""

from typing import NamedTuple

import numpy as np

from rfbook.kernels.jit import in_place, signed, step
from rfbook.kernels.leaves import Voters
from rfbook.kernels.nodes import COLUMN_SHIFT
from rfbook.kernels.walk import Levels, next_node


class Truth(NamedTuple):
    """The outcomes of the training rows."""

    entries: np.ndarray  # A row's outcome is 0 but at this entry,
    values: np.ndarray  # where it has this value.
    width: int


class Errors(NamedTuple):
    """Totals over the trees that left a row out, by judge and by size of node."""

    sums: np.ndarray  # With a last axis for the entries.
    squares: np.ndarray


@in_place
def total_votes(
    nodes: np.ndarray, starts: np.ndarray, voters: Voters, truth: Truth, totals: np.ndarray
) -> None:
    """Add to each node's row of zeros: the weighted sums of outcomes, the weight, the rows."""
    width = truth.width
    for index in range(len(starts) - 1):
        for node in range(starts[index + 1] - 1, starts[index] - 1, -1):
            own, left = totals[node], starts[index] + signed(nodes[node].link >> 1)
            for entry in range(width + 2 if left > node else 0):
                own[entry] = totals[left, entry] + totals[left + 1, entry]
            for at in range(voters.firsts[node], voters.firsts[node + 1]):
                row, vote = voters.rows[at], voters.votes[at]
                own[truth.entries[row]] += vote * truth.values[row]
                own[width] += vote
                own[width + 1] += 1


@in_place
def add_pruned_errors(
    nodes: np.ndarray,
    starts: np.ndarray,
    levels: Levels,
    totals: np.ndarray,
    X: np.ndarray,
    judges: np.ndarray,
    pairs: np.ndarray,
    truth: Truth,
    sizes: np.ndarray,
    out: Errors,
) -> None:
    """Add the errors for these pairs of a tree and a row, the row given by its place in `judges`.

    A tree holds the one that cuts only nodes of s rows or more: a point's leaf in that one is the
    first node on its path with fewer. `sizes` increase.
    """
    for pair in range(len(pairs)):
        root, judge = np.uint64(starts[pairs[pair, 0]]), pairs[pair, 1]
        at, row, point = root, judges[judge], X[judges[judge]]
        for size in range(len(sizes) - 1, -1, -1):
            while nodes[at].link & 1 & (totals[at, truth.width + 1] >= sizes[size]):
                value = point[nodes[at].code >> COLUMN_SHIFT]
                at = root + next_node(nodes[at], levels.spans[at], levels.table, value)
            out.squares[judge, size] += _add_error(totals[at], truth, row, out.sums[judge, size])


@step
def _add_error(totals: np.ndarray, truth: Truth, row: int, sums: np.ndarray) -> float:
    """Return its squared length."""
    share, square = 1 / totals[truth.width], 0.0
    for entry in range(truth.width):
        error = totals[entry] * share - truth.values[row] * (entry == truth.entries[row])
        sums[entry] += error
        square += error * error
    return square


@in_place
def add_confirmed_gains(
    nodes: np.ndarray, starts: np.ndarray, inside: np.ndarray, outside: np.ndarray, out: np.ndarray
) -> None:
    """Add each cut's gain to its column, from the totals in the bag and out of it.

    A cut gains in proportion to the square of the gap between its sides' means. The gap in the bag
    times the gap out of it has mean 0 on a column of noise, however well the cut was chosen.
    """
    width = inside.shape[1] - 2
    for index in range(len(starts) - 1):
        for node in range(starts[index], starts[index + 1]):
            left = starts[index] + signed(nodes[node].link >> 1)
            if left > node and outside[node, width] > 0:
                product = 0.0
                for entry in range(width):
                    gap = inside[left, entry] / inside[left, width]
                    gap -= inside[left + 1, entry] / inside[left + 1, width]
                    product += gap * (
                        outside[left, entry] * outside[left + 1, width]
                        - outside[left + 1, entry] * outside[left, width]
                    )
                out[nodes[node].code >> COLUMN_SHIFT] += product / outside[node, width]
