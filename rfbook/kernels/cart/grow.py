"""Grow trees whose cuts fall between data points: Breiman's, and the non-adaptive ones.

A node owns a stretch of the list of samples, which its cut divides between its children.
"""

from typing import NamedTuple

import numpy as np

from rfbook.kernels.cart.bins import ONE
from rfbook.kernels.cart.cell import (
    Classes,
    count_weights,
    gain_of_pair,
    load_classes,
    load_responses,
)
from rfbook.kernels.cart.columns import Columns
from rfbook.kernels.cart.cuts import cut_pair, find_cut
from rfbook.kernels.cart.factors import Irregular, list_levels
from rfbook.kernels.cart.frontier import pop, push
from rfbook.kernels.cart.workspace import Rules, Workspace
from rfbook.kernels.jit import in_place, signed, step
from rfbook.kernels.leaves import Voters
from rfbook.kernels.nodes import COLUMN_SHIFT, midpoint
from rfbook.kernels.vectors import onwards, opaque


class Sample(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray  # Factors on the counts of the rows; or empty.
    columns: Columns


class Grown(NamedTuple):
    """Trees whose leaves are not yet filled."""

    nodes: np.ndarray
    spans: np.ndarray
    starts: np.ndarray
    levels: np.ndarray  # Those that cuts of factors list.
    gains: np.ndarray  # By node.
    members: Voters  # The rows that placed the cuts, by leaf, with their counts.


@in_place
def grow_trees(
    data: Sample,
    rules: Rules,
    work: Workspace,
    classes: Classes,
    irregular: Irregular,
    streams: np.ndarray,
    counts: np.ndarray,
    out: Grown,
) -> int:
    """Grow a tree for each stream and row of `counts`. Return where their table of levels ends."""
    out.starts[0] = out.members.firsts[0] = 0
    end = signed(0)
    for index in range(len(streams)):
        work.stream[0], root = streams[index], out.starts[index]
        _plant_root(data.y, counts[index], work)
        size = _grow(data, rules, work, classes, irregular, counts[index], out.nodes[root:])
        _finish(data.X, work, root, size, out)
        out.starts[index + 1] = root + size
        if len(out.levels):
            spans = out.spans[root : root + size]
            end = list_levels(data.X, work.samples, work.plans, irregular, spans, out.levels, end)
    return end


@step
def _plant_root(y: np.ndarray, counts: np.ndarray, work: Workspace) -> None:
    samples, root, size = work.samples[0], work.plans[0], np.uint64(0)
    for row in range(len(counts)):
        samples[size].y, samples[size].row, samples[size].count = y[row], row, counts[row]
        size += np.uint64(counts[row] > 0)
    for column in range(len(work.candidates)):
        work.candidates[column] = column
    for column in range(len(work.spent)):
        work.spent[column].start = work.spent[column].end = 0
    root.start, root.end, root.depth = 0, size, 0


@step
def _grow(
    data: Sample,
    rules: Rules,
    work: Workspace,
    classes: Classes,
    irregular: Irregular,
    counts: np.ndarray,
    tree: np.ndarray,
) -> int:
    """Link the nodes of one tree, and count them."""
    node, size, n_waiting, columns = np.uint64(0), ONE, signed(0), data.columns
    while node < size:
        plan, gain = work.plans[node], -1.0
        samples = onwards(work.samples[np.uint64(plan.depth & 1)], plan.start)
        tree[node].code, tree[node].link, n = 0, node + node, signed(plan.end - plan.start)
        if n >= rules.min_split and plan.depth < rules.max_depth:
            unit = count_weights(samples[:n], data.weights, counts) if len(data.weights) else 1.0
            if (n == 2) & irregular.is_plain & (not rules.at_random):
                if samples[0].y != samples[1].y and cut_pair(samples, columns, work, plan):
                    gain = unit * gain_of_pair(samples, rules.n_classes > 0)
            else:
                if rules.n_classes:
                    cell = load_classes(samples, n, work.terms, classes, rules.n_classes)
                else:
                    cell = load_responses(samples, n, work.terms)
                score = find_cut(samples, n, cell, columns, rules, work, classes, irregular, plan)
                gain = unit * cell.factor * max(0.0, score - cell.floor) if score >= 0 else gain
        if gain >= 0:
            plan.gain = gain
            push(work.frontier, n_waiting, node, -float(node) if rules.by_level else gain)
            n_waiting += 1
        node += ONE
        if node == size and n_waiting > 0 and signed(size) + 1 < 2 * rules.max_leaves:
            _branch(tree, work.plans, pop(work.frontier, n_waiting), size)
            size, n_waiting = size + ONE + ONE, n_waiting - 1
    return signed(size)


@step
def _branch(tree: np.ndarray, plans: np.ndarray, parent: np.uint64, first_free: np.uint64) -> None:
    """Carry out a leaf's planned cut."""
    plan, left, right = plans[parent], plans[first_free], plans[first_free + ONE]
    tree[parent].code, tree[parent].link = plan.code, first_free + first_free + ONE
    left.start, left.end, right.start, right.end = plan.start, plan.middle, plan.middle, plan.end
    left.depth = right.depth = plan.depth + 1


@step
def _finish(X: np.ndarray, work: Workspace, root: int, size: int, out: Grown) -> None:
    """List the leaves' rows, and place the thresholds in one loop, where the misses in X overlap.

    Whether a node is a leaf cannot be foreseen, so masks take the place of branches.
    """
    tree, gains, firsts = out.nodes[root:], out.gains[root:], out.members.firsts[root:]
    at, rows, votes = np.uint64(firsts[0]), out.members.rows, out.members.votes
    for node in range(size):
        plan, is_cut = work.plans[node], opaque(-signed(tree[node].link & 1))
        column = tree[node].code >> COLUMN_SHIFT
        low, high = X[plan.last_left & is_cut, column], X[plan.first_right & is_cut, column]
        # A cut that parts the missing values from the rest has them on its right.
        tree[node].value = midpoint(low, high) if high == high else np.inf
        gains[node] = plan.gain * (tree[node].link & 1)
        samples = onwards(work.samples[np.uint64(plan.depth & 1)], plan.start)
        rows[at], votes[at], n_rows = (
            samples[0].row,
            samples[0].count,
            (plan.end - plan.start) & ~is_cut,
        )
        for place in range(ONE, n_rows):
            rows[at + place], votes[at + place] = samples[opaque(place)].row, samples[place].count
        firsts[node + 1] = at = at + n_rows


@in_place
def total_gains(nodes: np.ndarray, starts: np.ndarray, gains: np.ndarray, out: np.ndarray) -> None:
    """Add each tree's gains to its row of `out`, by column."""
    for index in range(len(out)):
        for node in range(starts[index], starts[index + 1]):
            out[index, nodes[node].code >> COLUMN_SHIFT] += gains[node]
