"""Breiman's forests, with the candidates and the size of a node chosen out of bag."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from rfbook.core.seeds import RandomState
from rfbook.forest.base import Forest
from rfbook.forest.class_weights import CLASS_WEIGHT, WeightedClassifier
from rfbook.forest.nodes.cart import Ranked, grow_cart, make_rules, ranked
from rfbook.forest.nodes.left_out import confirmed_shares
from rfbook.forest.nodes.trees import StoredTrees
from rfbook.forest.nodes.tuning import count_trial_trees, tune
from rfbook.forest.outcomes import Outcomes
from rfbook.forest.readings.fitted import Fitted
from rfbook.forest.readings.out_of_bag import votes_of_all
from rfbook.forest.regressor import ForestRegressor
from rfbook.forest.rows import Rows, resampled
from rfbook.forest.tabular import TableForest
from rfbook.forest.trees import Trees

SECONDS_BEFORE_PROGRESS = 2


class TunedForest(TableForest):
    def __init__(
        self,
        n_estimators: int = 500,
        *,
        n_jobs: int | None = None,
        random_state: RandomState = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _choose_rows(
        self, n: int, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Rows:
        weights, units = self._weights_and_groups(n, sample_weight, groups)
        return resampled(n, self.n_estimators, self.random_state, True, None, False, weights, units)

    def _grow(self, X: np.ndarray, outcomes: Outcomes, rows: Rows) -> Trees:
        d = X.shape[1]
        sample = ranked(X, outcomes, rows, d, self.n_jobs, self._schema.is_factor(d))
        if hasattr(self, "best_params_"):  # It grows again, with the settings of its fit.
            return self._grow_as_chosen(sample, rows)
        options = {"unit": "tree", "leave": False, "delay": SECONDS_BEFORE_PROGRESS}
        total = count_trial_trees(rows, d) + len(rows.seeds)
        with tqdm(desc="tuning and fitting", total=total, **options) as progress:
            settings, trials = tune(sample, rows, progress.update)
            self._trials_ = trials._asdict()
            self.best_params_: dict[str, Any] = settings
            self._rows_ = replace(rows, n_draws=int(settings["max_samples"] * rows.n_draws))
            return self._grow_as_chosen(sample, self._rows_, progress.update)

    def _grow_as_chosen(
        self, sample: Ranked, rows: Rows, report: Callable[[int], object] = id
    ) -> Trees:
        d, n_classes = sample.data.X.shape[1], sample.outcomes.n_classes
        settings = {name: self.best_params_[name] for name in ("max_features", "min_samples_split")}
        rules = make_rules(rows, d, n_classes=n_classes, **settings)
        return grow_cart(sample, rows, rules, report)[0]

    def _fitted_with_rows_left_out(self, name: str) -> Fitted:
        check_is_fitted(self)
        if hasattr(self, "_cut_in_"):
            raise AttributeError(f"A forest made by refill leaves no row out, so has no {name}.")
        return self._fitted()

    def _out_of_bag(self, name: str) -> Any:
        self._keep_out_of_bag(votes_of_all(self._fitted_with_rows_left_out(name)))
        return vars(self)[name]

    @cached_property
    def oob_score_(self) -> float:  # type: ignore[override]
        """The out-of-bag R², or accuracy for classes, with the rows weighted as in the fit."""
        return self._out_of_bag("oob_score_")

    @cached_property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the drop in impurity, as far as the rows left out confirm it.

        A column of noise gets about 0, however many values it has.
        """
        X, outcomes, rows, trees, *_ = self._fitted_with_rows_left_out("feature_importances_")
        return confirmed_shares(X, outcomes, rows, cast(StoredTrees, trees), self.n_jobs)

    def _take_voters(self) -> None:
        super()._take_voters()
        self.__dict__.pop("feature_importances_", None)

    @property
    def tuning_(self) -> pd.DataFrame:
        """A row for each setting that was tried, the chosen one first.

        ``trees`` counts the trees that judged it: a losing setting is dropped early. ``loss``
        estimates the mean squared error, or the Brier score summed over the classes, of a forest of
        `n_estimators` trees with n draws each. A near tie goes to the quicker setting: twice the
        candidates must gain 0.7%, and nodes of half the size 0.2%. The least of many estimates is
        flattered, so quote `oob_score_`.
        """
        check_is_fitted(self)
        return pd.DataFrame(self._trials_)


