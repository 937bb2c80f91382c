"""All that is read from a forest follows from its trees and its rows, whatever the forest."""

import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

from rfbook.forest import trees
from rfbook.forest.nodes import cart
from rfbook.forest.readings import members, out_of_bag, weights
from tests import rules
from tests.cast import BREIMAN, CLASSIFIERS, FORESTS, answers, each, make, sample
from tests.naive import forests as naive

VARIANTS = pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("breiman", {"min_samples_leaf": 2}),
        ("breiman", {"honest": True}),
        ("classifier", {"min_samples_leaf": 3}),
        ("classifier", {"honest": True, "bootstrap": False, "max_samples": 0.7}),
        ("non_adaptive", {"bootstrap": True, "max_samples": 1.6}),
        ("centered", {"n_leaves": 32}),
        ("centered", {"n_leaves": 1024, "empty_cells": "skip"}),
        ("guided", {"n_leaves": 16, "empty_cells": "skip"}),
        ("rule", {"bootstrap": True, "honest": True}),
        ("rule", {"max_samples": 30, "empty_cells": "zero"}),
        ("voting", {"voting": "soft", "bootstrap": True, "max_leaf_nodes": 12}),
    ],
    ids=str,
)


@pytest.fixture(params=[False, True], ids=["one batch", "many batches"])
def batches(request, monkeypatch):
    if request.param:
        for module in (trees, weights, out_of_bag):
            monkeypatch.setattr(module, "PAIRS_PER_TASK", 200)
        monkeypatch.setattr(cart, "VALUES_PER_TASK", 400)
        monkeypatch.setattr(members, "KEPT_BYTES", 5000)
        monkeypatch.setattr("rfbook.kernels.votes.MOST_VALUES", 1)


@VARIANTS
def test_each_reader_agrees_with_the_trees(name, parameters, batches):
    (X, y), (queries, _) = sample(), sample(25, seed=1)
    forest = make(name, n_estimators=11, n_jobs=2, **parameters).fit(X, y)
    points, counts = np.vstack([X, queries]), forest.inbag_counts()
    votes = forest._rows_.draw(slice(0, 11)).voters
    structures = [forest.tree(index) for index in range(11)]
    by_tree = np.array(
        [naive.tree_weights(t, X, v, points) for t, v in zip(structures, votes, strict=True)]
    )
    skips = getattr(forest, "empty_cells", None) == "skip"
    heard = by_tree.any(axis=2) | (not skips)

    outcomes = (y[:, None] == np.unique(y)) * 1.0 if name in CLASSIFIERS else y
    said = by_tree @ outcomes
    said[~heard] = np.nan
    assert_allclose(forest.predict_trees(points), said.swapaxes(0, 1), atol=1e-14)
    voiced = heard.any(axis=0)
    mean = by_tree.sum(axis=0)[voiced] / heard.sum(axis=0)[voiced, None]
    for _ in range(2):  # The second call reads what the first one kept.
        assert_allclose(forest.weights(points).toarray()[voiced], mean, atol=1e-14)
    assert_allclose(answers(forest, points)[voiced], mean @ outcomes, atol=1e-14)

    leaves = np.array([[naive.leaf(tree, x) for tree in structures] for x in points])
    assert_array_equal(forest.apply(points), leaves)
    together = (leaves[:, None] == leaves).mean(axis=2)
    assert_allclose(forest.proximity(X, queries), together[:60, 60:])
    assert_allclose(forest.proximity(points), together)

    assert (counts.sum(axis=0) == counts[:, 0].sum()).all() and (votes <= counts.T).all()
    if (counts == 0).any():
        out = (counts.T == 0) & heard[:, :60]
        expected = (by_tree[:, :60] * out[..., None]).sum(axis=0) / out.sum(axis=0).clip(1)[:, None]
        assert_allclose(forest.oob_weights().toarray(), expected, atol=1e-14)
    else:
        with pytest.raises(ValueError, match="oob_weights needs rows left out"):
            forest.oob_weights()


