"""The estimated variance of a forest, against formulas and against many samples."""

import pickle
import re
import tracemalloc
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rfbook import models
from rfbook.forest.readings import jackknife, variance
from tests.cast import make, sample
from tests.forest.weighted import fit_weighted
from tests.naive import uncertainty as naive

pytestmark = pytest.mark.filterwarnings("ignore:.*trees are too few")
HALF = {"bootstrap": False, "max_samples": 0.5}
METHODS = pytest.mark.parametrize("method", ["ij", "jackknife"])
RESAMPLES = pytest.mark.parametrize(
    "rows", [{}, {"max_samples": 0.5}, HALF, HALF | {"honest": True}], ids=str
)


def own(forest, *arguments, **options):
    """From the forest's own trees alone."""
    return forest.predict_variance(*arguments, extra_trees=0, **options)


@METHODS
@RESAMPLES
def test_it_matches_the_formulas_of_the_paper(method, rows):
    """The paper takes off the mean of the noise, and we an estimate that follows each tree."""
    X, y = models.Hill().sample(30, 0)
    forest = make("breiman", n_estimators=3000, **rows).fit(X, y)
    counts, queries = forest.inbag_counts(), X[:5] / 2 + 0.25
    expected = [
        naive.variance(trees, counts, method, forest.bootstrap)
        for trees in forest.predict_trees(queries)
    ]
    assert_allclose(own(forest, queries, method, positive=False), expected, rtol=0.01)


@pytest.mark.parametrize("method", ["ij", "jackknife", "mean"])
@pytest.mark.parametrize("rows", [{}, {"max_samples": 0.5}, HALF], ids=str)
def test_a_few_uncut_trees_give_the_variance_of_the_mean_on_average(method, rows):
    X, y = np.zeros((40, 1)), np.random.default_rng(0).normal(size=40)
    forests = (make("breiman", n_estimators=60, random_state=k, **rows) for k in range(150))
    found = [own(f.fit(X, y), [[0]], method, positive=False)[0] for f in forests]
    assert np.mean(found) == pytest.approx(y.var() / 40, rel=0.2)  # Uncorrected: 1.7 to 2.3 times.


@pytest.mark.parametrize(
    ("rows", "ij", "jackknife"),
    [
        ({}, (0.5, 1), (1, 2)),
        ({"bootstrap": False, "max_samples": 0.25}, (0.9, 1.6), (0.9, 1.6)),
        (HALF | {"honest": True}, (0.9, 1.6), (0.9, 1.6)),
    ],
    ids=["bootstrap", "subsample", "honest"],
)
def test_it_is_near_the_variance_over_many_samples(rows, ij, jackknife):
    """It errs on the side that theory says, and follows the noise from place to place."""
    rng = np.random.default_rng(0)
    queries, found = rng.random((30, 2)), []
    for seed in range(120):
        forest = make("breiman", n_estimators=300, min_samples_leaf=3, random_state=seed, **rows)
        X = rng.random((60, 2))
        forest.fit(X, 2 * X[:, 0] + (0.5 + 2 * X[:, 1]) * rng.normal(size=60))
        estimates = [own(forest, queries, method) for method in ("ij", "jackknife")]
        found.append([forest.predict(queries), *estimates])
    predictions, *estimates = np.swapaxes(found, 0, 1)
    truth = predictions.var(axis=0, ddof=1)
    for estimate, (least, most) in zip(estimates, [ij, jackknife], strict=True):
        assert least < estimate.mean() / truth.mean() < most
        assert np.corrcoef(estimate.mean(axis=0), truth)[0, 1] > 0.5


def test_with_twice_the_draws_the_mean_of_the_two_methods_mends_the_first():
    model, found = models.Friedman1(5), []
    queries = model.sample(30, random_state=999)[0]
    for seed in range(60):
        forest = make("breiman", n_estimators=600, max_samples=2.0, random_state=seed)
        forest.fit(*model.sample(50, random_state=seed))
        estimates = [own(forest, queries, method, False) for method in ("ij", "mean", "jackknife")]
        found.append([forest.predict(queries), *estimates])
    predictions, *estimates = np.swapaxes(found, 0, 1)
    ij, mean, jackknife = np.mean(estimates, axis=(1, 2)) / predictions.var(axis=0, ddof=1).mean()
    assert_array_equal(own(forest, queries), own(forest, queries, "mean"))
    assert ij < 0.5 < mean < 1.25 and jackknife > 1.5 * mean


@METHODS
@pytest.mark.filterwarnings("ignore:The jackknife ignores")
@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("breiman", {"n_estimators": 3}),
        ("breiman", {"n_estimators": 20, "honest": True}),
        ("rule", {"n_estimators": 10, "params": 2, "max_samples": 10}),
        ("rule", {"n_estimators": 10, "params": 2, "max_samples": 10, "empty_cells": "zero"}),
    ],
    ids=str,
)
def test_by_default_it_is_never_negative_or_nan(name, parameters, method):
    forest, queries = make(name, **parameters).fit(*sample()), sample(300, seed=1)[0]
    raw, found = (own(forest, queries, method, positive) for positive in (False, True))
    assert raw.min() < 0
    assert np.isfinite(found).all() and (found >= np.maximum(raw, 0)).all()


