"""Held-out loss and fitting time on real tables, with every library at its defaults.

A library takes a table, the responses of its first rows and whether they are classes. It returns
the processor's seconds for the fit, on one thread, and its answers for the other rows.
"""

import os
import subprocess
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn import ensemble
from threadpoolctl import threadpool_limits

import rfbook
from tests.benchmarks import tables
from tests.benchmarks.peers import has_r_package

FOLDS = 4  # A large table holds out only the first.
LEAST_SHARE = 0.001  # Half a vote in 500, lest one share of 0 make the log loss infinite.
FIGURE = Path(__file__).parents[2] / "book/_static/peers.png"


def estimator(regressor, classifier, prepare, X, y, classify, **options):
    X, model = prepare(X), (classifier if classify else regressor)(**options)
    start = process_time()
    model.fit(X[: len(y)], y)
    return process_time() - start, (model.predict_proba if classify else model.predict)(X[len(y) :])


def named(module, name, prepare=pd.DataFrame):
    kinds = getattr(module, f"{name}Regressor"), getattr(module, f"{name}Classifier")
    return partial(estimator, *kinds, prepare, random_state=0)


def with_categories(X):
    return X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))


def fastforest(X, y, classify):
    os.environ["RAYON_NUM_THREADS"] = "1"
    from fastforest import FastForest, FastForestClassifier

    options = {"seed": 0, "allow_new_missing": True}  # Else it refuses a gap that is new.
    return estimator(FastForest, FastForestClassifier, with_categories, X, y, classify, **options)


def ranger(X, y, classify):
    with TemporaryDirectory() as folder:
        X.to_csv(Path(folder, "X.csv"), index=False)
        pd.DataFrame({"y": y}).to_csv(Path(folder, "y.csv"), index=False)
        script = Path(__file__).with_suffix(".R")
        subprocess.run(["Rscript", script, str(classify)], cwd=folder, check=True)
        output = np.fromfile(Path(folder, "output"))
    return output[0], output[1:].reshape(len(X) - len(y), -1)


def installed():
    libraries = {
        "tuned": named(rfbook, "TunedForest"),
        "Breiman": named(rfbook, "BreimanForest"),
        "scikit-learn": named(ensemble, "RandomForest", tables.as_matrix),
        "ranger": has_r_package("ranger") and ranger,
        "fastforest": find_spec("fastforest") and fastforest,
        "boosting": named(ensemble, "HistGradientBoosting", with_categories),
    }
    print(*(f"{name} is absent." for name, library in libraries.items() if not library))
    return {name: library for name, library in libraries.items() if library}


def held_out(library, X, y):
    """The mean time of a fit, and each held-out row's squared error and log loss."""
    classify, seconds, squares, logs = y.dtype.kind == "i", [], [], []
    for fold in range(1 if len(y) > tables.LARGE else FOLDS):
        is_held = np.arange(len(y)) % FOLDS == fold
        with threadpool_limits(1):
            time, said = library(X.iloc[np.argsort(is_held, kind="stable")], y[~is_held], classify)
        truth = np.eye(y.max() + 1)[y[is_held]] if classify else y[is_held, np.newaxis]
        said = np.reshape(said, truth.shape)
        seconds.append(time)
        squares.extend(np.square(said - truth).sum(axis=1))
        logs.extend(-np.log(said[truth > 0].clip(LEAST_SHARE)) if classify else [np.nan])
    return np.mean(seconds), np.array(squares), np.array(logs)


def compare(name, libraries):
    """Our tuned forest's figures over each library's: below 1, ours is better."""
    X, y = tables.load(name)
    for ours in ("tuned", "Breiman"):  # Loads the kernels.
        libraries[ours](X[:60], y[:50], y.dtype.kind == "i")
    found = {peer: held_out(library, X, y) for peer, library in libraries.items()}
    time, ours, our_logs = found["tuned"]
    for peer, (seconds, squares, logs) in found.items():
        ratio = ours.mean() / squares.mean()
        se = np.std(ours - ratio * squares) / np.sqrt(len(ours)) / squares.mean()
        yield (
            {"table": name, "library": peer, "loss": ratio, "se": se}
            | {"log loss": our_logs.mean() / logs.mean(), "time": time / seconds}
            | {"its seconds": seconds}
        )


def run(half):
    libraries = installed()
    table = pd.DataFrame(row for name in tables.present(half) for row in compare(name, libraries))
    ratios = table.groupby("library", sort=False)[["loss", "log loss", "time"]]
    return table, ratios.agg(gmean, nan_policy="omit").reset_index()


def draw(means):
    rfbook.plot.use_style()
    means = means.set_index("library")
    figure, ax = plt.subplots(figsize=(5.6, 3.2))
    for name, (time, loss) in (means.loc["scikit-learn"] / means)[["time", "loss"]].iterrows():
        is_ours = name in ("tuned", "Breiman")
        ax.plot(time, loss, "o", color="C0" if is_ours else "C7")
        label = f"rfbook, {name}" if is_ours else name
        ax.annotate(label, (time, loss), (6, 0), textcoords="offset points", va="center")
    ax.set(xlabel="time to fit, over scikit-learn's", ylabel="loss, over scikit-learn's")
    ax.margins(0.25, 0.1)
    ax.set_xlim(left=0)
    figure.savefig(FIGURE, dpi=150)


def run_and_draw():
    table, means = run(tables.TEST)
    draw(means)
    return table, means
