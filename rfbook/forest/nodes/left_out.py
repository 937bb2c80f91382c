"""Judge trees, node by node, on the rows that they left out."""

from dataclasses import replace

import numpy as np

from rfbook.core.threads import blocks, in_turns
from rfbook.core.validation import read_only
from rfbook.forest.nodes.cart import Batch, Ranked, growing
from rfbook.forest.nodes.trees import StoredTrees
from rfbook.forest.outcomes import Outcomes
from rfbook.forest.rows import Rows
from rfbook.kernels.cart.workspace import Rules
from rfbook.kernels.leaves import Voters, grouped
from rfbook.kernels.left_out import (
    Errors,
    Truth,
    add_confirmed_gains,
    add_pruned_errors,
    total_votes,
)

PAIRS_PER_TASK = 50_000
TREES_FOR_GAINS = 200  # More would change a share less than another sample does.
# A bound on the rows that judge, times the entries of an outcome, which bounds the memory.
MOST_ERRORS, FEWEST_JUDGES = 100_000, 1000


def _truth(outcomes: Outcomes, rows: Rows) -> Truth:
    entries, values, eligible = np.zeros(rows.n, np.intp), np.zeros(rows.n), rows.eligible
    entries[eligible], values[eligible] = replace(outcomes, y=outcomes.scaled).entries(eligible)
    return Truth(entries, values, outcomes.width)


def _totals(nodes: np.ndarray, starts: np.ndarray, voters: Voters, truth: Truth) -> np.ndarray:
    totals = np.zeros((len(nodes), truth.width + 2))
    total_votes(nodes, starts, voters, truth, totals)
    return totals


class Jury:
    """The rows that judge trial trees: all that count, or a fixed sample of a large table."""

    def __init__(self, sample: Ranked, rows: Rows) -> None:
        self.sample, self.truth = sample, _truth(sample.outcomes, rows)
        self.members, most = rows.eligible, max(FEWEST_JUDGES, MOST_ERRORS // self.truth.width)
        if len(self.members) > most:
            self.members = np.sort(np.random.default_rng(0).choice(self.members, most, False))
        self.weights = rows.row_weights[self.members]

    def losses(self, rows: Rows, rules: Rules, sizes: np.ndarray, n_trees: int) -> np.ndarray:
        """For each size of node, the loss of a forest of `n_trees` trees like those of `rows`.

        The squared error of a mean of M trees is the mean product of two trees' errors, and 1 / M
        of what a tree's squared error adds to it. Both are estimated without bias from any two
        trees, so a short trial does not favour large nodes. It is 0 if no two trees left a row out.
        """
        X, shape = self.sample.data.X, (len(self.members), len(sizes))
        sums, squares = errors = Errors(np.zeros((*shape, self.truth.width)), np.zeros(shape))

        def read(batch: Batch) -> tuple[StoredTrees, np.ndarray, np.ndarray]:
            trees, left_out = batch.trees, batch.draw.left_out[:, self.members]
            return trees, _totals(trees.nodes, trees.starts, batch.voters, self.truth), left_out

        times = np.zeros(len(self.members))
        work = growing(self.sample, rows, rules, read, per_row=4 * self.truth.width)
        for trees, totals, left_out in in_turns(*work, self.sample.n_jobs):
            judged = X, self.members, np.argwhere(left_out).copy()
            parts = trees.nodes, trees.starts, trees.levels_for(X[:1]), totals
            add_pruned_errors(*parts, *judged, self.truth, sizes, errors)
            times += left_out.sum(axis=0)
        weights, times = self.weights * (times > 1), times.clip(2)
        per_tree = weights / (weights.sum() or 1) / times
        per_pair = per_tree / (times - 1)
        pairs = np.einsum("i,ijk,ijk->j", per_pair, sums, sums) - np.einsum(
            "i,ij", per_pair, squares
        )
        return pairs + (np.einsum("i,ij", per_tree, squares) - pairs) / n_trees


def confirmed_shares(
    X: np.ndarray, outcomes: Outcomes, rows: Rows, trees: StoredTrees, n_jobs: int | None
) -> np.ndarray:
    """Each column's share of the gains that the rows left out confirm."""
    find, truth = trees.finder(X), _truth(outcomes, rows)

    def gains_of(batch: slice) -> np.ndarray:
        draw, starts = rows.draw(batch), trees.starts[batch.start : batch.stop + 1]
        nodes, starts = trees.nodes[starts[0] : starts[-1]], read_only(starts - starts[0])
        places, gains = find(batch) + starts[:-1, np.newaxis], np.zeros(X.shape[1])
        inside, outside = (
            _totals(nodes, starts, grouped(places, says, len(nodes)), truth)
            for says in (rows.votes(draw), draw.left_out * rows.row_weights)
        )
        add_confirmed_gains(nodes, starts, inside, outside, gains)
        return gains

    batches = blocks(min(len(rows.seeds), TREES_FOR_GAINS), PAIRS_PER_TASK // len(X) // truth.width)
    gains = np.clip(sum(in_turns(gains_of, batches, n_jobs)), 0, None)
    return gains / (gains.sum() or 1)
