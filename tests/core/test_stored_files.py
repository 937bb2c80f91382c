"""Pickles that stand for users' files. Every release must open all of them.

A file holds a fitted estimator, some queries, and what the estimator said about them when it was
saved. For a new format, `python -m tests.core.test_stored_files` adds the missing files.
"""

import inspect
import pickle
from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from sklearn.base import clone

import rfbook
from rfbook import study
from rfbook.core.stored import FORMAT_VERSION
from tests import rules
from tests.cast import ESTIMATORS, ROOT, answers, make, sample

FIXTURES = ROOT / "tests/fixtures"
CURRENT = FIXTURES / f"estimators-{FORMAT_VERSION}"
FILES = sorted(FIXTURES.glob("estimators-*/*.pickle"))
STORED = ESTIMATORS | {
    "breiman": make("breiman", oob_score=True, n_estimators=20, max_leaf_nodes=6),
    "classifier": make("classifier", oob_score=True, n_estimators=20, max_leaf_nodes=6),
    "rule": make("rule", rule=rules.halving, honest=True),
    "voting": make("voting", rule=rfbook.rules.purely_random, max_leaf_nodes=5),
    "refilled": make("breiman", max_leaf_nodes=6),
    "median": make("median", max_samples=20),
    "skipping": make("centered", n_leaves=32, empty_cells="skip"),
    "guided_best_cut": make("guided", cut="best"),
    "table": make("classifier", honest=True, bootstrap=False, class_weight="balanced"),
    "weighted": make("breiman", oob_score=True, n_estimators=60, max_leaf_nodes=4, max_samples=0.8),
    "balanced": make("classifier", honest=True, class_weight="balanced"),
    "grouped": make("breiman", honest=True, max_samples=0.7),
    "search": study.OutOfBagSearch(
        make("breiman", n_estimators=20, max_leaf_nodes=4), {"max_features": [1, 3]}
    ),
}
OPTIONS = {
    "weighted": {"sample_weight": np.arange(30) % 4},
    "grouped": {"sample_weight": np.arange(30) % 4, "groups": np.arange(30) // 3},
}


def fitted(name):
    X, y = sample(30)
    y = np.array(["low", "middle", "high"])[y.astype(int)] if name == "classifier" else y
    frame = as_frame(X, name in ("table", "balanced"))
    estimator = clone(STORED[name]).fit(frame, y, **OPTIONS.get(name, {}))
    return estimator.refill(1 - frame[:9], y[:9]) if name == "refilled" else estimator


def as_frame(X, is_untidy):
    frame = pd.DataFrame(X, columns=list("abc"))
    if is_untidy:
        frame["a"] = np.array([*"pqrs"])[(4 * frame.a).astype(int)]
        frame["b"] = pd.to_datetime(frame.b.where(frame.c < 0.8).round(2), unit="D")
    return frame


def report(estimator, queries):
    """Everything that a user can ask of a fitted estimator."""
    X = as_frame(queries, getattr(estimator, "class_weight", None) is not None)
    said = {"predict": estimator.predict(X), "answers": answers(estimator, X)}
    estimator = getattr(estimator, "best_estimator_", estimator)
    said["weights"] = estimator.weights(X).toarray()
    if hasattr(estimator, "cut_frequencies"):
        said["cuts"] = estimator.cut_frequencies(per="path")
    if np.isfinite(getattr(estimator, "n_estimators", np.inf)):
        said |= {"apply": estimator.apply(X), "thresholds": estimator.tree(1).threshold}
        said["inbag"] = estimator.inbag_counts()
    estimator = copy(estimator)  # Some attributes are computed when first read, and then kept.
    for name, member in inspect.getmembers(type(estimator)):
        if isinstance(member, cached_property):
            getattr(estimator, name)
    public = [name for name in vars(estimator) if name[0] != "_" and name[-1] == "_"]
    return said | {name: getattr(estimator, name) for name in public if name != "format_version_"}


def layout(value):
    if hasattr(value, "get_params"):
        return layout(value.__getstate__())
    if isinstance(value, dict):
        return {name: layout(part) for name, part in value.items()}
    return (value.dtype, value.ndim) if isinstance(value, np.ndarray) else type(value)


def named(path):
    return f"{path.parent.name}/{path.stem}"


@pytest.mark.parametrize("path", FILES, ids=named)
def test_a_stored_estimator_says_what_it_said(path):
    estimator, queries, parameters, then = pickle.loads(path.read_bytes())
    now, plain = report(estimator, queries), estimator.get_params()
    for question, answer in then.items():
        is_float = np.asarray(answer).dtype.kind == "f"
        compare = assert_allclose if is_float else assert_array_equal
        compare(now[question], answer, err_msg=question)
    assert_equal({name: plain[name] for name in parameters}, parameters)
    assert clone(estimator).fit(*sample()).predict(queries).shape == (len(queries),)


@pytest.mark.parametrize("path", [p for p in FILES if p.parent != CURRENT], ids=named)
def test_a_migrated_estimator_is_stored_in_the_present_format(path):
    estimator, queries, *_ = pickle.loads(path.read_bytes())
    again = pickle.loads(pickle.dumps(estimator))
    assert getattr(again, "best_estimator_", again).format_version_ == FORMAT_VERSION
    assert_equal(report(again, queries), report(estimator, queries))


@pytest.mark.parametrize(
    "name", ["1/breiman", "1/classifier", "2/weighted", "2/balanced", "2/rule"]
)
def test_a_migrated_forest_grows_its_own_trees_again(name):
    forest, *_ = pickle.loads((FIXTURES / f"estimators-{name}.pickle").read_bytes())
    again = forest.set_params(honest=not forest.honest)._regrown(forest._rows_)
    assert_array_equal(again.inbag_counts(), forest.inbag_counts())
    assert_equal(again.tree(1).value, forest.tree(1).value)


def test_an_old_forest_whose_heavy_rows_are_never_out_of_bag_says_so():
    forest, *_ = pickle.loads((FIXTURES / "estimators-2/weighted.pickle").read_bytes())
    forest.oob_weights()
    forest._rows_ = replace(forest._rows_, weights=forest._rows_.weights**8, n_draws=30)
    with pytest.warns(UserWarning, match="stored in format 2.*Fit it again"):
        forest.oob_weights()


def test_a_tree_that_names_its_first_module_opens():
    stored = (FIXTURES / "trees/format-1.pickle").read_bytes()
    tree = pickle.loads(stored)
    assert b"rfbook.estimators.structure" in stored and tree.left_levels == {}
    assert_array_equal(tree.boxes()[tree.is_leaf, :, 0], [[0, 2.5], [2.5, 4]])


def test_a_parameter_that_came_later_takes_its_default():
    state = make("classifier").__getstate__()
    del state["honest"], state["max_features"]
    estimator = object.__new__(rfbook.BreimanForestClassifier)
    estimator.__setstate__(state)
    assert estimator.get_params() == make("classifier").get_params()


@pytest.mark.parametrize("name", STORED)
def test_what_is_stored_changes_only_with_the_format_version(name):
    estimator, *_ = pickle.loads((CURRENT / f"{name}.pickle").read_bytes())
    assert layout(fitted(name)) == layout(estimator)


def test_every_estimator_has_a_file():
    public = [getattr(rfbook, name) for name in rfbook.__all__]
    assert {cls for cls in public if hasattr(cls, "fit")} <= set(map(type, STORED.values()))


if __name__ == "__main__":
    CURRENT.mkdir(exist_ok=True)
    for name in STORED:
        if not (path := CURRENT / f"{name}.pickle").exists():
            estimator, (queries, _) = fitted(name), sample(8, seed=1)
            parameters = {k: v for k, v in estimator.get_params().items() if k != "estimator"}
            if name == "voting":  # Outside a forest, a compiled rule is pickled as bytecode.
                del parameters["rule"]
            path.write_bytes(
                pickle.dumps((estimator, queries, parameters, report(estimator, queries)))
            )
