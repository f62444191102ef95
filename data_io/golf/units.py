"""Whether lengths of no stated unit can be feet, judged by how often the putts went in."""

import numpy as np

from sportsbayes.data_io.errors import DataError, option
from sportsbayes.data_io.tables.sheet import Sheet

_LONGEST_USUAL_FEET = 70  # a first putt is typically 20 ft, which is 240 in or 600 cm
_SHORTEST_USUAL_FEET = 8
_LONGEST_USUAL_METRES = 15
_FEET_IN_LARGER_UNITS = (3.0, 1 / 0.3048)
# The length from which half of putts are holed, from a beginner's to a professional's
_EVEN_CHANCE_FEET = np.geomspace(4, 8.5, 5)
# and how many times as far it is that half take three putts
_THREE_PUTT_RATIOS = np.array([7.0, 12.0, 100.0])[:, None, None]
_ODDS_TO_ASK = 3.0
_ENOUGH_PUTTS = 1000


def check_plausibly_feet(
    sheet: Sheet, field: str, distance: np.ndarray, putts: np.ndarray, holed_out: bool
) -> None:
    """Refuse lengths that are evidently in a smaller unit, or likelier to be in a larger one."""
    if len(np.unique(distance)) < 3:
        return
    median = np.median(distance)
    if median > _LONGEST_USUAL_FEET:
        problem = (
            f"and half of the putts are over {median:.0f}, too long to be feet. {give_units()}"
        )
        sheet.refuse(distance >= median, field, problem)
    if median > _LONGEST_USUAL_METRES:
        return
    some = slice(None, None, 1 + len(distance) // _ENOUGH_PUTTS)
    feet, *larger = (
        _log_evidence(distance[some] * scale, putts[some], holed_out)
        for scale in (1, *_FEET_IN_LARGER_UNITS)
    )
    # Nine holes of nothing but short first putts are odd in themselves, so any lead then counts.
    short = len(distance) >= 9 and median < _SHORTEST_USUAL_FEET
    if max(larger) - feet > (0 if short else np.log(_ODDS_TO_ASK)):
        raise DataError(
            f"{sheet.name} states no unit. Half of its putts are under {median:.1f} long, and "
            f"{np.mean(putts == 1):.0%} are holed, which looks like metres or yards. Give the "
            f"unit: {option('units', 'metres')}, {option('units', 'yards')} or "
            f"{option('units', 'feet')}."
        )


def give_units() -> str:
    """The remedy for a length that cannot be feet."""
    return f"If the file is not in feet, give its unit, like {option('units', 'inches')}."


def _log_evidence(feet: np.ndarray, putts: np.ndarray, holed_out: bool) -> float:
    """The log likelihood of the counts under log-logistic curves, averaged over putters' skill."""
    odds = (feet / _EVEN_CHANCE_FEET[:, None]) ** 2
    one = np.clip(1 / (1 + odds), 0.01, 0.99)
    three = np.clip(1 / (1 + _THREE_PUTT_RATIOS**2 / odds), 0.01, 0.7) if holed_out else 0
    chances = np.where(putts == 1, one, (1 - one) * np.where(putts == 2, 1 - three, three))
    return float(np.logaddexp.reduce(np.log(chances).sum(axis=-1).ravel()))
