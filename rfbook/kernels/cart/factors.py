"""Cuts of a column whose levels have no order: a factor.

Each node orders the levels by the mean response of its own rows. For squared error and for two
classes, the best subset of levels is then a cut in that order (Breiman et al., 1984). With more
classes, the levels are ordered by the share of each class in turn.
"""

from typing import NamedTuple

import numpy as np

from rfbook.kernels.cart.bins import ONE
from rfbook.kernels.cart.cell import ROW, Summary
from rfbook.kernels.jit import signed, step
from rfbook.kernels.nodes import BY_LEVELS, COLUMN_SHIFT, MISSING_RIGHT
from rfbook.kernels.vectors import opaque

MOST_ORDERS = 8  # A node tries the first classes that it meets.


class Irregular(NamedTuple):
    """Which columns are factors, which have missing values, and scratch space by level."""

    is_plain: bool  # Whether there is neither.
    is_factor: np.ndarray
    has_gaps: np.ndarray
    numbers: np.ndarray  # One more than the level's number in the node; all zeros between uses.
    levels: np.ndarray
    order: np.ndarray
    means: np.ndarray
    draws: np.ndarray


def find_irregular(X: np.ndarray, is_factor: np.ndarray) -> Irregular:
    has_gaps = np.isnan(X).any(axis=0) if np.isnan(X.min()) else np.zeros_like(is_factor)
    flags, size = (
        (np.append(flag, False) for flag in (is_factor, has_gaps)),
        (len(X) + 1) * is_factor.any(),
    )
    is_plain = not (is_factor.any() or has_gaps.any())
    return Irregular(is_plain, *flags, *np.zeros((3, size), np.uint32), *np.empty((2, size)))


def most_listed(irregular: Irregular, n_rows: int) -> int:
    """A bound on the levels that the cuts of one tree list.

    A cut lists its smaller side, or else the side with no gap. So a row is listed once for each
    halving, and once for each factor with gaps.
    """
    with_gaps = int(np.count_nonzero(irregular.is_factor & irregular.has_gaps))
    return n_rows * (n_rows.bit_length() + with_gaps) if irregular.is_factor.any() else 0


@step
def order_levels(
    keys: np.ndarray,
    terms: np.ndarray,
    labels: np.ndarray,
    label: int,
    node: Summary,
    irregular: Irregular,
) -> int:
    """Replace the keys by their ranks in mean response, or in the share of the class `label`.

    Return the greatest rank.
    """
    _, _, _, numbers, levels, order, means, draws = irregular
    n_levels = np.uint64(0)
    for position in range(len(terms)):
        # Numbered as they are met, so that names play no part. A branch could not be foreseen.
        key, term = keys[position], terms[position]
        levels[n_levels], means[n_levels], draws[n_levels] = key, 0.0, 0.0
        is_new = opaque(numbers[key] == 0)
        n_levels += is_new
        numbers[key] = number = numbers[key] + n_levels * is_new
        count = float(term.size - ROW)
        residual = count * (labels[position] == label) if node.n_classes > 2 else term.residual
        keys[position] = number = number - ONE
        means[number] += residual
        draws[number] += count
    for number in range(n_levels):
        numbers[levels[number]], order[opaque(number)] = 0, number
        means[number] /= draws[number]
    if n_levels == ONE:
        return 0
    _sort(order[:n_levels], means)
    for rank in range(n_levels):
        levels[order[opaque(rank)]] = rank
    for position in range(len(terms)):
        keys[opaque(position)] = levels[keys[position]]
    return signed(n_levels) - 1


@step
def impurity_of(terms: np.ndarray, node: Summary) -> float:
    """In the units of a score."""
    if node.n_classes > 2:
        return node.total - node.floor
    impurity = 0.0
    for position in range(len(terms)):
        residual = float(terms[position].residual)
        impurity += residual * residual / (float(terms[position].size - ROW) * node.total)
    return impurity


@step
def handicapped(score: float, handicap: float, node: Summary) -> float:
    """Cuts that gain less than their handicap come last, but still in the order of their gains.

    Among L levels of pure noise, some cut gains nearly (L - 1) / (rows - 1) of the node's impurity,
    and a name on each row gains it all. The handicap is that amount, less the 1 that any cut has.
    """
    return max(score - handicap, min(score, node.floor + (score - node.floor) * 2.0**-40))


@step
def _sort(entries: np.ndarray, values: np.ndarray) -> None:
    """Shell's sort, by `values[entry]`. It needs no room, and compiles in an instant."""
    gap = 1
    while 9 * gap < len(entries):
        gap = 3 * gap + 1
    while gap:
        for last in range(gap, len(entries)):
            entry, place = entries[last], last
            while place >= gap and values[entries[place - gap]] > values[entry]:
                entries[place], place = entries[place - gap], place - gap
            entries[place] = entry
        gap //= 3


@step
def list_levels(
    X: np.ndarray,
    samples: np.ndarray,
    plans: np.ndarray,
    irregular: Irregular,
    spans: np.ndarray,
    table: np.ndarray,
    end: int,
) -> int:
    """Add to the table the levels that each cut of a factor lists, and return its new end."""
    # With every leaf's rows in the first list, each node's stretch of it holds its own.
    divided = samples[0]
    for node in range(len(spans)):
        if plans[node].depth & 1 and not spans[node].link & 1:
            for place in range(plans[node].start, plans[node].end):
                divided[place].row = samples[1, place].row
    for node in range(len(spans)):
        span, plan, column = spans[node], plans[node], spans[node].code >> COLUMN_SHIFT
        if not (span.link & 1 and irregular.is_factor[column]):
            continue
        missing_right = span.code & MISSING_RIGHT > 0
        for place in range(plan.start, plan.end if irregular.has_gaps[column] else plan.start):
            if np.isnan(X[divided[place].row, column]):
                missing_right = place >= plan.middle
        side = (
            divided[plan.start : plan.middle] if missing_right else divided[plan.middle : plan.end]
        )
        first = end
        for place in range(len(side)):
            table[end] = level = np.uint32(X[side[place].row, column])
            end += irregular.numbers[level] == 0
            irregular.numbers[level], irregular.means[level] = 1, level
        for entry in range(first, end):
            irregular.numbers[table[opaque(entry)]] = 0
        _sort(table[first:end], irregular.means)
        span.first, span.size = first, end - first
        span.code = column << COLUMN_SHIFT | BY_LEVELS | MISSING_RIGHT * missing_right
    return end
