"""Weighted rows and classes in Breiman's forests."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from sklearn.metrics import accuracy_score, balanced_accuracy_score, r2_score

from rfbook import importance
from rfbook.core.seeds import draw_seeds
from rfbook.kernels.resample import share_draws
from tests.cast import BREIMAN, answers, each, make, sample, table
from tests.naive import breiman as naive

either = pytest.mark.parametrize("bootstrap", [False, True])


@each(BREIMAN)
def test_without_the_bootstrap_each_cut_is_the_best_for_the_weighted_rows(name):
    (X, y), weights = sample(50, 2), np.random.default_rng(0).lognormal(size=50)
    forest = make(name, n_estimators=1, bootstrap=False, max_features=None).fit(X, y, weights)
    tree, y, gains = forest.tree(), naive.as_columns(y, name == "classifier"), np.zeros(2)
    paths = [naive.path(tree, x) for x in X]
    for node in range(len(tree.left)):
        rows = np.flatnonzero([node in path for path in paths])
        assert_allclose(tree.value[node], np.average(y[rows], axis=0, weights=weights[rows]))
        if not tree.is_leaf[node]:
            cuts = naive.all_cuts(X, y, weights, rows)
            [gain] = [g for g, *cut in cuts if cut == [tree.feature[node], tree.threshold[node]]]
            assert gain == pytest.approx(max(cuts)[0], rel=1e-6)
            gains[tree.feature[node]] += gain
    assert_allclose(forest.feature_importances_, gains / gains.sum(), rtol=1e-6)


def test_sharing_the_draws_matches_its_definition():
    rng = np.random.default_rng(0)
    counts, weights, sizes = rng.poisson(size=(20, 30)), rng.random(30), rng.integers(1, 5, 30)
    streams = draw_seeds(0, 20)
    shifts, found = [next(naive.uniforms(seed)) for seed in streams], counts.astype(np.uint32)
    share_draws(streams, weights, sizes, found)
    expected = [
        naive.shared_draws(c, weights, sizes, u) for c, u in zip(counts, shifts, strict=True)
    ]
    assert_array_equal(found, expected)


def test_the_bootstrap_draws_rows_in_proportion_to_their_weights():
    weights = np.tile([0, 1, 2, 5.0], 200)
    counts = (
        make("breiman", n_estimators=200, max_depth=1).fit(*sample(800), weights).inbag_counts()
    )
    assert_array_equal(counts.sum(axis=0), 600)
    assert_allclose(counts.reshape(200, 4, -1).mean(axis=(0, 2)), weights[:4] * 3 / 8, rtol=0.03)


@each(BREIMAN)
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("rows", [{}, {"honest": True}, {"bootstrap": False, "max_samples": 0.6}])
def test_whatever_the_weights_every_row_is_often_out_of_bag(name, rows, seed):
    weights = np.random.default_rng(seed).lognormal(sigma=4**seed, size=60)
    forest = make(name, n_estimators=1000, max_depth=1, random_state=seed, **rows)
    counts = forest.fit(*sample(), weights).inbag_counts()
    assert np.mean(counts == 0, axis=1).min() > 0.29  # Five standard errors below 1 / e.
    assert counts.sum(axis=0).min() == (36 if "max_samples" in rows else 60)


@either
def test_two_groups_that_no_column_parts_are_averaged_by_weight(bootstrap):
    y = np.arange(2000) % 2
    forest = make("breiman", bootstrap=bootstrap).fit(np.zeros((2000, 1)), y, 1 + 8 * y)
    assert_allclose(forest.predict_trees([[0]]), 0.9, atol=5 * np.sqrt(0.09 / 2000))


@each(BREIMAN)
@either
@pytest.mark.parametrize("honest", [False, True])
def test_a_row_of_weight_zero_has_no_influence(name, bootstrap, honest):
    (X, y), weights = table(80), np.random.default_rng(0).integers(0, 3, 80)
    y, kept = y.round().clip(0, 2), weights > 0
    forest = make(name, bootstrap=bootstrap, honest=honest, max_depth=3)
    expected = answers(forest.fit(X[kept], y[kept], weights[kept]), X)
    assert_allclose(answers(forest.fit(X, y, weights.tolist()), X), expected, atol=1e-14)
    assert not forest.weights(X)[:, ~kept].nnz
    y = naive.as_columns(y, name == "classifier")
    assert_allclose(forest.weights(X) @ y, expected.reshape(80, -1), atol=1e-14)


def test_the_out_of_bag_score_ignores_rows_of_weight_zero():
    (X, y), weights = sample(), np.arange(60) % 3
    forest = make("breiman", n_estimators=50, oob_score=True)
    score = forest.fit(X, y, weights).oob_score_
    assert forest.fit(X, np.where(weights, y, 100), weights).oob_score_ == pytest.approx(score)


def readings(forest, X):
    found = [answers(forest, X), forest.inbag_counts(), forest.oob_score_]
    found += [forest.predict_variance(X[:5], extra_trees=20), importance.permutation(forest, 0)]
    found += [importance.refit(forest), importance.impurity(forest)]
    bars = getattr(forest, "predict_interval", None) or forest.predict_set
    return [np.asarray(each) for each in [*found, bars(X, 0.6)]]


@each(BREIMAN)
@either
@pytest.mark.filterwarnings("ignore:.*trees are too few")
@pytest.mark.parametrize("seed", range(4))
def test_only_the_proportions_of_the_weights_matter(name, bootstrap, seed):
    (X, y), rng = sample(seed=seed), np.random.default_rng(seed)
    weights = rng.integers(0, 5, 60) if seed % 2 else rng.lognormal(size=60)
    forest = make(name, n_estimators=60, bootstrap=bootstrap, max_samples=0.7, oob_score=True)
    expected = readings(forest.fit(X, y, weights), 1 - X)
    for scale in [1 / weights.sum(), 3, 1e-290, 1e300]:
        assert_equal(readings(forest.fit(X, y, scale * weights), 1 - X), expected)
    assert_equal(readings(forest.fit(X, y, 0.3), X), readings(forest.fit(X, y), X))


@each(BREIMAN)
@either
@pytest.mark.parametrize("seed", range(3))
def test_the_out_of_bag_score_is_weighted(name, bootstrap, seed):
    (X, y), weights = sample(seed=seed), np.random.default_rng(seed).lognormal(size=60)
    forest = make(name, n_estimators=60, bootstrap=bootstrap, max_samples=0.7, oob_score=True)
    left_out = forest.fit(X, y, weights).inbag_counts() == 0
    votes = np.einsum(
        "it,it...->i...", left_out / left_out.sum(1)[:, None], forest.predict_trees(X)
    )
    score, said = (r2_score, votes) if name == "breiman" else (accuracy_score, votes.argmax(axis=1))
    assert forest.oob_score_ == pytest.approx(score(y, said, sample_weight=weights))


def test_a_fraction_for_max_samples_is_one_of_the_rows_with_weight():
    forest = make("breiman", max_samples=0.5).fit(*sample(), np.arange(60) % 3 / 100)
    assert_array_equal(forest.inbag_counts().sum(axis=0), 20)


def test_a_rare_class_is_judged_as_on_new_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30_000, 4))
    y, shuffled = X[:, 0] + 0.5 * rng.normal(size=len(X)) > 2.3, X[4000:].copy()
    forest = make("classifier", n_estimators=60, class_weight="balanced", oob_score=True)
    forest.fit(X[:4000], y[:4000])
    X, y, shuffled[:, 0] = X[4000:], y[4000:], rng.permutation(shuffled[:, 0])
    before, after = (2 * (forest.predict_trees(Q)[..., 1].T - y) ** 2 for Q in (X, shuffled))
    rises = importance.permutation(forest, 0).importance
    expected = np.average((after - before).mean(axis=0), weights=1 / np.bincount(y)[1 * y])
    assert rises[0] == pytest.approx(expected, abs=0.12) and expected > 0.3
    assert rises[1:].abs().max() < 0.06
    assert forest.oob_score_ == pytest.approx(
        balanced_accuracy_score(y, forest.predict(X)), abs=0.15
    )


def test_class_weights_find_labels_that_look_like_numbers():
    forest = make("classifier", n_estimators=200, class_weight={"1": 3, "2": 1})
    forest.fit(np.zeros((400, 1)), ["1", "2"] * 200)
    assert_allclose(forest.predict_proba([[0]]), [[0.75, 0.25]], atol=0.01)
    with pytest.raises(ValueError, match=r"class_weight names \[1\], but the classes are \['1'"):
        forest.set_params(class_weight={1: 3}).fit([[0], [1]], ["1", "2"])


@either
def test_class_weights_multiply_the_sample_weights(bootstrap):
    (X, y), weights = sample(), 1.0 + np.arange(60) % 4
    labels, codes = np.array([*"abc"])[y.astype(int)], y.astype(int)
    balanced = weights.sum() / (3 * np.bincount(codes, weights))
    for class_weight, factors in [({"a": 4, "c": 0}, np.array([4, 1, 0])), ("balanced", balanced)]:
        forest = make("classifier", bootstrap=bootstrap, max_depth=2)
        expected = forest.fit(X, labels, weights * factors[codes]).predict_proba(X)
        forest.set_params(class_weight=class_weight).fit(X, labels, weights)
        assert_allclose(forest.predict_proba(X), expected)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 1, -2], "sample_weight, at position 2, holds -2"),
        ([1, None, 1], "sample_weight, at position 1, holds a missing value"),
        ([np.inf, 1, 1], "sample_weight, at position 0, holds an infinity"),
        ([1, 1], r"shape \(3,\)"),
        ([0, 0, 0], "weight of zero"),
    ],
)
def test_a_bad_weight_is_located(weights, message):
    with pytest.raises(ValueError, match=message):
        make("breiman").fit(*sample(3), weights)


def test_a_negative_class_weight_is_refused():
    with pytest.raises(ValueError, match="class_weight must be finite and not negative"):
        make("classifier", class_weight={0: -1}).fit(*sample())
