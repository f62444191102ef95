import pytest

from sportsbayes.models import simulate_matches, simulate_putts
from support.command import skip_reports


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A working folder with `putts.csv`, and `league.csv` whose second season is half played."""
    monkeypatch.chdir(tmp_path)
    simulate_putts(6, rounds=1, holes=4, seed=1).to_csv("putts.csv", index=False)
    simulate_matches(teams=6, seasons=2, unplayed=0.5, seed=1).to_csv("league.csv", index=False)
    return tmp_path


@pytest.fixture
def no_reports(monkeypatch):
    skip_reports(monkeypatch)


@pytest.fixture
def no_sampling(monkeypatch):
    monkeypatch.setattr(
        "sportsbayes.models.sampling.drawing.Chains.extend_to",
        lambda *_, **__: pytest.fail("It began to sample."),
    )
