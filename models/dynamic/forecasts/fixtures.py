"""Matches to forecast, as the arrays that the forecasts need."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..inputs.covariates import MatchCovariates


class Fixtures(NamedTuple):
    """`covariates` is (fixture, covariate, side), and `factors` is (fixture, side)."""

    table: pd.DataFrame
    day: np.ndarray
    covariates: np.ndarray
    factors: np.ndarray

    @classmethod
    def of(cls, table: pd.DataFrame, day: np.ndarray, covariates: MatchCovariates) -> Fixtures:
        factors = table.reindex(columns=["home_factor", "away_factor"]).fillna(1.0)
        return cls(table, day, covariates.values(table), factors.to_numpy(float))

    def only(self, rows: np.ndarray) -> Fixtures:
        """These fixtures, in this order."""
        return Fixtures(
            self.table.iloc[rows], self.day[rows], self.covariates[rows], self.factors[rows]
        )
