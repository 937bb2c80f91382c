import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rfbook
from rfbook import TunedForestClassifier, TunedForestRegressor, importance, models
from rfbook.estimators import tuned
from rfbook.forest.nodes import left_out
from rfbook.forest.nodes.cart import make_rules, ranked
from tests.cast import answers, sample, table
from tests.naive import left_out as naive

KINDS = pytest.mark.parametrize("kind", ["Regressor", "Classifier"])


def forests(kind):
    return getattr(rfbook, f"TunedForest{kind}"), getattr(rfbook, f"BreimanForest{kind}")


def pruned_losses(forest, sizes, n_trees):
    """The jury grows the forest's own trees again."""
    X, outcomes, rows, *_ = forest._fitted()
    d, settings = X.shape[1], {"max_features": forest.max_features}
    rules = make_rules(rows, d, n_classes=outcomes.n_classes, **settings)
    jury = left_out.Jury(ranked(X, outcomes, rows, d, None), rows)
    return jury.losses(rows, rules, np.array(sizes), n_trees) / outcomes.scale**2


@KINDS
@pytest.mark.parametrize("weights", [np.ones(60), np.arange(60) % 4 / 3], ids=["plain", "weighted"])
def test_the_kernels_agree_with_their_naive_twins(kind, weights):
    X, y = sample()
    forest = forests(kind)[1](8, random_state=0).fit(X, y, weights)
    outcomes = np.eye(3)[y.astype(int)] if kind == "Classifier" else y[:, np.newaxis]
    trees, counts, sizes = [*map(forest.tree, range(8))], forest.inbag_counts().T, [2, 5, 16, 99]

    losses = [naive.pruned_loss(trees, X, outcomes, counts, weights, s, 50) for s in sizes]
    assert_allclose(pruned_losses(forest, sizes, 50), losses)
    pairs = zip(trees, counts, strict=True)
    gains = sum(naive.confirmed_gains(t, X, outcomes, votes, weights) for t, votes in pairs).clip(0)
    assert_allclose(left_out.confirmed_shares(*forest._fitted()[:4], None), gains / gains.sum())


def test_a_few_full_trees_foretell_the_loss_of_many_smaller_ones():
    X, y = models.Friedman1(6).sample(1500, random_state=0)
    few = rfbook.BreimanForestRegressor(30, random_state=0).fit(X, y)
    for size, loss in zip([2, 64], pruned_losses(few, [2, 64], 150), strict=True):
        # A row is out of bag in about 150 of these.
        many = rfbook.BreimanForestRegressor(400, min_samples_split=size, oob_score=True)
        errors = many.set_params(random_state=1).fit(X, y).oob_prediction_ - y
        assert loss == pytest.approx(np.mean(errors**2), rel=0.15)


def test_a_fair_sample_of_a_large_table_judges_as_the_whole_would(monkeypatch):
    X, y = models.Friedman1(6).sample(6000, random_state=0)
    y[3000:] *= 2  # So the first rows would not do.
    forest = rfbook.BreimanForestRegressor(20, random_state=0).fit(X, y)
    by_all = pruned_losses(forest, [2, 64], 150)
    monkeypatch.setattr(left_out, "MOST_ERRORS", 3000)
    by_half = pruned_losses(forest, [2, 64], 150)
    assert by_half == pytest.approx(by_all, rel=0.1) and all(by_half != by_all)


