import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import coo_array, csgraph

from sportsbayes.data_io import read_totals
from sportsbayes.models import Rules, season_totals, simulate_matches
from sportsbayes.models.competitions.formats.choice import read_rules
from sportsbayes.models.competitions.formats.format import Format
from sportsbayes.models.competitions.leagues.league import League
from sportsbayes.models.competitions.leagues.membership import members
from sportsbayes.models.competitions.leagues.standings import tables
from sportsbayes.models.competitions.matches import connected_groups
from sportsbayes.models.competitions.results import Results
from support.leagues import results


def table(matches, rules=None, deductions=None, divisions=None, season=None):
    return tables(matches, read_rules(rules), season, None, deductions, divisions)


def order(matches, **options):
    return "".join(table(matches, **options)["team"])


# A and B have 6 points. A has the better difference, and B won their match.
LEVEL = results("B A 1 0", "A C 5 0", "A D 1 0", "B C 1 0", "D B 1 0", "C D 0 0")


def test_the_counts():
    row = table(LEVEL).iloc[0]
    assert row["team":].tolist() == ["A", 3, 2, 0, 1, 6, 1, 5, 6]


def test_tie_breaks_apply_in_their_order():
    assert order(LEVEL) == "ABDC"
    assert order(LEVEL, rules=Rules(tie_breaks=("head_to_head", "difference"))) == "BADC"


def test_a_deduction_costs_places():
    assert order(LEVEL, deductions={"A": 3}) == "BDAC"
    with pytest.raises(ValueError, match="'Z', not in this season"):
        table(LEVEL, deductions={"Z": 3})


def test_positions_restart_in_each_division():
    split = table(LEVEL, divisions={"A": "x", "C": "x", "B": "y", "D": "y"})
    assert list(zip(split["team"], split["position"], strict=True)) == [
        *(("A", 1), ("C", 2), ("B", 1), ("D", 2))
    ]


def test_only_the_regular_stage_of_the_chosen_season_counts():
    matches = results(
        *("A B 9 0", "B A 1 0", "A B 5 0"),
        season=["2023", "2024", "2024"],
        stage=["regular", "regular", "playoff"],
    )
    assert (order(matches), order(matches, season="2023")) == ("BA", "AB")


def test_hockey_gives_a_point_for_losing_late():
    matches = results("A B 3 2", "B A 2 1", "A B 4 0", status=["shootout", "overtime", ""])
    assert table(matches.assign(competition="NHL"))["points"].tolist() == [5, 3]
    assert table(matches, "hockey")["points"].tolist() == [5, 3]


def test_the_nhl_counts_regulation_wins_before_goals():
    status = ["overtime", "", "", ""]
    matches = results("A C 9 8", "B C 1 0", "D A 1 0", "D B 5 0", status=status, competition="NHL")
    assert order(matches) == "DBAC"
    assert order(matches, rules="hockey") == "DABC"


def test_each_competition_has_its_own_format(caplog):
    ultimate = results("X Y 20 15", competition="AUDL")
    both = pd.concat([LEVEL.assign(competition="SP1"), ultimate], ignore_index=True)
    standings = table(both).set_index("team")
    assert standings["points"][["X", "B"]].tolist() == [1, 6]
    assert standings["position"][["B", "A"]].tolist() == [1, 2]
    assert "plain rules" not in caplog.text


def test_an_unknown_league_is_told_that_its_rules_are_plain(caplog):
    assert "Plain rules" in table(LEVEL).attrs["rules"]["League"]
    assert "No format is known for League" in caplog.text


def test_a_season_that_was_stopped_goes_by_points_a_game():
    matches = results("A B 1 0", "A C 0 0", "A D 0 1", "D B 0 1", "E C 1 0")
    assert order(matches)[0] == "A"
    assert order(matches, rules={"per_game": True})[0] == "E"


def test_totals_get_points_only_from_a_format():
    totals = pd.DataFrame({"Team": ["A", "B"], "W": [4, 5], "L": [1, 4], "OTL": [4, 0]})
    totals = read_totals(totals.assign(GF=20, GA=20))
    assert table(totals)[["points", "position"]].isna().all(axis=None)
    assert table(totals, "NHL")[["team", "points"]].values.tolist() == [["A", 12], ["B", 10]]


