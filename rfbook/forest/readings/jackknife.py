"""The two jackknives of Wager, Hastie and Efron, from what a given set of trees says.

Both estimate each unit's effect on the prediction by a contrast of the trees, and add the squared
effects. A contrast of finitely many trees is noisy, and the noise's share is taken off.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import erfcx

from rfbook.core.threads import blocks
from rfbook.forest.rows import Rows

VALUES_AT_ONCE = 2**21
SHARES_OF_IJ = {"ij": 1.0, "jackknife": 0.0, "mean": 0.5}  # In the estimate of an effect.


class Estimates(NamedTuple):
    """For each question that the trees answered. The variance is the spread times the ratio."""

    spreads: np.ndarray  # The variance of a tree's pull on the prediction.
    ratios: np.ndarray
    voters: np.ndarray  # How many trees answered.


class Jackknife:
    """A matrix of trees by units, which maps the trees' answers to the units' effects.

    It is never held whole: the trees' picks are drawn again, a block at a time.
    """

    def __init__(self, rows: Rows, method: str) -> None:
        self.rows, self.method, self.n_trees = rows, method, len(rows.seeds)
        self.blocks = blocks(self.n_trees, VALUES_AT_ONCE // rows.n_units)
        n, share = rows.n_units, SHARES_OF_IJ[method]
        picks, misses = sum(map(self._totals, self.blocks), np.zeros((2, n)))
        self.means = picks / self.n_trees, misses / self.n_trees
        scale = 1.0 if rows.replace else n * (n - 1) / (n - rows.n_draws) ** 2
        self.per_pick = share * np.sqrt(scale) / (self.n_trees - 1)
        self.per_miss = (1 - share) * np.sqrt((n - 1) / n) / np.maximum(misses, 1)
        # The sums of the squared contrasts.
        self.by_tree, self.by_unit = np.empty(self.n_trees), np.zeros(n)
        for block in self.blocks:
            squares = np.square(self._contrasts(block))
            self.by_tree[block] = squares.sum(axis=1)
            self.by_unit += squares.sum(axis=0)

    def _signs(self, trees: slice) -> tuple[np.ndarray, np.ndarray]:
        picks, _ = self.rows.picks(trees)
        return picks, picks == 0

    def _totals(self, trees: slice) -> np.ndarray:
        return np.array([part.sum(axis=0) for part in self._signs(trees)])

    def _contrasts(self, trees: slice) -> np.ndarray:
        picks, misses = map(np.subtract, self._signs(trees), self.means)
        picks *= self.per_pick
        picks -= np.multiply(misses, self.per_miss, out=misses)
        return picks

    def estimate(self, said: np.ndarray) -> Estimates:
        """From a table of trees by questions, with NaN for silence, which is overwritten."""
        count = said.shape[1]
        spreads, ratios, voters = np.empty(count), np.empty(count), np.empty(count, np.intp)
        for chunk in blocks(count, VALUES_AT_ONCE // self.n_trees):
            pulls, voters[chunk] = _pulls(said[:, chunk])
            spreads[chunk] = spread = np.sum(pulls**2, axis=0) / (self.n_trees - 1)
            said[:, chunk] = pulls = pulls / np.sqrt(np.where(spread > 0, spread, 1))
            ratios[chunk] = -self.by_tree @ pulls**2 * (self.n_trees / (self.n_trees - 1))
        for chunk in blocks(count, 2 * VALUES_AT_ONCE // self.rows.n_units):
            effects = sum(said[block, chunk].T @ self._contrasts(block) for block in self.blocks)
            ratios[chunk] += np.sum(np.square(effects), axis=1)
        return Estimates(spreads, ratios, voters)

    @property
    def noise(self) -> tuple[float, float]:
        """By the chance of the trees, a true ratio R is estimated with variance a + b R."""
        squares = float(np.sum(self.by_unit**2))
        return 2 * squares, 4 * squares / (self.by_unit.sum() or 1)

    def standard_error(self, ratio: np.ndarray | float) -> np.ndarray:
        a, b = self.noise
        return np.sqrt(a + b * np.maximum(ratio, 0))

    def shortfall(self, ratio: float, tolerance: float) -> float:
        """How many times more trees would bring the relative error of this ratio to `tolerance`."""
        # With f times the trees, the estimate has variance a / f**2 + b * ratio / f.
        a, b = self.noise
        reach = b + np.sqrt(b**2 + 4 * a * tolerance**2)
        return float(reach / (2 * tolerance**2 * ratio)) if ratio > 0 else np.inf


def _pulls(said: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each tree's pull on each answer, and how many trees answer."""
    votes, origin = ~np.isnan(said), np.nan_to_num(np.fmax.reduce(said))
    voters, gaps = votes.sum(axis=0), np.where(votes, said - origin, 0)
    divisor = np.maximum(voters, 1)
    pulls = (gaps - gaps.sum(axis=0) / divisor) * votes
    # Trees that differ by rounding alone agree.
    pulls[:, np.abs(pulls).max(axis=0) <= 1e-14 * np.abs(origin)] = 0
    return pulls * (len(said) / divisor), voters


def above_0(estimate: np.ndarray, se: np.ndarray) -> np.ndarray:
    """The mean of a Gaussian law, given that it is positive: the posterior from a flat prior."""
    z = estimate / np.where(se > 0, se, 1)
    return np.maximum(estimate + se * np.sqrt(2 / np.pi) / erfcx(-z / np.sqrt(2)), 0)
