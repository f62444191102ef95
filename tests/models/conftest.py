import pytest

from sportsbayes.models import CompositePoisson, SimplifiedPoisson, simulate_matches


@pytest.fixture(scope="session")
def football():
    """Eight teams, half-way through a double round robin."""
    return CompositePoisson().fit(simulate_matches(teams=8, unplayed=0.5), seed=1, draws=500)


@pytest.fixture(scope="session")
def ultimate():
    """A finished season of four divisions that never meet."""
    return SimplifiedPoisson().fit(simulate_matches("ultimate"), seed=1, draws=500)
