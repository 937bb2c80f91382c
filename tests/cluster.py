"""A small Dask cluster on this machine."""

import pytest


def local_cluster(folder):
    distributed = pytest.importorskip("distributed")
    # With no address, the scheduler takes port 8787, which another test may hold.
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": folder}
    return distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options)
