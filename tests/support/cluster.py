"""A real Dask cluster that listens on loopback alone."""

from contextlib import contextmanager

from distributed import LocalCluster


@contextmanager
def two_workers():
    """Yield the address of a scheduler with two worker processes."""
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        yield cluster.scheduler_address
