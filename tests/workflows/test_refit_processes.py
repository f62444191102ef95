"""Refits that are killed, run twice at once, or spread over processes and a cluster."""

import json
import os
import signal

import pandas as pd
import pytest
import xarray as xr

from sportsbayes.models import load, simulate_matches
from sportsbayes.workflows import refit
from support.cluster import local_cluster
from support.command import run_alone, skip_reports, snapshot, started, wait_until

QUICK = {"draws": 50, "tune": 10, "chains": 2}
FLAGS = [text for name, value in QUICK.items() for text in (f"--{name}", value)]
SEASONS = 3


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("league")
    simulate_matches(teams=4, seasons=SEASONS, seed=1).to_csv(folder / "league.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def reference(folder, tmp_path_factory):
    """The same refit, undisturbed and in this process."""
    out = tmp_path_factory.mktemp("reference")
    with pytest.MonkeyPatch.context() as patch:
        skip_reports(patch)
        refit(folder, out, **QUICK)
    return out


def assert_same_results(out, reference):
    fits = [path.relative_to(reference) for path in reference.glob("*/fit.nc")]
    assert len(fits) == SEASONS
    for name in fits:
        ours, theirs = (load(root / name).idata.posterior for root in (out, reference))
        xr.testing.assert_equal(ours.to_dataset(), theirs.to_dataset())
        tables = (pd.read_csv(root / name.with_name("ratings.csv")) for root in (out, reference))
        pd.testing.assert_frame_equal(*tables, check_exact=True)
        assert (out / name.with_name("report.html")).read_text().rstrip().endswith("</html>")
    assert not [name for name in snapshot(out) if ".partial" in name]


def test_after_a_kill_two_runs_at_once_finish_the_rest_and_a_third_needs_no_pymc(
    folder, reference, tmp_path
):
    command = ["refit", folder, "--out", tmp_path, *FLAGS]
    with started(*command) as process:
        wait_until(lambda: any(tmp_path.glob("*/record.json")), process)
        os.kill(process.pid, signal.SIGKILL)
    assert json.loads((tmp_path / "manifest.json").read_text())["entries"]
    (finished,) = (record.with_name("fit.nc") for record in tmp_path.glob("*/record.json"))
    written = finished.stat().st_mtime_ns

    with started(*command, "--jobs", 2) as first, started(*command, "--jobs", 2) as second:
        said = sorted(process.communicate()[0].splitlines()[-1] for process in (first, second))
    assert said[0].startswith(f"0 fitted, {SEASONS} skipped")
    assert said[1].startswith(f"{SEASONS - 1} fitted, 1 skipped")
    assert finished.stat().st_mtime_ns == written
    assert_same_results(tmp_path, reference)

    again = run_alone(*command)
    assert again.status == 3  # Fifty draws do not converge, and skipping does not hide that.
    assert not again.imported & {"pymc", "numba", "xarray", "matplotlib"}


def test_a_dask_cluster_gives_the_same_results(folder, reference, tmp_path):
    with local_cluster(1) as cluster:
        manifest = refit(folder, tmp_path, scheduler=cluster.scheduler_address, **QUICK)
    assert set(manifest["action"]) == {"fitted"}
    assert_same_results(tmp_path, reference)