def test_trees_that_agree_give_zero_and_no_warning():
    X = np.repeat([[0.0], [1.0], [2.0]], 30, axis=0)
    with warnings.catch_warnings(action="error"):
        for y in [np.full(90, 0.1), 0.1 + X[:, 0] ** 2 / 3]:
            assert_array_equal(make("breiman").fit(X, y).predict_variance(X), 0)


def test_where_no_tree_votes_it_is_the_variance_of_the_mean():
    (X, y), queries = sample(), sample(200, seed=1)[0]
    forest = make("rule", n_estimators=10, params=1, max_samples=10).fit(X, y)
    voters = np.isfinite(forest.predict_trees(queries)).sum(axis=1)
    found = own(forest, queries)
    assert {0, 1} <= set(voters)
    assert_allclose(found[voters == 0], y.var() / 60)
    assert_allclose(found[voters == 1], y.var())


def test_skipped_trees_do_not_dilute_it():
    X = np.repeat([[0.1], [0.9]], [4, 196], axis=0)  # Two trees in three have no row on the left.
    y = np.append([-1.0, -1, 1, 1], np.zeros(196))
    forest = make("rule", n_estimators=3000, params=20, max_samples=20).fit(X, y)
    assert own(forest, [[0.1]]) == pytest.approx(np.var(y[:4]) / 4, rel=0.4)


@METHODS
@pytest.mark.parametrize(("scale", "shift"), [(-7, 0), (1e140, 0), (1e-140, 0), (1, 1e9)])
def test_it_scales_with_the_square_of_y_and_ignores_a_shift(scale, shift, method):
    X, y = sample()
    forest = make("non_adaptive", n_estimators=50, bootstrap=True)
    expected = own(forest.fit(X, y), 1 - X, method)
    found = own(forest.fit(X, scale * y + shift), 1 - X, method)
    assert_allclose(found / scale**2, expected, rtol=1e-9)


def test_the_greedy_forest_has_the_same_invariance():
    X, y = models.Hill().sample(60, 0)
    forest = make("breiman", n_estimators=50, min_samples_leaf=5, max_features=1)
    expected = own(forest.fit(X, y), 1 - X)
    assert_allclose(own(forest.fit(X, 3 * y + 1000), 1 - X), 9 * expected, rtol=1e-9)


@METHODS
def test_it_depends_on_no_other_query_and_on_no_block_or_thread(method, monkeypatch):
    forest, queries = make("breiman", n_estimators=40).fit(*sample()), sample(100, seed=1)[0]
    together = own(forest, queries, method)
    alone = [own(forest, [x], method)[0] for x in queries[:10]]
    assert_allclose(alone, together[:10], rtol=1e-10)
    assert_array_equal(own(forest.set_params(n_jobs=2), queries, method), together)
    monkeypatch.setattr(variance, "ANSWERS_AT_ONCE", 1000)
    monkeypatch.setattr(jackknife, "VALUES_AT_ONCE", 300)
    assert_allclose(own(forest, queries[::-1], method), together[::-1], rtol=1e-10)
    assert_allclose(own(forest, queries[:30], method), together[:30], rtol=1e-10)


def test_it_warns_of_too_few_trees_and_the_number_that_it_names_is_enough():
    (X, y), (queries, _) = models.Hill().sample(200, 0), models.Hill().sample(100, 1)
    with pytest.warns(UserWarning, match="60 trees are too few") as caught:
        own(make("breiman", n_estimators=60).fit(X, y), queries)
    assert caught[0].filename == __file__
    needed = int(re.search(r"extra_trees=(\d+)", str(caught[0].message))[1])
    forests = [make("breiman", n_estimators=60, random_state=k).fit(X, y) for k in range(6)]
    with warnings.catch_warnings(action="error"):
        found = np.array([f.predict_variance(queries, extra_trees=needed) for f in forests])
    assert 0.2 < np.median(found.std(axis=0, ddof=1) / found.mean(axis=0)) < 0.5


def test_the_jackknife_warns_of_rows_that_it_cannot_leave_out():
    forest = make("breiman").fit(*sample())
    count = np.sum(np.ptp(1 * (forest.inbag_counts() == 0), axis=1) == 0)
    with pytest.warns(UserWarning, match=f"ignores {count} rows"):
        own(forest, [[0, 0, 0]], "jackknife")


@METHODS
@pytest.mark.parametrize("bootstrap", [True, False])
def test_rows_of_weight_zero_have_no_influence(bootstrap, method):
    (X, y), weights = models.Hill().sample(90, 0), np.arange(90) % 3
    kept = weights > 0
    with_them = fit_weighted(X, np.where(kept, y, 1e3), weights, bootstrap=bootstrap)
    without = fit_weighted(X[kept], y[kept], weights[kept], bootstrap=bootstrap)
    assert_allclose(own(with_them, X, method), own(without, X, method))


