"""Options from flags and from a TOML file."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sportsbayes.cli.messages import describe
from sportsbayes.cli.settings import Settings
from sportsbayes.models import (
    CompositePoisson,
    DynamicRatings,
    HalfNormal,
    LogNormal,
    Prior,
    SimplifiedPoisson,
    SpatialPutting,
    load,
)
from sportsbayes.workflows.failures import MENDABLE
from support.command import run

GAMMA = Prior("Gamma", mu=0.2, sigma=0.05)


def test_set_takes_numbers_lists_none_and_parts_of_priors():
    changes = ["slices=0,120,240", "sigma.sigma=0.3", "delta.median=0.1", "sigma-beta=none"]
    assert Settings(changes=changes).spec("putting", "yousefi") == SpatialPutting.yousefi(
        slices=(0, 120, 240), sigma=HalfNormal(0.3), delta=LogNormal(0.1, 0.6), sigma_beta=None
    )
    for text, evidence in {"goals": ("goals",), "goals,xg": ("goals", "xg")}.items():
        spec = Settings(changes=[f"evidence={text}"]).spec("forecast", None)
        assert spec == DynamicRatings(evidence)


@pytest.mark.parametrize(
    ("changes", "prior"),
    [
        (["Gamma(mu=0.2, sigma=0.05)"], GAMMA),
        (['{name="Gamma", mu=0.2, sigma=0.05}'], GAMMA),
        (["HalfNormal(sigma=0.4)"], HalfNormal(0.4)),
        (["LogNormal(median=0.1, sigma=1)"], LogNormal(0.1, 1)),
        (["Uniform(lower=-1, upper=1)"], Prior("Uniform", lower=-1, upper=1)),
        (["0.25"], 0.25),
    ],
)
def test_set_takes_any_prior(changes, prior):
    spec = Settings(changes=[f"sigma_player={text}" for text in changes]).spec("putting", None)
    assert spec.sigma_player == prior


@pytest.mark.parametrize(
    "text", ["Gamma(mu=open('made', 'w'), sigma=1)", "Gamma(2, 1)", "Gama(mu=1)", "Gamma(mew=1)"]
)
def test_a_prior_is_data_and_is_never_run(here, text):
    ended = run("putting", "putts.csv", "--out", "out", "--set", f"sigma_player={text}")
    assert (ended.status, (here / "made").exists()) == (2, False)
    assert "Gam" in ended.err


def test_an_option_goes_to_the_model_that_has_it():
    specs = Settings(changes=["slices=4", "goals.alpha=2"]).specs(
        [("putting", None), ("goals", None)]
    )
    assert specs == [SpatialPutting(slices=4), CompositePoisson(alpha=2)]


def test_rules_are_changed_from_the_format_named_or_found(here, no_reports):
    flags = ["--rules", "football", "--set", "rules.win=7", "--draws", 20, "--chains", 1]
    assert "You changed win" in run("goals", "league.csv", "--out", "out", *flags).out
    assert Settings().rules(None) is None


def test_the_manuals_toml_file_is_valid(here, no_reports):
    manual = (Path(__file__).parents[2] / "docs/command-line.md").read_text()
    (here / "options.toml").write_text(manual.split("```toml")[1].split("```")[0])
    (here / "aliases.csv").write_text("Ash,Ashwick Town\n")
    (here / "odd.csv").write_text("Host,Visitor,home_score,away_score\nAsh,Elm,1,0\nElm,Ash,2,2\n")
    ended = run("goals", "odd.csv", "--out", "out", "--config", "options.toml", "--draws", 20)
    assert ended.status == 3
    assert load("out/fit.nc").spec == CompositePoisson(alpha=LogNormal(8, 1))
    options = Settings(here / "options.toml")
    assert options.spec("putting", None) == SpatialPutting(
        slices=12, sigma=HalfNormal(0.3), sigma_player=GAMMA, covariance="matern52"
    )
    assert options.spec("forecast", None) == DynamicRatings(("goals", "shots"))


def test_flags_override_the_file_whose_paths_are_its_own(here, no_reports):
    (here / "conf").mkdir()
    (here / "conf/options.toml").write_text(
        'out = "fits"\nseed = 7\ndraws = 20\nchains = 2\npool = true\nunits = "metres"\n'
        '[goals]\nmodel = "simplified"\nmax_score = 30\nalpha = {median = 4, sigma = 1}\n'
        "[putting]\nslices = 4\n"
    )
    flags = ["--config", "conf/options.toml", "--chains", 1, "--set", "alpha.median=9"]
    run("goals", "league.csv", *flags)
    fit = load("conf/fits/fit.nc")
    assert fit.spec == SimplifiedPoisson(alpha=LogNormal(9, 1), max_score=30)
    assert (fit.seed, fit.data["season"].nunique()) == (7, 2)
    assert fit.idata.posterior["alpha"].shape == (1, 20)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sede = 1", "'sede' is not a flag"),
        ("draws = 2.5", "--draws"),
        ("draws = [5, 6]", "one value"),
        ("[goals]\nalfa = 1", "'alfa' is not an option"),
        ("[goals]\nmodel = 1", "composite, simplified"),
        ("[goals]\nmu = {median = 1}", "sigma is missing"),
    ],
)
def test_a_mistake_in_the_file_is_named(here, no_sampling, text, cause):
    (here / "options.toml").write_text(text)
    ended = run("goals", "league.csv", "--out", "out", "--config", "options.toml")
    assert ended.status == 2
    assert cause in ended.err


NAMES = st.sampled_from(
    ["slices", "sigma", "nu", "curve", "feet", "median", "putting", "rules", "top", "model", "1"]
)
VALUES = st.text("01.,-[]{}=\"'anoe \n", max_size=8) | st.sampled_from(["none", "true", "nan"])
CHANGES = st.builds("{}={}".format, st.lists(NAMES, min_size=1, max_size=3).map(".".join), VALUES)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(CHANGES, max_size=2))
def test_any_change_gives_a_spec_or_a_one_line_message(changes):
    try:
        assert isinstance(Settings(changes=changes).spec("putting", None), SpatialPutting)
        Settings(changes=changes).rules(None)
    except MENDABLE as error:
        assert "\n" not in describe(error)
