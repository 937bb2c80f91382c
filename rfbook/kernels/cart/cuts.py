"""Find a node's best cut, and put its samples on their two sides.

Numbers, levels, gaps and classes share one compiled search, so that a new user waits for it once.
"""

import numpy as np

from rfbook.kernels.cart import scores as scoring
from rfbook.kernels.cart.bins import FOUR, ONE, gather, pad, to_bins
from rfbook.kernels.cart.cell import Classes, Summary
from rfbook.kernels.cart.columns import Columns
from rfbook.kernels.cart.factors import (
    MOST_ORDERS,
    Irregular,
    handicapped,
    impurity_of,
    order_levels,
)
from rfbook.kernels.cart.workspace import TABLE_ENTRIES, Record, Rules, Workspace
from rfbook.kernels.jit import signed, step
from rfbook.kernels.nodes import COLUMN_SHIFT, MISSING_RIGHT
from rfbook.kernels.streams import next_below
from rfbook.kernels.vectors import load, onwards, opaque, store, where

TINY = 8  # Up to this many rows, some candidate is likely to split them as well as y itself does.
NONE_MISSING, MISSING_LAST, MISSING_FIRST = range(3)


@step
def find_cut(
    samples: np.ndarray,
    size: int,
    node: Summary,
    columns: Columns,
    rules: Rules,
    work: Workspace,
    classes: Classes,
    irregular: Irregular,
    plan: Record,
) -> float:
    """Plan the best cut of the first `size` samples and return its score, or -1 if there is none.

    Columns are tried in random order, and the first to reach the best score wins it.
    """
    if node.pure and not rules.at_random:
        return -1.0
    d, wanted, ceiling, slot = len(work.candidates), rules.n_candidates, node.ceiling, np.uint64(0)
    best, best_score, best_slot, trials = -1.0, -1.0, ONE, work.trials
    impurity = -1.0  # Until a factor needs it.
    # Turn -1 tries y, whose score no column can beat: the search may stop on reaching it. With a
    # hundred candidates that makes a fit 1.6 times faster.
    turn = -1 if size <= TINY < wanted and node.n_classes == 0 and not rules.at_random else 0
    if size == 2:  # Two rows part in only one way.
        turn, wanted = 0, 1
    upcoming = np.uint32(d) if turn < 0 else _draw_column(work.candidates, turn, work.stream)
    while turn < d and (turn < wanted or best < 0) and best < ceiling:
        # A column is drawn a turn ahead, so that its work need not wait for the draw.
        column, turn = upcoming, turn + 1
        upcoming = _draw_column(work.candidates, min(turn, d - 1), work.stream)
        spent, attempt, attempts = work.spent[column], signed(0), signed(1)
        if (plan.start >= spent.start) & (plan.end <= spent.end):
            continue
        while attempt < attempts:
            keys, scores, trial = work.keys[slot], work.scores[slot], trials[slot]
            gather(columns.levels[column], samples, size, keys)
            high, missing = signed(columns.last_levels[column]), NONE_MISSING
            handicap, is_final = 0.0, not rules.at_random
            is_factor = not irregular.is_plain and irregular.is_factor[column]
            if is_factor:
                terms = work.terms[:size]
                high = order_levels(keys, terms, work.labels, attempt, node, irregular)
                pad(keys, size, high)
                if high > 1:
                    impurity = impurity_of(terms, node) if impurity < 0 else impurity
                    handicap = impurity * (high - 1) / (size - 1)
                has_many = node.n_classes > 2 and high > 1
                is_final, attempts = high == 0, min(node.n_classes, MOST_ORDERS) if has_many else 1
            elif not irregular.is_plain and irregular.has_gaps[column]:
                missing = _place_missing(keys, size, high, attempt)
                is_final, attempts = missing == NONE_MISSING, 1 + (missing != NONE_MISSING)
            ends = (0, high) if is_factor else to_bins(keys, size, high, work.bitmap)
            score = -1.0
            if ends[0] < ends[1] or rules.at_random:
                score = _score_bins(keys, size, ends, node, rules, work, classes, scores)
            attempt += 1
            if turn == 0:
                ceiling = score
            elif score >= 0:
                trial.column, trial.low, trial.missing = column, ends[0], missing
                merit = score if irregular.is_plain else handicapped(score, handicap, node)
                is_better, best = merit > best, merit if merit > best else best
                best_score = score if is_better else best_score
                # With a third slot, the next column need not wait to hear who won.
                change = (slot ^ best_slot) & opaque(-signed(is_better))
                slot, best_slot = np.uint64(3) - slot - best_slot, best_slot ^ change
            elif is_final:  # No node below this one can cut the column either.
                spent.start, spent.end = plan.start, plan.end
    if best < 0:
        return best
    winner, scores = trials[best_slot], work.scores[best_slot]
    last = np.uint64(winner.low)
    while scores[last] != best_score:
        last += ONE
    _divide(samples, size, work.keys[best_slot], last, work, plan)
    is_right_larger = 2 * (plan.middle - plan.start) < size
    goes_right = (
        is_right_larger if winner.missing == NONE_MISSING else winner.missing == MISSING_LAST
    )
    plan.code = winner.column << COLUMN_SHIFT | MISSING_RIGHT * goes_right
    return best_score


