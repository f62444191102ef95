"""What moved each variable, as a fit records it. Nothing here imports PyMC."""

from __future__ import annotations

import json
import math
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

if TYPE_CHECKING:
    import xarray as xr


class Move(NamedTuple):
    """What moves a variable, how, and the statistic that holds its rate of acceptance."""

    step: str
    proposal: str
    stat: str


def assignment_table(description: str, idata: xr.DataTree) -> pd.DataFrame:
    """`variable, step, proposal, acceptance`, from the moves as JSON and the run's stats."""
    stats: Any = idata["sample_stats"].data_vars if "sample_stats" in idata else {}
    rows = [
        (variable, step, proposal, float(stats[stat].mean()) if stat in stats else math.nan)
        for variable, (step, proposal, stat) in json.loads(description).items()
    ]
    return pd.DataFrame(rows, columns=["variable", "step", "proposal", "acceptance"])
