"""The one abstraction of a forest.

A forest is three choices: which rows a tree gets, where it cuts, and who votes in a leaf. A
subclass makes the first and the last in `_choose_rows`, and the second in `_grow`. What is read
from a forest is computed in `readings`, from what `_fitted` hands over.
"""

import warnings
from copy import copy, deepcopy
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.utils.validation import check_is_fitted

from rfbook.core.local_average import LocalAverage, weights_within_limit
from rfbook.core.parameters import (
    COUNT,
    N_JOBS,
    POSITIVE_INTEGER,
    RANDOM_STATE,
    StrOptions,
    validate_params,
)
from rfbook.core.scales import finite_means
from rfbook.core.seeds import RandomState
from rfbook.core.threads import run_in_threads
from rfbook.core.validation import read_only
from rfbook.forest.outcomes import Outcomes
from rfbook.forest.readings.by_tree import tree_votes
from rfbook.forest.readings.fitted import Fitted
from rfbook.forest.readings.out_of_bag import losses_by_trees
from rfbook.forest.readings.variance import variances
from rfbook.forest.readings.weights import proximities, weights_at, weights_out_of_bag
from rfbook.forest.rows import Rows, RowsPickedByWeight, resampled, spread_by_weight
from rfbook.forest.structure import TreeStructure, describe
from rfbook.forest.trees import Trees, divisors

ROWS_FOR_A_MEAN = 500


