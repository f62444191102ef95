"""Which teams a ranking lists: those still playing, with enough matches to place them."""

import numpy as np
import pandas as pd

from .timeline import Schedule, last_entries

# A season is a league's if its teams play this many matches, and under way after this many.
_LEAGUE_MATCHES = 8
_UNDER_WAY = 3
_INACTIVE_YEARS = 4
_LINKING_YEARS = 8
# Outside a league, a team is ranked unless its place is this many times vaguer than is usual.
_MOST_VARIANCE = 8


def reasons_unranked(played: pd.DataFrame, schedule: Schedule, groups: np.ndarray) -> np.ndarray:
    """For each team, why it is left out, or "" if it is ranked."""
    seasons = played.groupby(["competition", "season"], sort=False).ngroup().to_numpy()
    size = pd.Series(schedule.teams.ravel()).groupby(seasons.repeat(2)).nunique().to_numpy()
    rounds = 2 * np.bincount(seasons) / size
    last_row = last_entries(schedule.teams) // 2
    own, competition = seasons[last_row], schedule.competition[last_row]
    newest = seasons[last_entries(schedule.competition)[competition]]
    replaced = (size[newest] >= size[own]) | (rounds[newest] >= _UNDER_WAY)
    dropped = (own != newest) & replaced & (rounds[own] >= _LEAGUE_MATCHES)

    last_day = pd.Series(schedule.day[last_row])
    idle_years = (last_day.groupby(groups).transform("max") - last_day).to_numpy() / 365.25
    inactive = idle_years > _INACTIVE_YEARS

    leagues = schedule.competition[rounds[seasons] >= _LEAGUE_MATCHES]
    loose = ~np.isin(competition, leagues) & ~inactive
    if loose.any():
        variance = pd.Series(_rating_variance(schedule, groups))
        usual = variance.mask(inactive).groupby(groups).transform("median")
        loose &= (variance > _MOST_VARIANCE * usual).to_numpy()
    reasons = ["left its league", f"no match for {_INACTIVE_YEARS} years", "few links to the rest"]
    return np.select([dropped, inactive, loose], reasons, "")


def _rating_variance(schedule: Schedule, groups: np.ndarray) -> np.ndarray:
    """Each team's effective resistance to the busiest of its group, over the recent matches.

    That is the variance of a least-squares rating against that team, with unit noise.
    """
    import scipy.linalg

    home, away = schedule.teams[schedule.day >= schedule.day[-1] - 365.25 * _LINKING_YEARS].T
    links = np.zeros((len(groups), len(groups)))
    np.add.at(links, (np.append(home, away), np.append(away, home)), 1)
    matches = links.sum(axis=1)
    grounding = np.full(len(groups), 1e-6)
    busiest = pd.Series(matches).groupby(groups).idxmax()
    grounding[busiest] += matches[busiest]
    links *= -1
    links[np.diag_indices_from(links)] += matches + grounding
    return scipy.linalg.inv(links.T, overwrite_a=True, assume_a="pos").diagonal()
