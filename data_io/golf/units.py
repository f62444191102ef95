"""Whether lengths of no stated unit can be feet, judged by their size and by how many went in."""

import numpy as np

from sportsbayes.data_io.errors import DataError, option
from sportsbayes.data_io.tables.sheet import Sheet

_LONGEST_USUAL_FEET = 70  # a first putt is typically 20 ft, which is 240 in or 600 cm
_LONGEST_USUAL_METRES = 15
_FEET_IN_LARGER_UNITS = (3.0, 1 / 0.3048)
# The length from which half of putts are holed, from a beginner's to a professional's
_EVEN_CHANCE_FEET = np.geomspace(4, 8.5, 5)
# and how many times as far it is that half take three putts
_THREE_PUTT_RATIOS = np.array([7.0, 12.0, 100.0])[:, None, None]
# The geometric mean of first putts, and the sd of its logarithm among golfers
_USUAL_FEET, _USUAL_SPREAD = 14, 0.3
_SHORT_ROUND = -4.5  # the least log prior of short putts, which may after all be practice
_ODDS_OF_FEET = 10
_FEWEST_TO_JUDGE = 9
_ENOUGH_PUTTS = 1000


def check_plausibly_feet(
    sheet: Sheet, field: str, distance: np.ndarray, putts: np.ndarray, holed_out: bool
) -> None:
    """Refuse lengths that are evidently in a smaller unit, or may well be in a larger one."""
    enough = len(distance) >= _FEWEST_TO_JUDGE
    if len(np.unique(distance)) < 3 and (holed_out or not enough):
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
    # Drills are often short, and so may a few putts be that are on no numbered holes.
    floor = _SHORT_ROUND if holed_out and (enough or "hole" in sheet) else 0
    feet, *larger = (
        _log_evidence(distance[some] * scale, putts[some], holed_out)
        + _log_prior(distance * scale, floor)
        for scale in (1, *_FEET_IN_LARGER_UNITS)
    )
    if feet - max(larger) < np.log(_ODDS_OF_FEET if enough else 1):
        raise DataError(
            f"{sheet.name} states no unit. Half of its putts are under {median:.1f} long, and "
            f"{np.mean(putts == 1):.0%} are holed, which looks like metres or yards. Give the "
            f"unit: {option('units', 'metres')}, {option('units', 'yards')} or "
            f"{option('units', 'feet')}."
        )


def give_units() -> str:
    """The remedy for a length that cannot be feet."""
    return f"If the file is not in feet, give its unit, like {option('units', 'inches')}."


def _log_prior(feet: np.ndarray, floor: float) -> float:
    """Normal in the mean log length, but no lower than `floor` for short putts.

    A tap-in counts as a foot, since its logarithm would outweigh all the others.
    """
    excess = np.log(np.maximum(feet, 1) / _USUAL_FEET).mean()
    density = -0.5 * excess**2 / (_USUAL_SPREAD**2 + 1 / len(feet))
    return float(density if excess > 0 else max(density, floor))


def _log_evidence(feet: np.ndarray, putts: np.ndarray, holed_out: bool) -> float:
    """The log likelihood of the counts under log-logistic curves, averaged over putters' skill."""
    odds = (feet / _EVEN_CHANCE_FEET[:, None]) ** 2
    one = np.clip(1 / (1 + odds), 0.01, 0.99)
    three = np.clip(1 / (1 + _THREE_PUTT_RATIOS**2 / odds), 0.01, 0.7) if holed_out else 0
    chances = np.where(putts == 1, one, (1 - one) * np.where(putts == 2, 1 - three, three))
    return float(np.logaddexp.reduce(np.log(chances).sum(axis=-1).ravel()))