@each(BREIMAN)
@pytest.mark.parametrize("honest", [False, True])
def test_batches_and_threads_change_no_tree_and_no_out_of_bag_sum(name, honest, monkeypatch):
    X, y = sample(100)
    y = y if name == "classifier" else y + X[:, 1]

    def fit(n_jobs):
        settings = {"honest": honest, "oob_score": True, "min_samples_leaf": 3, "n_jobs": n_jobs}
        forest = make(name, n_estimators=50, **settings).fit(X, y)
        oob = forest.oob_decision_function_ if name == "classifier" else forest.oob_prediction_
        return forest, [answers(forest, 1 - X), oob, forest.feature_importances_]

    _, whole = fit(1)
    monkeypatch.setattr(cart, "VALUES_PER_TASK", 800)
    monkeypatch.setattr(out_of_bag, "PAIRS_PER_TASK", 700)
    (_, one), (forest, three) = fit(1), fit(3)
    assert_equal(three, one)
    assert_array_equal(one[0], whole[0])
    for parted, joined in zip(one, whole, strict=True):
        assert_allclose(parted, joined, atol=1e-14)
    outcomes = y[:, None] == forest.classes_ if name == "classifier" else y
    assert_allclose(forest.oob_weights() @ outcomes, one[1], atol=1e-14)


@each(FORESTS)
def test_weights_drop_the_rows_once_and_the_pickle_does_not_grow(name, monkeypatch):
    X, y = sample()
    forest = make(name).fit(X, y)
    stored, first = pickle.dumps(forest), forest.weights(X[:1]).toarray()
    monkeypatch.setattr(members, "index", None)
    assert_array_equal(forest.weights(X[:1]).toarray(), first)
    assert pickle.dumps(forest) == stored


def test_a_second_fit_does_not_read_the_first_one_s_leaves():
    (X, y), (other, _) = sample(), sample(seed=1)
    forest = make("breiman")
    forest.fit(other, y).weights(X)
    assert_allclose(forest.fit(X, y).weights(X) @ y, forest.predict(X), atol=1e-14)


def test_the_infinite_forest_has_proximities_but_no_single_tree():
    forest = make("exact", n_leaves=2, probabilities=[0.5, 0.3, 0.2]).fit(*sample())
    assert_allclose(forest.proximity([[0.1] * 3], [[0.9, 0.2, 0.2], [0.2, 0.9, 0.9]]), [[0.5, 0.5]])
    for read in (forest.inbag_counts, lambda: forest.predict_trees([[0.1] * 3])):
        with pytest.raises(ValueError, match="no single tree"):
            read()


def test_too_many_proximities_are_refused():
    with pytest.raises(ValueError, match="limit is 250,000,000"):
        make("breiman").fit(*sample()).proximity(np.zeros((20_000, 3)))


def test_labels_of_many_classes_take_little_more_memory_than_the_answer():
    X, queries = sample(4000)[0], sample(50_000, seed=1)[0]
    forest = make("classifier", n_estimators=1, max_depth=3).fit(X, np.arange(4000) // 2)
    expected = forest.predict_proba(queries[-100:]).argmax(axis=1)
    tracemalloc.start()
    predicted = forest.predict(queries)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 25 * 10**6
    assert_array_equal(predicted[-100:], expected)


@pytest.mark.parametrize("voting", ["soft", "hard"])
def test_classes_may_skip_empty_cells_as_numbers_do(voting):
    (X, y), (queries, _) = sample(), sample(200, seed=1)
    forest = make("voting", rule=rules.timed, params=4, max_samples=8, voting=voting)
    forest, indicators = forest.fit(X, 10 * y), y[:, None] == np.unique(y)
    is_silent = np.isnan(forest.predict_trees(queries)).all(axis=(1, 2))
    assert 0 < is_silent.sum() < 200
    assert_allclose(forest.predict_proba(queries), forest.weights(queries) @ indicators)
    assert_allclose(forest.predict_proba(queries[is_silent])[0], indicators.mean(axis=0))
    oob, votes = forest.oob_weights(), out_of_bag.mean_votes(forest._fitted(), "test").votes
    is_heard = oob.sum(axis=1) > 0
    assert_allclose(votes[is_heard], (oob @ indicators)[is_heard])
