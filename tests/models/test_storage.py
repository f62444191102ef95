import pickle
import resource
import signal
from pathlib import Path

import h5netcdf
import numpy as np
import pandas as pd
import pytest
from distributed import Client

from sportsbayes.data_io import DataError
from sportsbayes.models import load, netcdf
from support.changed import Windy  # noqa: F401 (the class of one saved fit)
from support.cluster import two_workers
from support.putting import EVERY_OPTION, SETTINGS, few_putts

RELEASED = Path(__file__).parents[1] / "saved_fits"
NAMES = {"P0": "Åberg", "P1": "松山", "P2": "NA", "P3": "<script>", "P4": "a/b", "P5": "1860"}


@pytest.fixture(scope="module")
def fit():
    return SETTINGS["pooled"].fit(few_putts().replace(NAMES), seed=2**70, draws=20)


@pytest.fixture
def saved(fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    return tmp_path / "fit.nc"


@pytest.mark.parametrize("spec", [*SETTINGS.values(), EVERY_OPTION])
def test_a_loaded_fit_is_the_saved_one(spec, tmp_path):
    fit = spec.fit(few_putts().replace(NAMES), seed=1, draws=20)
    fit.save(tmp_path / "fit.nc")
    loaded = load(tmp_path / "fit.nc")
    assert (loaded.spec, loaded.seed, loaded.sampler) == (spec, 1, "gibbs")
    assert loaded.idata.equals(fit.idata)
    pd.testing.assert_frame_equal(loaded.data, fit.data)
    pd.testing.assert_frame_equal(loaded.predict(fit.data), fit.predict(fit.data))
    pd.testing.assert_frame_equal(loaded.strokes_gained(), fit.strokes_gained())


def test_a_loaded_fit_can_be_extended_and_saved_over_its_file(saved):
    load(saved).add_log_likelihood().add_posterior_predictive().add_prior_predictive(20).save(saved)
    again = load(saved)
    assert again.seed == 2**70
    assert {"log_likelihood", "posterior_predictive", "prior", "prior_predictive"} <= set(
        again.idata
    )


def test_a_fit_crosses_to_another_process_without_its_model(fit):
    assert fit.model.free_RVs
    assert pickle.loads(pickle.dumps(fit)).idata.equals(fit.idata)


@pytest.mark.parametrize("share", [0.001, 0.1, 0.5, 0.999])
def test_a_disk_that_fills_leaves_the_earlier_file(fit, saved, share):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(share * saved.stat().st_size), usual[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            fit.save(saved)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert load(saved).idata.equals(fit.idata)
    assert list(saved.parent.iterdir()) == [saved]


def test_ctrl_c_while_saving_leaves_the_earlier_file(fit, saved, monkeypatch):
    before, write = saved.stat().st_ino, netcdf._Spilling.write

    def interrupted(file, data):
        signal.raise_signal(signal.SIGINT)
        write(file, data)

    monkeypatch.setattr(netcdf._Spilling, "write", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fit.save(saved)
    assert saved.stat().st_ino == before and list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.99])
def test_a_truncated_file_is_refused(saved, kept):
    saved.write_bytes(saved.read_bytes()[: int(kept * saved.stat().st_size)])
    with pytest.raises(DataError, match="cut short"):
        load(saved)


def test_a_foreign_file_is_refused(fit, tmp_path):
    fit.idata.to_netcdf(tmp_path / "arviz.nc")
    with pytest.raises(DataError, match="not one that"):
        load(tmp_path / "arviz.nc")
    with pytest.raises(DataError, match="no such file"):
        load(tmp_path / "absent.nc")


def test_a_newer_format_is_refused(saved):
    with h5netcdf.File(saved, "a") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(DataError, match="Upgrade"):
        load(saved)


def test_saving_works_while_a_dask_client_is_open(fit, tmp_path):
    with two_workers() as address, Client(address):
        fit.save(tmp_path / "fit.nc")
    assert load(tmp_path / "fit.nc").idata.equals(fit.idata)


@pytest.mark.parametrize(
    "path", sorted(RELEASED.glob("*/*.nc")), ids=lambda path: f"{path.parent.name} {path.stem}"
)
def test_fits_saved_by_earlier_releases_open_whole(path):
    """Never regenerate these files: a release that fails here needs a migration."""
    fit, expected = load(path), pd.read_csv(path.with_suffix(".csv"))
    if (own := path.with_suffix(".asked.csv")).exists():
        asked = pd.read_csv(own)
    else:
        asked = fit.data if "putts" in fit.data else pd.read_csv(path.parent / "fixtures.csv")
    np.testing.assert_allclose(fit.predict(asked)[expected.columns], expected, atol=1e-6)
    whole = fit.idata.get("thinned_posterior", fit.idata.posterior)
    assert fit.log_likelihood().sizes["draw"] == whole.sizes["draw"]
