"""Covariates, subclasses and new models, from the command line and in refits."""

import subprocess
import sys

import numpy as np
import pandas as pd

from sportsbayes.models import load
from support.command import run, run_alone

QUICK = ["--draws", 50, "--tune", 30, "--chains", 2]
SCRIPT = """
import pymc as pm
import pytensor.tensor as pt
from sportsbayes.models import SimplifiedPoisson, Spec
from sportsbayes.workflows import refit

SPREAD = 0.1

class Windy(SimplifiedPoisson):
    def rates(self, matches):
        wind = pm.Normal("gust", 0, SPREAD) * matches["wind"].to_numpy()
        return super().rates(matches) * pt.exp(wind)[:, None]

class MeanPutts(Spec):
    def declare(self, putts, sampler):
        with pm.Model() as model:
            pm.Poisson("putts", pm.Gamma("rate", 2, 1), observed=putts["putts"])
        return model

def fitted(**options):
    quick = {"draws": 20, "tune": 20, "chains": 1, "report": False, "keep": ["wind"]}
    manifest = refit(".", "fits", putting=MeanPutts(), goals=Windy(), **quick, **options)
    print(*manifest["model"][manifest["action"] == "fitted"], *manifest["message"][:2], sep=",")

if __name__ == "__main__":
    fitted(jobs=2)
    fitted()
    SPREAD = 0.2
    fitted()
"""


def add_wind(here):
    matches = pd.read_csv(here / "league.csv").head(30)
    wind = np.random.default_rng(1).normal(size=len(matches))
    matches.assign(wind=wind, pitch="grass").to_csv(here / "league.csv", index=False)


def test_a_covariate_is_read_fitted_and_shown(here):
    add_wind(here)
    flags = ["--covariate", "wind", "--keep", "pitch", "--no-report"]
    ended = run("goals", "league.csv", "--out", "out", *flags, *QUICK)
    fit = load("out/fit.nc")
    assert (fit.spec.covariates, set(fit.data["pitch"])) == (("wind",), {"grass"})
    (shown,) = (line.split() for line in ended.out.splitlines() if line.startswith("wind"))
    assert shown[1] == f"{fit.effects()['effect'][0]:+.3g}"
    assert "'rain'" in run("goals", "league.csv", "--out", "out", "--covariate", "rain").err


def test_a_scripts_own_classes_are_refitted_when_they_change_and_reported_on(here):
    add_wind(here)
    (here / "mine.py").write_text(SCRIPT)
    ended = subprocess.run([sys.executable, "mine.py"], capture_output=True, text=True)
    assert ended.stdout.splitlines() == ["Windy,MeanPutts,,", ",", "Windy,,"], ended.stderr
    (summary,) = here.glob("fits/*/summary.csv")
    unknown = run_alone("report", summary.with_name("fit.nc"))
    assert unknown.status == 2
    assert "MeanPutts" in unknown.err
    assert "--define" in unknown.err
    reported = run("report", summary.with_name("fit.nc"), "--define", "mine.py")
    assert reported.status == 3
    assert "rate" in reported.out
    assert "MeanPutts" in summary.with_name("report.html").read_text()
