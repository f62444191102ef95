"""What a played match says about its teams, as readings on the square-root scale."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from ...goals.prices import HANDICAP, RESULT, TOTAL, Market, columns
from ..noise import bounded
from ..scale import AWAY_SIGN, SCORED, SQUARE, curve_slope, squared, unsquared
from ..sport import Laws, Sport

# The usual share of shots that are on target, for rows that give only one of the two.
_ON_TARGET = 0.4
# A count is as likely to be over a half-way line as under it when its mean is this much higher.
_SKEW = 1 / 6
# Lines are coarser than the result's odds, and more often mistyped. So beside those odds a handicap
# has this share of the say, and differs from them by at most this share of the score's noise.
_HANDICAP_SHARE, _MOST_GAP = 0.15, 0.1
# Where scores are high, a line is as fine as the odds.
_FINE_HANDICAP_SHARE = 0.5

# For each source, a row of numbers for each match, NaN where it has none.
type Observations = dict[str, np.ndarray]


def observations(played: pd.DataFrame, allowed: Collection[str]) -> Observations:
    """Each allowed source as far as it can be read without knowing the sport."""
    scores = _sides(played, "score")
    found = {"score": scores}
    if "xg" in allowed:
        found["xg"] = np.sqrt(_sides(played, "xg"))
    if "shots" in allowed:
        found["shots"] = SQUARE.root(_missed_chances(played, scores))
        if "xg" in found:  # xG is made from the same shots, which must not count twice.
            found["shots"][np.isfinite(found["xg"]).all(axis=1)] = np.nan
    if "odds" in allowed:
        found["result"] = RESULT.implied(played)
        found |= {market.name: _line_and_lean(market, played) for market in (TOTAL, HANDICAP)}
    return found


def readings(observed: Observations, sport: Sport, laws: Laws) -> dict[str, dict[str, np.ndarray]]:
    """For each channel, the values of every source that reads it in any of these matches."""
    counted = {"score": sport.curve.root(observed["score"])}
    counted |= {name: observed[name] for name in ("shots", "xg") if name in observed}
    found = {
        channel: {name: sides @ [1.0, AWAY_SIGN[channel]] for name, sides in counted.items()}
        for channel in SCORED
    }
    if "result" in observed:
        found["strength"]["odds"], found["tempo"]["totals"] = _market_view(observed, sport, laws)
        draw = np.where(laws.own, 0, observed["result"][:, 1])
        if sport.counts and (draw > 0).any():
            found["draw"] = {"prices": np.log(np.where(draw > 0, draw, np.nan) / (1 - draw))}
    return {
        channel: {name: values for name, values in sources.items() if np.isfinite(values).any()}
        for channel, sources in found.items()
    }


def priced_strengths(
    observed: Observations, sport: Sport, laws: Laws
) -> tuple[np.ndarray, np.ndarray]:
    """The strength at which the result's odds would be fair, and that for the handicap's."""
    home, _, away = _probit(observed["result"]).T
    by_result = laws.strength_noise * (home - away) / 2 / (1 + sport.close_wins)
    tempo = _priced_tempo(observed, sport, laws, by_result)
    slope = curve_slope(np.where(tempo > 0, tempo, sport.tempo) / 2, *sport.curve)
    line, lean = observed["handicap"].T
    return by_result, lean * laws.strength_noise - _smooth_line(line, sport.margins) / slope


def _smooth_line(line: np.ndarray, margins: tuple[float, ...]) -> np.ndarray:
    """The line that would be as hard to beat if no margins were commoner than others."""
    added = np.append(0, np.expm1(margins).cumsum())
    return line + np.sign(line) * np.interp(np.abs(line), np.arange(len(added)) + 0.5, added)


def _market_view(observed: Observations, sport: Sport, laws: Laws) -> tuple[np.ndarray, np.ndarray]:
    """The strength and the tempo at which the prices would be fair."""
    by_result, by_handicap = priced_strengths(observed, sport, laws)
    # The two markets know the same news, so together they are one reading, not two.
    gap = bounded(np.nan_to_num(by_handicap - by_result), _MOST_GAP * laws.strength_noise)
    share = _FINE_HANDICAP_SHARE if sport.narrow else _HANDICAP_SHARE
    strength = np.where(np.isnan(by_result), by_handicap, by_result + share * gap)
    return strength, _priced_tempo(observed, sport, laws, strength)


def _priced_tempo(
    observed: Observations, sport: Sport, laws: Laws, strength: np.ndarray
) -> np.ndarray:
    """On a plain square, the total is (strength**2 + tempo**2) / 2."""
    line, lean = observed["total"].T
    level = 2 * unsquared((np.abs(line) + _SKEW) / 2, *sport.curve) + lean * laws.tempo_noise
    side = squared(level / 2, *sport.curve)
    uneven = (1 - sport.straightness) * np.nan_to_num(strength) ** 2 / 4
    return 2 * unsquared(np.maximum(side - uneven, np.abs(side) / 2), *sport.curve)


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