@step
def cut_pair(samples: np.ndarray, columns: Columns, work: Workspace, plan: Record) -> bool:
    """As `find_cut` for two rows of complete numbers. A third of the nodes are such."""
    d, one, other = len(work.candidates), samples[0].row, samples[1].row
    upcoming = _draw_column(work.candidates, signed(0), work.stream)
    for turn in range(1, d + 1):
        column, upcoming = upcoming, _draw_column(work.candidates, min(turn, d - 1), work.stream)
        if columns.levels[column, one] != columns.levels[column, other]:
            left = opaque(columns.levels[column, one] > columns.levels[column, other])
            divided = onwards(work.samples[np.uint64(~plan.depth & 1)], plan.start)
            divided[0], divided[1] = samples[left], samples[left ^ ONE]
            plan.middle, plan.code = plan.start + 1, column << COLUMN_SHIFT
            plan.last_left, plan.first_right = divided[0].row, divided[1].row
            return True
    return False


@step
def _draw_column(candidates: np.ndarray, turn: int, stream: np.ndarray) -> np.uint32:
    """One step of a Fisher-Yates shuffle."""
    here, pick = np.uint64(turn), np.uint64(turn + next_below(stream, len(candidates) - turn))
    candidates[pick], candidates[here] = candidates[here], candidates[pick]
    return candidates[here]


@step
def _place_missing(keys: np.ndarray, size: int, missing: int, attempt: int) -> int:
    """Missing values come last at the first attempt, and first at the second."""
    count, first = 0, np.uint64(0)
    pad(keys, size, signed(0))
    while first < np.uint64(size):
        for lane in range(FOUR):
            count += keys[first + lane] == missing
        first = opaque(first + FOUR)
    if count == 0 or count >= size:
        return NONE_MISSING
    for start in range(0, size * attempt, 16):
        some = load(keys, opaque(start), 16)
        store(keys, start, where(some < missing, some + 1, 0))
    return MISSING_LAST + attempt


@step
def _score_bins(
    keys: np.ndarray,
    size: int,
    ends: tuple[int, int],
    node: Summary,
    rules: Rules,
    work: Workspace,
    classes: Classes,
    scores: np.ndarray,
) -> float:
    sizes, k, bins = (size, node.total, rules.min_leaf), node.n_classes, work.bins
    if k > 2:
        terms = work.terms[:size]
        if (ends[1] - ends[0] + 1) * (k + 3) <= TABLE_ENTRIES * size:
            return scoring.score_classes_by_table(keys, terms, ends, sizes, classes, k, scores)
        return scoring.score_classes_in_order(keys, terms, ends, sizes, classes, k, bins, scores)
    if (ends[1] == ends[0] + 1) & (not rules.at_random):
        return scoring.score_two_bins(keys, work.terms, ends, sizes, scores)
    scoring.add_to_bins(keys, work.terms, ends, sizes, bins)
    if rules.at_random:
        return scoring.score_at_random(bins, ends, sizes, work.stream, work.scores[3], scores)
    return scoring.score_sums(bins, ends, sizes, scores)


@step
def _divide(
    samples: np.ndarray, size: int, keys: np.ndarray, last: np.uint64, work: Workspace, plan: Record
) -> None:
    """Send left the keys up to `last`, and find the two rows beside the gap."""
    divided, owners = work.samples[np.uint64(~plan.depth & 1)], work.owners
    left, right = np.uint64(plan.start), np.uint64(plan.end) - ONE
    for position in range(size):
        sample, key = load(samples, position, 2), keys[position]
        goes_right = opaque((signed(last) - key) >> 63)  # All ones, or all zeros.
        store(divided, left, sample)
        store(divided, right, sample)
        left, right, owners[key] = left + goes_right + ONE, right + goes_right, position
    following = last + ONE
    while owners[following] >= size or keys[owners[following]] != following:  # From another node.
        following += ONE
    plan.middle = left
    plan.last_left, plan.first_right = samples[owners[last]].row, samples[owners[following]].row
