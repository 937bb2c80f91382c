"""Trees kept node by node, in the layout of `kernels.nodes`."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from rfbook.core.threads import blocks, run_in_threads, thread_count
from rfbook.core.validation import read_only
from rfbook.forest.outcomes import Outcomes
from rfbook.forest.rows import Rows
from rfbook.forest.trees import PAIRS_PER_TASK, Finder, Trees, Votes
from rfbook.kernels.leaves import grouped
from rfbook.kernels.nodes import BY_LEVELS, EMPTY, NODE, SPAN, columns_of, is_cut, sum_upwards
from rfbook.kernels.votes import Ballot, add_chosen_votes, add_votes, make_block
from rfbook.kernels.walk import LANES, Levels, find_leaves

QUERIES_IN_ORDER = 2**18  # The most that are sorted at once.


@dataclass(frozen=True, eq=False)
class StoredTrees(Trees, kind="stored trees"):
    nodes: np.ndarray
    starts: np.ndarray
    n_classes: int = 0
    # The tables in which spans lie: the class shares of leaves, and the levels of cuts.
    labels: np.ndarray = field(default_factory=partial(np.empty, 0, np.uint32))
    shares: np.ndarray = field(default_factory=partial(np.empty, 0))
    levels: np.ndarray = field(default_factory=partial(np.empty, 0, np.uint32))

    @property
    def masses(self) -> np.ndarray:
        return np.ones(len(self.starts) - 1)

    @property
    def exponent(self) -> int:
        """Votes are divided by this power of two, so that their totals stay finite."""
        return 0 if self.n_classes else (len(self.starts) - 1).bit_length()

    @property
    def ballot(self) -> Ballot:
        spans = self.nodes.view(SPAN)
        return Ballot(self.nodes, spans, self.labels, self.shares, 0.5**self.exponent)

    def widths(self, trees: slice) -> np.ndarray:
        return np.diff(self.starts[trees.start : trees.stop + 1])

    def layout(self, index: int) -> np.ndarray:
        return self.nodes[self.starts[index] : self.starts[index + 1]]

    def levels_for(self, X: np.ndarray) -> Levels:
        return Levels(bool(np.isnan(X.min())), self.nodes.view(SPAN), self.levels)

    def finder(self, X: np.ndarray) -> Finder:
        values, levels = read_only(X).ravel(), self.levels_for(X)

        def find(trees: slice) -> np.ndarray:
            leaves = np.empty((trees.stop - trees.start, len(X)), np.uint32)
            find_leaves(self.nodes, self.starts[trees], levels, values, leaves)
            return leaves

        return find

    def count_cuts(self, X: np.ndarray, trees: slice, per_path: bool) -> np.ndarray:
        nodes = self.nodes[self.starts[trees.start] : self.starts[trees.stop]]
        times = is_cut(nodes)
        if per_path or (nodes["code"] & EMPTY).any():
            rows = []
            for index, leaves in enumerate(self.finder(X)(trees), trees.start):
                tree = self.layout(index)
                rows.append(np.bincount(leaves, minlength=len(tree)).astype(np.float64))
                sum_upwards(tree, rows[-1][:, np.newaxis])
            times = times * np.minimum(np.concatenate(rows), len(X) if per_path else 1)
        return np.bincount(columns_of(nodes), times, X.shape[1])

    def vote(self, X: np.ndarray, skip_empty: bool, n_jobs: int | None) -> Votes:
        totals, roots = self._blank_totals(len(X), skip_empty), self.starts[:-1]
        arguments = self.ballot, roots, self.levels_for(X), read_only(X), totals

        def add(rows: np.ndarray) -> None:
            shape = len(rows), X.shape[1], totals.shape[1]
            add_votes(*arguments, rows, make_block(*shape, len(self.nodes) // len(roots)))

        per_task = max(LANES, PAIRS_PER_TASK // len(roots))
        for chunk in blocks(len(X), QUERIES_IN_ORDER):
            # Queries in the order of one tree's leaves take similar paths in all the others.
            rows = chunk.start + np.argsort(self.finder(X[chunk])(slice(0, 1))[0])
            tasks = np.array_split(rows, thread_count(n_jobs) * -(-len(rows) // per_task))
            if len(tasks) > 1:
                run_in_threads(add, tasks, n_jobs)
            else:  # It is short, and a thread would add up to half to its time.
                add(rows)
        return self._as_votes(totals, None if skip_empty else np.array([len(roots)]))

    def refilled(
        self, X: np.ndarray, outcomes: Outcomes, rows: Rows, skip_empty: bool, n_jobs: int | None
    ) -> "StoredTrees":
        find = self.finder(X)

        def refill(trees: slice) -> StoredTrees:
            starts = self.starts[trees.start : trees.stop + 1]
            nodes, starts = self.nodes[starts[0] : starts[-1]].copy(), starts - starts[0]
            is_leaf = ~is_cut(nodes)
            nodes["value"][is_leaf], nodes["code"][is_leaf] = 0, 0
            places, votes = find(trees) + starts[:-1, np.newaxis], rows.votes(rows.draw(trees))
            voters = outcomes.heard(grouped(places, votes, len(nodes)))
            return StoredTrees(nodes, starts, **outcomes.fill(nodes, voters))

        return replace(join(run_in_threads(refill, self.tasks(len(X)), n_jobs)), levels=self.levels)

    def chosen_votes(
        self, trees: slice, leaves: np.ndarray, chosen: np.ndarray, skip_empty: bool
    ) -> Votes:
        totals = self._blank_totals(leaves.shape[1], skip_empty)
        add_chosen_votes(self.ballot, self.starts[trees], leaves, chosen, totals)
        return self._as_votes(totals, None if skip_empty else chosen.sum(axis=0))

    def leaf_votes(self, trees: slice, leaves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        nodes = self.nodes[leaves + self.starts[trees, np.newaxis]]
        votes, is_empty = nodes["value"][..., np.newaxis], nodes["code"] & EMPTY > 0
        if self.n_classes:
            # As one tree, each of whose leaves is reached by a point of its own.
            reached, count = replace(self, nodes=nodes.ravel()), nodes.size
            own, all_of_them = np.arange(count, dtype=np.uint32), np.ones((1, count), bool)
            totals = reached.chosen_votes(slice(0, 1), own[np.newaxis], all_of_them, False).totals
            votes = totals.reshape(*nodes.shape, -1)
        return votes, is_empty

    def _blank_totals(self, height: int, skip_empty: bool) -> np.ndarray:
        return np.zeros((height, self.n_classes or 1 + skip_empty))

    def _as_votes(self, totals: np.ndarray, mass: np.ndarray | None) -> Votes:
        """With no mass given, it is that of the leaves with a voter. Their shares add up to 1."""
        if mass is None:
            mass = totals.sum(axis=1).round() if self.n_classes else totals[:, 1]
        return Votes(totals[:, : self.n_classes or 1], self.exponent, mass)


def join(parts: list[StoredTrees]) -> StoredTrees:
    """Put trees end to end. Each part is dropped once copied, so none is ever held twice."""
    if len(parts) == 1:
        return parts.pop()
    first, n_classes = parts[0], parts[0].n_classes
    sizes = np.concatenate([np.diff(part.starts) for part in parts])
    starts = np.cumulative_sum(sizes, include_initial=True)
    tables = {
        name: np.concatenate(
            [getattr(first, name)[:skip], *(getattr(p, name)[skip:] for p in parts)]
        )
        for name, skip in [("labels", n_classes), ("shares", n_classes), ("levels", 0)]
    }
    nodes = np.empty(starts[-1], NODE)
    end, shares_before, levels_before = len(nodes), len(tables["shares"]), len(tables["levels"])
    while parts:
        part = parts.pop()
        spans = nodes[end - len(part.nodes) : end].view(SPAN)
        spans.view(np.uint64)[:] = part.nodes.view(np.uint64)
        end, levels_before = end - len(spans), levels_before - len(part.levels)
        if mixed := len(part.shares) - n_classes:
            shares_before -= mixed
            spans["first"][~is_cut(spans) & (spans["size"] > 1)] += shares_before - n_classes
        if len(part.levels):
            spans["first"][spans["code"] & BY_LEVELS > 0] += levels_before
    return replace(first, nodes=nodes, starts=starts, **tables)  # type: ignore[arg-type]
