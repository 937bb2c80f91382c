"""Backends, clusters and the threads of BLAS and OpenMP."""

import importlib
import os
import shutil
import sys
import time

import joblib
import pytest
from sklearn.dummy import DummyRegressor
from threadpoolctl import ThreadpoolController

from rfbook.models import Sinus
from tests.cluster import local_cluster
from tests.study.common import run, run_grid, same


@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing"])
def test_workers_give_the_same_table(grid, backend):
    with joblib.parallel_config(backend=backend):
        same(run_grid(n_jobs=2), grid)


@pytest.fixture
def dask_client(tmp_path):
    distributed = pytest.importorskip("distributed")
    with (
        importlib.import_module("dask").config.set({"distributed.scheduler.allowed-failures": 1}),
        local_cluster(tmp_path) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        yield client


def test_a_dask_cluster_gives_the_same_table(grid, dask_client, tmp_path):
    for _ in range(2):
        same(run_grid(checkpoint=tmp_path / "cells"), grid)
    assert sum(dask_client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0


@pytest.mark.parametrize(("deaths", "error"), [(1, "the cell's own"), (99, "died")])
def test_on_dask_an_error_after_a_death_arrives_and_cells_are_kept(
    dask_client, tmp_path, deaths, error
):
    def fails_in_the_end(trial):
        if len(trial.y) == 9:
            while saved_cells(tmp_path / "cells") < 3:
                time.sleep(0.02)
            if len(list(tmp_path.glob("death*"))) < deaths:
                (tmp_path / f"death{os.getpid()}").touch()
                os._exit(1)
            raise RuntimeError("the cell's own")
        return 1

    def saved_cells(folder):  # The workers cannot import the tests.
        return sum(path.read_text().count('"replicate"') for path in folder.glob("*.jsonl"))

    options = {"measures": fails_in_the_end, "checkpoint": tmp_path / "cells"}
    run(DummyRegressor(), Sinus(1), [5, 6], 1, **options)
    with pytest.raises(Exception, match=error):
        run(DummyRegressor(), Sinus(1), [5, 6, 7, 9], 1, **options)
    assert saved_cells(tmp_path / "cells") == 3


def test_a_library_that_a_later_cell_loads_is_limited_too(tmp_path, monkeypatch):
    pools = ThreadpoolController().select(prefix="libgomp").lib_controllers
    if not pools:
        pytest.skip("There is no GNU OpenMP library to copy.")
    copy = shutil.copy(pools[0].filepath, tmp_path / "libgomp-late.so")
    (tmp_path / "late.py").write_text(f"import ctypes\nlibrary = ctypes.CDLL({str(copy)!r})")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("OMP_NUM_THREADS", "3")

    def threads(trial):
        if len(trial.y) == 5:
            return 0
        return importlib.import_module("late").library.omp_get_max_threads()

    table = run(DummyRegressor(), Sinus(1), [5, 6, 7], 1, measures=threads)
    assert table.threads.tolist() == [0, 1, 1]
    assert sys.modules.pop("late").library.omp_get_max_threads() == 3
