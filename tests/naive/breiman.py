"""CART, by trying every cut and summing squares afresh.

Gini impurity is the squared error of the class indicators, so `y` is always a matrix.
"""

import numpy as np


def as_columns(y, classify):
    return (y[:, None] == np.unique(y)).astype(float) if classify else y[:, None].astype(float)


def impurity(y, counts):
    return counts @ np.sum((y - np.average(y, axis=0, weights=counts)) ** 2, axis=1)


def all_cuts(X, y, counts, rows, min_leaf=1):
    """The (gain, column, threshold) of every cut that the rows allow."""
    cuts, whole = [], impurity(y[rows], counts[rows])
    for column in range(X.shape[1]):
        values = np.unique(X[rows, column])
        for threshold in (values[:-1] + values[1:]) / 2:
            sides = rows[X[rows, column] < threshold], rows[X[rows, column] >= threshold]
            if min(map(len, sides)) >= min_leaf:
                gain = whole - sum(impurity(y[side], counts[side]) for side in sides)
                cuts.append((gain, column, threshold))
    return cuts


def best_first_leaves(X, y, n_leaves):
    """The sets of rows left by cutting, each time, the leaf that gains most."""
    leaves, counts = [np.arange(len(X))], np.ones(len(X))
    while len(leaves) < n_leaves:
        cuts = [(*cut, i) for i, rows in enumerate(leaves) for cut in all_cuts(X, y, counts, rows)]
        _, column, threshold, best = max(cuts)
        rows = leaves.pop(best)
        leaves += [rows[X[rows, column] < threshold], rows[X[rows, column] >= threshold]]
    return {frozenset(rows) for rows in leaves}


def path(tree, x):
    """The nodes from the root to the leaf of x."""
    nodes = [0]
    while tree.left[node := nodes[-1]] >= 0:
        nodes.append(tree.left[node] + (x[tree.feature[node]] >= tree.threshold[node]))
    return nodes


def uniforms(seed):
    """SplitMix64, in Python's integers."""
    state = int(seed)
    while True:
        word = state = (state + 0x9E3779B97F4A7C15) % 2**64
        word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        word = (word ^ word >> 27) * 0x94D049BB133111EB % 2**64
        yield ((word ^ word >> 31) >> 11) / 2**53


def drawn_counts(seed, n, n_draws, replace):
    """How often a tree draws each row, by the bootstrap or as Floyd's subset."""
    counts, stream = np.zeros(n, dtype=int), uniforms(seed)
    for turn in range(n_draws):
        bound = n if replace else n - n_draws + turn + 1
        row = int(next(stream) * bound)
        counts[row if replace or not counts[row] else bound - 1] += 1
    return counts


def shared_draws(counts, weights, sizes, shift):
    """The whole numbers that each product of count and weight covers, when laid end to end."""
    products = counts * weights * (counts @ sizes) / (counts @ (weights * sizes))
    return np.diff(np.floor(shift + np.cumsum([0, *products])))
