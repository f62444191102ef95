import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sportsbayes.models import Rules, season_totals, simulate_matches
from sportsbayes.models.competitions.rules import PRESETS, choose_rules
from sportsbayes.models.competitions.standings import League, Results, tables
from support.leagues import results


def table(matches, rules=None, deductions=None, divisions=None, season=None):
    return tables(matches, season, None, choose_rules(rules, matches), deductions, divisions)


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
    assert table(matches)["points"].tolist() == [5, 3]


def test_the_preset_follows_the_scores():
    ultimate = simulate_matches("ultimate", teams=4)
    assert choose_rules(None, ultimate) == choose_rules(None, season_totals(ultimate))
    assert choose_rules(None, ultimate) == PRESETS["audl"]
    assert choose_rules(None, LEVEL) == PRESETS["football"]
    with pytest.raises(ValueError, match="football, audl, hockey"):
        choose_rules("curling", LEVEL)


def test_totals_give_the_table_of_their_matches():
    matches = simulate_matches(teams=10)
    columns = ["team", "position", "played", "wins", "draws", "scored", "points"]
    assert (table(season_totals(matches))[columns] == table(matches)[columns]).all(axis=None)


def order_by_hand(teams, games, measures):
    """Split `teams` by the first measure, and each tie by the rest."""
    if not measures or len(teams) == 1:
        return sorted(teams)
    measure, merit = measures[0], dict.fromkeys(teams, 0)
    for home, away, x, y in games:
        for team, rival, own, other in ((home, away, x, y), (away, home, y, x)):
            if team in teams and (rival in teams or not measure.startswith("head")):
                points = 3 * (own > other) + (own == other)
                merit[team] += {
                    "points": points,
                    "head_to_head": points,
                    "scored": own,
                    "away_scored": own * (team == away),
                    "wins": own > other,
                }.get(measure, own - other)
    levels = ([t for t in teams if merit[t] == m] for m in sorted(set(merit.values()))[::-1])
    return [team for level in levels for team in order_by_hand(level, games, measures[1:])]


TIE_BREAKS = "difference scored away_scored wins head_to_head head_to_head_difference"


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.permutations(TIE_BREAKS.split()), st.integers(0, 1000))
def test_many_seasons_are_ranked_as_one_is_by_hand(tie_breaks, seed):
    pairs = list(itertools.permutations("ABCDE", 2))
    goals = np.random.default_rng(seed).integers(0, 2, (2, len(pairs), 30)).astype(np.float32)
    goals[:, :8] = goals[:, :8, :1]
    lines = [
        f"{h} {a} {x:.0f} {y:.0f}" for (h, a), x, y in zip(pairs[:8], *goals[:, :8, 0], strict=True)
    ]
    matches = results(*lines, *(f"{home} {away}" for home, away in pairs[8:]))
    league = League.of(matches, Rules(tie_breaks=tie_breaks), None, None)
    rest = Results(*goals[:, 8:], np.zeros((12, 30), bool))
    places = league.rank(rest, np.arange(5)[:, None])[1]
    for season in range(30):
        games = [(*pair, x, y) for pair, x, y in zip(pairs, *goals[..., season], strict=True)]
        expected = order_by_hand("ABCDE", games, ["points", *tie_breaks])
        assert ["ABCDE"[team] for team in np.argsort(places[:, season])] == expected