class TunedForestRegressor(TunedForest, ForestRegressor):
    """A forest for a table, with nothing to set.

    It is Breiman's forest, with `max_features` and `min_samples_split` chosen by the out-of-bag
    squared error of some trial trees, which are then thrown away. If a size of 2 or 4 wins, and
    beats 16 by 4%, each tree draws 2n rows in place of n. On some real tables that lowers the loss
    by a tenth, and on others it raises it by a few percent. A row is then out of bag in 14% of the
    trees, not 37%.

    The table may hold :doc:`text, dates and gaps </book/reference/tables>`, and its rows may be
    :doc:`weighted or grouped </book/reference/weights>`.

    Parameters
    ----------
    n_estimators : int
        The number of trees.
    n_jobs : int or None
        The number of threads; -1 is one for each core. It never changes the result.
    random_state : int, Generator, RandomState or None
        The seed.

    Attributes
    ----------
    best_params_ : dict
        With these and the same seed, :class:`~rfbook.BreimanForestRegressor` grows the same trees.

    Notes
    -----
    The out-of-bag attributes and `feature_importances_` are computed when first read.
    `predict_variance` and ``importance.refit`` keep the chosen settings, and do not tune again.

    Examples
    --------
    On pure noise it prefers large nodes, and claims no skill:

    >>> import numpy as np
    >>> from rfbook import TunedForestRegressor
    >>> noise = np.random.default_rng(0).random((1000, 4))
    >>> forest = TunedForestRegressor(random_state=0).fit(noise[:, 1:], noise[:, 0])
    >>> forest.best_params_["min_samples_split"] > 100, forest.oob_score_ < 0.02
    (True, True)
    """

    @cached_property
    def oob_prediction_(self) -> np.ndarray:
        """The out-of-bag prediction for each training row, NaN if every tree drew it."""
        return self._out_of_bag("oob_prediction_")


class TunedForestClassifier(TunedForest, WeightedClassifier):
    """A forest for a table of classes, with nothing to set.

    It is :class:`~rfbook.TunedForestRegressor` with the Brier score for a loss, and has the same
    parameters and attributes but for these.

    Parameters
    ----------
    class_weight : dict, "balanced" or None
        A factor on the weight of each row, by its label. "balanced" gives every class the same
        total weight.

    Attributes
    ----------
    classes_ : ndarray
        The sorted labels.

    Examples
    --------
    >>> from rfbook import TunedForestClassifier
    >>> X, y = [[0], [1], [2], [3]] * 10, ["low", "low", "high", "high"] * 10
    >>> forest = TunedForestClassifier(random_state=0).fit(X, y)
    >>> forest.predict([[0.5]]).tolist(), forest.oob_score_
    (['low'], 1.0)
    """

    _parameter_constraints: ClassVar[dict[str, list]] = {
        **Forest._parameter_constraints,
        "class_weight": CLASS_WEIGHT,
    }

    def __init__(
        self,
        n_estimators: int = 500,
        *,
        class_weight: dict | str | None = None,
        n_jobs: int | None = None,
        random_state: RandomState = None,
    ) -> None:
        self.class_weight = class_weight
        super().__init__(n_estimators, n_jobs=n_jobs, random_state=random_state)

    @cached_property
    def oob_decision_function_(self) -> np.ndarray:
        """The out-of-bag class shares for each training row, NaN if every tree drew it."""
        return self._out_of_bag("oob_decision_function_")
