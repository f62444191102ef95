"""A season of golf from known skills, for examples and tests."""

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import OptionError

from ..sampling.options import seed_or_drawn

_SIGMA, _SKILL, _DRIFT, _FORM, _DIFFICULTY = 2.75, 1.2, 0.5, 0.3, 1.5


def simulate_rounds(
    players: int = 60, events: int = 20, field: int = 40, seed: int | None = None
) -> pd.DataFrame:
    """Weekly events of four rounds to par, in which the better half of a `field` makes the cut.

    The spreads are a professional tour's. `attrs["skill"]` has each player's at the last event.
    """
    if not (2 <= field <= players and events >= 1):
        raise OptionError("field", f"must be from 2 to the {players} players, in 1 event or more.")
    rng = np.random.default_rng(seed_or_drawn(seed))
    names = np.array([f"Player {number:03}" for number in range(1, players + 1)])
    skill, tables = rng.normal(0, _SKILL, players), []
    for week in range(events):
        skill = skill + rng.normal(0, _DRIFT / np.sqrt(52), players)
        entered = rng.choice(players, field, replace=False)
        expected = rng.normal(0, _DIFFICULTY, 4) - rng.normal(skill[entered], _FORM)[:, None]
        scores = rng.normal(expected, _SIGMA).round()
        halfway = scores[:, :2].sum(axis=1)
        scores[halfway > np.median(halfway), 2:] = np.nan
        rounds = {
            "tournament": f"Event {week + 1}",
            "date": pd.Timestamp("2025-01-09") + pd.Timedelta(weeks=week),
            "player": names[entered].repeat(4),
            "round": np.tile([1, 2, 3, 4], field),
            "to_par": scores.ravel(),
        }
        tables.append(pd.DataFrame(rounds).dropna())
    table = pd.concat(tables, ignore_index=True).astype({"to_par": int})
    table.attrs["skill"] = dict(zip(names.tolist(), skill.tolist(), strict=True))
    return table
