"""A real Dask cluster that listens on loopback alone."""

from contextlib import contextmanager

from distributed import LocalCluster


def local_cluster(workers, processes=True):
    """A scheduler with so many workers of one thread, as a context manager."""
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=processes,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )


@contextmanager
def two_workers():
    """Yield the address of a scheduler with two worker processes."""
    with local_cluster(2) as cluster:
        yield cluster.scheduler_address
