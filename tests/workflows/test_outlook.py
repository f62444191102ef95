import pandas as pd
import pytest

from sportsbayes.data_io import DataError, read_fixtures
from sportsbayes.models import SimplifiedPoisson, simulate_matches
from sportsbayes.workflows import Outlook
from sportsbayes.workflows.outlook import as_one_table

LEAGUE = simulate_matches(teams=6, unplayed=0.5, seed=1)
PLAYED = LEAGUE.dropna(subset="home_score")
COMING = LEAGUE.drop(PLAYED.index)


def pairs(matches):
    return set(zip(matches["home"], matches["away"], strict=True))


@pytest.mark.parametrize("matches", [LEAGUE, PLAYED])
def test_the_fixtures_are_the_rest_of_the_season(matches):
    outlook = Outlook.of(matches)
    assert pairs(outlook.fixtures) == pairs(COMING)
    assert outlook.assumed == (matches is PLAYED)


@pytest.mark.parametrize("fixtures", [COMING, PLAYED[["home", "away"]]], ids=["next", "rematches"])
def test_a_few_fixtures_do_not_end_the_season(fixtures):
    outlook = Outlook.of(PLAYED, read_fixtures(fixtures.head(3)))
    (plan,) = outlook.plans.values()
    assert len(outlook.fixtures) == 3
    assert len(plan.league.remaining) == len(COMING)


def test_fixtures_of_other_leagues_are_left_out_with_a_notice(caplog):
    foreign = COMING.head(1).assign(competition="Abroad", home="Here", away="There")
    assert pairs(Outlook.of(PLAYED, pd.concat([COMING, foreign])).fixtures) == pairs(COMING)
    assert "1 fixture of Abroad" in caplog.text


def test_a_second_spelling_is_refused_before_any_fit():
    with pytest.raises(DataError, match="aliases"):
        Outlook.of(PLAYED, COMING.replace(COMING["home"].iloc[0], "Spurs"))


def test_a_season_that_cannot_be_completed_still_gets_its_forecasts(caplog):
    matches = simulate_matches("ultimate", teams=8, divisions=2, seasons=2, unplayed=0.5, seed=1)
    matches = matches[matches["season"] == "2024"].assign(competition="Unheard of")
    played = matches.dropna(subset="home_score")
    ((_, reason),) = Outlook.of(played).unfinished
    assert "cannot be assumed" in reason
    outlook = Outlook.of(played, matches.drop(played.index).head(2))
    assert (len(outlook.fixtures), outlook.plans) == (2, {})
    assert "No final table" in caplog.text


def test_each_competition_gets_its_own_table():
    other = simulate_matches(teams=4, unplayed=0.5, seed=2).assign(competition="Second")
    other[["home", "away"]] += " Reserves"
    matches = pd.concat([LEAGUE, other], ignore_index=True)
    fit = SimplifiedPoisson().fit(matches, seed=1, draws=50)
    table = as_one_table(Outlook.of(matches).seasons(fit, 100))
    assert table.groupby("competition")["p_title"].sum().tolist() == pytest.approx([1, 1])
    assert table.filter(regex=r"position_\d").sum(axis=1).tolist() == pytest.approx([1] * 10)
    assert list(Outlook.of(matches, competition="Second").plans) == ["Second"]


def test_cup_ties_are_forecast_and_join_no_table():
    other = PLAYED.assign(competition="Abroad")
    other[["home", "away"]] += " Abroad"
    ties = pd.DataFrame({"home": COMING["home"][:3].to_numpy(), "away": other["home"][:3]})
    outlook = Outlook.of(pd.concat([PLAYED, other], ignore_index=True), read_fixtures(ties))
    assert (len(outlook.fixtures), outlook.plans, outlook.unfinished) == (3, {}, [])


def test_a_cup_in_the_same_list_as_the_league_is_still_forecast():
    fixtures = pd.concat([COMING[:2], COMING[2:4].assign(competition="Cup")])
    outlook = Outlook.of(PLAYED, fixtures)
    (plan,) = outlook.plans.values()
    assert (len(outlook.fixtures), plan.assumed) == (4, len(COMING) - 2)


def test_a_covariate_that_assumed_fixtures_lack_costs_only_the_season(caplog):
    played = PLAYED.assign(wind=range(len(PLAYED)))
    fit = SimplifiedPoisson(covariates=("wind",)).fit(played, seed=1, draws=50)
    outlook = Outlook.of(played, COMING[:2].assign(wind=3.0))
    assert outlook.forecasts(fit)["p_home"].notna().sum() == 2
    (table,) = outlook.seasons(fit, 10)
    assert table["p_title"].isna().all()
    assert "wind" in caplog.text
    (whole,) = Outlook.of(played, COMING.assign(wind=3.0)).seasons(fit, 10)
    assert whole["p_title"].sum() == pytest.approx(1)
