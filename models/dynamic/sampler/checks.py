"""Whether the filter's forecasts of each match, from those before it, were borne out."""

import numpy as np
import pandas as pd

from ..design import Design
from ..hyperparameters import Hyperparameters
from ..scale import SCORED
from ..terms.score_kernels import score_grids
from .filtering import law_in_matches, run_filters
from .learning import WINDOW


def one_step_ahead(design: Design, hyperparameters: Hyperparameters) -> pd.DataFrame:
    """Means over the latest matches, as they came and as forecast, and the gap's z score."""
    runs = run_filters(design, hyperparameters)
    moments = np.hstack([runs[name].moments[-WINDOW:] for name in SCORED])
    laws, rows = law_in_matches(design, hyperparameters, runs).rows(len(design))[-WINDOW:], []
    grids = score_grids(moments, laws)
    for row, grid, score in zip(moments, grids, design.scores[-WINDOW:], strict=True):
        likely = np.nonzero(grid > 1e-9)
        # The last column is the score that came.
        home, away = np.append(likely, score[:, None], axis=1)
        chances = np.append(grid[likely], 0)
        margin, total = home - away, home + away
        statistics = np.array(
            [
                np.sign(margin) == (1 if row[0] >= 0 else -1),
                margin > 0,
                margin == 0,
                total,
                np.abs(margin - margin @ chances),
                np.abs(total - total @ chances),
            ]
        )
        expected = statistics @ chances
        rows.append([statistics[:, -1], expected, statistics**2 @ chances - expected**2])
    observed, expected, variance = np.mean(rows, axis=0)
    names = ["favourites' wins", "home wins", "draws", "the total"]
    return pd.DataFrame(
        {
            "statistic": [*names, "the error in the margin", "the error in the total"],
            "matches": len(rows),
            "observed": observed,
            "expected": expected,
            "z": (observed - expected) / np.sqrt(np.maximum(variance, 1e-12) / len(rows)),
        }
    )
