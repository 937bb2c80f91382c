"""Choose the candidates and the size of a node for Breiman's forest, by out-of-bag loss.

A few trees are grown for each number of candidates, and every size of node is read off them. The
settings that lead get more trees, and the others are dropped.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rfbook.core.seeds import draw_seeds
from rfbook.forest.nodes.cart import Ranked, make_rules
from rfbook.forest.nodes.left_out import Jury
from rfbook.forest.rows import Rows

# For each round: how many numbers of candidates take part, and its trees as a multiple.
ROUNDS = (5, 1), (3, 1), (2, 2)
FEWEST_TREES, MOST_TREES, TREES_TIMES_ROOT = 10, 32, 600
SIZES_BELOW_BEST = 2  # Smaller nodes are dropped, since they take the longest to grow.


class Trials(NamedTuple):
    """A setting in each place, the best first."""

    max_features: np.ndarray
    min_samples_split: np.ndarray
    trees: np.ndarray
    loss: np.ndarray


def ladder(d: int) -> np.ndarray:
    """The numbers of candidates to try."""
    return np.unique(np.geomspace(max(1, np.sqrt(d) / 2), d, ROUNDS[0][0]).round().astype(int))


def _trees_at_first(rows: Rows) -> int:
    return int(np.clip(TREES_TIMES_ROOT / np.sqrt(rows.n_units), FEWEST_TREES, MOST_TREES))


def count_trial_trees(rows: Rows, d: int) -> int:
    return _trees_at_first(rows) * sum(min(kept, len(ladder(d))) * times for kept, times in ROUNDS)


def tune(sample: Ranked, rows: Rows, report: Callable[[int], object]) -> Trials:
    """The trials for a forest with these rows. Their trees are none of its own."""
    d, at_first = sample.data.X.shape[1], _trees_at_first(rows)
    candidates, sizes = ladder(d), 2 ** np.arange(1, max(2, len(rows.eligible).bit_length() - 1))
    totals, trees = np.zeros((2, len(candidates), len(sizes)))
    leaders, least, rng = np.arange(len(candidates)), 0, np.random.default_rng(rows.seeds[0])
    jury = Jury(sample, rows)
    for kept, times in ROUNDS:
        # All the settings of a round get the same draws, which sharpens their differences.
        draws, leaders = rows.reseeded(draw_seeds(rng, times * at_first)), leaders[:kept]
        for rung in leaders:
            settings = {"max_features": int(candidates[rung]), "min_samples_split": sizes[least]}
            rules = make_rules(draws, d, n_classes=sample.outcomes.n_classes, **settings)
            found = jury.losses(draws, rules, sizes[least:], len(rows.seeds))
            report(len(draws.seeds))
            totals[rung, least:] += times * at_first * found
            trees[rung, least:] += times * at_first
        losses = (totals / trees)[leaders, least:]
        order = np.argsort(losses.min(axis=1), kind="stable")
        leaders = leaders[order]
        least += max(0, losses[order[:2]].argmin(axis=1).min() - SIZES_BELOW_BEST)
    rungs, places = np.indices(trees.shape).reshape(2, -1)
    trees, losses = trees.ravel().astype(int), (totals / trees).ravel()
    order = np.lexsort((-places, losses, -trees))
    with np.errstate(over="ignore"):
        losses = losses / sample.outcomes.scale / sample.outcomes.scale
    return Trials(*(part[order] for part in (candidates[rungs], sizes[places], trees, losses)))
