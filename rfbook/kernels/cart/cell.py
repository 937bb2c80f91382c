"""Load a node's responses, as integers.

Sums of integers do not depend on the order of their terms. So two columns that split the rows
alike tie exactly, and chance decides between them, not rounding.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from rfbook.kernels import vectors as v
from rfbook.kernels.jit import signed, step

FIXED_POINT = 2.0**61  # Finer than float64 resolves a sum of the same terms.
FEW_DRAWS = 2**26  # Up to these, the products of two classes' totals are exact floats.

# A drawn row: its response or class, its number, and how often it was drawn.
SAMPLE = np.dtype([("y", np.float64), ("row", np.uint32), ("count", np.uint32)], align=True)
# What a row brings to a side of a cut. A size is ROW for each distinct row, plus 1 for each draw.
TERM = np.dtype([("residual", np.int64), ("size", np.int64)], align=True)
ROW, DRAWS = 2**32, 2**31 - 1
LANES = np.array([0, 2, 1, 3])  # The order in which four records come apart most cheaply.


class Classes(NamedTuple):
    """The classes that the node holds, numbered as they are met."""

    labels: np.ndarray  # By position.
    totals: np.ndarray
    numbers: np.ndarray  # By class of the forest: one more than its number here; else 0.
    lefts: np.ndarray
    table: np.ndarray  # Of bins by classes; all zeros between two uses.
    order: np.ndarray


class Summary(NamedTuple):
    """A loaded node. A cut's gain is factor * (score - floor)."""

    pure: bool
    total: int  # Its rows, each as often as it was drawn.
    n_classes: int  # Beyond two, the terms have no residuals.
    floor: float
    ceiling: float  # The score of a cut that leaves two pure sides, where there may be one.
    factor: float


@step
def load_responses(samples: np.ndarray, size: int, terms: np.ndarray) -> Summary:
    """Fill the terms of the first `size` samples, and pad them with zeros to a multiple of four."""
    # Measured from one of its own values, y keeps its digits under any offset.
    origin, integers = samples[0].y, v.spread(0, 4)
    excess = spread = v.spread(0.0, 4)
    for first in range(0, size, 4):
        offsets, counts = _four_samples(samples, v.opaque(first), size, origin)
        integers, excess = integers + counts, excess + offsets * v.to_floats(counts)
        distances = v.where(offsets > offsets * -1.0, offsets, offsets * -1.0)
        spread = v.where(distances > spread, distances, spread)
    total, widest = v.sum_of(integers), v.greatest(spread)
    # No residual exceeds 2 * widest, so no sum overflows. The floor keeps the scale finite.
    unit = max(widest * total, 1e-280) * (1 / FIXED_POINT)
    shift, scale, integers = v.sum_of(excess) / total, 1 / unit, v.spread(0, 4)
    for first in range(0, size, 4):
        offsets, counts = _four_samples(samples, v.opaque(first), size, origin)
        residuals = v.to_integers((offsets - shift) * scale * v.to_floats(counts))
        integers = integers + residuals
        _store_four(terms, first, residuals, counts)
    remainder = v.pick(v.spread(v.sum_of(integers), 2), v.spread(0, 2), "02")
    v.store(terms, 0, v.load(terms, 0, 2) - remainder)
    return Summary(widest == 0, total, 0, 0.0, np.inf, total * unit * unit)


@step
def _four_samples(samples: np.ndarray, first: int, size: int, origin: float) -> tuple:
    """Their responses less the origin, and their counts; both are 0 past the node's size."""
    front = v.pick(v.load(samples, first, 2), v.load(samples, first + np.uint64(1), 2), "0123")
    back = v.pick(
        v.load(samples, first + np.uint64(2), 2), v.load(samples, first + np.uint64(3), 2), "0123"
    )
    is_inside = v.load(LANES, 0, 4) < size - signed(first)
    offsets = v.bits_as_floats(v.pick(front, back, "0426")) - origin
    return v.where(is_inside, offsets, 0.0), v.where(
        is_inside, v.pick(front, back, "1537") >> 32, 0
    )


@step
def _store_four(terms: np.ndarray, first: int, residuals: Any, counts: Any) -> None:
    sizes = v.where(counts > 0, counts + ROW, 0)
    v.store(terms, first, v.pick(residuals, sizes, "0426"))
    v.store(terms, first + 2, v.pick(residuals, sizes, "1537"))


@step
def load_classes(
    samples: np.ndarray, size: int, terms: np.ndarray, classes: Classes, n_classes: int
) -> Summary:
    total, of_second = _count_draws(samples, size) if n_classes == 2 else (FEW_DRAWS + 1, 0)
    if total > FEW_DRAWS:
        node = _number_classes(samples[:size], terms, classes)
        if node.n_classes != 2:
            return node
        total, of_second = node.total, classes.totals[1]
    if not of_second:
        return Summary(True, total, 1, 0.0, np.inf, 1.0)
    # With two classes, Gini's impurity is twice the squared error of the first one's indicator.
    for first in range(0, size, 4):
        offsets, counts = _four_samples(samples, v.opaque(first), size, samples[0].y)
        seconds = v.where(offsets * offsets > 0.0, counts, 0)
        _store_four(terms, first, counts * of_second - seconds * total, counts)
    perfect = float((total - of_second) * of_second)
    return Summary(False, total, 2, 0.0, perfect * perfect / perfect, 2 / total)


@step
def _count_draws(samples: np.ndarray, size: int) -> tuple[int, int]:
    """In all, and outside the class of the first sample."""
    total = others = v.spread(0, 4)
    for first in range(0, size, 4):
        offsets, counts = _four_samples(samples, v.opaque(first), size, samples[0].y)
        total, others = total + counts, others + v.where(offsets * offsets > 0.0, counts, 0)
    return v.sum_of(total), v.sum_of(others)


@step
def _number_classes(samples: np.ndarray, terms: np.ndarray, classes: Classes) -> Summary:
    labels, totals, numbers = classes.labels, classes.totals, classes.numbers
    n_classes = total = squares = signed(0)
    for position in range(len(samples)):
        label, count = np.uint64(signed(samples[position].y)), samples[position].count
        if numbers[label] == 0:
            totals[n_classes], classes.lefts[n_classes] = 0, label
            n_classes += 1
            numbers[label] = n_classes
        labels[position], terms[position].size = numbers[label] - 1, ROW + count
        totals[labels[position]] += count
    for number in range(n_classes):
        numbers[np.uint64(classes.lefts[number])] = 0
        total, squares = total + totals[number], squares + totals[number] * totals[number]
    v.store(totals, n_classes, v.spread(0, 4))
    width = n_classes if (total <= FEW_DRAWS) | (n_classes > 2) else 3
    return Summary(n_classes == 1, total, width, squares / total, np.inf, 1.0)


@step
def gain_of_pair(samples: np.ndarray, are_classes: bool) -> float:
    one, other = samples[0], samples[1]
    square = 2.0 if are_classes else (one.y - other.y) * (one.y - other.y)
    return square * (float(one.count) * float(other.count) / float(one.count + other.count))


@step
def count_weights(samples: np.ndarray, weights: np.ndarray, draws: np.ndarray) -> float:
    """Give the rows whole counts in proportion to weights times draws. Return what one weighs."""
    total = 0.0
    for position in range(len(samples)):
        total += weights[samples[position].row] * draws[samples[position].row]
    unit = math.ldexp(1.0, max(math.frexp(total)[1] - 29, -1000))
    for position in range(len(samples)):
        row = samples[position].row
        samples[position].count = max(1, int(weights[row] * draws[row] / unit + 0.5))
    return unit
