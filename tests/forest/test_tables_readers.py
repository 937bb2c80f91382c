"""Quantiles, intervals, variances and importances on tables with gaps, text and dates."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rfbook import importance
from tests.cast import BREIMAN, each, make, table

MEASURES = [importance.impurity, lambda f: importance.permutation(f, 0), importance.refit]


def queries(n):
    X, y = table(n, seed=1)
    X.loc[:4, "colour"] = "mauve"
    return X, y


def test_quantiles_are_those_of_the_weighted_responses():
    (X, y), (Q, _), levels = table(), queries(20), [0.1137, 0.5137, 0.9137]
    forest = make("breiman", n_estimators=30).fit(X, y)
    weights = forest.weights(Q).toarray()
    expected = [np.quantile(y, levels, weights=row, method="inverted_cdf") for row in weights]
    assert_allclose(forest.predict_quantiles(Q, levels, calibrate=False), expected)


def test_an_interval_surrounds_the_prediction_and_covers_at_its_level():
    n, (Q, y) = 1500, queries(1500)
    forest = make("breiman", n_estimators=100).fit(*table(n))
    low, high = forest.predict_interval(Q, 0.8).T
    # The mean of a very skewed law can lie beyond its deciles.
    assert np.mean((low < forest.predict(Q)) & (forest.predict(Q) < high)) > 0.99
    assert abs(np.mean((low <= y) & (y <= high)) - 0.8) < 4 * np.sqrt(2 * 0.8 * 0.2 / n)


def test_the_variance_is_the_infinitesimal_jackknife_of_the_trees():
    (X, y), (Q, _), trees = table(30), queries(12), 2000
    forest = make("breiman", n_estimators=trees).fit(X, y)
    said, counts = forest.predict_trees(Q), forest.inbag_counts()
    covariances = np.cov(said, counts)[:12, 12:]
    noise = said.var(axis=1) * counts.var(axis=1).sum() / trees
    expected = (covariances**2).sum(axis=1) - noise
    found = forest.predict_variance(Q, "ij", positive=False, extra_trees=0)
    assert np.all(abs(found - expected) < noise / 4)
    assert np.all(forest.predict_variance(Q, method="jackknife") > 0)


def test_an_unseen_level_reads_as_a_gap():
    forest, Q = make("breiman", n_estimators=2000).fit(*table(30)), queries(9)[0]
    gaps = Q.replace({"colour": {"mauve": None}})
    assert_array_equal(forest.predict_quantiles(Q, [0.3]), forest.predict_quantiles(gaps, [0.3]))
    for read in (forest.predict_interval, forest.predict_variance):
        assert_array_equal(read(Q), read(gaps))


@each(BREIMAN)
@pytest.mark.parametrize("measure", MEASURES)
def test_an_importance_names_the_columns_and_ignores_the_names_of_levels(name, measure):
    X, y = table(400)
    forest, y = make(name, n_estimators=30, min_samples_leaf=5), y.round()
    found = measure(forest.fit(X, y))
    assert list(found.index) == list(X) and np.all(found.se > 0)
    assert found.importance.idxmax() == "colour"
    pd.testing.assert_frame_equal(
        measure(forest.fit(X.assign(colour=X.colour.str[::-1]), y)), found
    )


def test_refit_is_a_fit_on_the_table_without_the_column():
    X, y = table(100)
    forest = make("breiman", n_estimators=40, max_features=2, oob_score=True)
    found = importance.refit(forest.fit(X, y)).importance
    error = np.mean((forest.oob_prediction_ - y) ** 2)
    for column in X:
        without = forest.fit(X.drop(columns=column), y).oob_prediction_
        assert found[column] == pytest.approx(np.mean((without - y) ** 2) - error)