class Forest(LocalAverage):
    """The mean of many trees, each of which averages the responses in a query's leaf."""

    _parameter_constraints: ClassVar[dict[str, list]] = {
        "n_estimators": [POSITIVE_INTEGER],
        "n_jobs": N_JOBS,
        "random_state": RANDOM_STATE,
    }
    n_estimators: float
    n_jobs: int | None
    random_state: RandomState

    def _choose_rows(self, n: int) -> Rows:
        raise NotImplementedError

    def _grow(self, X: np.ndarray, outcomes: Outcomes, rows: Rows) -> Trees:
        """Place the cuts, then fill the leaves."""
        raise NotImplementedError

    def _outcomes(self) -> Outcomes:
        raise NotImplementedError

    def _weigh(self, weights: np.ndarray | None) -> np.ndarray | None:
        """The weights of the rows, given those that the user passed."""
        return weights

    def _fit(self, X: np.ndarray, y: np.ndarray, **options: Any) -> None:
        self._settings_ = {
            name: value if callable(value) else deepcopy(value)
            for name, value in self.get_params(deep=False).items()
            if name not in ("n_jobs", "random_state")
        }
        self._skips_ = getattr(self, "empty_cells", None) == "skip"
        self._rows_ = self._choose_rows(len(X), **options)
        self._trees_ = self._grow(X, self._outcomes(), self._rows_)

    def _fitted(self) -> Fitted:
        parts = self.X_, self._outcomes(), self._rows_, self._trees_
        return Fitted(*parts, self._skips_, self.n_jobs)

    def _as_at_fit(self) -> Self:
        """A shallow copy, with the parameters that the fit had."""
        twin = copy(self)
        twin.__dict__.update(self._settings_)
        return twin

    def _regrown(self, rows: Rows, columns: np.ndarray | None = None) -> Self:
        """A forest with the settings of this one's fit, on other draws or some of the columns."""
        twin = self._as_at_fit()
        if columns is not None:
            twin._keep_columns(columns)
        twin._rows_ = rows
        twin._trees_ = twin._grow(read_only(twin.X_), twin._outcomes(), rows)
        return twin

    def refill(self, X: ArrayLike, y: ArrayLike) -> Self:
        """A new forest with the cuts of this one, in whose leaves other rows vote.

        Every new row votes in every tree. If they are independent of the first sample, the cuts
        ignore the responses that they average: from Breiman's, this makes the hold-out forest.

        Parameters
        ----------
        X : array-like of shape (m, d)
            Read as queries are, so a row outside the root's box moves to the nearest point in it.
        y : array-like of shape (m,)
            Their responses. A classifier takes its classes from them, and keeps its `class_weight`.

        Returns
        -------
        A fitted forest of the same class
            Its weights fall on the m new rows. A leaf that gets none is skipped, unless the forest
            is set to predict 0 in empty cells. No row is out of bag, so the readings that need
            one are refused. `fit` and ``clone`` forget the cuts.

        Examples
        --------
        >>> from rfbook import BreimanForestRegressor
        >>> forest = BreimanForestRegressor(1, bootstrap=False).fit([[0], [10]], [0, 1])
        >>> forest.refill([[1], [4], [6]], [10, 20, 70]).predict([[0], [10]])
        array([15., 70.])
        """
        n_trees, voters = self._count_trees(), np.array(self._check_queries(X))
        twin, reader = self._as_at_fit(), copy(self)
        reader._store_sample(np.zeros((len(voters), 1)), y)  # It checks y as a fit would.
        twin._cut_in_, twin.X_, twin.y_ = self._root_cell(), voters, reader.y_
        twin._take_voters()
        rows = resampled(len(voters), n_trees, 0, weights=twin._weigh(None))
        twin._rows_, twin._skips_ = rows, getattr(twin, "empty_cells", "skip") == "skip"
        filling = twin._outcomes(), rows, twin._skips_, self.n_jobs
        twin._trees_ = self._trees_.refilled(read_only(voters), *filling)
        return twin

    def _take_voters(self) -> None:
        """Bring what describes the sample up to date with a new `X_` and `y_`."""
        for name in [name for name in vars(self) if name.startswith(("oob_", "guide_rows"))]:
            if name.endswith("_"):
                delattr(self, name)

    def _keep_columns(self, columns: np.ndarray) -> None:
        """A subclass extends this to whatever else it holds by column."""
        self.X_ = self.X_.take(columns, axis=1)

    def _require_rows_left_out(self, asked: str, least: int = 1) -> None:
        """The guard of every reading that compares trees with and without a row."""
        rows = self._rows_
        if hasattr(self, "_cut_in_"):
            raise ValueError(
                f"{asked} needs rows left out, and in a forest made by refill every row votes in "
                "every tree. Ask the forest that made the cuts, or keep some rows aside."
            )
        if isinstance(rows, RowsPickedByWeight) and rows.has_rows_seldom_out:
            warnings.warn(
                f"{asked} needs every row out of bag in some trees. This forest was stored in "
                "format 2, whose trees nearly all drew the heavy rows. Fit it again.",
                stacklevel=3,
            )
        if rows.spare >= least:
            return
        ways = {"bootstrap": "bootstrap=True", "max_samples": "a lower max_samples"}
        offered = " or ".join(way for name, way in ways.items() if hasattr(self, name))
        remedy = f"Set {offered}." if offered else f"{type(self).__name__} never resamples."
        raise ValueError(
            f"{asked} needs {'rows' if rows.groups is None else 'groups'} left out, at least "
            f"{least} by each tree, and these leave out {rows.spare}. {remedy}"
        )

    def _root_cell(self) -> np.ndarray:
        X = self.X_[self._rows_.eligible] if hasattr(self, "_rows_") else self.X_
        if hasattr(self, "_cut_in_"):  # After a refill, the box holds the cuts and the voters.
            X = np.vstack([X, self._cut_in_])
        return np.array([np.fmin.reduce(X), np.fmax.reduce(X)])

    def _count_trees(self) -> int:
        check_is_fitted(self)
        if not len(self._rows_.seeds):
            raise ValueError(
                "With n_estimators=np.inf the forest is an expectation and holds no single tree. "
                "Fit a finite forest to look at its trees."
            )
        return len(self._rows_.seeds)

    def _mean_votes(self, queries: np.ndarray) -> np.ndarray:
        """With a column for each class, or one for regression."""
        totals, exponent, mass = self._trees_.vote(queries, self._skips_, self.n_jobs)
        divisor, is_silent = divisors(mass)
        totals /= divisor[:, np.newaxis]
        means = finite_means(totals, exponent) if exponent else totals
        if is_silent.any():
            means[is_silent] = self._fitted().fallback
        return means

    def _means_with(self, column: int, values: np.ndarray) -> np.ndarray:
        """The mean vote on some training rows, with a column set to each of these values."""
        points, means = self.X_[spread_by_weight(self._rows_, ROWS_FOR_A_MEAN)], []
        for value in values:
            points[:, column] = value
            means.append(np.sum(self._mean_votes(points) / len(points), axis=0))
        return np.array(means)

    def _losses_by_trees(self) -> tuple[np.ndarray, np.ndarray]:
        self._require_rows_left_out("error_by_trees")
        return losses_by_trees(self._fitted())

    def _weights(self, X: np.ndarray) -> csr_array:
        return weights_at(self._fitted(), X)

    def oob_weights(self) -> csr_array:
        """The weights at each training row, from the trees that did not draw it.

        Returns
        -------
        scipy.sparse.csr_array of shape (n, n)
            Its diagonal is zero, and its product with y is the out-of-bag prediction. A row on
            which no such tree votes has no weights.

        Raises
        ------
        ValueError
            If no row is left out, or the matrix would hold more than about 25 million entries.
        """
        check_is_fitted(self)
        self._require_rows_left_out("oob_weights")
        weights_of = partial(weights_out_of_bag, self._fitted())
        remedy = "Fit fewer trees or smaller leaves."
        return weights_within_limit(weights_of, (len(self.y_),) * 2, remedy)

    @validate_params(
        {
            "method": [StrOptions({"ij", "jackknife", "mean"})],
            "positive": ["boolean"],
            "extra_trees": [StrOptions({"auto"}), COUNT],
        },
        prefer_skip_nested_validation=True,
    )
    def predict_variance(
        self,
        X: ArrayLike,
        method: Literal["ij", "jackknife", "mean"] = "mean",
        positive: bool = True,
        extra_trees: int | Literal["auto"] = "auto",
    ) -> np.ndarray:
        """How much the prediction at each query would vary from one training sample to another.

        It says nothing of the bias. Two standard errors about the prediction cover the forest's
        own mean over samples, and the regression function only where the bias is small. For a new
        response, use `predict_interval` or `predict_set`.

        Parameters
        ----------
        X : array-like of shape (queries, d)
            Pass them all at once, since each call grows its extra trees again.
        method : {"ij", "jackknife", "mean"}, default="mean"
            The infinitesimal jackknife or the jackknife-after-bootstrap, of Wager, Hastie and
            Efron (2014). With the bootstrap, the first tends to be too small, and the second too
            large and noisier. Without replacement they nearly agree, and tend to be too large.
            "mean" averages their two estimates of each row's effect, and so lies about midway.
        positive : bool, default=True
            The correction for the number of trees may leave a negative estimate. By default each
            estimate is replaced by the mean of the variances that it leaves plausible. False
            gives the estimates as they are.
        extra_trees : int or "auto", default="auto"
            A variance needs far more trees than a prediction, so more are grown and thrown away.
            "auto" goes on until their chance moves a typical result by a fifth at most, or until
            there are 20,000 in all (250 √n, if that is more). 0 uses only the forest's own.

        Returns
        -------
        ndarray of shape (queries,), or (queries, classes) for the shares of the classes
            Up to rounding, an entry depends neither on the other queries nor on the call.

        Raises
        ------
        ValueError
            If every tree gets every row, or if "auto" is asked of more than 50,000 rows.

        Warns
        -----
        UserWarning
            If so few trees were allowed that their chance moves a typical result by more than half.

        Notes
        -----
        The variance is that of the infinite forest. A forest of M trees adds the variance of
        `predict_trees` over M. One observation is a row with its weight, or a whole group.

        Shifting y changes nothing, unless empty cells predict 0. Where they are skipped and only
        one tree votes, the result is the variance of y; where none does, that of its mean.

        Examples
        --------
        Trees with nothing to cut give the mean of y, whose variance is about 1 / n:

        >>> import numpy as np
        >>> from rfbook import BreimanForestRegressor
        >>> X, y = np.zeros((10, 1)), [-1, 1] * 5
        >>> forest = BreimanForestRegressor(random_state=0).fit(X, y)
        >>> forest.predict_variance([[0]]).round(1)
        array([0.1])
        """
        queries, fitted = self._check_queries(X), self._fitted()
        self._require_rows_left_out("predict_variance")

        def regrow(rows: Rows) -> Trees:
            return self._regrown(rows)._trees_

        found = variances(fitted, regrow, queries, method, bool(positive), extra_trees)
        return fitted.outcomes.shaped(found)

    def inbag_counts(self) -> np.ndarray:
        """How often each tree drew each training row, to place its cuts or to vote.

        Returns
        -------
        ndarray of int, of shape (n, n_estimators)
        """
        counts = np.empty((self._count_trees(), len(self.y_)), np.int32)

        def fill(block: slice) -> None:
            counts[block] = self._rows_.draw(block).counts

        run_in_threads(fill, self._trees_.tasks(len(self.y_)), self.n_jobs)
        return counts.T

    def predict_trees(self, X: ArrayLike) -> np.ndarray:
        """What each tree predicts.

        Parameters
        ----------
        X : array-like of shape (queries, d)

        Returns
        -------
        ndarray of shape (queries, n_estimators), or (queries, n_estimators, classes)
            A mean response, or class shares. An empty cell gives 0, or NaN if it is skipped.
        """
        self._count_trees()
        fitted = self._fitted()
        return fitted.outcomes.shaped(tree_votes(fitted, self._check_queries(X)))

    def apply(self, X: ArrayLike) -> np.ndarray:
        """The leaf that each query falls in, for each tree.

        Parameters
        ----------
        X : array-like of shape (queries, d)

        Returns
        -------
        ndarray of shape (queries, n_estimators)
            Node numbers, as in :meth:`tree`.
        """
        n_trees, queries = self._count_trees(), self._check_queries(X)
        find, leaves = self._trees_.finder(queries), np.empty((n_trees, len(queries)), np.int64)

        def fill(block: slice) -> None:
            leaves[block] = find(block) + np.int64(self._trees_.first_leaf)

        run_in_threads(fill, self._trees_.tasks(len(queries)), self.n_jobs)
        return leaves.T

    def proximity(self, X: ArrayLike, Z: ArrayLike | None = None) -> np.ndarray:
        """The share of the trees in which two points fall in the same leaf.

        Parameters
        ----------
        X : array-like of shape (m, d)
        Z : array-like of shape (p, d), optional
            By default, X.

        Returns
        -------
        ndarray of shape (m, p)
        """
        points = self._check_queries(X)
        others = points if Z is None else self._check_queries(Z)
        return proximities(self._trees_, points, others, self.n_jobs)

    @validate_params({"per": [StrOptions({"node", "path"})]}, prefer_skip_nested_validation=True)
    def cut_frequencies(self, per: Literal["node", "path"] = "node") -> np.ndarray:
        """The share of the cuts that fall on each coordinate.

        Parameters
        ----------
        per : {"node", "path"}
            "node" counts once each cut of a cell that holds a training point. "path" counts
            the cuts on the way to each training point. For the infinite forest, both give the
            cut probabilities.

        Returns
        -------
        ndarray of shape (d,)
            Shares that sum to 1, or zeros if the forest has no cut.
        """
        check_is_fitted(self)
        count = partial(self._trees_.count_cuts, self.X_, per_path=per == "path")
        tasks = self._trees_.tasks(4 * len(self.X_)) if len(self._rows_.seeds) else [slice(0)]
        cuts = np.sum(run_in_threads(count, tasks, self.n_jobs), axis=0)
        return cuts / max(cuts.sum(), 1)

    def tree(self, index: int = 0) -> TreeStructure:
        """One tree of a finite forest, with all its leaves, empty or not.

        Parameters
        ----------
        index : int
            Which tree, from 0.

        Returns
        -------
        TreeStructure
            In a centered or guided tree, the children of node i are 2i + 1 and 2i + 2.

        Raises
        ------
        ValueError
            If the forest is infinite, or a centered or guided tree has more than 2**20 leaves.
        """
        n_trees = self._count_trees()
        if not (isinstance(index, Integral) and 0 <= index < n_trees):
            raise ValueError(f"index must be from 0 to {n_trees - 1}, not {index!r}.")
        return describe(
            self._fitted(),
            int(index),
            bounds=self._root_cell(),
            feature_names=self._columns_ and list(self._columns_),
            schema=getattr(self, "_schema_", None),
        )
