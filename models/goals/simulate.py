"""Invented leagues, for the demo, the manual and tests."""

import itertools
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from sportsbayes.data_io import read_matches, read_totals
from sportsbayes.data_io.errors import InputError, OptionError

from ..competitions.matches import SCORES, SIDES, has_result, team_divisions


class _Sport(NamedTuple):
    teams: int
    divisions: int
    # Times that each team plays each rival, taking turns at home.
    meetings: int
    opening_day: str
    suffixes: tuple[str, ...]
    # Of the gamma distributions of offence and defence, and of the home terms.
    alpha: float
    mu: float
    home_mu: float


_SPORTS = {
    "football": _Sport(20, 1, 2, "08-10", ("United", "Town", "Rovers", "City"), 7, 0.58, 0.17),
    "ultimate": _Sport(24, 4, 3, "04-06", ("Herons", "Comets", "Foxes", "Gales"), 35, 10.5, 0.7),
}
_HOME_ALPHA = 10
_LAST_YEAR = 2024
# The share of a team's terms that it keeps from one season to the next.
_PERSISTENCE = 0.85
_DIVISIONS = ("East", "West", "North", "South")
_STEMS = "Ash Bram Cold Dun Elder Fen Gar Holm Ivy Kings Lark Mar Nor Oak Pen Quarry Rush".split()  # noqa: SIM905
_ENDINGS = ("wick", "mere", "stow", "holt", "combe", "thorpe", "minster")