@KINDS
def test_it_is_breimans_forest_at_the_first_setting_of_its_table(kind):
    (Tuned, Breiman), (X, y) = forests(kind), table(200)
    y = y.round() if kind == "Classifier" else y
    options = {"sample_weight": np.arange(200) % 3, "groups": np.arange(200) // 2}
    forest = Tuned(60, random_state=3).fit(X, y, **options)
    plain = Breiman(60, oob_score=True, random_state=3, **forest.best_params_).fit(X, y, **options)
    assert_array_equal(answers(forest, X), answers(plain, X))
    assert forest.oob_score_ == plain.oob_score_
    assert_array_equal(*(f.predict_variance(X[:2], extra_trees=3000) for f in (forest, plain)))
    pd.testing.assert_frame_equal(importance.refit(forest), importance.refit(plain))

    tried = pickle.loads(pickle.dumps(forest)).tuning_
    assert tried.iloc[0, :2].to_dict().items() < forest.best_params_.items()
    assert tried.loss[0] <= 1.03 * tried.loss[tried.trees == tried.trees.max()].min()
    assert tried.trees.min() < tried.trees.max()


@pytest.mark.parametrize("seed", range(3))
def test_it_draws_many_candidates_for_a_sparse_signal_and_keeps_large_nodes_in_noise(seed):
    rng = np.random.default_rng(seed)
    X = rng.random((800, 16))
    sparse = TunedForestRegressor(random_state=seed).fit(X, X[:, 0] * X[:, 1]).best_params_
    assert sparse["max_features"] >= 10 and sparse["min_samples_split"] <= 8
    noisy = TunedForestClassifier(random_state=seed).fit(X[:, :2] // 0.05, rng.random(800) < 0.5)
    assert noisy.best_params_["min_samples_split"] >= 64 and noisy.best_params_["max_samples"] == 1


@pytest.mark.parametrize("seed", range(3))
def test_where_detail_wins_it_draws_twice_the_rows_and_keeps_its_error_bars(seed):
    """The response is arbitrary on a grid, so a tree must have seen a point to know it."""
    rng = np.random.default_rng(seed)
    X = rng.integers(20, size=(6000, 2))
    y = rng.normal(size=(20, 20))[*X.T] + 0.05 * rng.normal(size=6000)
    seen, new = (X[:1000], y[:1000]), (X[1000:], y[1000:])
    forest = TunedForestRegressor(random_state=seed).fit(*seen)
    assert forest.inbag_counts().sum(axis=0).tolist() == [2000] * 500
    once = rfbook.BreimanForestRegressor(
        random_state=0, **forest.best_params_ | {"max_samples": 1.0}
    )
    assert forest.score(*new) > once.fit(*seen).score(*new)
    assert forest.oob_score_ == pytest.approx(forest.score(*new), abs=0.1)
    low, high = forest.predict_interval(new[0]).T
    assert np.mean((low <= new[1]) & (new[1] <= high)) == pytest.approx(0.9, abs=0.07)


@KINDS
def test_what_is_read_out_of_bag_belongs_to_the_last_fit_and_to_no_refill(kind):
    (Tuned, _), (X, y) = forests(kind), sample()
    votes = "oob_decision_function_" if kind == "Classifier" else "oob_prediction_"
    forest, fresh = Tuned(40, random_state=0), Tuned(40, random_state=0).fit(X[:40], y[:40])
    for name in ("oob_score_", votes, "feature_importances_"):
        assert not hasattr(Tuned(), name)
        getattr(forest.fit(X, y), name)
        with pytest.raises(AttributeError, match=f"refill leaves no row out, so has no {name}"):
            getattr(forest.refill(X[:9], y[:9]), name)
        assert_array_equal(getattr(forest.fit(X[:40], y[:40]), name), getattr(fresh, name))


def test_on_pure_noise_the_choice_flatters_neither_the_score_nor_the_intervals():
    gaps, covered = [], []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        X, y = rng.random((1100, 8)), rng.normal(size=1100)
        forest = TunedForestRegressor(200, random_state=seed).fit(X[:100], y[:100])
        gaps.append(forest.oob_score_ - forest.score(X[100:], y[100:]))
        low, high = forest.predict_interval(X[100:]).T
        covered.append(np.mean((low <= y[100:]) & (y[100:] <= high)))
    assert np.mean(gaps) < 0.03
    assert np.mean(covered) == pytest.approx(0.9, abs=0.025)


@KINDS
@pytest.mark.parametrize("seed", range(3))
def test_noise_ranks_below_a_real_column_however_many_levels_it_has(kind, seed):
    rng, n = np.random.default_rng(seed), 1500
    X = pd.DataFrame({"real": rng.integers(2, size=n), "noise": rng.random(n)})
    X = X.assign(**{f"{k} levels": pd.Categorical(rng.integers(k, size=n)) for k in (2, 20, 400)})
    y = 0.6 * X.real + rng.normal(size=n)
    y = y > 0.3 if kind == "Classifier" else y
    ours, plain = (forest(100, random_state=seed).fit(X, y) for forest in forests(kind))
    assert ours.feature_importances_.argmax() == 0 != plain.feature_importances_.argmax()


def test_neither_the_threads_nor_the_scale_of_y_change_the_choice():
    X, y = models.Friedman1(6).sample(6000, random_state=0)
    one = TunedForestRegressor(40, random_state=0).fit(X, y)
    two = TunedForestRegressor(40, n_jobs=2, random_state=0).fit(X, y)
    pd.testing.assert_frame_equal(one.tuning_, two.tuning_, check_exact=True)
    assert_array_equal(one.feature_importances_, two.feature_importances_)
    huge = TunedForestRegressor(40, random_state=0).fit(X, np.ldexp(y, 900))
    assert_array_equal(huge.feature_importances_, one.feature_importances_)


def test_balanced_classes_are_balanced_in_the_tuning_too():
    X = np.random.default_rng(0).random((1000, 2))
    forest = TunedForestClassifier(50, class_weight="balanced", random_state=0)
    assert forest.fit(X, np.arange(1000) < 50).tuning_.loss[0] > 0.4  # Unweighted, it is 0.095.


@pytest.mark.parametrize("response", ["smooth", "noise", "100 classes"])
def test_tuning_at_most_doubles_the_memory_of_the_fit(response):
    X, y = models.Friedman1(6).sample(30_000 if response == "noise" else 4000, random_state=0)
    Tuned, Breiman = forests("Classifier" if response == "100 classes" else "Regressor")
    if response == "noise":  # The final trees are tiny, and the trial trees are not.
        X, y = X[:, :3], X[:, 5]
    elif response == "100 classes":
        y = X[:, :2] // 0.1 @ [10, 1]

    def peak(forest):
        forest.fit(X[:500], y[:500])
        tracemalloc.start()
        forest.fit(X, y)
        bytes_at_most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return bytes_at_most

    with_tuning = peak(forest := Tuned(random_state=0))
    assert with_tuning < 2 * peak(Breiman(**forest.best_params_))


def test_only_a_long_fit_shows_its_progress(capsys, monkeypatch):
    monkeypatch.setattr(tuned, "SECONDS_BEFORE_PROGRESS", 1000)
    TunedForestRegressor(5).fit(*sample())
    assert "tuning" not in capsys.readouterr().err
    monkeypatch.setattr(tuned, "SECONDS_BEFORE_PROGRESS", 0)
    TunedForestRegressor(5).fit(*sample())
    assert "tuning" in capsys.readouterr().err
