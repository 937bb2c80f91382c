"""Choose the candidates and the size of a node for Breiman's forest, by out-of-bag loss.

A few trees are grown for each number of candidates, and every size of node is read off them. The
settings that lead get more trees, and the others are dropped.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rfbook.core.seeds import draw_seeds
from rfbook.forest.nodes.cart import Ranked, make_rules
from rfbook.forest.nodes.left_out import Jury
from rfbook.forest.rows import Rows

ROUNDS = 5, 3  # How many numbers of candidates take part in each.
FEWEST_TREES, MOST_TREES, TREES_TIMES_ROOT = 10, 32, 600
SIZES_BELOW_BEST = 2  # Smaller nodes are dropped, since they take the longest to grow.
# Near ties go to the quicker setting: a loss is multiplied by these powers of the two.
POWER_OF_CANDIDATES, POWER_OF_SIZE = 0.01, -0.003
SMALL_NODE, LARGE_NODE, CLEAR_LEAD = 4, 16, 1.04


class Trials(NamedTuple):
    """A setting in each place, the best first."""

    max_features: np.ndarray
    min_samples_split: np.ndarray
    trees: np.ndarray
    loss: np.ndarray


def ladder(d: int) -> np.ndarray:
    """The numbers of candidates to try."""
    return np.unique(np.geomspace(max(1, np.sqrt(d) / 2), d, ROUNDS[0]).round().astype(int))


def _trees_in_a_trial(rows: Rows) -> int:
    return int(np.clip(TREES_TIMES_ROOT / np.sqrt(rows.n_units), FEWEST_TREES, MOST_TREES))


def count_trial_trees(rows: Rows, d: int) -> int:
    return _trees_in_a_trial(rows) * sum(min(kept, len(ladder(d))) for kept in ROUNDS)


def tune(
    sample: Ranked, rows: Rows, report: Callable[[int], object]
) -> tuple[dict[str, Any], Trials]:
    """The settings for a forest with these rows, and the trials, whose trees are not its own."""
    d, count = sample.data.X.shape[1], _trees_in_a_trial(rows)
    candidates, sizes = ladder(d), 2 ** np.arange(1, max(2, len(rows.eligible).bit_length() - 1))
    totals, trees = np.zeros((2, len(candidates), len(sizes)))
    leaders, least, rng = np.arange(len(candidates)), 0, np.random.default_rng(rows.seeds[0])
    jury = Jury(sample, rows)
    handicaps = np.outer(candidates**POWER_OF_CANDIDATES, sizes**POWER_OF_SIZE)
    for kept in ROUNDS:
        # All the settings of a round get the same draws, which sharpens their differences.
        draws, leaders = rows.reseeded(draw_seeds(rng, count)), leaders[:kept]
        for rung in leaders:
            settings = {"max_features": int(candidates[rung]), "min_samples_split": sizes[least]}
            rules = make_rules(draws, d, n_classes=sample.outcomes.n_classes, **settings)
            losses = jury.losses(draws, rules, sizes[least:], len(rows.seeds))
            totals[rung, least:] += count * losses
            trees[rung, least:] += count
            report(count)
        losses = (handicaps * totals / trees)[leaders, least:]
        order = np.argsort(losses.min(axis=1), kind="stable")
        leaders = leaders[order]
        least += max(0, losses[order[:2]].argmin(axis=1).min() - SIZES_BELOW_BEST)
    rungs, places = np.indices(trees.shape).reshape(2, -1)
    trees, losses = trees.ravel().astype(int), (totals / trees).ravel()
    order = np.lexsort((-places, handicaps.ravel() * losses, -trees))
    trials = Trials(*(part[order] for part in (candidates[rungs], sizes[places], trees, losses)))
    with np.errstate(over="ignore"):
        losses = trials.loss / sample.outcomes.scale / sample.outcomes.scale
    return _settings(trials), trials._replace(loss=losses)


def _settings(trials: Trials) -> dict[str, Any]:
    """Where small nodes clearly win, detail outweighs noise, so a tree gets more rows.

    A trial of its own would judge that worse, since such trees leave few rows out.
    """
    candidates, size = int(trials.max_features[0]), int(trials.min_samples_split[0])
    rival = (trials.max_features == candidates) & (trials.min_samples_split == LARGE_NODE)
    is_detailed = size <= SMALL_NODE and any(trials.loss[rival] > CLEAR_LEAD * trials.loss[0])
    return {"max_features": candidates, "min_samples_split": size, "max_samples": 1.0 + is_detailed}
