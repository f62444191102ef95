"""Ties and brackets, against exact calculation."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import signal, special, stats

from sportsbayes.data_io import DataError
from sportsbayes.models.competitions import results as results_module
from sportsbayes.models.competitions.knockouts import ties
from sportsbayes.models.competitions.matchups import NEUTRAL, Matchups
from support.competitions import GOALS, RUNS, Known, followed_by, ladder
from support.leagues import results

WORLD = Known(A=2.0, B=1.0, C=1.4, D=0.8)
# Four standard errors of a chance near a half.
ERROR = 2 / RUNS**0.5


def cup(*lines, **columns):
    rows = [(line.split() + [None] * 2)[:4] for line in lines]
    return pd.DataFrame(rows, columns=["home", "away", "home_score", "away_score"]).assign(
        **columns
    )


def leads(first, second, ground, share=1.0, world=WORLD):
    """The chance of each lead of the first team, from -19 to 19."""
    if ground == "A":
        return leads(second, first, "H", share, world)[::-1]
    grid = world.grid(first, second, ground == "N", share)
    return np.bincount((GOALS[:, None] - GOALS + 19).ravel(), grid.ravel())


def wins(chances, if_level, start=0):
    middle = len(chances) // 2 - start
    return chances[middle + 1 :].sum() + if_level * chances[middle]


def one_match(first, second, ground="N", world=WORLD, coin=0.5):
    extra_time = wins(leads(first, second, ground, 1 / 3, world), coin)
    return wins(leads(first, second, ground, world=world), extra_time)


def two_legs(first, second, world=WORLD, coin=0.5):
    """The first team is at home first."""
    both = signal.convolve(*(leads(first, second, ground, world=world) for ground in "HA"))
    return wins(both, wins(leads(first, second, "A", 1 / 3, world), coin))


def series(chances, needed):
    outcomes = itertools.product((0, 1), repeat=len(chances))
    return sum(
        np.prod(np.where(won, chances, 1 - np.array(chances)))
        for won in outcomes
        if sum(won) >= needed
    )


def champion(fixtures, team="B", **options):
    return WORLD.tournament(fixtures, **options)["p_champion"][team]


def test_one_match_is_neutral_with_extra_time_and_a_shoot_out(caplog):
    assert champion(cup("B A")) == pytest.approx(one_match("B", "A"), abs=ERROR)
    assert "one neutral match, then extra time and a shoot-out" in caplog.text


@pytest.mark.parametrize(
    ("name", "broken"), [("EXTRA_TIME", 0.0), ("toss", lambda n, rng: rng.random(n) < 0.9)]
)
def test_a_broken_ending_is_noticed(monkeypatch, name, broken):
    monkeypatch.setattr(ties, name, broken)
    assert abs(champion(cup("B A")) - one_match("B", "A")) > ERROR


def test_a_host_is_at_home_whichever_side_it_is_listed_on():
    for line in ("B A", "A B"):
        chance = champion(cup(line), rules={"hosts": ["B"]})
        assert chance == pytest.approx(one_match("B", "A", "H"), abs=ERROR)


def test_a_host_is_at_home_only_at_its_own_venues():
    fixtures = cup("A C", "B D", "W1 W2", venue=["Elsewhere", "Elsewhere", "Bee Park"])
    table = WORLD.tournament(fixtures, rules={"hosts": {"B": ["Bee Park"]}})
    a = one_match("A", "C")
    final = a * one_match("B", "A", "H") + (1 - a) * one_match("B", "C", "H")
    expected = one_match("B", "D") * np.array([1, final])
    np.testing.assert_allclose(table.loc["B", ["p_final", "p_champion"]], expected, atol=ERROR)


def test_two_legs():
    assert champion(cup("B A", "A B")) == pytest.approx(two_legs("B", "A"), abs=ERROR)
    assert champion(cup("B A"), rules={"legs": 2}) == pytest.approx(two_legs("B", "A"), abs=ERROR)


def test_a_first_leg_is_kept():
    expected = wins(leads("B", "A", "A"), wins(leads("B", "A", "A", 1 / 3), 0.5), start=2)
    assert champion(cup("B A 2 0", "A B")) == pytest.approx(expected, abs=ERROR)


def test_a_series_and_its_games_so_far():
    games = [one_match("B", "C", ground) for ground in "HHAAHAH"]
    assert champion(cup("B C"), rules={"best_of": 7}) == pytest.approx(series(games, 4), abs=ERROR)
    begun = cup("B C 1 0", "B C 0 1", "C B 0 2", "C B", "B C")
    assert champion(begun) == pytest.approx(series(games[3:5], 1), abs=ERROR)


def test_a_bracket_of_four_with_a_match_for_third_place():
    table = WORLD.tournament(cup("A B", "C D", "L1 L2", "W1 W2"))
    assert list(table.columns) == ["p_semi_final", "p_final", "p_champion"]
    for team, rival, others in (("A", "B", "CD"), ("B", "A", "CD"), ("D", "C", "AB")):
        final = sum(one_match(x, y) * one_match(team, x) for x, y in (others, others[::-1]))
        expected = one_match(team, rival) * np.array([1, final])
        np.testing.assert_allclose(table.loc[team][1:], expected, atol=ERROR)


def test_a_bye_reaches_the_round_that_it_misses():
    table = WORLD.tournament(cup("B C", "A W1"))
    assert table.loc["A", ["p_semi_final", "p_final"]].tolist() == [1, 1]


def test_a_shoot_out_goes_to_the_team_that_is_listed_later():
    table = WORLD.tournament(cup("A B 1 1", "C D 2 0", "A D", "B C"))
    assert table["p_final"].to_dict() == {"A": 0, "B": 1, "C": 1, "D": 0}


def test_an_open_draw_gives_only_the_chances_that_it_settles():
    world = Known(**dict.fromkeys("ABCDEFGH", 1.0))
    rounds = ["Quarter-finals"] * 4 + ["Semi-finals"] * 2 + ["Final"]
    table = world.tournament(cup("A B", "C D", "E F", "G H", *["TBD TBD"] * 3, round=rounds))
    np.testing.assert_allclose(table["p_semi_final"], 0.5, atol=ERROR)
    assert table[["p_final", "p_champion"]].isna().all(axis=None)


def test_results_in_the_data_are_kept():
    played = results(
        "B A 1 0", "D C 1 0", "D B 0 3", "A B 5 0", competition=["Cup"] * 3 + ["Other"]
    )
    fixtures = cup("A B", "C D", "W1 W2", date=played["date"][:3])
    assert Known(played).tournament(fixtures)["p_champion"]["B"] == 1


def groups_of_three():
    """Finished groups A, B and C, whose third teams have lost by 4, 2 and 3 goals."""
    lines = [
        line
        for g, loss in zip("abc", (3, 1, 2), strict=True)
        for line in (f"{g}1 {g}2 1 0", f"{g}1 {g}3 1 0", f"{g}2 {g}3 {loss} 0")
    ]
    ties = ["1A 3B/C", "1B 3A/C", "1C 2A", "2B 2C", "W10 W12", "W11 W13", "W14 W15"]
    return cup(*lines, *ties, group=[*"AAABBBCCC", *[""] * 7])


def test_the_best_thirds_go_through_to_seats_that_allow_them():
    world = Known(**{f"{g}{k}": 1.0 for g in "abc" for k in (1, 2, 3)} | {"a1": 9.0, "b1": 1e-3})
    table = world.tournament(groups_of_three())
    assert table["p_quarter_final"][["a3", "b3", "c3"]].tolist() == [0, 1, 1]
    # Only group C's can meet b1, who never scores.
    assert table["p_semi_final"]["c3"] > 0.8 > 0.05 > table["p_semi_final"]["b3"]


def test_the_real_draw_overrides_ours():
    world = Known(**{f"{g}{k}": 1.0 for g in "abc" for k in (1, 2, 3)})
    fixtures = groups_of_three().assign(date=pd.date_range("2024-09-01", periods=16))
    lines = [" ".join(row) for row in fixtures.iloc[:9, :4].values]
    world.matches = results(*lines, "a1 c3 0 1")
    assert world.tournament(fixtures)["p_semi_final"][["a1", "c3"]].tolist() == [0, 1]


def test_lots_that_fell_otherwise_change_seats_within_the_group():
    lines = ["A B 0 0", "C D 1 0", "1A 2B", "2A 1B", "W3 W4"]
    fixtures = cup(*lines, group=[*"AB", "", "", ""], date=pd.date_range("2024-09-01", periods=5))
    fixtures["venue"] = ["", "", "Bee Park", "Elsewhere", "Elsewhere"]
    # By name, A would be first. The one tie played so far shows that it was second.
    table = Known(results("A B 0 0", "C D 1 0", "A C 0 1")).tournament(
        fixtures, {"hosts": {"B": ["Bee Park"]}}
    )
    assert table["p_final"][["A", "C"]].tolist() == [0, 1]
    assert table["p_final"]["B"] == pytest.approx(one_match("B", "D", "H", Known()), abs=ERROR)


def test_a_group_is_played_out():
    fixtures = cup("A B", "C D", "1A 1B", group=["A", "B", ""])
    table = WORLD.tournament(fixtures)
    assert table["p_final"]["B"] == pytest.approx(wins(leads("B", "A", "N"), 0.5), abs=ERROR)


@pytest.mark.parametrize(
    ("fixtures", "message"),
    [
        (cup("A B", "W1 W7"), "no knock-out match is number 7"),
        (cup("A B", "C W1", "D W1"), "so has another tie"),
        (cup("A W2", "B W1"), "its own result"),
        (cup("A B", "1A 2A"), "which teams are in A"),
        (cup("A B", "C D", "A C", "B D", "A D", "B C"), "no knock-out rounds"),
        (cup("A Nobody"), "unknown team 'Nobody'"),
    ],
)
def test_a_bracket_that_cannot_be_played_is_refused(fixtures, message):
    with pytest.raises(DataError, match=message):
        WORLD.tournament(fixtures)


def test_promotion_play_offs():
    world = Known(ladder(24, "E1"), T03=2.0, T04=1.0, T06=1.6)
    table = world.season()
    semi, other = 1 - two_legs("T06", "T03", world), 1 - two_legs("T05", "T04", world)
    final = other * one_match("T03", "T04", "N", world)
    final += (1 - other) * one_match("T03", "T05", "N", world)
    assert table["p_promoted"]["T03"] == pytest.approx(semi * final, abs=ERROR)
    assert table["p_promoted"].sum() == pytest.approx(3)


def test_play_offs_already_played_are_kept():
    lines = ["T06 T03 1 0", "T05 T04 0 0", "T03 T06 0 0", "T04 T05 1 0", "T04 T06 0 2"]
    table = Known(followed_by(ladder(24, "E1"), *lines)).season(100)
    assert table.index[table["p_promoted"] == 1].tolist() == ["T01", "T02", "T06"]


def test_a_level_tie_can_go_to_the_better_seed_and_reserves_are_passed_over():
    world = Known(ladder(22, "SP2").replace("T02", "Big B"))
    table = world.season()
    assert table["p_promotion"][["Big B", "T03"]].tolist() == [0, 1]
    assert table.index[table["p_promotion_playoff"] == 1].tolist() == ["T04", "T05", "T06", "T07"]
    better = 1 - two_legs("x", "y", world, coin=0)
    assert table["p_promoted"]["T04"] == pytest.approx(better**2, abs=ERROR)


def test_a_play_off_with_another_division_needs_that_division():
    second, first = ladder(18, "D2"), ladder(18, "D1", prefix="U")
    assert Known(second).season(10)["p_promoted"].isna().all()
    world = Known(pd.concat([first, second], ignore_index=True), U16=2.0)
    chance = world.season(competition="D2")["p_promoted"]["T03"]
    assert chance == pytest.approx(1 - two_legs("U16", "T03", world), abs=ERROR)


def level_hockey():
    """Two equal teams on neutral ice, with one game to play."""
    return Known(results("A B", neutral=True), A=0.5, B=0.5)


def test_overtime_is_a_fair_coin(monkeypatch):
    def first():
        return level_hockey().season(rules={"preset": "hockey", "meetings": 1})["p_title"]["A"]

    assert first() == pytest.approx(0.5, abs=ERROR)
    monkeypatch.setattr(results_module, "toss", lambda n, rng: rng.random(n) < 0.9)
    assert first() > 0.6


def test_a_teams_matches_share_its_uncertain_strength():
    """A sweep of five is as likely as it is when the strengths are drawn first."""
    sd, (nodes, weights) = 0.6, special.roots_hermitenorm(30)
    gaps, weights = nodes * sd * 2**0.5, weights / weights.sum()
    grids = [np.outer(*stats.poisson.pmf(np.arange(30), [[5 + g / 2], [5 - g / 2]])) for g in gaps]
    exact = weights @ np.array([np.tril(grid, -1).sum() for grid in grids]) ** 5

    def sweeps(spread):
        model = WORLD.model._replace(
            grids=lambda rows: [np.tensordot(weights, grids, 1)],
            spread=lambda teams: np.full(2, spread),
        )
        runs = np.arange(100_000)
        matchups = Matchups(model, pd.Index(["A", "B"]), {}, len(runs), np.random.default_rng(0))
        games = [
            np.subtract(*matchups.play(0 * runs, 0 * runs + 1, NEUTRAL, runs)) for _ in range(5)
        ]
        return (np.array(games) > 0).all(axis=0).mean()

    assert sweeps(sd) == pytest.approx(exact, rel=0.08)
    assert sweeps(0.0) < 0.7 * exact
