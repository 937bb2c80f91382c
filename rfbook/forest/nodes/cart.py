"""Grow the trees whose cuts fall between data points: Breiman's, and the non-adaptive ones."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rfbook.core.parameters import count_of
from rfbook.core.threads import Result, blocks, run_in_threads
from rfbook.core.validation import read_only
from rfbook.forest.nodes.leaves import filled, find_voters
from rfbook.forest.nodes.ranks import holds_names, rank_columns
from rfbook.forest.nodes.trees import StoredTrees, join
from rfbook.forest.outcomes import Outcomes
from rfbook.forest.rows import Draw, Rows
from rfbook.kernels.cart.factors import find_irregular, most_listed
from rfbook.kernels.cart.grow import Grown, Sample, grow_trees, total_gains
from rfbook.kernels.cart.undo import keep_occupied
from rfbook.kernels.cart.workspace import Rules, make_workspace
from rfbook.kernels.leaves import Voters
from rfbook.kernels.nodes import NODE, SPAN

VALUES_PER_TASK = 2_500_000  # Enough work to hide the cost of a task, little enough to share out.


def make_rules(
    rows: Rows,
    d: int,
    *,
    at_random: bool = False,
    n_classes: int = 0,
    max_features: float | str | None = 1,
    min_samples_split: float = 2,
    min_samples_leaf: float = 1,
    max_depth: int | None = None,
    max_leaf_nodes: int | None = None,
    growth: str = "best",
) -> Rules:
    """From the parameters of a forest to the counts that the kernel obeys."""
    n, n_candidates = len(rows.eligible), count_candidates(max_features, d)
    min_leaf = min(count_of(min_samples_leaf, n), n)
    return Rules(
        at_random=at_random,
        n_classes=n_classes,
        most_rows=rows.most_rows,
        n_candidates=n_candidates,
        min_split=min(max(count_of(min_samples_split, n), 2 * min_leaf), n + 1),
        min_leaf=min_leaf,
        max_depth=int(min(max_depth or n, n)),
        max_leaves=int(min(max_leaf_nodes or n, n)),
        best_first=max_leaf_nodes is not None,
        by_level=growth == "level",
    )


def count_candidates(max_features: float | str | None, d: int) -> int:
    if isinstance(max_features, str):
        return max(1, int(np.sqrt(d) if max_features == "sqrt" else np.log2(d)))
    return d if max_features is None else min(d, count_of(max_features, d, np.floor))


class Ranked(NamedTuple):
    """A sample as the grower takes it, which serves for any number of forests."""

    data: Sample
    outcomes: Outcomes
    is_factor: np.ndarray
    n_jobs: int | None


def ranked(
    X: np.ndarray,
    outcomes: Outcomes,
    rows: Rows,
    most_candidates: int,
    n_jobs: int | None,
    is_factor: np.ndarray | None = None,
) -> Ranked:
    is_factor = np.zeros(X.shape[1], bool) if is_factor is None else is_factor
    weights = read_only(np.empty(0) if rows.vote_sizes is None else rows.vote_sizes)
    columns = rank_columns(X, outcomes.scaled, most_candidates, n_jobs)
    for factor in np.flatnonzero(is_factor):
        if holds_names(X[rows.eligible, factor]):
            columns.levels[factor] = 0  # A constant column is never cut.
    data = Sample(read_only(X), outcomes.scaled, weights, columns)
    return Ranked(data, outcomes, is_factor, n_jobs)


def grow_cart(
    sample: Ranked, rows: Rows, rules: Rules, report: Callable[[int], object] = id
) -> tuple[StoredTrees, np.ndarray]:
    """The filled trees, and each column's share of a tree's gains, summed over the trees.

    `report` hears of each batch of trees, by their number.
    """

    def fill(batch: Batch) -> tuple[StoredTrees, np.ndarray]:
        shares = _shares_of_gains(batch.trees, batch.gains, sample.data.X.shape[1])
        report(len(batch.draw.streams))
        return filled(batch.trees, batch.voters, sample.outcomes), shares

    grown = run_in_threads(*growing(sample, rows, rules, fill), sample.n_jobs)
    parts, shares = [part for part, _ in grown], np.sum([shares for _, shares in grown], axis=0)
    del grown
    return join(parts), shares


class Batch(NamedTuple):
    """Trees whose leaves are not filled. Their gains and voters lie in scratch space."""

    draw: Draw
    trees: StoredTrees
    gains: np.ndarray
    voters: Voters


def growing(
    sample: Ranked, rows: Rows, rules: Rules, finish: Callable[[Batch], Result], per_row: int = 0
) -> tuple[Callable[[slice], Result], list[slice]]:
    """The work and the tasks, for threads that grow each batch and keep what `finish` returns.

    `per_row` is how many values `finish` needs for each row of each tree, which shortens a batch.
    """
    data, X = sample.data, sample.data.X
    per_tree = len(X) * (3 * rules.n_candidates + 10 + per_row) + X.shape[1]
    tasks = blocks(len(rows.seeds), VALUES_PER_TASK // per_tree)
    idle: list[_Grower | None] = [None] * len(tasks)  # One is made only if all are at work.

    def grow(task: slice) -> Result:
        grower = idle.pop() or _Grower(data, rules, sample.is_factor, tasks[0].stop)
        draw = rows.draw(task)
        trees, gains, voters = grower.grow(draw.streams, draw.cutters)
        if rows.honest:
            trees, gains = _undo_empty_cuts(trees, gains, find_voters(trees, X, rows.votes(draw)))
        if rows.honest or len(data.weights):
            voters = find_voters(trees, X, rows.votes(draw))
        result = finish(Batch(draw, trees, gains, voters))
        idle.append(grower)
        return result

    return grow, tasks


class _Grower:
    """Grows one batch of trees at a time, in scratch space that is allocated once."""

    def __init__(self, data: Sample, rules: Rules, is_factor: np.ndarray, n_trees: int) -> None:
        n, d = data.X.shape
        irregular = find_irregular(data.X, is_factor)
        self.arguments = (
            data,
            rules,
            *make_workspace(n, d, rules, data.columns.levels.dtype),
            irregular,
        )
        n_rows = rules.most_rows
        self.most_nodes = 2 * min(n_rows, rules.max_leaves)
        self.gains, size = np.empty(n_trees * self.most_nodes), n_trees * n_rows + 1
        self.levels = np.empty(n_trees * most_listed(irregular, int(n_rows)), np.uint32)
        firsts = np.empty(len(self.gains) + 1, np.int64)
        self.members = Voters(firsts, np.empty(size, np.int32), np.empty(size))

    def grow(
        self, streams: np.ndarray, counts: np.ndarray
    ) -> tuple[StoredTrees, np.ndarray, Voters]:
        """The trees, the gain of each node, and the rows in each leaf, until the next call."""
        nodes = np.empty(self.most_nodes * len(streams), NODE)
        starts = np.empty(len(streams) + 1, np.int64)
        out = Grown(nodes, nodes.view(SPAN), starts, self.levels, self.gains, self.members)
        levels = self.levels[: grow_trees(*self.arguments, streams, counts, out)].copy()
        del out
        nodes.resize(starts[-1], refcheck=False)
        return StoredTrees(nodes, starts, levels=levels), self.gains, self.members


def _undo_empty_cuts(
    trees: StoredTrees, gains: np.ndarray, voters: Voters
) -> tuple[StoredTrees, np.ndarray]:
    nodes, kept = trees.nodes.copy(), np.empty(len(trees.nodes), np.int64)
    sizes = np.diff(voters.firsts).astype(np.float64)[:, np.newaxis]
    starts = keep_occupied(nodes, trees.starts, sizes, kept)
    kept = kept[: starts[-1]]
    return replace(trees, nodes=nodes[kept], starts=starts), gains[kept]


def _shares_of_gains(trees: StoredTrees, gains: np.ndarray, d: int) -> np.ndarray:
    by_column = np.zeros((len(trees.starts) - 1, d))
    total_gains(trees.nodes, trees.starts, gains, by_column)
    totals = by_column.sum(axis=1, keepdims=True)
    return (by_column / np.where(totals > 0, totals, 1)).sum(axis=0)