def test_totals_give_the_table_of_their_matches():
    matches = simulate_matches(teams=10)
    columns = ["team", "position", "played", "wins", "draws", "scored", "points"]
    assert (table(season_totals(matches), "football")[columns] == table(matches)[columns]).all(
        axis=None
    )


def merit_by_hand(measure, teams, games):
    mutual = measure.startswith("head_to_head")
    measure, merit = measure.removeprefix("head_to_head").strip("_"), dict.fromkeys(teams, 0)
    for home, away, x, y in games:
        for team, rival, own, other in ((home, away, x, y), (away, home, y, x)):
            if team in teams and (rival in teams or not mutual):
                merit[team] += {
                    "difference": own - other,
                    "scored": own,
                    "away_scored": own * (team == away),
                    "wins": own > other,
                    "away_wins": own > other and team == away,
                }.get(measure, 3 * (own > other) + (own == other))
    return merit


def order_by_hand(teams, games, measures, how):
    """Split `teams` by the first measure, or the first few if they go together, and so on."""
    if not measures or len(teams) == 1:
        return sorted(teams)
    mutual = list(itertools.takewhile(lambda name: name.startswith("head"), measures))
    step = mutual if mutual and how != "still_level" else measures[:1]
    merits = [merit_by_hand(measure, teams, games) for measure in step]
    merit = {team: tuple(each[team] for each in merits) for team in teams}
    levels = [[t for t in teams if merit[t] == m] for m in sorted(set(merit.values()))[::-1]]
    again = mutual and how == "reapplied" and len(levels) > 1
    rest = measures if again else measures[len(step) :]
    return [team for level in levels for team in order_by_hand(level, games, rest, how)]


MUTUAL = [f"head_to_head{what}" for what in ("", "_difference", "_scored", "_away_scored")]
TIE_BREAKS = ["difference", "scored", "away_scored", "wins", "away_wins", *MUTUAL]
WAYS = ["still_level", "mini_league", "reapplied"]
PAIRS = list(itertools.permutations("ABCDE", 2))


def ranked_both_ways(tie_breaks, how, by_hand, seed, seasons):
    goals = np.random.default_rng(seed).integers(0, 2, (2, len(PAIRS), seasons)).astype(np.float32)
    goals[:, :8] = goals[:, :8, :1]
    lines = [
        f"{h} {a} {x:.0f} {y:.0f}" for (h, a), x, y in zip(PAIRS[:8], *goals[:, :8, 0], strict=True)
    ]
    matches = results(*lines, *(f"{home} {away}" for home, away in PAIRS[8:]))
    league = League.of(members(matches, Format(tie_breaks=tie_breaks, head_to_head=how)))
    rest = Results(*goals[:, 8:], np.zeros((12, seasons), np.int8))
    places = league.place(rest, np.tile(league.by_name, seasons)).place
    ours = [["ABCDE"[team] for team in np.argsort(column)] for column in places.T]
    every = (
        [(*p, x, y) for p, x, y in zip(PAIRS, *run, strict=True)]
        for run in goals.transpose(2, 0, 1)
    )
    return ours, [
        order_by_hand("ABCDE", games, ["points", *tie_breaks], by_hand) for games in every
    ]


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.permutations(TIE_BREAKS), st.sampled_from(WAYS), st.integers(0, 1000))
def test_many_seasons_are_ranked_as_one_is_by_hand(tie_breaks, how, seed):
    ours, expected = ranked_both_ways(tie_breaks, how, how, seed, 30)
    assert ours == expected


@pytest.mark.parametrize(("how", "by_hand"), list(itertools.product(WAYS, WAYS)))
def test_the_ways_of_counting_head_to_head_are_told_apart(how, by_hand):
    ours, expected = ranked_both_ways([*MUTUAL[:3], "difference"], how, by_hand, 0, 1500)
    assert (ours == expected) == (how == by_hand)


def test_connected_groups_are_scipys_components_numbered_from_the_largest():
    rng = np.random.default_rng(0)
    for teams, links in (1, 0), (30, 12), (200, 150), (200, 400):
        first, second = rng.integers(teams, size=(2, links))
        graph = coo_array((np.ones(links), (first, second)), shape=(teams, teams))
        labels = csgraph.connected_components(graph, directed=False)[1]
        groups = connected_groups(teams, first, second)
        assert np.array_equal(groups[:, None] == groups, labels[:, None] == labels)
        assert (np.diff(np.bincount(groups)[1:]) <= 0).all()