def test_memory_does_not_grow_with_queries_times_trees(monkeypatch):
    monkeypatch.setattr(variance, "ANSWERS_AT_ONCE", 2**15)
    forest, queries = make("breiman", n_estimators=200).fit(*sample()), sample(20_000)[0]
    own(forest, queries[:1])
    tracemalloc.start()
    own(forest, queries)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 10**6  # A quarter of the trees' predictions.


def test_what_has_no_estimate_is_refused():
    X, y = sample()
    with pytest.raises(ValueError, match="Set bootstrap=True or a lower max_samples"):
        make("breiman", bootstrap=False, honest=True).fit(X, y).predict_variance(X)
    with pytest.raises(ValueError, match="never resamples"):
        make("exact").fit(X, y).predict_variance(X)
    with pytest.raises(ValueError, match="far more than 2"):
        own(make("breiman", n_estimators=2).fit(X, y), X)
    with pytest.raises(ValueError, match="method"):
        make("breiman").fit(X, y).predict_variance(X, "bootstrap")
    for extra_trees in (-1, 0.5, "many"):
        with pytest.raises(ValueError, match="extra_trees"):
            make("breiman").fit(X, y).predict_variance(X, extra_trees=extra_trees)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [("breiman", {}), ("classifier", {}), ("median", {"max_samples": 0.3}), ("breiman", HALF)],
    ids=str,
)
def test_by_default_it_is_what_a_large_forest_would_give(name, parameters):
    (X, y), (queries, _) = sample(300), sample(60, seed=1)
    large = own(make(name, n_estimators=20_000, random_state=1, **parameters).fit(X, y), queries)
    forest, counted = make(name, n_estimators=50, **parameters).fit(X, y), large > large.max() / 100
    stored = pickle.dumps(forest)
    with warnings.catch_warnings(action="error"):
        ratios = forest.predict_variance(queries)[counted] / large[counted]
    assert np.median(abs(ratios - 1)) < 0.25
    assert np.median(own(forest, queries)[counted] / large[counted]) > 1.5
    assert pickle.dumps(forest) == stored


def test_the_extra_trees_are_the_same_for_any_queries_threads_and_later_settings(monkeypatch):
    forest, queries = make("breiman").fit(*sample(100)), sample(12, seed=1)[0]
    expected = forest.predict_variance(queries)
    forest.set_params(n_jobs=2, max_depth=1, bootstrap=False, random_state=7, n_estimators=9)
    assert_array_equal(forest.predict_variance(queries), expected)
    assert_allclose(forest.predict_variance(queries[5:6]), expected[5:6], rtol=1e-10)
    monkeypatch.setattr(variance, "ANSWERS_AT_ONCE", 30_000)
    monkeypatch.setattr(variance, "NODES_AT_ONCE", 50_000)
    assert_allclose(forest.predict_variance(queries), expected, rtol=1e-10)


def test_extra_trees_are_not_all_held_at_once(monkeypatch):
    monkeypatch.setattr(variance, "NODES_AT_ONCE", 2**15)
    monkeypatch.setattr(jackknife, "VALUES_AT_ONCE", 2**15)
    forest = make("breiman").fit(*sample(1000))
    forest.predict_variance([[0, 0, 0]], extra_trees=3)
    tracemalloc.start()
    forest.predict_variance([[0, 0, 0]], extra_trees=5000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**7  # The nodes would take 40 MB, and the counts 20.


def test_only_a_long_wait_shows_progress(capsys, monkeypatch):
    forest = make("breiman").fit(*sample())
    for seconds in (600, 0):
        monkeypatch.setattr(variance, "SECONDS_BEFORE_PROGRESS", seconds)
        forest.predict_variance([[0, 0, 0]])
        assert ("predict_variance" in capsys.readouterr().err) == (seconds == 0)


def test_each_class_has_the_variance_of_its_indicator():
    X, y = sample()
    classes = make("classifier", n_estimators=40, max_depth=1).fit(X, np.where(y > 0, "yes", "no"))
    numbers = make("breiman", n_estimators=40, max_depth=1).fit(X, y > 0)
    expected = np.tile(numbers.predict_variance(1 - X, extra_trees=100), (2, 1)).T
    assert_allclose(classes.predict_variance(1 - X, extra_trees=100), expected, rtol=1e-8)


@pytest.mark.parametrize("rows", [{}, HALF], ids=str)
def test_uncut_trees_give_the_variance_of_a_weighted_mean_of_groups(rows):
    rng = np.random.default_rng(0)
    groups, weights = np.arange(400) // 4, rng.uniform(0.1, 1, 400)
    y = rng.normal(size=100)[groups] + rng.normal(0, 0.5, 400)
    pulls = np.bincount(groups, weights * (y - np.average(y, weights=weights))) / weights.sum()
    forest = make("breiman", **rows).fit(np.zeros((400, 1)), y, weights, groups)
    found = forest.predict_variance([[0]], extra_trees=10_000)
    assert found == pytest.approx(pulls @ pulls, rel=0.08)
