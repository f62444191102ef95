"""What a played match says about its teams, as readings on the square-root scale."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from ...goals.prices import HANDICAP, RESULT, TOTAL, Market, columns
from ..noise import bounded
from ..scale import AWAY_SIGN, SCORED, roots
from ..sport import Sport

# The usual share of shots that are on target, for rows that give only one of the two.
_ON_TARGET = 0.4
# A count is as likely to be over a half-way line as under it when its mean is this much higher.
_SKEW = 1 / 6
# Lines are coarser than the result's odds, and more often mistyped. So beside those odds a handicap
# has this share of the say, and differs from them by at most this share of the score's noise.
_HANDICAP_SHARE, _MOST_GAP = 0.15, 0.1

# For each source, a row of numbers for each match, NaN where it has none.
type Observations = dict[str, np.ndarray]


def observations(played: pd.DataFrame, allowed: Collection[str]) -> Observations:
    """Each allowed source as far as it can be read without knowing the sport."""
    scores = _sides(played, "score")
    found = {"score": roots(scores)}
    if "xg" in allowed:
        found["xg"] = np.sqrt(_sides(played, "xg"))
    if "shots" in allowed:
        found["shots"] = roots(_missed_chances(played, scores))
        if "xg" in found:  # xG is made from the same shots, which must not count twice.
            found["shots"][np.isfinite(found["xg"]).all(axis=1)] = np.nan
    if "odds" in allowed:
        found["result"] = RESULT.implied(played)
        found |= {market.name: _line_and_lean(market, played) for market in (TOTAL, HANDICAP)}
    return found


def readings(observed: Observations, sport: Sport) -> dict[str, dict[str, np.ndarray]]:
    """For each channel, the values of every source that reads it in any of these matches."""
    counted: list[str] = [name for name in ("score", "shots", "xg") if name in observed]
    found = {
        channel: {name: observed[name] @ [1.0, AWAY_SIGN[channel]] for name in counted}
        for channel in SCORED
    }
    if "result" in observed:
        found["strength"]["odds"], found["tempo"]["totals"] = _market_view(observed, sport)
        draw = observed["result"][:, 1]
        if sport.counts and (draw > 0).any():
            found["draw"] = {"prices": np.log(np.where(draw > 0, draw, np.nan) / (1 - draw))}
    return {
        channel: {name: values for name, values in sources.items() if np.isfinite(values).any()}
        for channel, sources in found.items()
    }


def _market_view(observed: Observations, sport: Sport) -> tuple[np.ndarray, np.ndarray]:
    """The strength and the tempo at which the prices would be fair.

    The margin is about strength * tempo, and the total (strength**2 + tempo**2) / 2.
    """
    home, _, away = _probit(observed["result"]).T
    by_result = sport.strength_noise * (home - away) / 2
    line, lean = observed["total"].T
    total = (np.sqrt(np.abs(line) + _SKEW) + lean * sport.tempo_noise / 2**0.5) ** 2
    line, lean = observed["handicap"].T
    tempo = np.sqrt(np.maximum(2 * total - np.nan_to_num(by_result) ** 2, total))
    by_handicap = lean * sport.strength_noise - line / np.where(tempo > 0, tempo, sport.tempo)
    # The two markets know the same news, so together they are one reading, not two.
    gap = bounded(np.nan_to_num(by_handicap - by_result), _MOST_GAP * sport.strength_noise)
    strength = np.where(np.isnan(by_result), by_handicap, by_result + _HANDICAP_SHARE * gap)
    return strength, np.sqrt(np.maximum(2 * total - np.nan_to_num(strength) ** 2, total))


def _line_and_lean(market: Market, played: pd.DataFrame) -> np.ndarray:
    """A line, and the probit of its first selection's chance: even, if it has no prices."""
    lean = np.nan_to_num(_probit(market.implied(played)[:, 0]))
    return np.column_stack([market.lines(played), lean])


def _probit(chances: np.ndarray) -> np.ndarray:
    from scipy.special import ndtri

    return ndtri(chances)


def _sides(played: pd.DataFrame, name: str) -> np.ndarray:
    return columns(played, (f"home_{name}", f"away_{name}"))


def _missed_chances(played: pd.DataFrame, scores: np.ndarray) -> np.ndarray:
    """Shots that did not score, with those off target counting half."""
    shots, on_target = _sides(played, "shots"), _sides(played, "on_target")
    shots = np.where(np.isnan(shots), on_target / _ON_TARGET, shots)
    on_target = np.where(np.isnan(on_target), shots * _ON_TARGET, on_target)
    return np.maximum((shots + on_target) / 2 - scores, 0)
