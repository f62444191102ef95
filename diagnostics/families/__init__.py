"""Each family's own checks and report sections, chosen by the class of the fit.

To add a family, subclass `Family` and list it here, or register it from your own code.
"""

from functools import singledispatch
from pkgutil import resolve_name

from sportsbayes.models import Fit

from .family import Family

# By name, so that a fit of one family never waits for the imports of another.
_OURS = {
    "sportsbayes.models.goals.fit.GoalsFit": "goals:Goals",
    "sportsbayes.models.dynamic.fit.DynamicFit": "goals:DynamicGoals",
    "sportsbayes.models.putting.fit.PuttingFit": "putting:Putting",
    "sportsbayes.models.players.fit.PlayerFit": "players:Players",
}


@singledispatch
def family_of(fit: Fit) -> Family:
    """The fit, with the checks and sections that suit it."""
    for kind in type(fit).__mro__:
        if family := _OURS.get(f"{kind.__module__}.{kind.__name__}"):
            return resolve_name(f"{__name__}.{family}")(fit)
    return Family(fit)
