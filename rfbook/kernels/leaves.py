"""Fill the leaves of grown trees with what their voters say."""

from typing import NamedTuple

import numpy as np

from rfbook.kernels.jit import in_place
from rfbook.kernels.nodes import EMPTY


class Voters(NamedTuple):
    """The rows that vote at each node of some trees: from `firsts[node]` to the next one's."""

    firsts: np.ndarray
    rows: np.ndarray
    votes: np.ndarray


def grouped(places: np.ndarray, votes: np.ndarray, n_places: int) -> Voters:
    """The voters at each place, from two tables of trees by rows."""
    size = np.count_nonzero(votes)
    voters = Voters(np.zeros(n_places + 1, np.int64), np.empty(size, np.int32), np.empty(size))
    group_voters(places, votes, voters)
    return voters


@in_place
def group_voters(places: np.ndarray, votes: np.ndarray, out: Voters) -> None:
    """Sort by place the (tree, row) pairs that have a vote. `out.firsts` starts as zeros."""
    firsts = out.firsts
    for tree in range(len(places)):
        for row in range(places.shape[1]):
            firsts[places[tree, row]] += votes[tree, row] > 0
    for place in range(1, len(firsts)):
        firsts[place] += firsts[place - 1]
    for tree in range(len(places)):
        for row in range(places.shape[1] - 1, -1, -1):
            if votes[tree, row] > 0:
                place = places[tree, row]
                firsts[place] -= 1
                out.rows[firsts[place]], out.votes[firsts[place]] = row, votes[tree, row]


@in_place
def keep_majorities(voters: Voters, y: np.ndarray, totals: np.ndarray) -> None:
    """Leave at each place the voters of the class with most votes, the first such class in a tie.

    `totals` has a zero for each class.
    """
    firsts, rows, votes = voters
    start, end = firsts[0], firsts[0]
    for place in range(len(firsts) - 1):
        stop, winner, most = firsts[place + 1], np.int64(0), 0.0
        for at in range(start, stop):
            label = np.int64(y[rows[at]])
            totals[label] += votes[at]
            if totals[label] > most or (totals[label] == most and label < winner):
                winner, most = label, totals[label]
        for at in range(start, stop):
            label = np.int64(y[rows[at]])
            rows[end], votes[end], totals[label] = rows[at], votes[at], 0.0
            end += label == winner
        start, firsts[place + 1] = stop, end


@in_place
def share_votes(voters: Voters) -> None:
    """Divide each vote by the total at its place."""
    for place in range(len(voters.firsts) - 1):
        first, last, total = voters.firsts[place], voters.firsts[place + 1], 0.0
        for at in range(first, last):
            total += voters.votes[at]
        for at in range(first, last):
            voters.votes[at] /= total


@in_place
def fill_means(nodes: np.ndarray, voters: Voters, y: np.ndarray, scale: float) -> None:
    """Give each leaf the mean of its voters' responses, which come multiplied by `scale`."""
    for node in range(len(nodes)):
        first, last = np.uint64(voters.firsts[node]), np.uint64(voters.firsts[node + 1])
        if first == last:
            nodes[node].code |= EMPTY * (~nodes[node].link & 1)
            continue
        # Measured from one of its own values, y keeps its digits under any offset.
        origin, excess, total = y[voters.rows[first]], 0.0, 0.0
        for at in range(first, last):
            excess += voters.votes[at] * (y[voters.rows[at]] - origin)
            total += voters.votes[at]
        nodes[node].value = (origin + excess / total) / scale


@in_place
def fill_shares(
    spans: np.ndarray,
    voters: Voters,
    y: np.ndarray,
    totals: np.ndarray,
    labels: np.ndarray,
    shares: np.ndarray,
) -> int:
    """List each leaf's classes and their shares, and return where the two tables then end.

    The tables begin with an entry for each class, at a share of 1, to which its pure leaves point.
    An empty leaf lists two shares of 0, since a list of one is taken for a pure leaf's.
    `totals` has a zero for each class.
    """
    end = len(totals)
    for node in range(len(spans)):
        start, total = end, 0.0
        for at in range(voters.firsts[node], voters.firsts[node + 1]):
            label = np.uint32(y[voters.rows[at]])
            labels[end] = label
            end += totals[label] == 0
            totals[label] += voters.votes[at]
            total += voters.votes[at]
        for entry in range(start, end):
            shares[entry], totals[labels[entry]] = totals[labels[entry]] / total, 0.0
        if end == start and not spans[node].link & 1:
            labels[end] = labels[end + 1] = shares[end] = shares[end + 1] = 0
            spans[node].code, end = spans[node].code | EMPTY, end + 2
        if end == start + 1:
            spans[node].first, spans[node].size, end = labels[start], 1, start
        elif end > start:
            spans[node].first, spans[node].size = start, end - start
    return end
