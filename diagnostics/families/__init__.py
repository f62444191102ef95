"""Each family's own checks and report sections, chosen by the class of the fit.

To add a family, subclass `Family` and register it here, or from your own code.
"""

from functools import singledispatch

from sportsbayes.models import Fit, GoalsFit, PlayerFit, PuttingFit
from sportsbayes.models.dynamic.fit import DynamicFit

from .family import Family
from .goals import DynamicGoals, Goals
from .players import Players
from .putting import Putting


@singledispatch
def family_of(fit: Fit) -> Family:
    """The fit, with the checks and sections that suit it."""
    return Family(fit)


family_of.register(GoalsFit, Goals)
family_of.register(DynamicFit, DynamicGoals)
family_of.register(PuttingFit, Putting)
family_of.register(PlayerFit, Players)
