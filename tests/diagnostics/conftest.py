"""Small fits that the tests here share, and never change."""

import html
import re

import pytest

from sportsbayes.diagnostics import write_report
from sportsbayes.models import (
    CompositePoisson,
    DynamicRatings,
    SimplifiedPoisson,
    SpatialPutting,
    season_totals,
    simulate_matches,
    simulate_putts,
)
from support.names import with_awkward_names


@pytest.fixture
def read(tmp_path):
    """The words of the page that a writer makes."""

    def words(subject, write=write_report, **options):
        write(subject, tmp_path / "report.html", **options)
        body = (tmp_path / "report.html").read_text(encoding="utf-8").partition("<body>")[2]
        return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())

    return words


@pytest.fixture(scope="session")
def putting():
    putts = simulate_putts(players=24, rounds=2, holes=3, seed=1)
    return SpatialPutting().fit(with_awkward_names(putts, ["player"]), seed=1, cores=1)


@pytest.fixture(scope="session")
def matches():
    league = simulate_matches(teams=12, seasons=2, unplayed=0.4, seed=1)
    return with_awkward_names(league, ["home", "away"])


@pytest.fixture(scope="session")
def composite(matches):
    return CompositePoisson().fit(matches, seed=1, draws=1000)


@pytest.fixture(scope="session")
def simplified(matches):
    return SimplifiedPoisson().fit(matches, seed=1, draws=1000)


@pytest.fixture(scope="session")
def dynamic(matches):
    return DynamicRatings().fit(matches, seed=1)


@pytest.fixture(scope="session")
def totals():
    return SimplifiedPoisson().fit(season_totals(simulate_matches("ultimate")), seed=1, draws=1000)
