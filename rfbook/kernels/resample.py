"""The rows that each tree sees. Each kernel advances one stream for each row of `counts`."""

import numpy as np

from rfbook.kernels.jit import in_place
from rfbook.kernels.streams import next_below, next_uniform


@in_place
def draw_rows(streams: np.ndarray, size: int, replace: bool, counts: np.ndarray) -> None:
    """Draw `size` rows uniformly, and add to `counts`, which starts as zeros."""
    n = counts.shape[1]
    for tree in range(len(counts)):
        stream, drawn = streams[tree : tree + 1], counts[tree]
        if replace:
            for _ in range(size):
                drawn[np.uint64(next_below(stream, n))] += 1
        else:
            # Floyd's algorithm: a uniform subset in `size` draws.
            for last in range(n - size, n):
                row = next_below(stream, last + 1)
                drawn[last if drawn[row] else row] = 1


@in_place
def share_draws(
    streams: np.ndarray, weights: np.ndarray, sizes: np.ndarray, counts: np.ndarray
) -> None:
    """Multiply each count by its weight, and by a factor that keeps the sum of counts times sizes.

    The products are laid end to end, and each is replaced by the number of whole numbers that it
    covers after a uniform shift. So it is rounded up or down, and keeps its mean.
    """
    for tree in range(len(counts)):
        drawn, total, mass, heaviest = counts[tree], 0.0, 0.0, 0.0
        for unit in range(len(drawn)):
            heaviest = max(heaviest, weights[unit] * (drawn[unit] > 0))
        for unit in range(len(drawn)):
            if drawn[unit]:
                total += drawn[unit] * sizes[unit]
                mass += drawn[unit] * sizes[unit] * (weights[unit] / heaviest)
        rest = next_uniform(streams[tree : tree + 1])
        for unit in range(len(drawn)):
            if drawn[unit]:
                rest += drawn[unit] * (weights[unit] / heaviest) * (total / mass)
                drawn[unit] = int(rest)
                rest -= drawn[unit]


@in_place
def draw_weighted_rows(
    streams: np.ndarray, size: int, cumulative: np.ndarray, counts: np.ndarray
) -> None:
    """Like `draw_rows` with replacement, in proportion to the steps of `cumulative`."""
    for tree in range(len(counts)):
        stream = streams[tree : tree + 1]
        for _ in range(size):
            target, row, span = next_uniform(stream) * cumulative[-1], 0, len(cumulative)
            while span > 1:
                row += (span >> 1) * (cumulative[row + (span >> 1) - 1] <= target)
                span -= span >> 1
            counts[tree, row] += 1


@in_place
def keep_half(streams: np.ndarray, counts: np.ndarray) -> None:
    """Keep a uniform half of the distinct rows, rounded down, and set the others' counts to 0."""
    for tree in range(len(counts)):
        stream, drawn, remaining = streams[tree : tree + 1], counts[tree], 0
        for count in drawn:
            remaining += count > 0
        wanted = remaining // 2
        for row in range(len(drawn)):
            if drawn[row]:
                is_kept = next_below(stream, remaining) < wanted
                drawn[row] *= is_kept
                wanted, remaining = wanted - is_kept, remaining - 1