def simulate_matches(
    sport: Literal["football", "ultimate"] = "football",
    *,
    teams: int | None = None,
    seasons: int = 1,
    divisions: int | None = None,
    unplayed: float = 0.0,
    seed: int | None = 0,
) -> pd.DataFrame:
    """A league drawn from the composite Poisson model, as `read_matches` would give it.

    Teams play their division's others, twice in football and three times in ultimate, where a
    draw goes to a deciding point. They change a little between seasons. The last `unplayed` share
    of the last season has no scores. `attrs["strength"]` maps each team to its true strength in
    that season, relative to its division.
    """
    if sport not in _SPORTS:
        raise OptionError("sport", f"must be one of {', '.join(_SPORTS)}, not {sport!r}.")
    kind = _SPORTS[sport]
    teams = kind.teams if teams is None else teams
    divisions = max(1, min(kind.divisions, teams // 4)) if divisions is None else divisions
    if not (seasons >= 1 and 1 <= divisions <= teams / 2 and 0 <= unplayed <= 1):
        raise InputError("Give a season or more, two teams a division, and unplayed from 0 to 1.")

    rng = np.random.default_rng(seed)
    names, division = _names(teams, kind.suffixes), np.arange(teams) * divisions // teams
    terms = _terms(kind, teams, rng)
    tables: list[pd.DataFrame] = []
    for year in range(_LAST_YEAR - seasons + 1, _LAST_YEAR + 1):
        if tables:
            terms = _drifted(terms, kind, rng)
        tables.append(_season(kind, year, terms, division, rng))
    last = tables[-1]
    last.loc[last.index >= round(len(last) * (1 - unplayed)), SCORES] = np.nan

    table = pd.concat(tables, ignore_index=True).assign(competition=f"Simulated {sport}")
    for side in SIDES:
        if divisions > 1:
            table[f"{side}_division"] = _division_names(divisions)[division[table[side]]]
        table[side] = names[table[side]]
    matches = read_matches(table)
    strength = pd.Series(terms[0] - terms[1], names.tolist())
    matches.attrs["strength"] = (strength - strength.groupby(division).transform("mean")).to_dict()
    return matches


def season_totals(matches: pd.DataFrame) -> pd.DataFrame:
    """The results in a table of matches, summed by team as `read_totals` would give them."""
    results = matches[has_result(matches)]
    sides = pd.DataFrame(
        {
            "team": results[SIDES].to_numpy().ravel(),
            "games": 1,
            "points_for": results[SCORES].to_numpy(int).ravel(),
            "points_against": results[SCORES[::-1]].to_numpy(int).ravel(),
        }
    )
    margin = sides["points_for"] - sides["points_against"]
    totals = sides.assign(wins=margin > 0, losses=margin < 0).groupby("team").sum()
    if len(divisions := team_divisions(matches)):
        totals["division"] = divisions
    return read_totals(totals.reset_index())


def _terms(kind: _Sport, teams: int, rng: np.random.Generator) -> np.ndarray:
    """Offence, defence, home offence and home defence."""
    alpha, mu = _populations(kind)
    return rng.gamma(alpha, mu / alpha, (4, teams))


def _drifted(terms: np.ndarray, kind: _Sport, rng: np.random.Generator) -> np.ndarray:
    """Thin each term and top it up, which keeps its gamma distribution."""
    alpha, mu = _populations(kind)
    kept = rng.beta(_PERSISTENCE * alpha, (1 - _PERSISTENCE) * alpha, terms.shape)
    return kept * terms + rng.gamma((1 - _PERSISTENCE) * alpha, mu / alpha, terms.shape)


def _populations(kind: _Sport) -> tuple[np.ndarray, np.ndarray]:
    alpha, mu = np.repeat([[kind.alpha, _HOME_ALPHA], [kind.mu, kind.home_mu]], 2, axis=1)
    return alpha[:, None], mu[:, None]


def _season(
    kind: _Sport, year: int, terms: np.ndarray, division: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    leagues = (rng.permutation(np.flatnonzero(division == d)) for d in np.unique(division))
    fixtures = sorted(match for teams in leagues for match in _round_robin(teams, kind.meetings))
    week, home, away = np.array(fixtures).T
    offence, defence, home_offence, home_defence = terms
    home_score = rng.poisson((offence + home_offence)[home] + (defence + home_defence)[away])
    away_score = rng.poisson(offence[away] + defence[home])
    winter = kind.opening_day > "07"
    if not winter:
        level, home_wins = home_score == away_score, rng.random(len(home)) < 0.5
        home_score, away_score = home_score + (level & home_wins), away_score + (level & ~home_wins)
    first_saturday = pd.offsets.Week(weekday=5).rollforward(
        pd.Timestamp(f"{year}-{kind.opening_day}")
    )
    # A league too large for a round a week plays more often.
    days = (week * min(7, 266 / (week.max() + 1))).astype(int)
    return pd.DataFrame(
        {
            "date": first_saturday + pd.to_timedelta(days, unit="D"),
            "season": f"{year}/{(year + 1) % 100:02}" if winter else str(year),
            "home": home,
            "away": away,
            "home_score": home_score.astype(float),
            "away_score": away_score.astype(float),
        }
    )


def _round_robin(teams: np.ndarray, meetings: int) -> Iterator[tuple[int, int, int]]:
    """(round, home, away) by the circle method. With an odd number of teams, one rests."""
    rounds = len(teams) - 1 + len(teams) % 2
    for meeting, turn in itertools.product(range(meetings), range(rounds)):
        pairs = [((turn + k) % rounds, (turn - k) % rounds) for k in range(1, rounds // 2 + 1)]
        if rounds < len(teams):
            pairs.append((rounds, turn))
        for k, pair in enumerate(pairs):
            swap = (meeting + (turn if rounds in pair else k)) % 2
            yield meeting * rounds + turn, teams[pair[swap]], teams[pair[1 - swap]]


def _names(teams: int, suffixes: tuple[str, ...]) -> np.ndarray:
    # The three lists' lengths share no factor, so a name repeats only after their product.
    parts = zip(*map(itertools.cycle, (_STEMS, _ENDINGS, suffixes)), strict=True)
    distinct = len(_STEMS) * len(_ENDINGS) * len(suffixes)
    return np.array(
        [
            f"{stem}{ending} {suffix}" + (f" {k // distinct + 1}" if k >= distinct else "")
            for k, (stem, ending, suffix) in enumerate(itertools.islice(parts, teams))
        ]
    )


def _division_names(divisions: int) -> np.ndarray:
    numbered = [f"Division {k + 1}" for k in range(divisions)]
    return np.array(_DIVISIONS if divisions <= len(_DIVISIONS) else numbered)
