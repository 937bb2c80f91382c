"""What growing a tree is told, and the scratch space that it works in."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rfbook.kernels.cart.bins import FEW, Bitmap
from rfbook.kernels.cart.cell import SAMPLE, TERM, Classes
from rfbook.kernels.cart.frontier import Frontier

Record: TypeAlias = Any  # One element of a structured array.

TABLE_ENTRIES = 12  # To a row, at most, in a table of bins by classes.

# A leaf's stretch of samples, and the best cut found for it, as the rows on each side of the gap.
PLAN = np.dtype(
    [(name, np.uint32) for name in ("start", "end", "depth", "middle", "code")]
    + [("last_left", np.uint32), ("first_right", np.uint32), ("gain", np.float64)],
    align=True,
)
STRETCH = np.dtype([("start", np.uint32), ("end", np.uint32)], align=True)
# A column that was scored: its first bin, and where its missing values were put.
TRIAL = np.dtype([(name, np.uint32) for name in ("column", "low", "missing")], align=True)


class Rules(NamedTuple):
    """How a tree is grown. Sizes count distinct rows."""

    at_random: bool
    n_classes: int
    most_rows: int
    n_candidates: int
    min_split: int
    min_leaf: int
    max_depth: int
    max_leaves: int
    best_first: bool
    by_level: bool


class Workspace(NamedTuple):
    """One thread's scratch space."""

    stream: np.ndarray
    samples: np.ndarray  # Two lists, which alternate with the parity of the depth.
    candidates: np.ndarray
    spent: np.ndarray  # For each column, the last stretch of samples in which it had no cut.
    keys: np.ndarray  # Three slots, one of which holds the best column so far.
    scores: np.ndarray  # Likewise, and a fourth for random draws.
    trials: np.ndarray  # Likewise.
    bins: np.ndarray
    owners: np.ndarray  # By bin, the position of one of its rows.
    plans: np.ndarray
    frontier: Frontier
    bitmap: Bitmap
    terms: np.ndarray
    labels: np.ndarray


def make_workspace(n: int, d: int, rules: Rules, key_type: np.dtype) -> tuple[Workspace, Classes]:
    size, n_words = rules.most_rows + 1, n // 64 + 2
    work = Workspace(
        stream=np.empty(1, np.uint64),
        samples=np.zeros((2, size + 4), SAMPLE),
        candidates=np.empty(d, np.uint32),
        spent=np.empty(d + 1, STRETCH),
        keys=np.zeros((3, size + FEW), key_type),
        scores=np.zeros((4, n + FEW)),
        trials=np.empty(3, TRIAL),
        bins=np.zeros(n + FEW, TERM),
        owners=np.zeros(n + FEW, np.uint32),
        plans=np.zeros(2 * size, PLAN),
        frontier=Frontier(rules.best_first, np.empty(size, np.uint64), np.empty(size)),
        bitmap=Bitmap(
            np.zeros(n_words, np.uint64),
            np.empty(n_words, np.uint32),
            np.empty(size + FEW, key_type),
        ),
        terms=np.zeros(size + FEW, TERM),
        labels=np.empty(size, np.uint32),
    )
    totals, numbers, lefts = np.zeros((3, rules.n_classes + 4), np.int64)
    size *= rules.n_classes > 0
    table = np.zeros(TABLE_ENTRIES * size, np.int64)
    return work, Classes(work.labels, totals, numbers, lefts, table, np.empty(size, np.uint32))
